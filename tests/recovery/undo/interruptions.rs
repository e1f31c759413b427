//! An undo that is killed halfway, and a journal that cannot be written.

use std::process::Stdio;

use unclobber_testkit::{Sandbox, binary, eventually, lines, opaque};

use super::{ok, picture, refused, work};

/// Starts an undo and kills it once it has written `written`, and before it reaches the refs.
fn kill_an_undo(sandbox: &Sandbox, written: &str) {
    // The undo waits for the lock of the last file for as long as this holds it.
    let hold = "unclobber lock d/last -- sh -c 'touch $TMPDIR/held; cat'";
    let mut holder =
        sandbox.command("sh").args(["-c", hold]).stdin(Stdio::piped()).spawn().unwrap();
    eventually(|| sandbox.root.join("tmp/held").exists());
    let mut undo = sandbox.command(binary("unclobber")).arg("undo").spawn().unwrap();
    eventually(|| sandbox.read(written) != "x\n");
    undo.kill().unwrap();
    undo.wait().unwrap();
    drop(holder.stdin.take());
    eventually(|| holder.try_wait().unwrap().is_some());
}

#[test]
fn after_a_kill_undo_finishes_and_redo_goes_back() {
    for command in ["undo", "redo"] {
        let sandbox = Sandbox::new();
        sandbox.sh("mkdir d; for n in $(seq 10 50) last; do seq 5 > d/$n; done; git add .; git commit -qm d");
        let mut session = sandbox.session("s");
        work(&sandbox, &mut session, "Earlier", &["echo x > earlier"]);
        let before = picture(&sandbox);
        work(
            &sandbox,
            &mut session,
            "Later",
            &["for f in d/*; do echo x > $f; done; echo y > new; git commit -qam x"],
        );
        let after = picture(&sandbox);

        kill_an_undo(&sandbox, "d/10");
        assert!(![&before, &after].contains(&&picture(&sandbox)));
        ok(&sandbox, command);
        assert_eq!(picture(&sandbox), if command == "undo" { before } else { after });
    }
}

#[test]
fn an_undo_that_cannot_be_recorded_writes_nothing() {
    let sandbox = Sandbox::new();
    work(&sandbox, &mut sandbox.session("s"), "Work", &["echo x > a"]);
    sandbox.write(sandbox.state_dir().join("history/unfinished"), "not a folder");
    refused(&sandbox, "undo").assert_says("nothing was changed");
}

#[test]
fn a_journal_that_cannot_be_written_is_said_even_when_nothing_was_lost() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.md", lines(30));
    sandbox.write(sandbox.state_dir().join("history"), "not a folder");
    let session = sandbox.session("s");
    session.write("new.md", "new\n").assert_says("could not be recorded, so it cannot be undone");
    let loss = session.run(&opaque(&sandbox, ": > mine.md"));
    assert!(!loss.assert_notice("loss").stdout.contains("unclobber restore"), "{loss:#?}");
    loss.assert_says("could not be recorded");
}
