//! An answer, in the form that Claude Code acts on.

use serde_json::{Map, Value, json};
use unclobber_model::{Answer, Decision, Phase};

use super::payload::EVENTS;
use crate::{Reply, wire};

pub fn encode(answer: &Answer, phase: Phase) -> Reply {
    let (mut top, mut specific) = (Map::new(), Map::new());
    let reason = Value::from(answer.reason.as_str());
    let blocks = match (phase, answer.decision) {
        (Phase::BeforeCall, Decision::Ask) => {
            specific.insert("permissionDecision".into(), "ask".into());
            specific.insert("permissionDecisionReason".into(), reason);
            false
        }
        (Phase::BeforeCall, Decision::Block) => {
            specific.insert("permissionDecision".into(), "deny".into());
            specific.insert("permissionDecisionReason".into(), reason);
            true
        }
        (
            Phase::AfterCall | Phase::AfterFailedCall | Phase::TurnEnd,
            Decision::Ask | Decision::Block,
        ) => {
            top.insert("decision".into(), "block".into());
            top.insert("reason".into(), reason);
            true
        }
        // Exit 2 on PostToolBatch would end the turn, and Stop takes no context.
        _ => {
            if !answer.reason.is_empty()
                && !matches!(phase, Phase::TurnEnd | Phase::SessionEnd | Phase::Other)
            {
                specific.insert("additionalContext".into(), reason);
            }
            false
        }
    };
    if !specific.is_empty() {
        let name = wire::event_name(EVENTS, phase);
        specific.insert("hookEventName".into(), json!(name));
        top.insert("hookSpecificOutput".into(), specific.into());
    }
    if !answer.message.is_empty() {
        top.insert("systemMessage".into(), answer.message.as_str().into());
    }
    Reply {
        exit_code: if blocks { 2 } else { 0 },
        stdout: if top.is_empty() { String::new() } else { format!("{}\n", Value::from(top)) },
        stderr: if blocks { format!("{}\n", answer.reason) } else { String::new() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_events_that_can_be_blocked_exit_2() {
        let block = Answer { decision: Decision::Block, reason: "r".into(), message: "m".into() };
        for (phase, exit_code) in [
            (Phase::BeforeCall, 2),
            (Phase::AfterFailedCall, 2),
            (Phase::TurnEnd, 2),
            (Phase::Results, 0),
            (Phase::Prompt, 0),
            (Phase::SessionStart, 0),
        ] {
            assert_eq!(encode(&block, phase).exit_code, exit_code, "{phase:?}");
            assert_eq!(encode(&Answer::pass(), phase), Reply::default());
        }
    }
}
