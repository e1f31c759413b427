//! An answer, in the form that Codex acts on. One key that it does not know voids a whole reply.

use serde_json::json;
use unclobber_model::{Answer, Decision, Phase};

use crate::{Reply, Subject, wire};

pub fn encode(answer: &Answer, subject: Subject) -> Reply {
    let Answer { decision, reason, message } = answer;
    let event = wire::event_name(wire::EVENTS, subject.phase);
    let mut reply = json!({ "systemMessage": message });
    match (subject.phase, decision) {
        (Phase::BeforeCall, Decision::Ask | Decision::Block) => {
            reply["hookSpecificOutput"] = json!({
                "hookEventName": event,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            });
            // In code mode a denial is an exception, which the model's script may swallow.
            if subject.call.is_some_and(|call| call.id.starts_with("exec-")) {
                reply["hookSpecificOutput"]["additionalContext"] = json!(reason);
            }
        }
        (Phase::TurnEnd, Decision::Ask | Decision::Block) => {
            (reply["decision"], reply["reason"]) = (json!("block"), json!(reason));
        }
        (Phase::TurnEnd | Phase::SessionEnd, _) => {}
        // A notice is context too, since a block after a call would replace its result.
        _ if event.is_some() && !reason.is_empty() => {
            reply["hookSpecificOutput"] =
                json!({ "hookEventName": event, "additionalContext": reason });
        }
        _ => {}
    }
    Reply::of_objects([reply])
}
