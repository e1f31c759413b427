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
        let world = World::with(name, lines(40) + &other_lines(cut)).changed_from(lines(10));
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

#[test]
fn of_ignored_files_only_notes_are_held_to_passages() {
    for (name, is_held) in [("a.md", true), ("a.txt", false)] {
        let world = World::with(name, lines(40) + &other_lines(5)).having_seen("").ignored();
        assert_eq!(world.rules(Unknown, lines(40)) == [Unseen], is_held, "{name}");
    }
}

#[test]
fn scattered_lines_are_no_passage() {
    for (gap, is_held) in [(2, true), (3, false)] {
        let apart = other_lines(3).replace('\n', &"\n".repeat(gap + 1));
        let world = World::with("a.md", lines(40) + &apart).having_seen("");
        assert_eq!(world.rules(Unknown, lines(40)) == [Unseen], is_held, "{gap}");
    }
}

#[test]
fn a_short_file_that_was_never_read_was_not_written_back_from_an_old_text() {
    let world = World::with("a.md", lines(2)).having_seen("");
    assert_eq!(world.rules(Filter, other_lines(3)), []);
}

#[test]
fn a_passage_vanishes_with_over_three_quarters_of_its_own_words_and_two_fifths_of_all() {
    let own = "a1 a2 a3 a4\nb1 b2 b3 b4\nc1 c2 c3 c4\n";
    let shared = |words| format!("a1 a2 {0}\nb1 b2 {0}\nc1 c2 {0}\n", "entry ".repeat(words));
    let replaced = |words| shared(words).replace(['1', '2'], "9");
    for (before, after, is_held) in [
        (own.to_owned(), "a1 b1\n".to_owned(), true),
        (own.to_owned(), "a1 b1 c1\n".to_owned(), false),
        (shared(3), replaced(3), true),
        (shared(4), replaced(4), false),
    ] {
        let world = World::with("a.md", lines(40) + &before).having_seen("");
        assert_eq!(world.rules(Filter, lines(40) + &after) == [Unseen], is_held, "{after}");
    }
}
