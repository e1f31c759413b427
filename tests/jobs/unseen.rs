//! `unclobber unseen`.

use unclobber_testkit::Sandbox;

fn unseen(sandbox: &Sandbox, input: &str, flags: &[&str]) -> String {
    let outcome = sandbox.unclobber_with_input(&[&["unseen", "state/done"], flags].concat(), input);
    outcome.assert_success().stdout.clone()
}

#[test]
fn an_item_is_offered_until_it_is_marked() {
    let (sandbox, items) = (Sandbox::new(), "a\nb\n\na\nc\n# d\te\n");
    assert_eq!(unseen(&sandbox, items, &["--limit", "2"]), "a\nb\n");
    assert!(!sandbox.path("state").exists());
    assert_eq!(unseen(&sandbox, items, &["--limit", "2", "--mark"]), "a\nb\n");
    assert_eq!(unseen(&sandbox, items, &["--mark"]), "c\n# d\te\n");
    assert_eq!(unseen(&sandbox, items, &["--mark"]), "");
    let stored = "# unclobber registry, format 1\nseen\ta\nseen\tb\nseen\tc\nseen\t# d\te\n";
    assert_eq!(sandbox.read("state/done"), stored);
}

#[test]
fn a_deferred_item_comes_back_on_its_day_and_the_latest_mark_wins() {
    let sandbox = Sandbox::new();
    let today = sandbox.sh("date +%F");
    unseen(&sandbox, "done\n", &["--mark"]);
    unseen(&sandbox, "a\nb\n", &["--mark", "--until", "7d"]);
    assert_eq!(unseen(&sandbox, "a\nb\ndone\n", &[]), "");
    let due = ["--mark", "--until", today.trim()];
    assert_eq!(unseen(&sandbox, "a\ndone\na\n", &due), "a\ndone\n");
    assert_eq!(unseen(&sandbox, "a\nb\ndone\n", &[]), "a\ndone\n");
    assert_eq!(unseen(&sandbox, "a\nb\n", &["--mark"]), "a\nb\n");
    assert!(sandbox.read("state/done").ends_with("seen\ta\nseen\tb\n"));
    for flags in [&["--until", "7d"][..], &["--mark", "--until", "1m"]] {
        assert_eq!(sandbox.unclobber(&[&["unseen", "done"], flags].concat()).code, 2);
    }
}

#[test]
fn files_as_editors_save_them_give_the_same_answer() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "state/done",
        "\u{FEFF}# unclobber registry, format 1\r\nseen\tcafé\r\n  \r\nseen\tb",
    );
    assert_eq!(unseen(&sandbox, "\u{FEFF}cafe\u{301}\r\nb\r\nc", &["--mark"]), "c\n");
    assert_eq!(unseen(&sandbox, "b\nc\nbc\n", &[]), "bc\n");
}

#[test]
fn another_file_or_a_damaged_registry_is_left_alone() {
    let sandbox = Sandbox::new();
    let conflicted = "# unclobber registry, format 1\n<<<<<<< HEAD\n";
    for (text, cause) in [("# Notes\n", "is not a registry"), (conflicted, "line 2: expected")] {
        sandbox.write("file", text);
        let outcome = sandbox.unclobber_with_input(&["unseen", "file", "--mark"], "a\n");
        assert_eq!((outcome.assert_says(cause).code, &*outcome.stdout), (1, ""));
        assert_eq!(sandbox.read("file"), text);
    }
}

#[test]
fn rivals_mark_each_item_once() {
    let script =
        "for n in 1 2 3 4 5 6; do seq 600 | unclobber unseen r --mark --limit 100 > $n.out & done
        wait; sort -n *.out | diff - <(seq 600); wc -l < r";
    assert_eq!(Sandbox::new().sh(script).trim(), "601");
}

#[test]
fn a_verdict_is_recorded_and_outlasts_a_mark_without_one() {
    let sandbox = Sandbox::new();
    assert_eq!(unseen(&sandbox, "a\n", &["--mark", "--verdict", "보류: too early"]), "a\n");
    assert_eq!(unseen(&sandbox, "a\n", &["--mark"]), "");
    assert_eq!(unseen(&sandbox, "a\n", &["--mark", "--until", "2999-01-01"]), "a\n");
    let stored = sandbox.read("state/done");
    assert!(
        stored.ends_with("\nseen 보류: too early\ta\n2999-01-01 보류: too early\ta\n"),
        "{stored}"
    );
    let forged = ["unseen", "state/done", "--mark", "--verdict", "x\nseen\tb"];
    assert_eq!(sandbox.unclobber_with_input(&forged, "a\n").assert_says("one line").code, 1);
    assert_eq!(sandbox.read("state/done"), stored);
}

#[test]
fn a_plain_list_is_a_registry_and_stays_plain_until_a_mark_needs_more() {
    let sandbox = Sandbox::new();
    sandbox.write("state/done", "\u{FEFF}# read so far\r\na\r\nb");
    assert_eq!(unseen(&sandbox, "a\nb\nc\n", &["--mark"]), "c\n");
    assert!(sandbox.read("state/done").ends_with("a\r\nb\nc\n"));
    unseen(&sandbox, "d\n", &["--mark", "--verdict", "good"]);
    assert_eq!(unseen(&sandbox, "a\nb\nc\nd\ne\n", &[]), "e\n");
}

#[test]
fn a_due_item_comes_back_though_stdin_lacks_it() {
    let sandbox = Sandbox::new();
    unseen(&sandbox, "due\nsettled\n", &["--mark", "--until", "2020-01-01"]);
    unseen(&sandbox, "later\n", &["--mark", "--until", "7d"]);
    unseen(&sandbox, "settled\n", &["--mark"]);
    assert_eq!(
        [unseen(&sandbox, "", &[]), unseen(&sandbox, "new\n", &[])],
        ["due\n", "new\ndue\n"]
    );
}

#[test]
fn a_plain_list_still_opens_after_an_item_with_a_zero_byte() {
    let sandbox = Sandbox::new();
    sandbox.write("state/done", "a\n");
    unseen(&sandbox, "b\0c\n", &["--mark"]);
    assert_eq!(unseen(&sandbox, "a\nb\0c\nd\n", &[]), "d\n");
}
