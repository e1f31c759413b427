//! On any note, an edit is refused or loses no line.
#![no_main]

use unclobber_markdown::{Outline, Policy, Selector, consolidate, inject, new_duplicates, scan};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (note, text) = input.split_once('\0').unwrap_or((input, "- new"));
    let policy = Policy::new(&["A".into()], &["B".into()]);
    let outline = Outline::parse(note);
    scan(note, &policy, &[]);
    assert!(new_duplicates(&outline, &outline, &policy).is_empty());

    let selector = Selector::new("A");
    if let Ok(injected) = inject(note, &selector, text, true, &policy) {
        let mut after = lines(&injected.note);
        assert!(lines(note).all(|line| after.any(|kept| kept == line)), "{injected:?}");
    }
    if let Ok(merged) = consolidate(note, &selector) {
        assert_eq!(lines_besides(&selector, &merged.note), lines_besides(&selector, note));
        assert_eq!(consolidate(&merged.note, &selector).map(|again| again.note), Ok(merged.note));
    }
});

/// The lines that are not blank.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    lines.filter(|line| !line.trim().is_empty())
}

/// Sorted, and without the selected headings, which merging removes.
fn lines_besides(selector: &Selector, note: &str) -> Vec<String> {
    let (outline, mut rest) = (Outline::parse(note), note.to_owned());
    for index in outline.select(selector).into_iter().rev() {
        rest.replace_range(outline.headings[index].range.clone(), "\n");
    }
    let mut sorted: Vec<_> = lines(&rest).map(str::to_owned).collect();
    sorted.sort();
    sorted
}
