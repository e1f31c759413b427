use unclobber_config::Rule::Mismatch;
use unclobber_model::Manner::{Touch, Unknown};
use unclobber_model::Transition;

use crate::changes::{by_git, delete, version, write};
use crate::lines;
use crate::verdict::Verdict;
use crate::world::World;

fn landed(meant: &str, found: &str) -> Verdict {
    let intended = Some(version(meant));
    World::with("a.txt", "").after([Transition { intended, ..write("a.txt", Unknown, found) }])
}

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
        assert_eq!(landed(&meant, &lands).rules() == [Mismatch], is_damaged, "{lands}");
    }
}

#[test]
fn another_encoding_or_an_empty_file_is_damage_and_a_formatters_work_is_not() {
    for (meant, found, is_damaged) in [
        ("a b\n", "\u{FEFF}a b\n", true),
        ("a\nb\n", "a\r\nb\r\n", true),
        ("{}\n", "", true),
        (" \n", "", false),
        ("{}\n", "{}", false),
        ("f(a,b)\n", "f(\n  a,\n  b\n);\n", false),
    ] {
        assert_eq!(landed(meant, found).rules() == [Mismatch], is_damaged, "{meant:?} {found:?}");
    }
}

#[test]
fn a_write_that_went_wrong_is_one_finding_with_both_sizes() {
    let (world, intended) = (World::with("a.md", lines(40)), Some(version("one two three\n")));
    world
        .after([Transition { intended: intended.clone(), ..write("a.md", Unknown, "one") }])
        .assert_says(
            "should hold the 14 bytes that this call wrote, but holds something else, of 3",
        );
    world.after([Transition { intended, ..delete("a.md") }]).assert_says("but is missing");
}

#[test]
fn a_shell_script_must_still_parse() {
    for (name, start, is_checked) in [
        ("run.sh", "true\n", true),
        ("run.bash", "true\n", true),
        ("run", "#!/usr/bin/env bash\n", true),
        ("/home/me/vault/run", "#!/bin/sh -e\n", true),
        ("run", "true\n", false),
        ("run.sh", "#!/bin/zsh\n", false),
        ("run.py", "#!/bin/sh\n", false),
        ("run.sh", "oops\n", false),
        ("target/run.sh", "true\n", false),
        ("/tmp/run.sh", "true\n", false),
    ] {
        let rules = World::with(name, start).rules(Unknown, format!("{start}oops\n"));
        assert_eq!(rules == [Mismatch], is_checked, "{name} {start}");
    }
    let world = World::with("run.sh", "true\n");
    world.verdict(Unknown, "true\noops\n").assert_says("as a shell script (line 2).");
    world.verdict(Unknown, "true\nif\n").assert_says("as a shell script. `bash -n");
    world.verdict(Unknown, "true\nfalse\n").assert_passes();
    world.after([by_git(write("run.sh", Unknown, "true\noops\n"))]).assert_passes();
    world.after([write("run.sh", Touch, "true\noops\n")]).assert_passes();
}
