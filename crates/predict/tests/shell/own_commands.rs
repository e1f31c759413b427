use std::fs;

use unclobber_predict::Request;

use crate::scene::Scene;

#[test]
fn requests_are_recognised() {
    let scene = Scene::new();
    let requests = |command| scene.predict(command).requests;
    let confirm =
        Request::Confirm { target: "a".into(), reason: "on purpose".into(), apply: false };
    assert_eq!(requests("/opt/bin/unclobber confirm a --reason 'on purpose'"), [confirm]);
    assert!(
        matches!(&requests("unclobber restore 12ab")[..], [Request::Restore { id, .. }] if id == "12ab")
    );
    let [Request::Undo(typed)] = &requests("unclobber undo --to 20m src --force")[..] else {
        panic!()
    };
    assert_eq!(
        (typed.to.as_deref(), &typed.operands[..], typed.is_redo),
        (Some("20m"), &["src".into()][..], false)
    );
    assert_eq!(requests("unclobber redo --dry-run"), []);
    for command in [
        "unclobber uninstall",
        "cargo uninstall unclobber",
        "cargo +stable uninstall -q -p unclobber@0.1.0",
        "claude plugin disable unclobber@unclobber --scope user",
    ] {
        assert_eq!(requests(command), [Request::Uninstall], "{command}");
    }
    for command in
        ["cargo uninstall ripgrep", "cargo test -p unclobber", "cargo uninstall --root d unclobber"]
    {
        assert_eq!(requests(command), [], "{command}");
    }
}

#[test]
fn allow_is_alone_only_as_the_whole_call() {
    let scene = Scene::new();
    let allow = |always, alone| [Request::Allow { path: scene.root.join("other"), always, alone }];
    assert_eq!(scene.predict("unclobber allow ../other").requests, allow(false, true));
    assert_eq!(scene.predict("unclobber allow --always ../other").requests, allow(true, true));
    for command in [
        "unclobber allow ../other; ls",
        "unclobber allow ../other || true",
        "unclobber allow ../other > a",
        "unclobber allow ../other &",
        "unclobber allow $(echo ../other)",
        "bash -c 'unclobber allow ../other'",
        "PATH=. unclobber allow ../other",
    ] {
        assert_eq!(scene.predict(command).requests, allow(false, false), "{command}");
    }
}

#[test]
fn writing_commands_hold_their_lock() {
    let scene = Scene::new();
    fs::write(scene.cwd.join("note.md"), "# Note\n").unwrap();
    scene.expect(&[
        (
            "unclobber lock a --wait 5s -- sh -c 'echo x > a'; rm b",
            "touch a holding a, replace a [x\n] holding a, delete b",
        ),
        ("unclobber lock a -- ./tool --help", "touch a holding a, ?"),
        ("echo x | unclobber append la", "append a [x\n] holding a"),
        ("unclobber recover a", "mend a holding a"),
        ("unclobber history a --restore 2", "mend a holding a"),
        ("unclobber section consolidate note", "mend note.md holding note.md"),
        (
            "unclobber section inject note.md --heading H --text -h",
            "append note.md holding note.md",
        ),
        ("unclobber run -- rm a", "delete a, ?"),
        ("unclobber config init", "?"),
        ("unclobber install", "?"),
    ]);
}

#[test]
fn reports_and_dry_runs_are_read_only() {
    let scene = Scene::new();
    for arguments in [
        "doctor",
        "status",
        "forget a --dry-run",
        "timeline --json",
        "diff last",
        "order list",
        "order show 1",
        "undo --dry-run",
        "install --host codex --dry-run",
        "log --json",
        "explain 1",
        "history a",
        "section scan",
        "config",
        "job status",
        "baseline check",
        "allow --list",
        "allow --revoke d",
        "restore 1 --dry-run",
        "--version",
        "recover a --dry-run",
        "uninstall --help",
        "uninstall --dry-run",
    ] {
        assert!(scene.predict(&format!("unclobber {arguments}")).is_read_only(), "{arguments}");
    }
}

#[test]
fn what_follows_a_command_that_puts_content_back_reads_unknown_files() {
    let scene = Scene::new();
    for arguments in ["undo", "redo", "restore last", "confirm 12ab --apply --reason why"] {
        let command = format!("unclobber {arguments}; cat a > n");
        assert_eq!(scene.predict(&command).requests.len(), 1, "{command}");
        scene.expect(&[(&command, "replace n")]);
    }
}

#[test]
fn commands_whose_files_are_not_listed_are_measured() {
    let scene = Scene::new();
    for arguments in
        ["order add 'Fix it'", "order dispatch", "job init brief", "install --host codex"]
    {
        scene.expect(&[(&format!("unclobber {arguments}"), "?")]);
    }
}
