//! The JSON that a hook receives.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use unclobber_base::env;
use unclobber_model::{Asking, CallResult, Caller, Event, Outcome, Phase};

use super::{results, tools};
use crate::wire::{self, EVENTS};
use crate::{Decoded, PayloadError};

/// Every field may be missing: people test hooks with `tool_name` and `tool_input` alone.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    prompt_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    scratchpad_dir: Option<PathBuf>,
    permission_mode: Option<String>,
    tool_name: Option<String>,
    tool_input: Value,
    tool_use_id: Option<String>,
    tool_response: Value,
    duration_ms: Option<f64>,
    tool_calls: Vec<BatchCall>,
    source: Option<String>,
    prompt: Option<String>,
    stop_hook_active: bool,
    background_tasks: Option<Vec<IgnoredAny>>,
}

/// One call of a turn, with the text that the model received for it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BatchCall {
    tool_name: String,
    tool_input: Value,
    tool_use_id: Option<String>,
    tool_response: Value,
}

pub fn decode(bytes: &[u8], default: Phase) -> Result<Decoded, PayloadError> {
    let foreign = || wire::parse(bytes).ok().as_ref().and_then(other_host).map(Decoded::Foreign);
    let payload: Payload = match wire::parse(bytes) {
        Ok(payload) => payload,
        Err(error) => return foreign().ok_or(error),
    };
    let phase = wire::phase(EVENTS, payload.hook_event_name.as_deref(), default);
    let is_about_a_call =
        matches!(phase, Phase::BeforeCall | Phase::AfterCall | Phase::AfterFailedCall);
    // Claude Code may one day add a field that marks another host today, so a call that looks like
    // one of its own is always judged.
    let tool = payload.tool_name.as_deref().unwrap_or_default();
    if (phase == Phase::Other || (is_about_a_call && !tools::is_known(tool, &payload.tool_input)))
        && let Some(foreign) = foreign()
    {
        return Ok(foreign);
    }
    if is_about_a_call && payload.tool_name.is_none() {
        return Err(PayloadError::NoTool);
    }
    Ok(Decoded::own(payload.caller(), payload.event(phase)))
}

impl Payload {
    fn caller(&self) -> Caller {
        Caller {
            session: self.session_id.clone(),
            agent: self.agent_id.clone(),
            prompt: self.prompt_id.clone(),
            cwd: self.cwd.clone(),
            launch_dir: env::path_var("CLAUDE_PROJECT_DIR"),
            transcript: self.transcript_path.clone(),
            scratch_dir: self.scratchpad_dir.clone(),
            process: env::var("CLAUDE_PID").and_then(|id| id.parse().ok()),
            sees_reasons: env::var("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it == "cli"),
            asking: match self.permission_mode.as_deref() {
                // It drops a question about a write to a path that it would otherwise have asked
                // about itself, and does not publish which paths those are.
                Some("bypassPermissions") => Asking::UnlessItWrites,
                Some(_) => Asking::Always,
                None => Asking::Unknown,
            },
        }
    }

    fn event(self, phase: Phase) -> Event {
        let call = || {
            let id = self.tool_use_id.unwrap_or_default();
            tools::call(id, self.tool_name.unwrap_or_default(), self.tool_input)
        };
        match phase {
            Phase::SessionStart => wire::session_start(self.source),
            Phase::Prompt => self.prompt.map_or(Event::Prompt(None), prompt_event),
            Phase::BeforeCall => Event::BeforeCall(call()),
            Phase::AfterCall | Phase::AfterFailedCall => {
                let (response, seconds) =
                    (&self.tool_response, self.duration_ms.map(|ms| ms / 1e3));
                let outcome = Outcome {
                    has_failed: phase == Phase::AfterFailedCall,
                    duration: seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()),
                    is_altered: response["userModified"] == true || response["staged"] == true,
                    runs_on: ["backgroundTaskId", "taskId"]
                        .iter()
                        .any(|id| response[id].is_string()),
                    worktree: response["worktreePath"].as_str().map(Into::into),
                    ..Outcome::default()
                };
                Event::AfterCall(call(), outcome)
            }
            Phase::Results => Event::Results(self.tool_calls.into_iter().map(result).collect()),
            Phase::TurnEnd => Event::TurnEnd {
                is_repeated: self.stop_hook_active,
                is_idle: self.background_tasks.is_some_and(|tasks| tasks.is_empty()),
            },
            Phase::SessionEnd => Event::SessionEnd,
            Phase::Other => Event::Other,
        }
    }
}

fn result(told: BatchCall) -> CallResult {
    let call = tools::call(told.tool_use_id.unwrap_or_default(), told.tool_name, told.tool_input);
    CallResult { shown: results::shown(&call, told.tool_response), call }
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
        () if has("timestamp") && has("hookEventName") => "VS Code",
        () if has("timestamp") => "Copilot",
        () if has("hookEventName") || has("toolName") || has("sessionId") => "another host",
        () => return None,
    })
}

/// A finished background task arrives as a prompt too.
pub fn prompt_event(text: String) -> Event {
    Event::Prompt(Some(text).filter(|text| !text.starts_with("<task-notification>")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Decoded, PayloadError> {
        decode(text.as_bytes(), Phase::BeforeCall)
    }

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let text =
            r#"{"tool_name":"Write","tool_input":{"file_path":"a\ud83d \ud83d\ude00 \\ud83d"}}"#;
        let Ok(Decoded::Own(incoming)) = parse(text) else { panic!("not parsed") };
        assert_eq!(incoming.event.call().unwrap().arguments["file_path"], "a\u{FFFD} 😀 \\ud83d");
    }

    #[test]
    fn a_claude_call_is_judged_whatever_else_the_payload_holds() {
        let claude = r#"{"timestamp":"t","tool_name":"Write","tool_input":{"file_path":"a"}}"#;
        let copilot = r#"{"timestamp":"t","tool_name":"Write","tool_input":{"path":"a"}}"#;
        assert!(matches!(parse(claude), Ok(Decoded::Own(_))));
        assert!(matches!(parse(copilot), Ok(Decoded::Foreign("Copilot"))));
    }

    #[test]
    fn an_error_does_not_quote_the_payload() {
        let error = parse(r#"{"stop_hook_active":"hunter2"}"#).unwrap_err().to_string();
        assert!(error.contains("wrong type") && !error.contains("hunter2"), "{error}");
    }
}
