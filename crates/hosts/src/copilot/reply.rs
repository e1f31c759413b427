//! An answer, in the form that Copilot CLI acts on. It always exits 0: any other status denies a
//! call, and the reason is lost.

use serde_json::{Value, json};
use unclobber_model::{Answer, Decision, Phase};

use crate::Reply;

pub fn encode(answer: &Answer, phase: Phase) -> Reply {
    let Answer { decision, reason, message } = answer;
    let reply = match (phase, decision) {
        (Phase::BeforeCall, Decision::Ask | Decision::Block) => json!({
            "permissionDecision": if *decision == Decision::Ask { "ask" } else { "deny" },
            "permissionDecisionReason": reason,
        }),
        (Phase::TurnEnd, Decision::Ask | Decision::Block) => {
            json!({ "decision": "block", "reason": reason })
        }
        _ if reason.is_empty() => Value::Null,
        (Phase::TurnEnd | Phase::SessionEnd | Phase::Other, _) => Value::Null,
        (Phase::BeforeCall, _) => {
            json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "additionalContext": reason } })
        }
        // A notice is context too, since a block after a call would replace its result.
        _ => json!({ "additionalContext": reason }),
    };
    Reply::of_objects(message.lines().map(for_user).chain([reply]))
}

/// It shows no `systemMessage`, but does show such lines ahead of the reply.
pub fn for_user(message: &str) -> Value {
    json!({ "type": "progress", "message": message })
}
