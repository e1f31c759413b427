//! The three guards that judge a call before it runs.

mod jobs;
mod seen;
mod session_start;
pub(crate) mod unaccepted;

use unclobber_base::path::resolve;
use unclobber_base::quote;
use unclobber_config::{Level, Rule};
use unclobber_model::{Answer, Asking, Call, Event};
use unclobber_predict::{Change, Prediction, Request};
use unclobber_rules::{Finding, Intent, Scope, judge, listed};

pub use seen::lines_shown;

use crate::{Guard, GuardError, Situation, report, user_rules};

/// One checking guard's rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Heading,
    Shrink,
    Boundary,
}

impl Check {
    pub const ALL: [Self; 3] = [Self::Heading, Self::Shrink, Self::Boundary];

    pub const fn guard_name(self) -> &'static str {
        match self {
            Self::Heading => "guard-mcp-heading",
            Self::Shrink => "guard-shrinking-write",
            Self::Boundary => "guard-repo-boundary",
        }
    }

    fn scope(self) -> Scope {
        match self {
            Self::Heading => Scope::Headings,
            Self::Shrink => Scope::Content,
            Self::Boundary => Scope::Places,
        }
    }

    /// Applies the rules, with what the host and a broken configuration mean for the call. It
    /// changes no state.
    pub fn verdict(
        self,
        call: &Call,
        prediction: &Prediction,
        situation: &Situation,
    ) -> Result<Vec<Finding>, GuardError> {
        if self != Self::Boundary && prediction.is_read_only() {
            return Ok(Vec::new());
        }
        let changes = situation.changes(call, prediction, self.scope());
        let mut findings =
            judge(&changes, Some(Intent { call, prediction }), self.scope(), situation);
        // A broken file must not lock anyone out, so readers pass and its repair is put to the user.
        if !prediction.is_read_only() {
            findings = match repair_of_config(prediction, situation) {
                Some(question) => vec![question],
                None => situation.checked(findings)?,
            };
        }
        let findings = as_the_host_can(findings, prediction, situation).into_iter();
        let mut findings: Vec<_> = findings.map(|it| it.offering_an_order(situation)).collect();
        for finding in &mut findings {
            unaccepted::name_what_approval_accepts(finding, &changes, situation);
        }
        if let Some((finding, error)) = findings.first_mut().zip(situation.git_failure.get()) {
            finding.problem +=
                &format!(" Committed files count too, because {error}; see `unclobber doctor`.");
        }
        unaccepted::mention_if_lifted(&mut findings, situation, |accepted| {
            self.verdict(call, prediction, accepted).ok()
        });
        Ok(findings)
    }

    /// A host passes on the reason of only one guard, so a denial names the other guards' too.
    fn other_denials(
        self,
        call: &Call,
        prediction: &Prediction,
        situation: &Situation,
    ) -> Vec<Finding> {
        let others = Self::ALL.into_iter().filter(|other| *other != self);
        let findings = others.filter_map(|other| other.verdict(call, prediction, situation).ok());
        findings.flatten().filter(|finding| finding.level == Level::Deny).collect()
    }

    fn answer(self, situation: &Situation, event: &Event) -> Result<Answer, GuardError> {
        let Event::BeforeCall(call) = event else { return Ok(Answer::pass()) };
        let prediction = situation.predict(call)?;
        let mut findings = self.verdict(call, &prediction, situation)?;
        // Only the transcript tells of an added directory, or of a file that a prompt mentioned.
        let may_be_excused =
            |finding: &Finding| matches!(finding.rule, Rule::Outside | Rule::Unseen);
        if findings.iter().any(may_be_excused)
            && let Some(situation) = situation.caught_up(call)
        {
            findings = self.verdict(call, &prediction, &situation)?;
        }
        if self == Self::Boundary && !is_denied(&findings) {
            let failed = user_rules::failed_checks(situation, call);
            findings.extend(as_the_host_can(failed, &prediction, situation));
            let will_not_run = || {
                is_denied(&findings) || !self.other_denials(call, &prediction, situation).is_empty()
            };
            if situation.hold_predicted(call, &prediction, will_not_run)? {
                findings = self.verdict(call, &prediction, situation)?;
            }
        }
        let confirmed = prediction.requests.iter().find_map(|request| match request {
            Request::Confirm { target, reason, .. }
                if self == Self::Shrink && findings.is_empty() =>
            {
                Some((target, reason))
            }
            _ => None,
        });
        Ok(match confirmed {
            Some((target, reason)) => {
                seen::note_denied_writes(situation, target)?;
                let paths = situation.store.block(target).map(|block| listed(&block.paths, 3));
                let target = paths.unwrap_or_else(|| quote::printable(target).into());
                let reason = unclobber_journal::mask::credentials(reason);
                let reason = quote::printable(&reason);
                Answer::tell_user(format!(
                    "unclobber: the agent confirms a loss in {target}, of which a copy is kept. Its reason: {reason}"
                ))
            }
            None => {
                let others =
                    is_denied(&findings).then(|| self.other_denials(call, &prediction, situation));
                report::before_call(
                    situation,
                    self.guard_name(),
                    Intent { call, prediction: &prediction },
                    findings,
                    &others.unwrap_or_default(),
                )
            }
        })
    }
}

fn is_denied(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.level == Level::Deny)
}

/// Turns denials into questions and questions into denials, by whether the host will ask.
fn as_the_host_can(
    findings: Vec<Finding>,
    prediction: &Prediction,
    situation: &Situation,
) -> Vec<Finding> {
    let writes_a_file =
        prediction.effects.iter().any(|effect| !matches!(effect.change, Change::Git(_)));
    let can_ask = match situation.caller.asking {
        Asking::Always | Asking::Unknown => true,
        Asking::UnlessItWrites => !writes_a_file,
        Asking::Never => false,
    };
    let is_left_to_the_user = situation.caller.asking == Asking::Never
        && prediction.requests.iter().any(Request::is_the_users);
    let adapt = |finding: Finding| match finding.rule {
        rule if is_left_to_the_user && (rule == Rule::Allow || finding.level == Level::Ask) => {
            Some(finding.left_to_the_user())
        }
        Rule::Outside if situation.asks_about_outside() => {
            Some(finding.as_question_about_outside())
        }
        _ if can_ask => Some(finding),
        _ => finding.without_asking(situation),
    };
    findings.into_iter().filter_map(adapt).collect()
}

/// The question about a call that writes the broken configuration, and nothing else.
fn repair_of_config(prediction: &Prediction, situation: &Situation) -> Option<Finding> {
    let broken = situation.broken_config()?;
    let (file, effects) = (resolve(&broken.path), &prediction.effects);
    let is_repair =
        !prediction.opaque && !effects.is_empty() && effects.iter().all(|it| it.path == file);
    let problem = format!("This changes the guards' configuration, which is broken: {broken}.");
    let advice = "Until it is mended, every call that may write is blocked.";
    is_repair.then(|| Finding::fixed(Rule::SelfProtection, Level::Ask, vec![file], problem, advice))
}

pub struct HeadingGuard;
pub struct BoundaryGuard;
pub struct ShrinkGuard;

impl Guard for HeadingGuard {
    const NAME: &'static str = Check::Heading.guard_name();

    fn answer(situation: &Situation, event: &Event) -> Result<Answer, GuardError> {
        Check::Heading.answer(situation, event)
    }
}

impl Guard for BoundaryGuard {
    const NAME: &'static str = Check::Boundary.guard_name();

    fn answer(situation: &Situation, event: &Event) -> Result<Answer, GuardError> {
        Check::Boundary.answer(situation, event)
    }
}

impl Guard for ShrinkGuard {
    const NAME: &'static str = Check::Shrink.guard_name();

    fn answer(situation: &Situation, event: &Event) -> Result<Answer, GuardError> {
        match event {
            Event::SessionStart(start) => session_start::answer(situation, *start),
            Event::Results(results) => {
                let noted = seen::note(situation, event);
                crate::drift::close_refused_calls(situation, results)
                    .and(noted)
                    .map(|()| Answer::pass())
            }
            Event::AfterCall(..) | Event::Prompt(_) => {
                seen::note(situation, event).map(|()| Answer::pass())
            }
            _ => Check::Shrink.answer(situation, event),
        }
    }
}
