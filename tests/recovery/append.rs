//! `unclobber append`.

use std::fs;

use unclobber_base::text::Encoding::Utf16Le;
use unclobber_testkit::{Sandbox, lines};

#[test]
fn the_new_lines_take_the_files_form() {
    let sandbox = Sandbox::new();
    let utf16 = |text: &str| Utf16Le.encode(text);
    let long = "é\r\n".repeat(40_000);
    let cases: [(&[u8], &[u8], &[u8]); 13] = [
        (b"a\n", b"b\nc\n", b"a\nb\nc\n"),
        (b"a\n", b"b\r\nc", b"a\nb\nc\n"),
        (b"a\r\n", b"b\nc\n", b"a\r\nb\r\nc\r\n"),
        (b"a\r\nb", b"c\n", b"a\r\nb\r\nc\r\n"),
        (b"a", b"b", b"a\nb\n"),
        (b"", b"b\r\n", b"b\r\n"),
        (b"a\n", b"\xEF\xBB\xBFb\n", b"a\nb\n"),
        (b"\xEF\xBB\xBF", b"b\n", b"\xEF\xBB\xBFb\n"),
        (b"\xEF\xBB\xBFa\r\n", b"b\n", b"\xEF\xBB\xBFa\r\nb\r\n"),
        (b"caf\xE9\n", b"th\xE9\n", b"caf\xE9\nth\xE9\n"),
        (&utf16("a\r\nb"), "é😀\n".as_bytes(), &utf16("a\r\nb\r\né😀\r\n")),
        (&utf16(&long), b"b\n", &utf16(&format!("{long}b\r\n"))),
        (b"a\n", &utf16("é\r\n"), "a\né\n".as_bytes()),
    ];
    for (before, input, after) in cases {
        let path = sandbox.write("a log.md", before);
        sandbox.unclobber_with_input(&["append", "a log.md"], input).assert_success();
        assert!(fs::read(path).unwrap() == after, "{:.40}", before.escape_ascii().to_string());
    }
}

#[test]
fn a_missing_file_is_created_and_a_link_stays_a_link() {
    let sandbox = Sandbox::new();
    sandbox.unclobber_with_input(&["append", "new.md"], "a\n").assert_says("Added 1 line to");
    sandbox.sh("ln -s new.md link; echo b | unclobber append link; test -L link");
    assert_eq!(sandbox.read("new.md"), "a\nb\n");
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let cases: [(&[u8], &[u8], &str); 5] = [
        (b"a\n", b"", "empty"),
        (b"a\n", b"\0\x01", "neither UTF-8"),
        (b"\x89PNG\0", b"a\n", "neither UTF-8"),
        (b"\xFF\xFEa\0\n", b"a\n", "not valid UTF-16"),
        (b"\xFF\xFEa\0", b"th\xE9\n", "not UTF-8"),
    ];
    for (before, input, cause) in cases {
        let path = sandbox.write("a.md", before);
        let refused = sandbox.unclobber_with_input(&["append", "a.md"], input);
        refused.assert_says(cause).assert().code(1);
        assert_eq!(fs::read(path).unwrap(), before);
    }
    sandbox.sh("mkfifo pipe");
    for path in ["pipe", ".", "no/such/folder.md"] {
        let refused = sandbox.unclobber_with_input(&["append", path], "a\n");
        refused.assert_says("cannot add to").assert().code(1);
    }
}

#[test]
fn many_writers_and_a_recovery_at_once_lose_nothing() {
    let sandbox = Sandbox::new();
    sandbox.commit("log.md", lines(50));
    sandbox.write("log.md", "no ending");
    sandbox.sh(
        "for w in $(seq 12); do
            for n in $(seq 10); do printf 'w%s n%s\\nend of w%s n%s' $w $n $w $n | unclobber append log.md; done &
        done
        until grep -q 'end of' log.md; do sleep 0.01; done; unclobber recover log.md; wait",
    );
    let log = sandbox.read("log.md");
    assert!(log.starts_with(&(lines(50) + "no ending\n")), "{log}");
    for entry in (1..=12).flat_map(|w| (1..=10).map(move |n| format!("w{w} n{n}"))) {
        assert!(log.contains(&format!("\n{entry}\nend of {entry}\n")), "{entry} in {log}");
    }
    assert_eq!(log.lines().count(), 51 + 240);
}

#[test]
fn the_advice_of_an_append_only_denial_works_as_printed() {
    let sandbox = Sandbox::new();
    let record = "memory/2026-03-01 é.md";
    sandbox.commit(record, lines(5));
    let session = sandbox.session("s");
    let denial = session.edit(record, "entry 2", "entry two");
    let advice = denial.assert_denied("append-only").advice("unclobber append");
    session.run(&format!("echo correction | {advice}")).assert_silent();
    assert_eq!(sandbox.read(record), lines(5) + "correction\n");
}
