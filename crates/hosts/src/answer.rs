//! What a hook says, in the form that the host acts on.

use serde_json::{Map, Value, json};

use crate::Event;

/// Ordered so that the strictest is the greatest. There is no "allow": that would skip the host's
/// own permission check.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    #[default]
    Pass,
    Ask,
    /// A denial before a call, a notice after it.
    Block,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
#[must_use]
pub struct Answer {
    pub decision: Decision,
    /// For the model. With a pass, it is context that stops nothing.
    pub reason: String,
    /// One line for the user.
    pub message: String,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub exit_code: u8,
    pub stdout: String,
    pub stderr: String,
}

impl Answer {
    pub fn pass() -> Self {
        Self::default()
    }

    pub fn tell_user(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    pub fn reply(&self, event: Event) -> Reply {
        let (mut top, mut specific) = (Map::new(), Map::new());
        let reason = Value::from(self.reason.as_str());
        let blocks = match (event, self.decision) {
            (Event::PreToolUse, Decision::Ask) => {
                specific.insert("permissionDecision".into(), "ask".into());
                specific.insert("permissionDecisionReason".into(), reason);
                false
            }
            (Event::PreToolUse, Decision::Block) => {
                specific.insert("permissionDecision".into(), "deny".into());
                specific.insert("permissionDecisionReason".into(), reason.clone());
                // The host keeps the reason of only one denial, but the context of all.
                specific.insert("additionalContext".into(), reason);
                true
            }
            (
                Event::PostToolUse | Event::PostToolUseFailure | Event::Stop,
                Decision::Ask | Decision::Block,
            ) => {
                top.insert("decision".into(), "block".into());
                top.insert("reason".into(), reason);
                true
            }
            // Exit 2 on PostToolBatch would end the turn, and Stop takes no context.
            _ => {
                if !self.reason.is_empty() && !matches!(event, Event::Stop | Event::Other) {
                    specific.insert("additionalContext".into(), reason);
                }
                false
            }
        };
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), json!(event.name()));
            top.insert("hookSpecificOutput".into(), specific.into());
        }
        if !self.message.is_empty() {
            top.insert("systemMessage".into(), self.message.as_str().into());
        }
        Reply {
            exit_code: if blocks { 2 } else { 0 },
            stdout: if top.is_empty() { String::new() } else { format!("{}\n", Value::from(top)) },
            stderr: if blocks { format!("{}\n", self.reason) } else { String::new() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_events_that_can_be_blocked_exit_2() {
        let block = Answer { decision: Decision::Block, reason: "r".into(), message: "m".into() };
        for (event, exit_code) in [
            (Event::PreToolUse, 2),
            (Event::PostToolUseFailure, 2),
            (Event::Stop, 2),
            (Event::PostToolBatch, 0),
            (Event::SessionStart, 0),
        ] {
            assert_eq!(block.reply(event).exit_code, exit_code, "{event:?}");
            assert_eq!(Answer::pass().reply(event), Reply::default());
        }
    }
}
