use unclobber_markdown::{Cause, Key, Outline, Selector, consolidate, new_duplicates, scan};

use crate::policy;

fn added(old: &str, new: &str) -> Vec<String> {
    let found = new_duplicates(&Outline::parse(old), &Outline::parse(new), &policy());
    found.into_iter().map(|duplicate| duplicate.heading).collect()
}

#[test]
fn a_heading_beside_its_twin_is_found() {
    for (old, appended, heading) in [
        ("## Log\n", "## log\n", "Log"),
        ("## Log\n", "## ## Log\n", "Log"),
        ("## 📝 Log\n## Other\n", "## Log\n", "📝 Log"),
        ("## Log\n", "### Log\n", "Log"),
        ("# Title\n## Project\n### Log\n", "# Log\n", "Log"),
        ("text\n", "## New\n## New\n", "New"),
        ("## Links\n## Links\n", "## Links\n", "Links"),
        ("Log\n---\n", "## Log\n", "Log"),
        ("## This Week\n", "## This Week 📋\n", "This Week"),
        ("## **Log**\n", "## Log:\n", "**Log**"),
        ("## 주요 결정\n## 링크\n## 주요 결정\n## 링크\n", "## 링크\n", "링크"),
    ] {
        assert_eq!(added(old, &format!("{old}{appended}")), [heading], "{old:?} {appended:?}");
    }
}

#[test]
fn ordinary_repeats_pass() {
    for (old, appended) in [
        ("## Monday\n### Links\n", "## Tuesday\n### Links\n"),
        ("# Monday\n## Links\n", "# Tuesday\n## Links\n"),
        ("# Links\n", "## Links\n"),
        ("## User\n## Reply\n## User\n", "## User\n"),
        ("## User\n## Assistant\n", "## User\n"),
        ("## API\n### Example\n### Example\n", "### Example\n"),
        ("## For future agent\n", "## For future agent\n"),
        ("## Links\n## Links\n", "## Other\n"),
        ("## ✅ Tasks\n", "## ❌ Tasks\n"),
        ("## Log\n", "```\n## Log\n```\n"),
        ("## Log\nno line ending", "## Log\n"),
        ("Done\n---\n", "\nDone\n---\n"),
        ("##\n", "##\n"),
        ("---\nexcalidraw-plugin: parsed\n---\n# Text\n", "# Text\n"),
    ] {
        assert_eq!(added(old, &format!("{old}{appended}")), [""; 0], "{old:?} {appended:?}");
    }
}

#[test]
fn a_change_that_adds_no_heading_is_not_blamed() {
    assert_eq!(added("# A\n## Links\n## Links\n", "# B\n## Links\n## Links\n"), [""; 0]);
    assert_eq!(
        added("## A\n### Links\n## B\n### Links\n", "## A\n### Links\n### Links\n"),
        [""; 0]
    );
}

#[test]
fn the_twin_is_named_by_its_parent_where_the_name_alone_is_not_enough() {
    let old = "## Monday\n### Notes\n## Tuesday\n### Notes\n";
    let (old, new) = (Outline::parse(old), format!("{old}### Notes\n"));
    let found = new_duplicates(&old, &Outline::parse(&new), &policy());
    let selector = Selector { under: Some("Tuesday".into()), ..Selector::new("Notes") };
    assert_eq!(old.selector_for(found[0].existing[0]), Some(selector));
}

#[test]
fn twins_are_named_by_a_path_where_the_parent_is_not_enough() {
    let note = "# Mon\n## Work\n### Links\na\n### Links\nb\n# Tue\n## Work\n### Links\nc\n";
    let selector = scan(note, &policy(), &[]).repeats[0].selector.clone().unwrap();
    assert_eq!(selector.under.as_deref(), Some("Mon::Work"));
    assert_eq!(consolidate(note, &selector).unwrap().sections, 2);
}

#[test]
fn a_copy_above_the_title_is_a_twin_and_is_merged_under_it() {
    let old = "# T\n## Links\na\n";
    let new = format!("## Links\nb\n{old}");
    let found = new_duplicates(&Outline::parse(old), &Outline::parse(&new), &policy());
    assert_eq!(found[0].existing, [1]);
    assert_eq!(scan(&new, &policy(), &[]).repeats[0].cause, Cause::Protected);
    let merged = consolidate(&new, &Selector::new("Links")).unwrap();
    assert_eq!(merged.note, "# T\n## Links\n\nb\n\na\n");
}

#[test]
fn a_scan_tells_damage_from_intent() {
    for (note, cause) in [
        ("## Links\na\n## B\n## Links\nb\n## C\n", Cause::Protected),
        ("## Log\na\n## ## Log\nb\n## C\n", Cause::StrayMarks),
        ("# T\n## B\n### Log\na\n# Log\nb\n", Cause::StrayLevel),
        ("## 📝 Log\na\n## Log\nb\n## C\n", Cause::Respelled),
        ("## Log\n\n## Log\nb\n## C\n", Cause::EmptyCopy),
        ("## Log\na\n## B\n## Log\na\n## C\n", Cause::SameText),
        ("# T\n## Log\na\n## B\n## Log\nb\n## Log\nc\n", Cause::Appended),
        ("## Ziele\na\n## B\n## Ziele\nb\n## C\n", Cause::TopLevel),
        ("# Work log\n## Entry\na\n## Entry\nb\n", Cause::Log),
        ("## For future agent\n## For future agent\n", Cause::Repeatable),
        ("Done\n---\n\nDone\n---\n", Cause::Underlined),
        ("## User\na\n## Reply\nb\n## User\nc\n## Reply\nd\n", Cause::Alternating),
        ("## Sum\na\n# Appendix\n## Sum\nb\n", Cause::Unremarkable),
        ("## 🔧 Setup\na\n### Setup\nb\n## C\n", Cause::Unremarkable),
        ("## API\n### Example\na\n### Example\nb\n", Cause::Unremarkable),
    ] {
        assert_eq!(scan(note, &policy(), &[]).repeats[0].cause, cause, "{note:?}");
    }
}

#[test]
fn a_scan_names_the_required_headings_that_are_missing() {
    let required = [Key::new("Summary"), Key::new("Links")];
    assert_eq!(scan("## 📌 summary\n```\n## Links\n```\n", &policy(), &required).missing, [1]);
}

#[test]
fn top_level_twins_are_damage_unless_the_note_is_plainly_a_log() {
    let rounds = |names: &[&str], count: usize, text: &str| -> String {
        let turns = names.iter().cycle().take(names.len() * count).enumerate();
        turns
            .map(|(at, name)| format!("## {name}\n{}\n", text.replace('N', &at.to_string())))
            .collect()
    };
    let korean = ["주요 결정", "링크"];
    for (note, is_damage) in [
        (rounds(&korean, 2, "- N"), true),
        (rounds(&korean, 2, "Sentence N."), true),
        (rounds(&korean, 3, "- 2027-01-0N: decided."), true),
        (format!("# Log rotation\n{}", rounds(&["Plan"], 2, "N")), true),
        (format!("## Goal\n{}", rounds(&["Agent"], 2, "N")), true),
        (format!("## 1. Start\n## 2. End\n{}", rounds(&["Plan"], 2, "N")), true),
        (rounds(&["👤 사용자", "🤖 Claude"], 2, "N"), false),
        (rounds(&["Host", "Guest"], 3, "Sentence N."), false),
        (rounds(&["Entry"], 5, "- N"), false),
        (rounds(&["Entry"], 2, "09:3N woke up"), false),
        (format!("---\ntags: [ai, transcript]\n---\n{}", rounds(&["Host"], 2, "N")), false),
        (format!("# 작업 일지\n{}", rounds(&korean, 2, "- N")), false),
        (rounds(&["2027-01-01", "Done"], 1, "a") + &rounds(&["2027-01-02", "Done"], 1, "b"), false),
    ] {
        let repeats = scan(&note, &policy(), &[]).repeats;
        assert!(!repeats.is_empty(), "{note}");
        assert!(repeats.iter().all(|repeat| repeat.cause.is_damage() == is_damage), "{note}");
    }
}
