//! A prediction may deny a call, but never excuses a writer from being measured.

use serde_json::json;
use unclobber_testkit::{Outcome, Sandbox, Session, lines};

/// A Bash call whose shell is started otherwise than the guards expect.
fn run_as(sandbox: &Sandbox, session: &Session, start: &str, command: &str) -> Outcome {
    session.call("Bash", json!({ "command": command }), || {
        Outcome::of(sandbox.command("bash").args(["-c", &format!("{start}; {command}")]), "");
        Ok(String::new())
    })
}

#[test]
fn a_writer_that_was_expected_to_do_nothing_is_measured() {
    for (start, command) in [
        ("TMPDIR=$TMPDIR/own; mkdir $TMPDIR; head -2 mine > $TMPDIR/t", "cp $TMPDIR/t mine"),
        // On macOS this `mv` succeeds.
        ("mv() { :; }", "mv a.md ./a.md && rm mine"),
        ("IFS=", "f='Plan B.md'; rm $f"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.commit("a.md", "text\n");
        sandbox.write("mine", lines(40));
        sandbox.write("Plan B.md", lines(30));
        let session = sandbox.session("s");
        let notice = run_as(&sandbox, &session, start, command);
        sandbox.sh(&notice.assert_notice("loss").advice("unclobber restore"));
        assert_eq!((sandbox.read("mine"), sandbox.read("Plan B.md")), (lines(40), lines(30)));
    }
}

#[test]
fn what_the_guards_do_not_find_in_temp_may_be_there() {
    let sandbox = Sandbox::new();
    sandbox.write("mine", lines(40));
    let session = sandbox.session("s");
    session.bash("cd $TMPDIR/work; rm -rf *").assert_silent();
    session.bash("cp $TMPDIR/t new && rm mine").assert_denied("discard");
}
