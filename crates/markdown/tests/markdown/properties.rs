//! Over generated notes: no edit loses a line, and nothing panics.

use proptest::prelude::*;
use proptest::sample::select;
use unclobber_markdown::{Key, Outline, Selector, consolidate, inject, new_duplicates, scan};

use crate::policy;

/// Whole blocks, on which no edit may fail. `@` becomes a number that no other line has.
const BLOCKS: &[&str] = &[
    "# A",
    "## A",
    "## a",
    "### A",
    "#### A",
    "## ## A",
    "## 🔑 A",
    "# B@",
    "## B@",
    "### C@",
    "#### D@",
    "text @",
    "- item @",
    "1. step @",
    "> quote @",
    "",
    "",
    "\n---\n",
    "\nA\n===",
    "```\n## A\ncode @\n```",
    "%%\n## A\nhidden @\n%%",
    "$$\nx @\n=\n$$",
    "\n|a|\n|-|\n|@|\n",
    "한글 @",
];

/// Halves of blocks and odd characters, on which an edit may refuse.
const SHARDS: &[&str] = &[
    "## A",
    "## A",
    "### A",
    "## B",
    "  ## A",
    "A",
    "---",
    "-",
    "=",
    "```",
    "~~~",
    "%%",
    "$$",
    "<%",
    "%>",
    "<div>",
    "<!--",
    "-->",
    "    code",
    "- x",
    "> ## A",
    "",
    "\t",
    "\r",
    "é %%",
    "## A %%",
    "\u{A0}",
    "\u{FEFF}",
    "%% kanban:settings",
    "kanban-plugin: board",
    "***",
    "[a]: b",
    "\u{c}",
    "#",
];

fn note(parts: &'static [&'static str]) -> impl Strategy<Value = String> {
    let starts =
        select(&["", "\u{FEFF}", "---\na: b\n---\n", "---\nkanban-plugin: board\n---\n"][..]);
    let blocks = prop::collection::vec(select(parts), 0..16);
    (starts, blocks, any::<bool>(), select(&["", "\n", "\n\n"][..])).prop_map(
        |(start, blocks, crlf, end)| {
            let blocks = blocks
                .iter()
                .zip(0..)
                .map(|(block, number)| block.replace('@', &number.to_string()));
            let note = format!("{start}{}{end}", blocks.collect::<Vec<_>>().join("\n"));
            if crlf { note.replace('\n', "\r\n") } else { note }
        },
    )
}

fn visible_lines(text: &str) -> Vec<&str> {
    let lines = text.trim_start_matches('\u{FEFF}').split(['\n', '\r']);
    lines.filter(|line| !line.trim_matches([' ', '\t']).is_empty()).collect()
}

/// Every line but those of the headings named `A`, sorted.
fn lines_besides_the_heading(note: &str) -> Vec<String> {
    let mut rest = note.to_owned();
    let outline = Outline::parse(note);
    for &index in outline.select(&Selector::new("A")).iter().rev() {
        rest.replace_range(outline.headings[index].range.clone(), "\n");
    }
    let mut lines: Vec<_> = visible_lines(&rest).into_iter().map(str::to_owned).collect();
    lines.sort();
    lines
}

fn check_consolidate(note: &str, merged: &str) {
    assert_eq!(lines_besides_the_heading(merged), lines_besides_the_heading(note), "{merged:?}");
    let again = consolidate(merged, &Selector::new("A")).unwrap();
    assert_eq!((again.sections, &*again.note), (1, merged));
}

fn check_inject(note: &str, result: &str, created: bool) {
    let mut lines = visible_lines(result);
    let at = lines.iter().position(|&line| line == "- new").unwrap();
    lines.drain(at - usize::from(created)..=at);
    assert_eq!(lines, visible_lines(note), "{result:?}");
    let outline = Outline::parse(result);
    let section = outline.select(&Selector::new("A"));
    assert!(section.len() == 1 && result[outline.own_text(section[0])].contains("- new"));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_well_formed_note_is_always_merged_and_added_to(note in note(BLOCKS)) {
        let selector = Selector::new("A");
        let mut note = note;
        if !Outline::parse(&note).select(&selector).is_empty() {
            let merged = consolidate(&note, &selector).unwrap().note;
            check_consolidate(&note, &merged);
            note = merged;
        }
        let injected = inject(&note, &selector, "- new", true, &policy()).unwrap();
        check_inject(&note, &injected.note, injected.created);
    }

    #[test]
    fn a_broken_note_is_refused_or_loses_nothing(note in note(SHARDS)) {
        let selector = Selector::new("A");
        if let Ok(merged) = consolidate(&note, &selector) {
            check_consolidate(&note, &merged.note);
        }
        if let Ok(injected) = inject(&note, &selector, "- new", true, &policy()) {
            check_inject(&note, &injected.note, injected.created);
        }
    }

    #[test]
    fn a_scan_agrees_with_the_guard(note in prop_oneof![note(BLOCKS), note(SHARDS)]) {
        let outline = Outline::parse(&note);
        prop_assert!(new_duplicates(&outline, &outline, &policy()).is_empty());
        let findings = scan(&note, &policy(), &[]);
        for duplicate in new_duplicates(&Outline::parse(""), &outline, &policy()) {
            let lines: Vec<_> = duplicate.twins.iter().map(|&index| outline.headings[index].line).collect();
prop_assert!(findings.repeats.iter().any(|repeat| repeat.lines == lines));
        }
        let lacks = outline.select(&Selector::new("A")).is_empty();
        prop_assert_eq!(scan(&note, &policy(), &[Key::new("A")]).missing.len(), usize::from(lacks));
    }
}
