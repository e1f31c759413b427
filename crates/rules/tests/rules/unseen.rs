use unclobber_config::Rule::Unseen;
use unclobber_model::Manner::{Filter, Replace, Unknown};

use crate::world::World;
use crate::{lines, other_lines};

#[test]
fn only_the_unseen_lines_are_named() {
    let world = World::with("a.txt", lines(4)).having_seen(&lines(2));
    let findings = world.verdict(Replace, other_lines(9)).0;
    assert!(findings[0].problem.contains("(lines 3-4)"), "{findings:#?}");
}

#[test]
fn confirm_is_offered_only_where_the_file_cannot_or_should_not_be_read() {
    for (name, before, is_offered) in [
        ("plain.txt", lines(4), false),
        ("wide.txt", "x".repeat(2001), true),
        ("large.txt", lines(8000), true),
        (".env", lines(4), true),
    ] {
        let world = World::with(name, before).having_seen("");
        let finding = world.verdict(Replace, other_lines(9000)).0.remove(0);
        assert_eq!((finding.rule, finding.is_confirmable), (Unseen, is_offered), "{name}");
        assert_eq!(finding.advice.contains("Read"), name != ".env");
    }
}

#[test]
fn a_filter_or_a_script_is_held_to_passages_of_uncommitted_writing() {
    for (name, cut, is_held) in [
        ("a.md", 3, true),
        ("a.md", 2, false),
        ("a.py", 5, true),
        ("a.py", 4, false),
        ("a.csv", 9, false),
    ] {
        let world = World::with(name, lines(40) + &other_lines(cut)).changed_from(&lines(10));
        let world = world.having_seen("");
        for manner in [Filter, Unknown] {
            assert_eq!(
                world.rules(manner, lines(40)) == [Unseen],
                is_held,
                "{name} {cut} {manner:?}"
            );
        }
    }
}

#[test]
fn one_line_is_enough_where_the_agent_has_read_all_the_others() {
    let world = World::with("a.md", lines(40) + &other_lines(1)).having_seen(&lines(40));
    assert_eq!(world.rules(Unknown, lines(41)), [Unseen]);
}

#[test]
fn rewording_and_reflowing_cut_nothing() {
    let world = World::with("a.md", lines(40)).having_seen("");
    for after in [lines(40).replace("fact", "truth"), lines(40).replace(" about", "\nabout")] {
        assert_eq!(world.rules(Unknown, after), []);
    }
}
