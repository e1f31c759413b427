use unclobber_markdown::{EditError, Selector, consolidate};

fn merged(note: &str, heading: &str, variants: &[&str]) -> Result<String, EditError> {
    let variants = variants.iter().map(ToString::to_string).collect();
    consolidate(note, &Selector { variants, ..Selector::new(heading) }).map(|merged| merged.note)
}

#[test]
fn sections_merge_in_order_with_one_blank_line_at_each_seam() {
    for (note, result) in [
        ("## A\na\n## B\nb\n## A\nc\n", "## A\na\n\nc\n\n## B\nb\n"),
        ("## A\n\na\n\n\n\n## ## a\n\n\nb\n\n\n## 🔑 A\nc", "## A\n\na\n\nb\n\nc"),
        ("## A\n\n## A\n\n## A\nb\n", "## A\n\nb\n"),
        ("\u{FEFF}## A\r\na\r\n## B\r\n## A\r\nb", "\u{FEFF}## A\r\na\r\n\r\nb\r\n\r\n## B"),
        ("## A\na\n### A\nb\n#### A\nc\n", "## A\na\n\nb\n\nc\n"),
        ("## A\na\n### S\ns\n## A\nb\n### T\nt\n", "## A\na\n\nb\n\n### S\ns\n\n### T\nt\n"),
        ("# T\n## A\na\n## B\n# A\nb\n## C\nc\n", "# T\n## A\na\n\nb\n\n## B\n\n## C\nc\n"),
        ("## B\n### A\na\n## A\nb\n### S\ns\n", "## B\n\n## A\n\na\n\nb\n### S\ns\n"),
        ("## A\na\n\n---\n\n## B\n## A\nb\n", "## A\na\n\nb\n\n---\n\n## B\n"),
        ("A\n---\na\n\nA\n---\nb\n", "A\n---\na\n\nb\n"),
        ("## A\n\n\n\nalone\n\n\n", "## A\n\n\n\nalone\n\n\n"),
    ] {
        assert_eq!(merged(note, "A", &[]).as_deref(), Ok(result), "{note:?}");
    }
}

#[test]
fn a_lane_that_was_added_after_a_boards_settings_goes_back_before_them() {
    let board = "---\nkanban-plugin: board\n---\n## A\n- [ ] a\n\n## B\n- [ ] b\n\n%% kanban:settings\n```\n{}\n```\n%%\n";
    let damaged = format!("{board}\n## A\n\n- [ ] c\n");
    assert_eq!(merged(&damaged, "A", &[]), Ok(board.replace("a\n\n", "a\n\n- [ ] c\n\n")));
    let last_lane = format!("{board}\n## B\n\n- [ ] c\n");
    assert_eq!(merged(&last_lane, "B", &[]), Ok(board.replace("b\n\n", "b\n\n- [ ] c\n\n")));
}

#[test]
fn other_names_merge_only_when_they_are_given() {
    assert_eq!(merged("## A\na\n## Z\nz\n", "A", &["Z"]).as_deref(), Ok("## A\na\n\nz\n"));
    let note = "## ✅ A\na\n## ❌ A\nb\n";
    assert!(matches!(merged(note, "A", &[]), Err(EditError::DifferentIcons(..))));
    assert_eq!(merged(note, "✅ A", &["❌ A"]).as_deref(), Ok("## ✅ A\na\n\nb\n"));
}
