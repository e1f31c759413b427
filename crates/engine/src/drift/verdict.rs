//! Sorts what was observed by blame, and puts it to the rules.

use std::collections::HashSet;

use unclobber_model::{Call as ToolCall, Outcome};
use unclobber_observe::snapshot::FileChange;
use unclobber_rules::{Finding, listed};

use super::baseline::{Observed, Tree};
use super::blame::{Blame, Timeline};
use super::call::Call;
use super::changed::{self, Changed};
use super::input;
use super::losses::Losses;
use super::measurement::{Measurement, no_baseline};
use super::scan::Checked;
use super::strays::Strays;
use super::tracker::Tracker;
use super::{claims, mismatch, record};

pub struct Evidence<'a> {
    pub payload: Option<&'a ToolCall>,
    pub outcome: Outcome,
    pub call: &'a Call,
    /// Changes to the files that the call named.
    pub targets: Vec<FileChange>,
    pub checked: Checked,
}

impl<'a> Evidence<'a> {
    pub fn without_call(checked: Checked, call: &'a Call) -> Self {
        Self { payload: None, outcome: Outcome::default(), call, targets: Vec::new(), checked }
    }
}

pub fn reach(tracker: &mut Tracker, evidence: &Evidence) -> Measurement {
    let mut measurement = Measurement::default();
    // Each look is judged by itself: a later one starts from what an earlier one found.
    for earlier in &evidence.checked.earlier {
        let checked = Checked { observed: vec![earlier.clone()], ..Checked::default() };
        let (findings, id) =
            judge_kept(tracker, &Evidence::without_call(checked, &Call::default()));
        for (blame, finding) in findings {
            let way_back = id
                .as_ref()
                .map(|id| format!(" Undo: `unclobber restore {id}`."))
                .unwrap_or_default();
            let problem = finding.problem + &way_back;
            measurement.add(blame, Finding { problem, ..finding });
        }
        measurement.restore_id = measurement.restore_id.or(id);
    }
    let (findings, id) = judge_kept(tracker, evidence);
    findings.into_iter().for_each(|(blame, finding)| measurement.add(blame, finding));
    measurement.restore_id = id.or(measurement.restore_id);

    let Tracker { situation, baseline, presence, others, now, .. } = tracker;
    let text = evidence.payload.map(input::text).unwrap_or_default();
    let timeline = Timeline { ours: presence, others, text: &text };
    let strays = Strays { timeline: &timeline, call: evidence.call, situation, now: *now };
    strays.judge(&evidence.checked.observed, &mut baseline.trees, &mut measurement);

    let unchecked = match &evidence.checked.blind[..] {
        _ if std::mem::take(&mut baseline.is_replacement) => {
            no_baseline(situation, "this session's earlier calls")
        }
        [] => None,
        blind => no_baseline(situation, &listed(blind, 5)),
    };
    unchecked.into_iter().for_each(|finding| measurement.add(Blame::Ours, finding));
    measurement
}

/// The findings in home and the vaults, and the id that undoes them.
fn judge_kept(
    tracker: &mut Tracker,
    evidence: &Evidence,
) -> (Vec<(Blame, Finding)>, Option<String>) {
    let Tracker { situation, archive, baseline, presence, others, now, .. } = tracker;
    let (call, text) = (evidence.call, evidence.payload.map(input::text).unwrap_or_default());
    let timeline = Timeline { ours: presence, others, text: &text };
    let losses = Losses { call, situation, archive };
    let (mut changed, mut refs, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for observed in evidence.checked.observed.iter().filter(|observed| observed.role.is_workplace())
    {
        if let Some(tree) = baseline.trees.iter_mut().find(|tree| tree.root == observed.root) {
            changed.extend(possibly_ours(observed, tree, &timeline, call, *now));
            let root = &observed.root;
            let ours = observed.difference.refs.iter().filter(|change| {
                let blame = timeline.blame(root, root, change.time, true);
                blame == Blame::Ours || (blame == Blame::Doubtful && call.runs_git_in(root))
            });
            refs.extend(ours.map(|change| change.moved.clone()));
            findings.extend(
                losses.of_repository(observed, &timeline).map(|finding| (Blame::Ours, finding)),
            );
        }
    }
    let alone = |change| Changed {
        change,
        blame: Blame::Ours,
        is_guessed: false,
        observed: None,
        is_written: true,
    };
    changed.extend(evidence.targets.iter().map(alone));
    // A vault may hold home, and a snapshot a target.
    let mut known = HashSet::new();
    changed.retain(|file| known.insert(&file.change.path));
    let checkouts: Vec<_> = changed.extract_if(.., |file| file.is_checkout()).collect();

    let mismatched = evidence
        .payload
        .map(|payload| mismatch::of_expected(payload, &evidence.outcome, call, situation, archive))
        .unwrap_or_default();
    let judged = losses.of_files(&changed);
    findings.extend(
        judged
            .findings
            .into_iter()
            .filter(|(_, loss)| !mismatched.iter().any(|other| other.paths == loss.paths)),
    );
    findings.extend(mismatched.into_iter().map(|finding| (Blame::Ours, finding)));

    let measured = record::Measured {
        files: changed.iter().chain(&checkouts).collect(),
        moves: &judged.moves,
        refs,
    };
    let id = record::write(measured, &mut findings, evidence.payload, situation, archive);
    // Without its claims a session is only held to stricter rules.
    let _ = claims::update(&changed, &judged.moves, evidence, situation);
    (findings, id)
}

/// The changes in home or a vault that this session may have made.
fn possibly_ours<'a>(
    observed: &'a Observed,
    tree: &mut Tree,
    timeline: &Timeline,
    call: &Call,
    now: i64,
) -> Vec<Changed<'a>> {
    let root = &observed.root;
    let blame =
        |change: &'a FileChange| (change, timeline.blame(root, &change.path, change.time, true));
    let mut blamed: Vec<_> = observed.difference.files.iter().map(blame).collect();
    blamed.iter().for_each(|(change, blame)| tree.note(*blame, change.time));
    blamed.retain(|(_, blame)| *blame > Blame::Nobody);
    let is_written = !blamed.is_empty() && changed::is_written_here(observed);
    // Someone types in a vault while sessions work elsewhere, and most calls never go near it.
    let is_home = timeline.ours.homes.iter().any(|home| root.starts_with(home));
    let is_visited = |time| {
        is_home
            || timeline.we_name(root, time)
            || timeline.call_at(time).is_some_and(|window| window.is_mcp)
    };
    let weigh = |(change, blame): (&'a FileChange, Blame)| {
        let blame = match blame {
            _ if call.predicts(&change.path) => Blame::Ours,
            Blame::Ours if tree.is_busy(now) && !is_visited(change.time) => Blame::Doubtful,
            blame => blame,
        };
        let is_guessed = timeline.call_at(change.time).is_some_and(|window| window.is_guessed);
        Changed { change, blame, is_guessed, observed: Some(observed), is_written }
    };
    blamed.into_iter().map(weigh).collect()
}
