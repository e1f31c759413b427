//! The three guards that judge a call before it runs.

mod seen;
mod session_start;

use unclobber_base::path::resolve;
use unclobber_base::quote;
use unclobber_config::{Level, Origin, Rule};
use unclobber_model::{Answer, Asking, Call, Event};
use unclobber_predict::{Change, Prediction, Request};
use unclobber_rules::{Facts, Finding, content, headings, place};

pub use seen::lines_shown;

use crate::{Guard, GuardError, Situation, report};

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

    /// Applies the rules, and changes no state.
    pub fn judge(self, call: &Call, prediction: &Prediction, facts: &dyn Facts) -> Vec<Finding> {
        match self {
            Self::Heading => headings::judge(prediction, facts),
            Self::Shrink if prediction.effects.is_empty() => Vec::new(),
            Self::Shrink => content::judge(&prediction.effects, facts),
            Self::Boundary => {
                let mut findings = place::judge(&prediction.effects, &prediction.requests, facts);
                findings.extend(place::judge_arguments(call, facts));
                findings
            }
        }
    }

    /// The same, with what a broken configuration or a failing git means for the call.
    pub fn verdict(
        self,
        call: &Call,
        prediction: &Prediction,
        situation: &Situation,
    ) -> Result<Vec<Finding>, GuardError> {
        let findings = self.findings(call, prediction, situation)?;
        let writes_a_file =
            prediction.effects.iter().any(|effect| !matches!(effect.change, Change::Git(_)));
        let can_ask = match situation.caller.asking {
            Asking::Always | Asking::Unknown => true,
            Asking::UnlessItWrites => !writes_a_file,
            Asking::Never => false,
        };
        if can_ask {
            return Ok(findings);
        }
        Ok(findings.into_iter().filter_map(|finding| finding.without_asking(situation)).collect())
    }

    fn findings(
        self,
        call: &Call,
        prediction: &Prediction,
        situation: &Situation,
    ) -> Result<Vec<Finding>, GuardError> {
        if prediction.is_read_only() {
            // Only the user's own rules can object, and a broken file must not lock anyone out.
            return Ok(if self == Self::Boundary {
                self.judge(call, prediction, situation)
            } else {
                Vec::new()
            });
        }
        let findings = self.judge(call, prediction, situation);
        if let Some(broken) = situation.broken_config() {
            let file = resolve(&broken.path);
            if !prediction.opaque
                && !prediction.effects.is_empty()
                && prediction.effects.iter().all(|effect| effect.path == file)
            {
                return Ok(vec![Finding {
                    rule: Rule::SelfProtection.name(),
                    level: Level::Ask,
                    origin: Origin::Default,
                    problem: format!(
                        "This changes the guards' configuration, which is broken: {broken}."
                    ),
                    advice: "Until it is mended, every call that may write is blocked.".into(),
                    paths: vec![file],
                    is_confirmable: false,
                }]);
            }
        }
        situation.checked(findings)
    }

    fn answer(self, situation: &Situation, event: &Event) -> Result<Answer, GuardError> {
        let Event::BeforeCall(call) = event else { return Ok(Answer::pass()) };
        let prediction = situation.predict(call)?;
        let mut findings = self.verdict(call, &prediction, situation)?;
        // Only the transcript tells of an added directory, or of a file that a prompt mentioned.
        let may_be_excused = |finding: &Finding| {
            [Rule::Outside, Rule::Unseen].iter().any(|rule| rule.name() == finding.rule)
        };
        if findings.iter().any(may_be_excused)
            && let Some(situation) = situation.caught_up(call)
        {
            findings = self.verdict(call, &prediction, &situation)?;
        }
        let confirmed = prediction.requests.iter().find_map(|request| match request {
            Request::Confirm { target, reason } if self == Self::Shrink && findings.is_empty() => {
                Some((target, reason))
            }
            _ => None,
        });
        Ok(match confirmed {
            Some((target, reason)) => {
                let (target, reason) = (quote::printable(target), quote::printable(reason));
                Answer::tell_user(format!(
                    "unclobber: the agent confirms a loss in {target}, of which a copy is kept. Its reason: {reason}"
                ))
            }
            None => report::before_call(
                &situation.store,
                self.guard_name(),
                &situation.caller,
                call,
                findings,
            ),
        })
    }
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
            Event::Results(_) | Event::AfterCall(..) | Event::Prompt(_) => {
                seen::note(situation, event).map(|()| Answer::pass())
            }
            _ => Check::Shrink.answer(situation, event),
        }
    }
}
