use unclobber_config::Rule::{Discard, Receipt};
use unclobber_model::Manner::{Displace, Unknown};

use crate::changes::write;
use crate::world::World;
use crate::{lines, other_lines};

#[test]
fn it_is_noticed_when_over_three_quarters_of_its_words_are_gone() {
    let distinct =
        |count| lines(count).replace("entry", "").replace(" holds", "").replace(" about", "");
    let keeping = |kept| distinct(kept) + &other_lines(40 - kept);
    let world = World::with("a.txt", distinct(40));
    assert_eq!(world.rules(Unknown, keeping(9)), [Discard]);
    assert_eq!(world.rules(Unknown, keeping(10)), []);
    assert_eq!(world.committed().rules(Unknown, keeping(0)), []);
}

#[test]
fn changes_that_give_way_to_the_committed_lines_were_reverted() {
    let world =
        World::with("a.txt", lines(40) + "call the plumber tomorrow\n").changed_from(lines(40));
    assert_eq!(world.rules(Unknown, lines(40) + "# fix\n"), [Discard]);
    assert_eq!(world.read().rules(Unknown, lines(40) + "# fix\n"), []);
}

#[test]
fn a_binary_file_is_defended_before_a_call_and_earns_a_receipt_after_it() {
    let world = World::with("model.bin", b"\0old");
    assert_eq!(world.rules(Displace, b"\0new"), [Discard]);
    assert_eq!(world.rules(Unknown, b"\0new"), [Receipt]);
    assert_eq!(world.committed().rules(Unknown, b"\0new"), []);
}

#[test]
fn it_takes_eight_lines_or_one_of_local_settings() {
    for (name, count, is_noticed) in [("a.txt", 8, true), ("a.txt", 7, false), (".env", 1, true)] {
        let rules = World::with(name, other_lines(count)).rules(Unknown, lines(count));
        assert_eq!(rules == [Discard], is_noticed, "{name} {count}");
    }
}

#[test]
fn lines_that_went_into_other_files_are_not_replaced() {
    let files = [("a.txt", lines(20)), ("b.txt", other_lines(10)), ("c.txt", other_lines(20))];
    let files = files.map(|(name, content)| write(name, Unknown, content));
    World::with("a.txt", other_lines(20)).after(files).assert_passes();
}
