//! Each content rule on both sides of its thresholds and exceptions.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines};

use crate::hidden;

fn other_lines(count: usize) -> String {
    (1..=count).map(|n| format!("row{n} says thing{n} on subject{n}\n")).collect()
}

/// Whether a script that turns one content into another is noticed.
fn is_noticed(name: &str, is_committed: bool, before: &str, after: &str) -> bool {
    let sandbox = Sandbox::new();
    _ = if is_committed { sandbox.commit(name, before) } else { sandbox.write(name, before) };
    let source = sandbox.write(sandbox.root.join("tmp/after"), after);
    let script = hidden(&sandbox, &format!("cat {} > {name}", source.display()));
    !sandbox.session("s").run(&script).is_silent()
}

#[test]
fn a_halved_file_is_noticed_from_eight_lines_or_a_kibibyte_or_where_it_is_handwritten() {
    let one_line = |count| lines(count).replace('\n', " ");
    for (name, is_committed, before, after, expected) in [
        ("a.txt", true, lines(8), lines(3), true),
        ("a.txt", true, lines(7), lines(3), false),
        ("a.txt", true, one_line(40), one_line(10), true),
        ("a.md", true, lines(4), lines(1), false),
        ("a.md", false, lines(3), lines(1), true),
        ("a.md", false, format!("x\n{}", lines(1)), "x\n".into(), false),
        ("a.go", true, format!("// DO NOT EDIT\n{}", lines(30)), lines(3), true),
    ] {
        assert_eq!(is_noticed(name, is_committed, &before, &after), expected, "{before}");
    }
}

#[test]
fn replaced_work_is_noticed_when_over_three_quarters_of_its_words_are_gone() {
    let keeping = |kept| lines(kept) + &other_lines(40 - kept);
    let unrelated =
        |text: String| text.replace("entry", "").replace(" holds", "").replace(" about", "");
    assert!(is_noticed("a.csv", false, &unrelated(lines(40)), &unrelated(keeping(9))));
    assert!(!is_noticed("a.csv", false, &unrelated(lines(40)), &unrelated(keeping(10))));
}

#[test]
fn an_edit_that_halves_the_bytes_or_the_lines_is_denied() {
    let sandbox = Sandbox::new();
    let (long, short) = ("word ".repeat(500), "x\n".repeat(30));
    sandbox.commit("bytes.txt", format!("{}{long}\n", lines(20)));
    sandbox.commit("lines.txt", format!("{}{short}", lines(20)));
    let session = sandbox.session("s");
    session.edit("bytes.txt", &long, "word").assert_denied("shrink");
    session.edit("lines.txt", &short, "x\n").assert_denied("shrink");
}

#[test]
fn blank_lines_and_line_endings_are_no_content_to_shrink() {
    let sandbox = Sandbox::new();
    sandbox.commit("blank.txt", "\n\n\n");
    sandbox.commit("crlf.txt", "a\r\nb\r\nc\r\n");
    let session = sandbox.session("s");
    session.bash(": > blank.txt").assert_silent();
    let denial = session.write("crlf.txt", "a\nb\nc\n");
    assert!(!denial.assert_denied("encoding").reason().contains("[shrink]"));
}

#[test]
fn a_binary_file_may_not_give_way_to_text_or_to_nothing() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.bin", b"\0\r\n".repeat(100));
    sandbox.commit("b.bin", b"\0\n".repeat(100));
    let session = sandbox.session("s");
    session.bash(": > a.bin").assert_denied("shrink").assert_says("it is binary");
    let denial = session.write("a.bin", &lines(30));
    assert!(
        !denial.assert_denied("encoding").assert_says("binary data").reason().contains("[shrink]")
    );
    session.bash("cp b.bin a.bin").assert_silent();
}

#[test]
fn lines_that_move_to_another_file_of_the_project_are_not_lost() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.txt", lines(40));
    let session = sandbox.session("s");
    let split =
        |moved, to| format!("tail -n {moved} a.txt > {to}; head -n 20 a.txt > t; mv t a.txt");
    session.bash(&split(20, "b.txt")).assert_silent();
    session.bash(&split(20, "/tmp/b.txt")).assert_denied("shrink");
    session.read("a.txt");
    session.bash(&split(18, "b.txt")).assert_silent();
    session.bash(&split(17, "b.txt")).assert_denied("shrink");
}

#[test]
fn only_the_unseen_lines_are_named_and_confirm_is_offered_where_they_cannot_be_read() {
    let sandbox = Sandbox::new();
    sandbox.commit("plain.txt", lines(4));
    sandbox.commit("wide.txt", "x".repeat(2001));
    sandbox.commit("large.txt", lines(8000));
    let session = sandbox.session("s");
    session.read_head("plain.txt", 2);
    let offers_confirm = |name, content: &str| {
        session.write(name, content).assert_denied("unseen").reason().contains("confirm")
    };
    session.write("plain.txt", &other_lines(9)).assert_says("(lines 3-4)");
    assert!(!offers_confirm("plain.txt", &other_lines(9)));
    assert!(offers_confirm("wide.txt", &"y".repeat(2001)));
    assert!(offers_confirm("large.txt", &other_lines(9000)));
}

#[test]
fn a_doubtful_placeholder_needs_a_file_that_is_three_lines_shorter() {
    for (dropped, comment, is_denied) in [
        (2, "// ... rest unchanged", true),
        (1, "// ... rest unchanged", false),
        (4, "// other methods unchanged", true),
        (3, "// other methods unchanged", false),
        (9, "// other handlers", false),
        (9, "// rest of the queue", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.commit("a.js", lines(40));
        let outcome = sandbox.session("s").edit("a.js", &lines(dropped), &format!("{comment}\n"));
        assert_eq!(!outcome.is_silent(), is_denied, "{dropped} for {comment}");
    }
}

#[test]
fn a_calls_writes_are_judged_by_what_is_left_at_its_end() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.txt", lines(10));
    sandbox.commit("new/a.txt", "x\n");
    sandbox.write("old/a.txt", lines(10));
    let session = sandbox.session("s");
    session.bash("mv a.txt b.txt; echo x > a.txt").assert_silent();
    session.bash("mv a.txt /tmp/aside.txt; echo x > a.txt").assert_silent();
    session.bash("echo x > a.txt; rm a.txt").assert_silent();
    session.bash("echo x >> a.txt; sed -i 1d a.txt").assert_silent();
    session.bash("echo x > a.txt; sed -i s/x/y/ a.txt").assert_denied("unseen");
    session.bash("cp -r new/. old").assert_denied("shrink");
}

#[test]
fn of_gits_files_only_hooks_and_settings_are_protected() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.scratch = ['generated/']");
    for name in [".git/hooks/pre-commit", ".git/config", ".git/tool/state", "generated/a"] {
        sandbox.write(name, "# one\n# two\n");
    }
    let session = sandbox.session("s");
    session.bash(": > .git/hooks/pre-commit").assert_denied("shrink");
    session.bash(": > .git/config").assert_denied("shrink");
    session.bash(": > .git/tool/state").assert_silent();
    session.bash("rm -r generated").assert_silent();
}

#[test]
fn an_empty_record_may_be_deleted_or_written_over() {
    let sandbox = Sandbox::new();
    sandbox.write("memory/2027-01-01.md", "");
    sandbox.write("memory/2027-01-02.md", "- started");
    let session = sandbox.session("s");
    session.bash("rm memory/2027-01-01.md").assert_silent();
    session.bash("date > memory/2027-01-01.md").assert_silent();
    session.write("memory/2027-01-02.md", "- started, and finished\n").assert_says("[unseen]");
    session.edit("memory/2027-01-02.md", "started", "started, and finished").assert_silent();
}

#[test]
fn a_longer_copy_may_replace_a_draft_that_was_read() {
    let sandbox = Sandbox::new();
    sandbox.write("draft.md", lines(3));
    sandbox.commit("final.md", other_lines(9));
    let session = sandbox.session("s");
    session.read("draft.md");
    session.bash("cp final.md draft.md").assert_silent();
}

#[test]
fn what_cannot_be_copied_or_read_is_the_users_to_allow() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[copies]\nmax_file_mb = 1\nmax_total_mb = 2\n");
    sandbox.commit(".gitignore", "*.log\n");
    sandbox.write("long.txt", "line\n".repeat(300_000));
    for name in ["huge.txt", "huge.log"] {
        std::fs::File::create(sandbox.path(name)).unwrap().set_len(300 << 20).unwrap();
    }
    for name in ["many/a", "many/b", "few/a"] {
        sandbox.write(name, name.repeat(100_000));
    }
    let session = sandbox.session("s");
    let offers_confirm = |command| session.bash(command).reason().contains("unclobber confirm");
    assert!(offers_confirm("rm -r few") && !offers_confirm("rm -r many"));

    session.bash(": > huge.log").assert_silent();
    for name in ["long.txt", "huge.txt"] {
        let write = || session.check("Write", json!({ "file_path": name, "content": "" }));
        assert!(!write().reason().contains("unclobber confirm") && write().code == 2, "{name}");
        session.run_approved(&format!("unclobber allow {name}")).assert_success();
        write().assert_silent();
    }
}

#[test]
fn the_advice_fits_what_would_be_lost() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo typed >> README.md; git stash -q; git init -q inner");
    sandbox.sh("cd inner; echo x > a; git add a; git commit -qm a");
    let session = sandbox.session("s");
    session.bash("git stash drop").assert_says("apply it first");
    session.bash("rm -rf inner").assert_says("Push those commits");
    session.bash("rm -rf ~").assert_says("the user's home folder");
    session.bash("mv .git .git-off").assert_silent();
}
