use unclobber_markdown::{EditError, Selector, inject};

use crate::policy;

const BOARD: &str = "---\n\nkanban-plugin: board\n\n---\n\n## Doing (3)\n\n- [ ] a\n\n\n## Done\n\n**Complete**\n- [x] b\n\n\n***\n\n## Archive\n\n- [x] c\n\n%% kanban:settings\n```\n{}\n```\n%%";

fn added(note: &str, heading: &str, text: &str, create: bool) -> Result<String, EditError> {
    inject(note, &Selector::new(heading), text, create, &policy()).map(|injected| injected.note)
}

#[test]
fn text_lands_at_the_end_of_the_section() {
    for (note, text, result) in [
        ("## A\n- a\n\n## B\n", "- b", "## A\n- a\n- b\n\n## B\n"),
        ("## A\na\n## B\n", "\n\nb\n\n", "## A\na\n\nb\n\n## B\n"),
        ("## A\n<p>\n</p>\n## B\n- l\n", "b", "## A\n<p>\n</p>\n\nb\n\n## B\n- l\n"),
        ("## A", "b", "## A\n\nb\n"),
        ("## A\n\n\n## B\n", "b", "## A\n\nb\n\n\n## B\n"),
        ("\u{FEFF}## A\r\n- a", "- b\n- c", "\u{FEFF}## A\r\n- a\r\n- b\r\n- c\r\n"),
        ("## A\n- a\n", "\u{FEFF}- b\r\n", "## A\n- a\n- b\n"),
        ("## A\n- a\n---\n## B\n", "b", "## A\n- a\n\nb\n\n---\n## B\n"),
        ("## A\n|x|\n|-|\n|1|\n", "|2|", "## A\n|x|\n|-|\n|1|\n|2|\n"),
        ("## A\na\n", "## a\n\nb", "## A\na\n\nb\n"),
        ("## A\n- a\n\n### S\ns\n", "- b", "## A\n- a\n- b\n\n### S\ns\n"),
        (
            "## A\n\n### S\ns\n\n## B\n",
            "b\n### T\nt",
            "## A\n\nb\n\n### S\ns\n\n### T\nt\n\n## B\n",
        ),
        ("## A\na\n", "b\n### T\nt", "## A\na\n\nb\n\n### T\nt\n"),
        ("## A\n```\n## A\n```\n", "b", "## A\n```\n## A\n```\n\nb\n"),
    ] {
        assert_eq!(added(note, "A", text, false).as_deref(), Ok(result), "{note:?}");
    }
}

#[test]
fn a_board_keeps_its_archive_and_settings_last() {
    for (lane, after, new) in [
        ("Doing", "- [ ] a\n", "- [ ] x\n"),
        ("Done", "- [x] b\n", "- [ ] x\n"),
        ("Archive", "- [x] c\n", "- [ ] x\n"),
        ("Later", "- [x] b\n", "\n## Later\n\n- [ ] x\n"),
    ] {
        let result = BOARD.replace(after, &format!("{after}{new}"));
        assert_eq!(added(BOARD, lane, "- [ ] x", true), Ok(result));
    }
    assert_eq!(added(BOARD, "Done", "prose", false), Err(EditError::NotCards));
}

#[test]
fn a_section_is_only_created_on_request() {
    assert_eq!(added("a\n", "N", "b", false), Err(EditError::NoSuchHeading("N".into())));
    for (note, heading, result) in [
        ("a", "N", "a\n\n## N\n\nb\n"),
        ("", "### N", "### N\n\nb\n"),
        ("\u{FEFF}", "N", "\u{FEFF}## N\n\nb\n"),
        ("---\na: b\n---\n", "N", "---\na: b\n---\n\n## N\n\nb\n"),
        ("## N\n", "N", "## N\n\nb\n"),
    ] {
        assert_eq!(added(note, heading, "b", true).as_deref(), Ok(result));
    }
}

#[test]
fn a_parent_picks_one_of_several_sections() {
    let note = "## Mon\n### N\n## Tue\n### N\n## Wed\n## Thu\n";
    let under = |parent: &str| {
        let selector = Selector { under: Some(parent.into()), ..Selector::new("N") };
        inject(note, &selector, "b", true, &policy()).unwrap().note
    };
    assert_eq!(under("tue"), note.replace("## Wed", "\nb\n\n## Wed"));
    assert_eq!(under("Wed"), note.replace("## Thu", "\n### N\n\nb\n\n## Thu"));
}

#[test]
fn what_would_do_harm_is_refused_with_its_cause() {
    for (note, text, cause) in [
        ("## A\n## a\n", "b", "it has the heading \"A\" on lines 1, 2"),
        ("## A\n```\n", "b", "the code fence that opens on line 2 is never closed"),
        ("## A\n", "```\nb", "in the text to add, the code fence"),
        ("## A\n", " \n", "no text"),
        ("## A\n", "b\n## B", "would end the section"),
        ("## A\n### S\n", "### S\nb", "would repeat the heading \"S\""),
        ("## A\n\n  ## B\n", "- b", "read differently"),
        ("---\nexcalidraw-plugin: raw\n---\n## A\n", "b", "Excalidraw"),
    ] {
        let message = added(note, "A", text, true).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(added("", "A\n## B", "b", true), Err(EditError::BadHeading));
}

#[test]
fn a_note_whose_lines_end_in_cr_alone_is_read_but_not_edited() {
    let note = "## A\ra\r## B\r";
    assert_eq!(unclobber_markdown::Outline::parse(note).headings[1].line, 3);
    assert_eq!(added(note, "A", "b", false), Err(EditError::CarriageReturns));
    assert_eq!(added("## B\r# A\n", "A", "b", false), Err(EditError::CarriageReturns));
    assert!(added("## A\n10%\r100%\n", "A", "b", false).is_ok());
}
