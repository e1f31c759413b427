//! An answer, in the form that Gemini CLI acts on. It always exits 0: after a call, any other
//! status would replace the call's result.

use serde_json::json;
use unclobber_model::{Answer, Decision, Phase};

use super::payload::EVENTS;
use crate::{Reply, wire};

pub fn encode(answer: &Answer, phase: Phase) -> Reply {
    let Answer { decision, reason, message } = answer;
    let mut reply = json!({ "systemMessage": message });
    match (phase, decision) {
        (Phase::BeforeCall | Phase::TurnEnd, Decision::Ask | Decision::Block) => {
            (reply["decision"], reply["reason"]) = (json!("deny"), json!(reason));
        }
        (Phase::AfterCall | Phase::AfterFailedCall | Phase::SessionStart | Phase::Prompt, _)
            if !reason.is_empty() =>
        {
            let event = wire::event_name(EVENTS, phase).unwrap_or("AfterTool");
            reply["hookSpecificOutput"] =
                json!({ "hookEventName": event, "additionalContext": reason });
        }
        _ => {}
    }
    Reply::of_objects([reply])
}
