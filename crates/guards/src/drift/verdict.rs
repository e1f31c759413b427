//! Sorts what was observed by blame, and puts it to the rules.

use std::collections::HashSet;

use unclobber_protocol::Payload;
use unclobber_repo::snapshot::FileChange;
use unclobber_rules::listed;

use super::baseline::{Observed, Tree};
use super::blame::{Blame, Timeline};
use super::call::{self, Call};
use super::changed::{self, Changed};
use super::looks::Checked;
use super::losses::Losses;
use super::measurement::{Measurement, no_baseline};
use super::strays::Strays;
use super::tracker::Tracker;
use super::{claims, mismatch, record};

pub struct Evidence<'a> {
    pub payload: Option<&'a Payload>,
    pub call: &'a Call,
    /// Changes to the files that the call named.
    pub targets: Vec<FileChange>,
    pub checked: Checked,
}

impl<'a> Evidence<'a> {
    pub fn without_call(checked: Checked, call: &'a Call) -> Self {
        Self { payload: None, call, targets: Vec::new(), checked }
    }
}

pub fn reach(tracker: &mut Tracker, evidence: &Evidence) -> Measurement {
    let Tracker { situation, archive, baseline, presence, others, now, .. } = tracker;
    let (call, observed) = (evidence.call, &evidence.checked.observed);
    let text = evidence.payload.map(call::text).unwrap_or_default();
    let timeline = Timeline { ours: presence, others, text: &text };
    let mut measurement = Measurement::default();
    Strays { timeline: &timeline, call, situation, now: *now }.judge(
        observed,
        &mut baseline.trees,
        &mut measurement,
    );

    let losses = Losses { call, situation, archive };
    let (mut changed, mut findings) = (Vec::new(), Vec::new());
    for observed in observed.iter().filter(|observed| observed.is_kept) {
        if let Some(tree) = baseline.trees.iter_mut().find(|tree| tree.root == observed.root) {
            changed.extend(possibly_ours(observed, tree, &timeline, call, *now));
            findings.extend(
                losses.of_repository(observed, &timeline).map(|finding| (Blame::Ours, finding)),
            );
        }
    }
    let in_snapshots: HashSet<_> = changed.iter().map(|file| &file.change.path).collect();
    let alone: Vec<_> =
        evidence.targets.iter().filter(|change| !in_snapshots.contains(&change.path)).collect();
    changed.extend(alone.into_iter().map(|change| Changed {
        change,
        blame: Blame::Ours,
        observed: None,
        is_written: true,
    }));
    changed.retain(|file| !file.is_checkout());

    let mismatched = evidence
        .payload
        .map(|payload| mismatch::of_expected(payload, call, situation, archive))
        .unwrap_or_default();
    let judged = losses.of_files(&changed);
    findings.extend(
        judged
            .findings
            .into_iter()
            .filter(|(_, loss)| !mismatched.iter().any(|other| other.paths == loss.paths)),
    );
    findings.extend(mismatched.into_iter().map(|finding| (Blame::Ours, finding)));

    // A full disk takes away the way back and the claims, but not the notice.
    match record::write(&changed, &findings, &judged.moves, evidence.payload, situation, archive) {
        Ok(id) => measurement.restore_id = id,
        Err(error) => findings.iter_mut().for_each(|(_, finding)| {
            finding.advice = format!("No way back could be recorded: {error}. Tell the user.")
        }),
    }
    let _ = claims::update(&changed, &judged.moves, evidence, &text, situation);

    let unchecked = match &evidence.checked.blind[..] {
        _ if std::mem::take(&mut baseline.is_replacement) => {
            no_baseline(situation, "this session's earlier calls")
        }
        [] => None,
        blind => no_baseline(situation, &listed(blind, 5)),
    };
    for (blame, finding) in
        findings.into_iter().chain(unchecked.map(|finding| (Blame::Ours, finding)))
    {
        measurement.add(blame, finding);
    }
    measurement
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
        Changed { change, blame, observed: Some(observed), is_written }
    };
    blamed.into_iter().map(weigh).collect()
}
