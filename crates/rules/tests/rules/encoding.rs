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
