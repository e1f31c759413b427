//! Puts a change set to the rules.

use unclobber_config::Rule;
use unclobber_model::{Basis, Call, ChangeSet, Foreseen, Source};
use unclobber_predict::Prediction;

use crate::content::{Losses, unread};
use crate::examined::{Case, Examined};
use crate::place::Places;
use crate::receipts::Receipts;
use crate::{Facts, Finding, headings, irreversible, mismatch, place};

/// The advice after any loss.
pub const UNDO_FIRST: &str = "If this was not intended, undo it first and then make the change another way. If it was, tell the user.";

/// Which rules to apply. Before a call, each guard applies one group of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Headings,
    Content,
    Places,
    All,
}

/// A call that has yet to run, for the rules about what it asks for besides changes to files.
#[derive(Clone, Copy)]
pub struct Intent<'a> {
    pub call: &'a Call,
    pub prediction: &'a Prediction,
}

pub fn judge(
    changes: &ChangeSet,
    intent: Option<Intent>,
    scope: Scope,
    facts: &dyn Facts,
) -> Vec<Finding> {
    let applies = |part| scope == part || scope == Scope::All;
    let is_measured = changes.basis == Basis::Measured;
    let case = Case::new(changes, facts);
    let named_heading = intent.and_then(|intent| intent.prediction.heading.as_ref());
    let (mut losses, mut places) = (Losses::new(&case), Places::new(&case));
    let (mut receipts, mut duplicates, mut mismatches) = (Receipts::new(&case), vec![], vec![]);
    for transition in &changes.files {
        let file = Examined::new(transition, &case);
        if applies(Scope::Content) && is_measured {
            // A write that went wrong is one event, whichever rules the result also breaks.
            if let Some(finding) = mismatch::judge_intended(&file) {
                mismatches.push(finding);
                continue;
            }
            mismatches.extend(mismatch::judge_syntax(&file));
            receipts.visit(&file);
        }
        if transition.foreseen == Foreseen::Outcome {
            continue;
        }
        if applies(Scope::Content) {
            losses.visit(&file);
        }
        // What git checks out was written and judged at another time.
        if is_measured && transition.source == Source::Git {
            continue;
        }
        if applies(Scope::Places) {
            places.visit(&file);
        }
        if applies(Scope::Headings) {
            duplicates.extend(headings::judge_note(&file, named_heading));
        }
    }
    let mut findings = Vec::new();
    if let Some(heading) = named_heading.filter(|_| applies(Scope::Headings))
        && let Some(finding) = headings::judge_named(heading, facts)
    {
        duplicates = vec![finding];
    }
    if applies(Scope::Content) {
        findings.extend(losses.findings());
        findings.extend(intent.and_then(|intent| unread::judge(intent.prediction, facts)));
    }
    if let Some(intent) = intent.filter(|_| applies(Scope::Places)) {
        findings.extend(place::judge_intent(intent, facts));
        let commands = intent.prediction.irreversible.iter();
        findings.extend(commands.filter_map(|command| irreversible::judge(command, facts)));
    }
    findings.extend(places.findings());
    if !is_measured {
        duplicates.extend(findings);
        return duplicates;
    }
    let as_loss = |finding: Finding| match finding.rule {
        Rule::Receipt => Some(finding),
        _ => finding.restated(Rule::Loss, facts).map(|loss| loss.advising(UNDO_FIRST)),
    };
    let mut findings: Vec<_> = findings.into_iter().filter_map(as_loss).collect();
    findings.extend(duplicates.into_iter().filter_map(|it| it.restated(Rule::Mismatch, facts)));
    findings.extend(mismatches);
    let receipts = receipts.findings(&findings);
    findings.extend(receipts);
    findings
}
