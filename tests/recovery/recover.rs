//! `unclobber recover`.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use unclobber_base::text::Encoding::Utf16Le;
use unclobber_testkit::{Sandbox, lines};

use crate::support::{lose, restore_id, tree};

/// What `recover` makes of a file, given what git has of it.
fn recovered(sandbox: &Sandbox, committed: &[u8], present: &[u8]) -> Vec<u8> {
    sandbox.write("log.md", committed);
    sandbox.sh("git add log.md && git commit -q --allow-empty -m log");
    let path = sandbox.write("log.md", present);
    sandbox.unclobber(&["recover", "log.md"]).assert_success();
    fs::read(path).unwrap()
}

#[test]
fn lost_lines_return_to_their_places_and_entries_stay_whole() {
    let sandbox = Sandbox::new();
    let utf16 = |text: &str| Utf16Le.encode(text);
    let cases: [(&[u8], &[u8], &[u8]); 12] = [
        (b"a\nb\nc\n", b"a\nnew\n", b"a\nb\nc\nnew\n"),
        (b"a\nb\nc\n", b"new\n", b"a\nb\nc\nnew\n"),
        (b"a\nb\nc\n", b"top\na\nc\nnew\n", b"top\na\nb\nc\nnew\n"),
        (b"first\nsecond\nthird\n", b"first\nsec", b"first\nsecond\nthird\n"),
        (b"\xEF\xBB\xBFa\r\nb\nc", b"", b"\xEF\xBB\xBFa\r\nb\nc"),
        (b"a\nb", b"a\r\nnew\r\n", b"a\r\nb\r\nnew\r\n"),
        (b"a\r\nb", b"new", b"a\r\nb\r\nnew"),
        (b"caf\xE9\n", b"th\xE9\n", b"caf\xE9\nth\xE9\n"),
        (&utf16("a\r\né\r\n"), &utf16("a\r\nnew\r\n"), &utf16("a\r\né\r\nnew\r\n")),
        (b"tick\ntick\ntick\n", b"tick\ntock\n", b"tick\ntick\ntick\ntock\n"),
        (
            b"# Log\n\n## 9:00\n\n- ok\n\n## 10:00\n\n- ok\n",
            b"# Log\n\n## 11:00\n\n- ok\n",
            b"# Log\n\n## 9:00\n\n- ok\n\n## 10:00\n\n- ok\n\n## 11:00\n\n- ok\n",
        ),
        (b"# A\n\nold\n\n# B\n", b"# A\n\nnew\n\n# B\n", b"# A\n\nold\n\nnew\n\n# B\n"),
    ];
    for (committed, present, expected) in cases {
        let result = recovered(&sandbox, committed, present);
        assert_eq!(result.escape_ascii().to_string(), expected.escape_ascii().to_string());
    }
}

#[test]
fn a_line_that_a_new_entry_shares_by_chance_does_not_shuffle_it_in() {
    let sandbox = Sandbox::new();
    for (title, old, new) in [
        (
            "",
            "## 09:00\n- deployed api\n- tests pass\n## 10:00\n- fixed login\n",
            "## 11:00\n- rolled back\n- tests pass\n",
        ),
        (
            "# Log\n",
            "## 9\n### Done\n- a\n### Next\n- b\n",
            "## 11\n### Done\n- c\n### Next\n- b\n",
        ),
        ("", "09:00\n  deployed\n  ok\n10:00\n  fixed\n", "11:00\n  ok\n"),
        ("# Log\n", "\n09:00\ndeployed\nok\n\n10:00\nfixed\n", "\n11:00\nrolled back\nok\n"),
    ] {
        let (committed, present) = ([title, old].concat(), [title, new].concat());
        let result = recovered(&sandbox, committed.as_bytes(), present.as_bytes());
        assert_eq!(String::from_utf8(result).unwrap(), [title, old, new].concat());
    }
    let renamed = recovered(&sandbox, b"## A\na\nb\nc\n## B\n", b"## Z\na\nb\nc\n");
    assert_eq!(renamed, b"## A\n## Z\na\nb\nc\n## B\n");
}

#[test]
fn no_line_of_either_side_is_lost_reordered_or_invented_and_a_second_run_changes_nothing() {
    let sandbox = Sandbox::new();
    let line = prop_oneof![Just(String::new()), "- [ab]", "entry [a-z]", "#{1,2} [a-d]"];
    let text = prop::collection::vec(line, 0..16);
    let config = Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&(text.clone(), text), |(old, new)| {
        let join = |lines: &[String]| lines.iter().map(|line| format!("{line}\n")).collect();
        let (old_text, new_text): (String, String) = (join(&old), join(&new));
        let merged = recovered(&sandbox, old_text.as_bytes(), new_text.as_bytes());
        let merged = String::from_utf8(merged).unwrap();
        for side in [&old, &new] {
            let mut rest = merged.lines();
            prop_assert!(side.iter().all(|line| rest.any(|kept| kept == line)), "{merged}");
        }
        let mut both = [old, new].concat();
        for line in merged.lines() {
            let at = both.iter().position(|known| known == line);
            prop_assert!(at.map(|at| both.swap_remove(at)).is_some(), "{merged}");
        }
        sandbox.unclobber(&["recover", "log.md"]).assert_says("nothing to recover");
        Ok(())
    });
    result.unwrap();
}

#[test]
fn it_can_be_previewed_and_undone_and_is_logged() {
    let sandbox = Sandbox::new();
    sandbox.commit("log.md", lines(30));
    sandbox.write("log.md", lines(2) + "new\n");
    let before = tree(&sandbox.home);
    sandbox.unclobber(&["recover", "log.md", "--dry-run"]).assert_says("+entry 30 ");
    assert_eq!(tree(&sandbox.home), before);

    let undo = restore_id(sandbox.unclobber(&["recover", "log.md"]).assert_says("28 lines"));
    assert_eq!(sandbox.read("log.md"), lines(30) + "new\n");
    assert_eq!(sandbox.log()[0]["id"], undo);
    sandbox.unclobber(&["restore", &undo]).assert_success();
    assert_eq!(sandbox.read("log.md"), lines(2) + "new\n");
}

#[test]
fn the_lines_may_come_from_an_older_commit_or_a_saved_version() {
    let sandbox = Sandbox::new();
    sandbox.commit("d/log.md", lines(30));
    sandbox.commit("d/log.md", "new\n");
    sandbox.sh("cd d; unclobber recover log.md --from HEAD~1");
    assert_eq!(sandbox.read("d/log.md"), lines(30) + "new\n");
    sandbox.sh("rm -r d; unclobber recover d/log.md");
    assert_eq!(sandbox.read("d/log.md"), "new\n");

    sandbox.write("loose.md", lines(40));
    let session = sandbox.session("s");
    let id = lose(&sandbox, &session, "echo today > loose.md");
    let untracked = sandbox.unclobber(&["recover", "loose.md"]);
    untracked.assert_says("`unclobber history ").assert().code(1);
    session.run(&format!("unclobber recover loose.md --from {id}")).assert_silent();
    assert_eq!(sandbox.read("loose.md"), lines(40) + "today\n");
}

#[test]
fn what_cannot_be_mended_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.commit("image.png", b"\x89PNG\0");
    sandbox.commit("log.md", lines(3));
    sandbox.sh("echo x > log.md; chmod 444 log.md; echo x > ../outside.md");
    let before = tree(&sandbox.project);
    for (args, cause) in [
        (&["image.png"][..], "neither UTF-8"),
        (&["log.md"], "read-only"),
        (&["log.md", "--from", "nowhere"], "at nowhere"),
        (&["../outside.md"], "not in a git repository"),
    ] {
        sandbox.unclobber(&[&["recover"], args].concat()).assert_says(cause).assert().code(1);
    }
    assert_eq!(tree(&sandbox.project), before);
}
