//! What is copied, within which limits, and who can read it.

use std::fs;
use std::time::{Duration, SystemTime};

use unclobber_base::Env;
use unclobber_journal::Store;
use unclobber_testkit::{Sandbox, Session, eventually, lines, opaque};

use crate::support::{
    assert_loss_restorable, assert_restorable, copy_path, has_copy, is_kept_object, lose,
    state_files, tree, versions,
};

#[test]
fn committed_files_return_in_the_form_that_the_worktree_had() {
    let (lf, crlf) = (lines(30), lines(30).replace('\n', "\r\n"));
    for setup in [
        "echo '* text=auto' > .gitattributes",
        "echo '* text eol=crlf' > .gitattributes",
        "git config core.autocrlf true",
        "git config core.autocrlf input",
        "echo '*.txt ident' > .gitattributes",
        "echo '*.txt filter=turn' > .gitattributes; git config filter.turn.clean 'gzip -n'; git config filter.turn.smudge gunzip",
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(setup);
        for (name, text) in [("lf.txt", &lf), ("crlf.txt", &crlf)] {
            sandbox.write(name, text);
        }
        sandbox.sh("git add . && git commit -qm forms");
        let whole = tree(&sandbox.project);
        let id = lose(&sandbox, &sandbox.session("s"), "truncate -s0 *.txt");
        sandbox.unclobber(&["restore", &id]).assert_success();
        assert_eq!(tree(&sandbox.project), whole, "{setup}");
    }
}

#[test]
fn mixed_line_endings_that_git_never_stored_are_owned_up_to() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitattributes", "* text=auto\n");
    sandbox.commit("mixed.txt", lines(30).replacen('\n', "\r\n", 10));
    let id = lose(&sandbox, &sandbox.session("s"), ": > mixed.txt");
    sandbox.unclobber(&["restore", &id]).assert_success().assert_says("not byte for byte");
    assert_eq!(sandbox.read("mixed.txt"), lines(30));
}

#[test]
fn a_small_ignored_file_is_copied_and_build_output_and_commits_are_not() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", ".env\ntarget/\n");
    sandbox.commit("committed.md", lines(9));
    sandbox.commit("Cargo.toml", "[package]\n");
    sandbox.commit("package.json", "{}\n");
    sandbox.write("target/debug/notes.txt", lines(10));
    sandbox.write("node_modules/x/index.js", lines(11));
    sandbox.sh("printf 'KEY=hunter2\\nURL=x\\n' > .env; chmod 600 .env");
    let session = sandbox.session("s");
    assert_loss_restorable(&sandbox, &session, "rm .env");
    assert_loss_restorable(&sandbox, &session, ": > .env");
    assert!((9..=11).all(|count| !copy_path(&sandbox, lines(count)).exists()));
    assert!(!sandbox.read(sandbox.state_dir().join("audit.jsonl")).contains("hunter2"));
}

#[test]
fn a_vault_without_git_is_copied() {
    let mut sandbox = Sandbox::new();
    let vault = sandbox.vault();
    sandbox.write(vault.join("Projects/Atlas é.md"), lines(40));
    sandbox.write(vault.join("image.png"), b"\x89PNG\0\x01");
    let session = sandbox.session("s");
    let command = opaque(&sandbox, "cd $OBSIDIAN_VAULT_PATH; rm -r Projects; : > image.png");
    assert_restorable(&session, &vault, "loss", || session.run(&command));
}

#[test]
fn what_a_person_typed_a_moment_ago_is_copied() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "seq 50 > made.txt")).assert_silent();
    for (typed, script) in [
        ("seq 30 > new.txt", "rm new.txt"),
        ("echo typed >> README.md", "git checkout -q README.md"),
        ("echo typed >> made.txt", ": > made.txt"),
        (
            "touch -r new.txt .git/was; seq 30 | tr 1 7 > new.txt; touch -r .git/was new.txt",
            "rm new.txt",
        ),
        ("mkdir -p a/b; mv new.txt a/b", "rm -r a"),
    ] {
        sandbox.sh(typed);
        assert_loss_restorable(&sandbox, &session, script);
    }
}

#[test]
fn in_the_users_home_folder_nothing_of_a_dot_folder_reaches_the_state() {
    let sandbox = Sandbox::new();
    let private = [".ssh/id_ed25519", ".aws/credentials", ".netrc", "Documents/.keys/key"];
    for name in private {
        sandbox.write(sandbox.home.join(name), format!("SECRET of {name}\n").repeat(30));
    }
    sandbox.write(sandbox.home.join("Documents/letter.md"), lines(30));
    sandbox.sh_in(
        &sandbox.home,
        "git init -q .dotfiles; echo SECRET > .dotfiles/token; ln -s .netrc link",
    );
    let session = Session::start(&sandbox, "s", &sandbox.home);
    let (documents, command) =
        (sandbox.home.join("Documents"), opaque(&sandbox, ": > Documents/letter.md"));
    assert_restorable(&session, &documents, "loss", || session.run(&command));
    for name in private {
        session.run(&opaque(&sandbox, &format!("echo more >> {name}")));
        session.run_approved(&format!("echo again >> {name}"));
        session.edit(sandbox.home.join(name), "more", "less");
    }
    session.run_approved("echo again >> link");
    session.stop();
    for path in state_files(&sandbox) {
        let content = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(!content.contains("SECRET"), "{path:?} holds {content:.60}");
    }
}

#[test]
fn only_the_owner_can_read_any_state_whatever_the_umask() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", lines(30));
    sandbox.sh(
        r#"umask 0; chmod 666 a.md
        send() {
            echo '{"hook_event_name":"'$2'","session_id":"s","transcript_path":"/none","tool_use_id":"t","tool_name":"Bash","tool_input":{"command":"make"}}' | $1 || true
        }
        send guard-shrinking-write SessionStart; send guard-repo-drift SessionStart
        send guard-repo-drift PreToolUse; : > a.md; send guard-repo-drift PostToolUse
        id=$(unclobber history a.md | awk 'NR == 2 { print $1 }')
        unclobber restore $id && echo x | unclobber append a.md && send guard-repo-drift Stop"#,
    );
    assert_eq!(sandbox.read("a.md"), lines(30) + "x\n");
    let state = sandbox.state_dir();
    let inside = tree(state.parent().unwrap());
    assert!(inside.len() > 15, "{inside:#?}");
    for (path, (mode, _)) in inside {
        // A link to one of git's objects has that file's mode, in a folder that is private.
        let is_private = mode == "40700" || mode == "100600" || is_kept_object(&path);
        assert!(is_private, "{path:?} has mode {mode}");
    }
}

fn noise(seed: u64, bytes: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(|| rng.u8(..)).take(bytes).collect()
}

fn age_state(sandbox: &Sandbox, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60 + 60);
    for path in state_files(sandbox) {
        fs::File::open(path).unwrap().set_modified(then).unwrap();
    }
}

#[test]
fn a_file_over_the_limit_has_no_copy_and_its_loss_promises_none() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nmax_file_mb = 1\n");
    let (fits, large) = (noise(1, 1 << 20), noise(2, (1 << 20) + 1));
    sandbox.write("fits.bin", &fits);
    sandbox.write("large.bin", &large);
    let session = sandbox.session("s");
    assert!(has_copy(&sandbox, &fits) && !has_copy(&sandbox, &large));
    assert_eq!(sandbox.log()[0]["paths"][0], sandbox.path("large.bin").to_str().unwrap());

    let notice = session.run(&opaque(&sandbox, "rm large.bin"));
    assert!(!notice.assert_notice("loss").reason().contains("restore"), "{notice:#?}");
    assert_loss_restorable(&sandbox, &session, "rm fits.bin");
}

#[test]
fn old_copies_make_room_but_not_one_that_a_notice_named() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nmax_total_mb = 1\n");
    sandbox.write("named.bin", noise(0, 100_000));
    let session = sandbox.session("s");
    let id = lose(&sandbox, &session, "rm named.bin");
    for round in 1..=20 {
        age_state(&sandbox, 0);
        sandbox.write("churn.bin", noise(round, 100_000));
        session.run(&opaque(&sandbox, "true")).assert_silent();
        let copies = tree(&sandbox.state_dir().join("copies")).into_keys();
        let total: u64 =
            copies.filter(|path| path.is_file()).map(|path| path.metadata().unwrap().len()).sum();
        assert!(total <= 1 << 20, "{total} bytes in round {round}");
    }
    assert!(!copy_path(&sandbox, noise(1, 100_000)).exists());
    assert_loss_restorable(&sandbox, &session, "rm churn.bin");
    sandbox.unclobber(&["restore", &id]).assert_success();
    assert!(fs::read(sandbox.path("named.bin")).unwrap() == noise(0, 100_000));
}

#[test]
fn when_no_room_is_left_the_user_is_told_once() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nmax_total_mb = 1\n");
    let session = sandbox.session("s");
    (0..3).for_each(|n| drop(sandbox.write(format!("{n}.bin"), noise(n, 500_000))));
    session.run(&opaque(&sandbox, "true")).assert_success().assert_says("copies.max_total_mb");
    session.run(&opaque(&sandbox, "true")).assert_silent();
}

#[test]
fn history_expires_and_a_named_copy_lasts_twice_as_long() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nkeep_days = 3\n");
    sandbox.write("edited.md", lines(20));
    sandbox.write("lost.md", lines(30));
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "echo more >> edited.md")).assert_silent();
    lose(&sandbox, &session, "rm lost.md");
    for (days, expected) in [(2, [true, true]), (3, [false, true]), (6, [false, false])] {
        age_state(&sandbox, days);
        sandbox.session(&format!("after {days} days"));
        assert_eq!([20, 30].map(|count| copy_path(&sandbox, lines(count)).exists()), expected);
        assert_eq!(
            ["edited.md", "lost.md"].map(|name| versions(&sandbox, name).len() == 1),
            expected
        );
    }
    assert_loss_restorable(&sandbox, &session, "rm edited.md");
}

#[test]
fn a_copy_that_a_power_cut_emptied_is_made_again_by_the_next_session() {
    let sandbox = Sandbox::new();
    sandbox.write("draft.md", lines(30));
    // Until a later tick the snapshot is unsure of the file, and would read it anyway.
    let clock = Store::new(&Env::under(&sandbox.home)).clock();
    let written = clock.now();
    eventually(|| clock.now() > written);
    sandbox.session("before");
    std::fs::write(copy_path(&sandbox, lines(30)), "").unwrap();
    let id = lose(&sandbox, &sandbox.session("after"), ": > draft.md");
    sandbox.unclobber(&["restore", &id]).assert_success();
    assert_eq!(sandbox.read("draft.md"), lines(30));
}
