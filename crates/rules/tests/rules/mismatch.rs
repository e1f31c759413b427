use unclobber_config::Rule::Mismatch;
use unclobber_model::Manner::Unknown;

use crate::lines;
use crate::world::World;

#[test]
fn a_write_is_damaged_when_cut_short_a_quarter_wrong_or_more_than_doubled() {
    let meant = lines(40);
    let garbled = |count| "x y z x y z\n".repeat(count) + &meant[lines(count).len()..];
    for (lands, is_damaged) in [
        (meant.trim_end().to_owned(), false),
        (lines(39), true),
        (garbled(10), false),
        (garbled(11), true),
        (meant.repeat(2) + &"more ".repeat(20), false),
        (meant.repeat(2) + &"more ".repeat(21), true),
    ] {
        let findings = World::with("a.txt", "").findings(Unknown, lands.as_bytes(), Some(&meant));
        assert_eq!(findings.iter().any(|it| it.rule == Mismatch), is_damaged, "{lands}");
    }
}
