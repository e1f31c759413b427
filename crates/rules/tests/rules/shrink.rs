use unclobber_config::Rule::{Encoding, Receipt, Shrink};
use unclobber_model::Manner::{Edit, Filter, Replace, Unknown};

use crate::lines;
use crate::world::World;

#[test]
fn source_that_was_read_may_shrink_to_a_quarter() {
    for (before, after, is_denied) in [
        (3, 2, false),
        (481, 475, false),
        (1111, 843, false),
        (283, 106, false),
        (100, 27, false),
        (100, 24, true),
    ] {
        let world = World::with("src/lib.rs", lines(before)).committed().read();
        assert_eq!(
            world.rules(Replace, lines(after)) == [Shrink],
            is_denied,
            "{before} to {after}"
        );
    }
}

#[test]
fn only_the_rules_own_thresholds_hold_source_to_them() {
    let rules =
        |toml| World::with("a.py", lines(40)).read().configured(toml).rules(Replace, lines(30));
    assert_eq!(rules("thresholds.uncommitted_files = 10"), []);
    assert_eq!(rules("thresholds.shrink_lines = 5"), [Shrink]);
}

#[test]
fn prose_data_and_settings_may_not_lose_a_line() {
    for name in ["notes.md", "README", "paper.tex", "rows.csv", ".env", "list.unheard-of"] {
        assert_eq!(
            World::with(name, lines(40)).read().rules(Replace, lines(39)),
            [Shrink],
            "{name}"
        );
    }
}

#[test]
fn a_script_without_an_extension_is_source() {
    let script = |count| format!("#!/bin/sh\n{}", lines(count));
    assert_eq!(World::with("bin/deploy", script(40)).read().rules(Replace, script(20)), []);
}

#[test]
fn source_is_held_as_strictly_as_prose_where_it_is_not_known_what_was_seen() {
    assert_eq!(World::with("a.py", lines(40)).rules(Replace, lines(39)), [Shrink]);
    assert_eq!(World::with("a.py", lines(40)).rules(Edit, lines(15)), [Shrink]);
}

#[test]
fn an_edit_knows_the_lines_that_it_quotes_and_a_filter_does_not() {
    let world = World::with("a.py", lines(40)).committed().having_seen("");
    assert_eq!(world.rules(Edit, lines(15)), []);
    assert_eq!(world.rules(Filter, lines(15)), [Shrink]);
    assert_eq!(world.rules(Edit, lines(5)), [Shrink]);
}

#[test]
fn an_edit_of_prose_may_halve_neither_its_bytes_nor_its_lines() {
    for removed in ["word ".repeat(500), "x\n".repeat(30)] {
        assert_eq!(World::with("a.txt", lines(20) + &removed).rules(Edit, lines(20)), [Shrink]);
    }
    assert_eq!(World::with("a.txt", lines(19)).rules(Edit, lines(1)), []);
    assert_eq!(World::with("a.txt", lines(2)).rules(Edit, ""), [Shrink]);
}

#[test]
fn blank_lines_and_line_endings_are_no_content() {
    assert_eq!(World::with("a.txt", "\n\n\n").rules(Replace, ""), []);
    assert_eq!(World::with("a.txt", "a\r\nb\r\nc\r\n").rules(Replace, "a\nb\nc\n"), [Encoding]);
}

#[test]
fn a_halved_file_is_noticed_from_eight_lines_or_a_kibibyte_or_where_it_is_handwritten() {
    let one_line = |count| lines(count).replace('\n', " ");
    for (world, after, is_noticed) in [
        (World::with("a.txt", lines(8)).committed(), lines(3), true),
        (World::with("a.txt", lines(7)).committed(), lines(3), false),
        (World::with("a.txt", one_line(40)).committed(), one_line(10), true),
        (World::with("a.md", lines(4)).committed(), lines(1), false),
        (World::with("a.md", lines(3)), lines(1), true),
        (World::with("a.md", format!("x\n{}", lines(1))), "x\n".into(), false),
        (World::with("a.go", format!("// DO NOT EDIT\n{}", lines(30))).committed(), lines(3), true),
        (World::with("Cargo.lock", lines(30)).committed(), lines(3), false),
    ] {
        assert_eq!(world.rules(Unknown, &after) == [Shrink], is_noticed, "{after}");
    }
}

#[test]
fn a_committed_result_that_is_written_anew_earns_a_receipt_unless_it_is_broken() {
    let list =
        |count| format!("[\n{}0]", Vec::from_iter((0..count).map(|n| format!("{n},\n"))).concat());
    let world = World::with("openapi.json", list(100)).committed();
    assert_eq!(world.rules(Unknown, list(30)), [Receipt]);
    assert_eq!(world.rules(Unknown, &list(30)[..60]), [Shrink]);
    assert_eq!(world.rules(Unknown, "[]"), [Shrink]);
    assert_eq!(World::with("labels.json", list(100)).rules(Unknown, list(30)), [Shrink]);
}

#[test]
fn a_replacement_may_lose_a_tenth_of_its_bytes_and_the_lines_that_the_user_allows() {
    let world = World::with("a.txt", "x".repeat(100));
    assert_eq!(world.rules(Replace, "x".repeat(90)), []);
    assert_eq!(world.rules(Replace, "x".repeat(89)), [Shrink]);
    let world = World::with("a.txt", lines(40)).configured("thresholds.shrink_lines = 2");
    assert_eq!(world.rules(Replace, lines(38)), []);
    assert_eq!(world.rules(Replace, lines(37)), [Shrink]);
}

#[test]
fn a_line_that_is_cut_down_has_not_moved_elsewhere() {
    let padded = format!("a{}b\n", " ".repeat(50));
    assert_eq!(World::with("a.txt", padded).rules(Replace, "a b\n"), [Shrink]);
}

#[test]
fn it_is_a_refactoring_if_the_unseen_lines_move_but_not_if_a_script_did_it() {
    let world = World::with("a.py", lines(40)).committed();
    assert_eq!(world.read().rules(Unknown, lines(15)), [Shrink]);
    let world = World::with("a.py", crate::other_lines(2) + &lines(40)).having_seen(&lines(40));
    let world = World { moved_earlier: crate::other_lines(2), ..world };
    assert_eq!(world.rules(Replace, lines(20)), []);
}

#[test]
fn of_small_untracked_files_only_notes_and_local_settings_are_handwritten() {
    for (name, is_noticed) in [
        ("a.md", true),
        (".env.local", true),
        ("prod.env", true),
        ("secrets.yml", true),
        ("a.txt", false),
    ] {
        assert_eq!(
            World::with(name, lines(3)).rules(Unknown, lines(1)) == [Shrink],
            is_noticed,
            "{name}"
        );
    }
}

#[test]
fn a_file_that_is_marked_as_generated_before_and_after_may_be_halved() {
    let marked = |count| format!("// @generated\n{}", lines(count));
    assert_eq!(World::with("a.go", marked(30)).committed().rules(Unknown, marked(3)), []);
}

#[test]
fn text_may_not_take_the_place_of_a_larger_binary_file() {
    let world = World::with("a.bin", [0; 100]);
    world.verdict(Replace, "").assert_says("it is binary, and goes from 100 bytes to 0.");
    assert_eq!(world.rules(Replace, "x".repeat(100)), [Encoding]);
    assert_eq!(world.rules(Replace, [0; 10]), []);
}
