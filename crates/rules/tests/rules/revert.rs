//! Telling, after a call, that uncommitted changes gave way to what git had.

use unclobber_config::Rule::Discard;
use unclobber_model::Manner::Unknown;
use unclobber_model::{Basis, RefMove, Standing, Transition, Version};
use unclobber_rules::{Scope, are_changes_carried_over};

use crate::changes::{by_git, named, of_size, version, write};
use crate::lines;
use crate::verdict::Verdict;
use crate::world::{PROJECT, World};

const MINE: &str = "call the plumber tomorrow\n";

fn changed(name: &'static str, added: &str) -> World {
    World::with(name, lines(40) + added).changed_from(lines(40))
}

/// The verdict on a call that moved a ref, and left the file as the new commit has it.
fn after_moving(name: &str, file: Transition<'static>) -> Verdict {
    let world = changed("a.txt", MINE);
    let after = file.after.map(|new| Version { standing: Some(Standing::Committed), ..new });
    let mut changes = world.changes(Basis::Measured, [Transition { after, ..file }]);
    changes.refs.push(RefMove {
        repository: std::path::Path::new(PROJECT).into(),
        name: name.into(),
        old: None,
        new: None,
    });
    world.judge(&changes, Scope::All)
}

#[test]
fn a_file_that_is_clean_again_was_reverted_unless_the_agent_edited_out_what_it_had_read() {
    let clean = || write("a.txt", Unknown, lines(40));
    changed("a.txt", MINE).after([clean()]).assert_says("destroyed uncommitted changes");
    changed("a.txt", MINE).read().after([clean()]).assert_denied(Discard);
    changed("a.txt", MINE).having_seen("").after([named(clean())]).assert_denied(Discard);
    changed("a.txt", MINE).having_seen(MINE).after([named(clean())]).assert_passes();
}

#[test]
fn changes_that_went_into_a_commit_are_not_lost() {
    for (added, is_lost) in [
        (MINE, false),
        ("Call, the plumber tomorrow!\n", false),
        ("call the\n", false),
        ("call\n", true),
        ("", true),
    ] {
        let verdict = after_moving("refs/heads/main", write("a.txt", Unknown, lines(40) + added));
        assert_eq!(verdict.rules() == [Discard], is_lost, "{added}");
    }
    let after = Some(version(lines(40) + MINE));
    after_moving("refs/tags/v1", Transition { after, ..write("a.txt", Unknown, "") })
        .assert_denied(Discard);
}

#[test]
fn without_contents_a_new_commit_excuses_all_but_git() {
    let unknown = || Transition { after: of_size(2000), ..write("a.txt", Unknown, "") };
    after_moving(RefMove::HEAD, by_git(unknown())).assert_denied(Discard);
    after_moving(RefMove::HEAD, unknown()).assert_passes();
}

#[test]
fn a_file_that_still_has_changes_was_reverted_only_if_three_new_words_and_no_others_went() {
    for (name, before, after, is_reverted) in [
        ("a.txt", "one two three\n", "# fix\n", true),
        ("a.txt", "one two\n", "# fix\n", false),
        ("a.txt", "one two three four\n", "# four\n", false),
        ("a.lock", "one two three\n", "# fix\n", false),
        ("a.txt", "one two three\0\n", "# fix\0\n", false),
    ] {
        let rules = changed(name, before).rules(Unknown, lines(40) + after);
        assert_eq!(rules == [Discard], is_reverted, "{name} {before:?} {after:?}");
    }
    let edit = named(write("a.txt", Unknown, lines(40) + "# fix\n"));
    changed("a.txt", MINE).after([edit]).assert_passes();
}

#[test]
fn it_is_a_rewrite_unless_the_committed_lines_are_back() {
    let reworded = |count| lines(40).replacen("holds", "has", count);
    for (after, is_reverted) in [(reworded(19), true), (reworded(20), false)] {
        assert_eq!(changed("a.txt", MINE).rules(Unknown, after) == [Discard], is_reverted);
    }
    let world = World::with("a.txt", lines(39) + MINE).changed_from(lines(40));
    world.verdict(Unknown, lines(39) + "# fix\n").assert_passes();
}

#[test]
fn changes_are_carried_over_while_each_of_their_new_words_is_there() {
    assert!(are_changes_carried_over(b"a b", b"a b c d", b"d, c"));
    assert!(!are_changes_carried_over(b"a b", b"a b c d", b"a b c"));
}
