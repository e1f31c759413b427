//! A command reads the journal only as far back as it must, and finds what reading all would.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use unclobber_base::Env;
use unclobber_journal::Store;
use unclobber_journal::history::{After, Asker, Operation, PathChange, Project, Prompt};
use unclobber_model::Selection;
use unclobber_testkit::Sandbox;

struct Journal {
    sandbox: Sandbox,
    store: Store,
}

impl Journal {
    /// Thirty sessions, `s0` to `s29`, each with a prompt of one call on that day.
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let journal = Self { store: Store::new(&Env::under(&sandbox.home)), sandbox };
        for day in 0..30 {
            journal.call(day, &format!("s{day}"), &format!("c{day}"));
        }
        journal
    }

    fn record(&self, day: i64, id: &str, operation: Operation) {
        let time = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * day + 12);
        let files = vec![PathChange::new(&self.sandbox.path(id), None, After::Unknown)];
        let project = Some(Project::at(&self.sandbox.project));
        self.store.record(&Operation { id: id.into(), time, project, files, ..operation }).unwrap();
    }

    fn call(&self, day: i64, session: &str, id: &str) {
        let prompt = Some(Prompt { id: format!("prompt-{session}"), text: String::new() });
        self.record(day, id, Operation { session: session.into(), prompt, ..Operation::now() });
    }

    fn undo(&self, day: i64, session: &str, command: &str, reverts: Vec<String>) {
        let own = Operation::of_command(command, Vec::new());
        self.record(day, command, Operation { session: session.into(), reverts, ..own });
    }

    /// The ids of the calls that an undo would take back.
    fn selected(&self, typed: Selection, session: Option<&str>) -> Vec<String> {
        let typed = Selection { folder: self.sandbox.project.clone(), ..typed };
        let asker = Asker { user_home: &self.sandbox.home, session };
        let selected = self.store.select_to_undo(&typed, asker).unwrap();
        selected.operations.into_iter().map(|operation| operation.id).collect()
    }
}

fn naming(operand: &str) -> Selection {
    Selection { operands: vec![Path::new(operand).into()], ..Selection::default() }
}

#[test]
fn sessions_that_ended_earlier_are_not_opened() {
    let journal = Journal::new();
    journal.sandbox.sh_in(
        &journal.sandbox.state_dir(),
        "for day in history/projects/*/*/1970-01-2[0-5].jsonl; do rm $day; ln -s ${day##*/} $day; done",
    );
    assert!(journal.store.timeline(&journal.sandbox.project, Timestamp::MIN).is_err());
    assert_eq!(journal.selected(Selection::default(), None), ["c29"]);
    let since = Selection { to: Some("1970-01-29T00:00:00Z".into()), ..Selection::default() };
    assert_eq!(journal.selected(since, None), ["c28", "c29"]);
}

#[test]
fn it_goes_back_to_a_path_an_id_a_session_or_the_askers_own_prompt() {
    let journal = Journal::new();
    journal.sandbox.write("c3", "");
    for operand in ["./c3", "prompt-s3", "s3"] {
        assert_eq!(journal.selected(naming(operand), None), ["c3"], "{operand}");
    }
    assert_eq!(journal.selected(Selection::default(), Some("s3")), ["c3"]);
    assert_eq!(journal.selected(Selection::default(), Some("new")), ["c29"]);
    journal.call(40, "s3", "late");
    let last = Selection { session: Some("last".into()), ..Selection::default() };
    assert_eq!(journal.selected(last, None), ["c3", "late"]);
}

#[test]
fn it_goes_past_what_has_been_taken_back() {
    let journal = Journal::new();
    journal.undo(31, "", "undo", (5..30).map(|day| format!("c{day}")).collect());
    assert_eq!(journal.selected(Selection::default(), None), ["c4"]);
    assert_eq!(journal.selected(naming("s9"), None), [""; 0]);
    assert_eq!(journal.selected(Selection { is_redo: true, ..naming("s9") }, None), ["undo"]);
}

#[test]
fn an_undo_in_a_session_that_ended_during_a_long_prompt_counts() {
    let journal = Journal::new();
    journal.undo(9, "s9", "undo", vec!["c3".into()]);
    journal.call(40, "s3", "late");
    assert_eq!(journal.selected(Selection::default(), None), ["late"]);
}
