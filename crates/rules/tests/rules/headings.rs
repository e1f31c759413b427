use unclobber_config::Rule::{DuplicateHeading, Mismatch, ProtectedHeading};
use unclobber_model::Manner::{Append, Mend, Unknown};
use unclobber_model::{Basis, Call, Survivor, Transition};
use unclobber_predict::{NamedHeading, Prediction};
use unclobber_rules::{Intent, Scope, judge};

use crate::changes::write;
use crate::verdict::Verdict;
use crate::world::{World, path};

const NOTE: &str = "/home/me/vault/a.md";
const TEXT: &str = "# Plan\n\n## Links\n\n## Ideas\n\n## For future agent\n";

fn note() -> World {
    World::with(NOTE, TEXT)
}

fn with_heading(heading: &str) -> String {
    format!("{TEXT}\n## {heading}\n")
}

fn heading(text: &str) -> NamedHeading {
    let (note_name, note) = ("a.md".into(), Some(path(NOTE)));
    NamedHeading { text: text.into(), note_name, note, is_set_apart: false }
}

/// The verdict on asking a server to create a heading.
fn creating(world: &World, heading: NamedHeading) -> Verdict {
    world.asked(&Call::default(), &Prediction { heading: Some(heading), ..Prediction::default() })
}

#[test]
fn a_second_section_is_denied_with_the_command_that_adds_to_the_first() {
    note()
        .verdict(Append, with_heading("ideas"))
        .assert_denied(DuplicateHeading)
        .assert_says("on line 9 as well as on line 5")
        .assert_says("run `unclobber section inject");
    note().verdict(Append, with_heading("Other")).assert_passes();
    note().verdict(Append, with_heading("For future agent")).assert_passes();
    note().verdict(Append, with_heading("New\n\n## New")).assert_says("Write the heading once");
}

#[test]
fn after_the_call_it_is_a_mismatch_that_consolidate_mends() {
    let verdict = note().verdict(Unknown, with_heading("Ideas"));
    assert_eq!(verdict.assert_says("Merge the sections: run `").only().rule, Mismatch);
}

#[test]
fn only_an_unprotected_heading_can_be_confirmed() {
    assert!(note().verdict(Append, with_heading("Ideas")).only().is_confirmable);
    note().confirmed().verdict(Append, with_heading("Ideas")).assert_passes();
    assert!(!note().confirmed().verdict(Append, with_heading("Links")).only().is_confirmable);
}

#[test]
fn a_confirmation_holds_for_a_heading_that_a_server_is_asked_for() {
    creating(&note().confirmed(), heading("Ideas")).assert_passes();
}

#[test]
fn the_advice_fits_a_note_that_is_in_disorder() {
    let doubled = World::with(NOTE, with_heading("Ideas"));
    creating(&doubled, heading("Ideas")).assert_says("run `unclobber section consolidate");
    let unclosed = World::with(NOTE, format!("{TEXT}```\n"));
    creating(&unclosed, heading("Ideas")).assert_says("Edit the section on line 5 instead");
}

#[test]
fn only_a_rewritten_note_that_a_vault_shows_is_judged() {
    let doubled = with_heading("Links");
    for name in ["a.md", "/home/me/vault/a.txt", "/home/me/vault/.host/a.md"] {
        World::with(name, TEXT).verdict(Append, &doubled).assert_passes();
    }
    note().configured("paths.scratch = ['~/vault/*']").verdict(Append, &doubled).assert_passes();
    note().verdict(Mend, &doubled).assert_passes();
    World::with(NOTE, "").verdict(Append, &doubled).assert_passes();
    World::new().before([write(NOTE, Append, &doubled)]).assert_passes();
    let survivor = Some(Survivor::MovedTo(path("b.md")));
    note().before([Transition { survivor, ..write(NOTE, Append, &doubled) }]).assert_passes();
}

#[test]
fn a_note_that_a_server_is_asked_to_change_need_not_be_in_a_vault() {
    let world = World::with("a.md", TEXT);
    let heading = Some(NamedHeading { note: Some(path("a.md")), ..heading("New") });
    let (call, prediction) = (&Call::default(), &Prediction { heading, ..Prediction::default() });
    let changes = world.changes(Basis::Predicted, [write("a.md", Append, with_heading("Links"))]);
    Verdict(judge(&changes, Some(Intent { call, prediction }), Scope::Headings, &world))
        .assert_denied(DuplicateHeading);
}

#[test]
fn a_server_may_not_create_a_heading_that_the_note_has() {
    creating(&note(), heading("## ideas")).assert_says("has the heading \"Ideas\" on line 5");
    creating(&note(), heading("Other")).assert_passes();
    creating(&note(), heading("For future agent")).assert_passes();
    creating(&World::new(), heading("Links")).assert_passes();
    creating(&World::with(NOTE, "# Plan\n### Plan\n"), heading("Plan")).assert_says("on line 2");
}

#[test]
fn a_log_may_repeat_a_heading_unless_it_is_protected() {
    let set_apart = |text| NamedHeading { is_set_apart: true, ..heading(text) };
    creating(&note(), set_apart("Ideas")).assert_passes();
    creating(&note(), set_apart("Links")).assert_denied(DuplicateHeading);
    let log = |entries| {
        World::with(NOTE, format!("---\ntype: log\n---\n{}", "## Entry\n".repeat(entries)))
    };
    creating(&log(2), heading("Entry")).assert_passes();
    creating(&log(1), heading("Entry")).assert_denied(DuplicateHeading);
}

#[test]
fn a_protected_heading_is_not_added_to_a_note_that_cannot_be_checked() {
    let unfound =
        |text, name: &str| NamedHeading { note: None, note_name: name.into(), ..heading(text) };
    let verdict = creating(&note(), unfound("Links", "a.md"));
    verdict.assert_denied(ProtectedHeading).assert_says("to a.md, which cannot be found");
    assert!(verdict.assert_says(NOTE).only().paths.is_empty());
    creating(&World::new(), unfound("Links", " ")).assert_says("to a note").assert_says("of NOTE");
    creating(&note(), unfound("Ideas", "a.md")).assert_passes();
    let unreadable = World { is_unreadable: true, ..note() };
    creating(&unreadable, heading("Links")).assert_says("cannot be read");
}
