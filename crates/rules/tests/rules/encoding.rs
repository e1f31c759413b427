use unclobber_config::Rule::Encoding;
use unclobber_model::Manner::{Replace, Unknown};

use crate::world::World;

#[test]
fn the_same_change_is_objected_to_before_a_call_and_after_it() {
    let cases: [(&[u8], &[u8], bool); 5] = [
        (b"a\r\nb\r\n", b"a\nb\nc\n", true),
        (b"a\nb\n", b"a\r\nb\r\n", true),
        (b"caf\xE9\n", "café\nmore\n".as_bytes(), true),
        (b"\xEF\xBB\xBFa\n", b"a\nb\n", true),
        (b"a\r\n", b"a\r\nb\nc\n", false),
    ];
    for (before, after, is_objected_to) in cases {
        for manner in [Replace, Unknown] {
            let rules = World::with("a.txt", before).rules(manner, after);
            assert_eq!(rules == [Encoding], is_objected_to, "{} {manner:?}", after.escape_ascii());
        }
    }
}

#[test]
fn the_reason_names_both_forms() {
    let cases: [(&[u8], &[u8], &str); 6] = [
        (b"a\r\n", b"a\n", "its line endings turn from CRLF into LF"),
        (b"a\n", b"a\r\n", "its line endings turn from LF into CRLF"),
        (b"a\r\nb\nc\nd\n", b"a\r\nb\r\nc\r\nd\n", "from LF into CRLF"),
        (b"a\n", b"a\n\0", "from UTF-8 into binary data"),
        (b"\xFF\xFEa\0\n\0", b"a\nb\nc\n", "from UTF-16 into UTF-8."),
        (b"caf\xE9\n", b"\xEF\xBB\xBFcaf\xC3\xA9 au lait\n", "other than UTF-8 into UTF-8 with a"),
    ];
    for (before, after, words) in cases {
        World::with("a.txt", before).verdict(Replace, after).assert_says(words);
    }
}

#[test]
fn binary_data_has_no_line_endings_and_added_lines_change_none() {
    World::with("a.bin", b"\0a\r\nb\r\n").verdict(Replace, b"\0a\nb\n").assert_passes();
    World::with("a.txt", "a\nb\n").verdict(Replace, "a\nb\nc\r\nd\r\ne\r\n").assert_passes();
}
