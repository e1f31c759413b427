//! An answer, in the form that Claude Code acts on.

use serde_json::json;
use unclobber_model::{Answer, Decision, Phase};

use crate::{Reply, wire};

pub fn encode(answer: &Answer, phase: Phase) -> Reply {
    let Answer { decision, reason, message } = answer;
    let event = wire::event_name(wire::EVENTS, phase);
    let (mut reply, blocks) = match (phase, decision) {
        (Phase::BeforeCall, Decision::Ask | Decision::Block) => {
            let denies = *decision == Decision::Block;
            let verdict = json!({
                "permissionDecision": if denies { "deny" } else { "ask" },
                "permissionDecisionReason": reason,
                "hookEventName": event,
            });
            (json!({ "hookSpecificOutput": verdict }), denies)
        }
        (
            Phase::AfterCall | Phase::AfterFailedCall | Phase::TurnEnd,
            Decision::Ask | Decision::Block,
        ) => (json!({ "decision": "block", "reason": reason }), true),
        // These events take no context.
        (Phase::TurnEnd | Phase::SessionEnd | Phase::Other, _) => (json!({}), false),
        _ if reason.is_empty() => (json!({}), false),
        // On PostToolBatch a block is context too, since exit 2 would end the turn.
        _ => {
            let context = json!({ "additionalContext": reason, "hookEventName": event });
            (json!({ "hookSpecificOutput": context }), false)
        }
    };
    reply["systemMessage"] = json!(message);
    let reply = Reply::of_objects([reply]);
    if blocks { Reply { exit_code: 2, stderr: format!("{reason}\n"), ..reply } } else { reply }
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
