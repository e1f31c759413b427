//! What the model and the user were told.

use serde_json::Value;

#[derive(Debug, Default)]
pub struct Run {
    /// In the order issued, subagents' calls included.
    pub calls: Vec<Answered>,
    /// All that the model was sent outside tool results: prompts, reminders and hooks' notes.
    pub context: String,
    /// Every request to the model.
    pub requests: Vec<Value>,
    /// The client's `stream-json` output.
    pub events: Vec<Value>,
    /// What a client other than Claude Code printed.
    pub output: String,
    /// Steps that the client never reached.
    pub unplayed: usize,
}

impl Run {
    #[track_caller]
    pub fn last(&self) -> &Answered {
        self.calls.last().unwrap()
    }

    #[track_caller]
    pub fn session_id(&self) -> &str {
        self.events.iter().rev().find_map(|event| event["session_id"].as_str()).unwrap()
    }

    /// The client's record of each hook that ran: `hook_event`, `exit_code`, `stdout`, `stderr`.
    pub fn hook_responses(&self) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(|event| event["subtype"] == "hook_response")
    }

    /// The hooks' `systemMessage`s, which go to the user.
    pub fn user_messages(&self) -> Vec<String> {
        let message = |response: &Value| {
            let answer: Value = serde_json::from_str(response["stdout"].as_str()?).ok()?;
            Some(answer["systemMessage"].as_str()?.to_owned())
        };
        self.hook_responses().filter_map(message).collect()
    }

    /// Every call succeeded, and hooks ran, but after SessionStart none said anything.
    #[track_caller]
    pub fn assert_silent(&self) {
        for call in &self.calls {
            call.assert_ran();
        }
        let responses: Vec<_> =
            self.hook_responses().filter(|hook| hook["hook_event"] != "SessionStart").collect();
        assert!(!responses.is_empty(), "no hook ran");
        for hook in responses {
            assert!(
                hook["exit_code"] == 0 && hook["stdout"] == "" && hook["stderr"] == "",
                "{hook:#}"
            );
        }
    }
}

/// One call and what came of it.
#[derive(Debug, Default)]
pub struct Answered {
    pub id: String,
    pub tool: String,
    pub input: Value,
    pub answered: bool,
    pub is_error: bool,
    /// The result, then whatever else reached the model in the same turn.
    pub told: String,
}

impl Answered {
    #[track_caller]
    pub fn assert_ran(&self) -> &Self {
        assert!(self.answered && !self.is_error, "{self:#?}");
        self
    }

    /// A hook stopped the call in the name of this rule. An ask that nobody approved counts.
    #[track_caller]
    pub fn assert_denied(&self, rule: &str) -> &Self {
        assert!(self.is_error, "expected a denial by {rule}: {self:#?}");
        self.assert_told(&format!("[{rule}]"))
    }

    /// The call was let through, and the model then heard from this rule.
    #[track_caller]
    pub fn assert_notice(&self, rule: &str) -> &Self {
        self.assert_told("PostToolUse").assert_told(&format!("[{rule}]"))
    }

    #[track_caller]
    pub fn assert_told(&self, text: &str) -> &Self {
        assert!(self.told.contains(text), "no {text:?} in {self:#?}");
        self
    }

    /// The first command in backticks that starts with these words.
    #[track_caller]
    pub fn advice(&self, start: &str) -> &str {
        let found = self.told.split('`').find(|part| part.starts_with(start));
        found.unwrap_or_else(|| panic!("no `{start}` in {self:#?}"))
    }
}
