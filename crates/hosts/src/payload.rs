//! The JSON that a hook receives.

use std::borrow::Cow;
use std::path::PathBuf;

use bstr::ByteSlice;
use regex_lite::{Captures, Regex};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// A Write's PostToolUse holds the old content, the new and a patch, so this is generous.
pub const MAX_PAYLOAD_BYTES: u64 = 512 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Event {
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    SessionStart,
    Stop,
    #[serde(other)]
    Other,
}

impl Event {
    pub fn name(self) -> String {
        format!("{self:?}")
    }

    fn is_about_one_call(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PostToolUse | Self::PostToolUseFailure)
    }
}

/// Every field may be missing: people test hooks with `tool_name` and `tool_input` alone.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub hook_event_name: Option<Event>,
    pub session_id: Option<String>,
    pub agent_id: Option<String>,
    pub transcript_path: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub scratchpad_dir: Option<PathBuf>,
    pub permission_mode: Option<String>,
    pub tool_name: Option<String>,
    pub tool_input: Value,
    pub tool_use_id: Option<String>,
    pub tool_response: Value,
    pub duration_ms: Option<f64>,
    pub mcp_server: Value,
    pub tool_calls: Vec<BatchCall>,
    /// Why a session starts: `startup`, `resume`, `compact`, `clear` or `fork`.
    pub source: Option<String>,
    pub stop_hook_active: bool,
    pub background_tasks: Option<Vec<IgnoredAny>>,
}

/// One call of a turn, with the text that the model received for it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct BatchCall {
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_use_id: Option<String>,
    pub tool_response: Value,
}

#[derive(Debug)]
pub enum Incoming {
    Claude(Box<Payload>),
    /// Another agent loaded Claude Code's hooks and speaks its own dialect.
    Foreign {
        host: &'static str,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    #[error("the input is empty, where a hook payload in JSON was expected")]
    Empty,
    #[error("the input is not a hook payload in JSON: {0}")]
    Malformed(String),
    #[error("the payload is larger than {} MiB", MAX_PAYLOAD_BYTES >> 20)]
    TooLarge,
    #[error("the payload has no `tool_name`")]
    NoTool,
    #[error("cannot read stdin: {0}")]
    Unreadable(#[from] std::io::Error),
}

impl Payload {
    /// Reads a payload. One that names no event is taken to be for `default_event`.
    pub fn parse(bytes: &[u8], default_event: Event) -> Result<Incoming, PayloadError> {
        let text = bytes.to_str_lossy();
        let text = text.trim_start_matches('\u{FEFF}').trim();
        if text.is_empty() {
            return Err(PayloadError::Empty);
        }
        if !text.starts_with('{') {
            return Err(PayloadError::Malformed("it does not start with `{`".into()));
        }
        let mut payload: Self = match serde_json::from_str(text) {
            Ok(payload) => payload,
            Err(_) => {
                let text = without_lone_surrogates(text);
                match serde_json::from_str(&text) {
                    Ok(payload) => payload,
                    Err(error) => return foreign_or_malformed(&text, &error),
                }
            }
        };
        let event = *payload.hook_event_name.get_or_insert(default_event);
        let has_tool = payload.tool_name.is_some();
        if (event == Event::Other || (event.is_about_one_call() && !payload.has_claude_shape()))
            && let Some(host) = serde_json::from_str(text).ok().as_ref().and_then(other_host)
        {
            return Ok(Incoming::Foreign { host });
        }
        if event.is_about_one_call() && !has_tool {
            return Err(PayloadError::NoTool);
        }
        Ok(Incoming::Claude(Box::new(payload)))
    }

    pub fn event(&self) -> Event {
        self.hook_event_name.unwrap_or(Event::Other)
    }

    pub fn tool(&self) -> &str {
        self.tool_name.as_deref().unwrap_or_default()
    }

    /// In bypass mode the host drops a question about a write to a path that it would itself have
    /// asked about, and runs the call. It does not publish which paths those are.
    pub fn may_drop_questions(&self) -> bool {
        self.permission_mode.as_deref() == Some("bypassPermissions")
    }

    /// A payload that names the same call, and is short enough to be an argument.
    pub(crate) fn summary(&self) -> String {
        let short = |text: &Option<String>| text.clone().filter(|text| text.len() < 1000);
        let (session, tool) = (short(&self.session_id), short(&self.tool_name));
        serde_json::json!({ "hook_event_name": self.event().name(), "session_id": session, "tool_name": tool }).to_string()
    }

    /// Claude Code may one day add a field that marks another host today, so a call that looks
    /// like one of its own is always judged.
    fn has_claude_shape(&self) -> bool {
        let has = |key| self.tool_input.get(key).is_some();
        match self.tool() {
            "Write" | "Edit" | "MultiEdit" | "Read" => has("file_path"),
            "NotebookEdit" => has("notebook_path"),
            "Bash" | "Monitor" | "PowerShell" => has("command"),
            tool => tool.starts_with("mcp__"),
        }
    }
}

fn other_host(payload: &Value) -> Option<&'static str> {
    let has = |key| payload.get(key).is_some();
    let event = payload["hook_event_name"].as_str().unwrap_or_default();
    Some(match () {
        () if has("cursor_version") || has("workspace_roots") => "Cursor",
        () if has("hookEventName") && has("toolName") => "Grok",
        () if matches!(event, "BeforeTool" | "AfterTool" | "BeforeAgent" | "AfterAgent") => {
            "Gemini"
        }
        () if has("turn_id") => "Codex",
        () if has("timestamp") => "Copilot or VS Code",
        () if has("hookEventName") || has("toolName") || has("sessionId") => "another host",
        () => return None,
    })
}

/// serde's own message may quote a value, which could be a secret, so only the place is given.
fn foreign_or_malformed(text: &str, error: &serde_json::Error) -> Result<Incoming, PayloadError> {
    if let Some(host) = serde_json::from_str(text).ok().as_ref().and_then(other_host) {
        return Ok(Incoming::Foreign { host });
    }
    Err(PayloadError::Malformed(if error.is_data() {
        format!("a field has the wrong type at line {} column {}", error.line(), error.column())
    } else {
        error.to_string()
    }))
}

/// Older clients send half of a surrogate pair as it is, which JSON parsers reject.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    const ESCAPE: &str =
        r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})";
    if !text.contains("\\ud") && !text.contains("\\uD") {
        return Cow::Borrowed(text);
    }
    let escapes = Regex::new(ESCAPE).expect("the pattern is a valid constant");
    escapes.replace_all(text, |found: &Captures| match found.get(1) {
        Some(_) => "\\ufffd".to_owned(),
        None => found[0].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Incoming, PayloadError> {
        Payload::parse(text.as_bytes(), Event::PreToolUse)
    }

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let text =
            r#"{"tool_name":"Write","tool_input":{"file_path":"a\ud83d \ud83d\ude00 \\ud83d"}}"#;
        let Ok(Incoming::Claude(payload)) = parse(text) else { panic!("not parsed") };
        assert_eq!(payload.tool_input["file_path"], "a\u{FFFD} 😀 \\ud83d");
    }

    #[test]
    fn a_claude_call_is_judged_whatever_else_the_payload_holds() {
        let claude = r#"{"timestamp":"t","tool_name":"Write","tool_input":{"file_path":"a"}}"#;
        let copilot = r#"{"timestamp":"t","tool_name":"Write","tool_input":{"path":"a"}}"#;
        assert!(matches!(parse(claude), Ok(Incoming::Claude(_))));
        assert!(matches!(parse(copilot), Ok(Incoming::Foreign { host: "Copilot or VS Code" })));
    }

    #[test]
    fn an_error_does_not_quote_the_payload() {
        let error = parse(r#"{"stop_hook_active":"hunter2"}"#).unwrap_err().to_string();
        assert!(error.contains("wrong type") && !error.contains("hunter2"), "{error}");
    }
}
