//! The JSON that Copilot CLI gives a hook, and its tools as actions.
//!
//! A hook that is registered as `PreToolUse` gets Claude Code's names for fields and tools, with
//! Copilot's arguments. One that is registered as `preToolUse` gets Copilot's names throughout.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use unclobber_base::env;
use unclobber_model::{Action, Asking, Call, Caller, Dialect, Event, Outcome, Phase, Start};

use super::Copilot;
use crate::wire::{self, EVENTS, Missing, path, text};
use crate::{Decoded, Host, PayloadError, mcp};

/// VS Code loads the same files. These are the tools with which it writes.
const VS_CODE_TOOLS: [&str; 5] = [
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "run_in_terminal",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(alias = "hookName")]
    hook_event_name: Option<String>,
    #[serde(rename = "hookEventName")]
    vs_code_event: Option<String>,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    agent_id: Option<String>,
    parent_agent_id: Option<String>,
    cwd: Option<PathBuf>,
    #[serde(alias = "toolName")]
    tool_name: Option<String>,
    #[serde(alias = "toolArgs")]
    tool_input: Value,
    #[serde(alias = "toolResult")]
    tool_result: Option<ToolResult>,
    source: Option<String>,
    prompt: Option<String>,
    stop_hook_active: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolResult {
    #[serde(alias = "textResultForLlm")]
    text_result_for_llm: String,
}

pub fn decode(bytes: &[u8], default: Phase) -> Result<Decoded, PayloadError> {
    let payload = match wire::parse::<Payload>(bytes) {
        Ok(payload) if !payload.is_from_vs_code() => payload,
        Err(error)
            if wire::parse::<Value>(bytes).map_or(true, |it| it["hookEventName"].is_null()) =>
        {
            return Err(error);
        }
        _ => return Ok(Decoded::Foreign("VS Code")),
    };
    let name = payload.hook_event_name.as_deref();
    // A payload with Copilot's own field names does not name its event.
    let default = match () {
        () if payload.tool_result.is_some() => Phase::AfterCall,
        () if payload.session_id.is_none() => default,
        () if payload.tool_name.is_some() => Phase::BeforeCall,
        () => Phase::Other,
    };
    let call =
        || payload.tool_name.map(|it| call(it, payload.tool_input)).ok_or(PayloadError::NoTool);
    let event = match wire::phase(EVENTS, name, default) {
        Phase::SessionStart => wire::session_start(payload.source),
        Phase::Prompt => Event::Prompt(payload.prompt.filter(|_| payload.agent_id.is_none())),
        Phase::BeforeCall => Event::BeforeCall(call()?),
        Phase::AfterCall => Event::AfterCall(call()?, outcome(payload.tool_result)),
        Phase::AfterFailedCall => {
            Event::AfterCall(call()?, Outcome { has_failed: true, ..Outcome::default() })
        }
        Phase::TurnEnd => Event::TurnEnd { is_repeated: payload.stop_hook_active, is_idle: false },
        Phase::SessionEnd => Event::SessionEnd,
        _ if name == Some("PreCompact") => Event::SessionStart(Start::Compacted),
        _ => Event::Other,
    };
    let caller = Caller {
        // A subagent has a session id of its own, and names the session that started it.
        session: payload.parent_agent_id.or(payload.session_id),
        agent: payload.agent_id,
        launch_dir: env::path_var("COPILOT_PROJECT_DIR").or(payload.cwd.clone()),
        cwd: payload.cwd,
        asking: if Copilot.caller_of_command().is_some() {
            Asking::Always
        } else {
            Asking::Unknown
        },
        ..Caller::default()
    };
    Ok(Decoded::own(caller, event))
}

impl Payload {
    fn is_from_vs_code(&self) -> bool {
        let tool = self.tool_name.as_deref().unwrap_or_default();
        self.vs_code_event.is_some()
            || VS_CODE_TOOLS.contains(&tool)
            || (tool == "apply_patch" && self.tool_input.is_object())
    }
}

pub fn call(tool: String, input: Value) -> Call {
    let action = action(&tool, &input);
    wire::call(wire::id_from_content(&tool, &input), tool, input, action)
}

fn action(tool: &str, input: &Value) -> Result<Action, Missing> {
    let file = || path(input, "path");
    Ok(match (tool, input) {
        ("Edit" | "apply_patch", Value::String(text)) => {
            Action::Patch { text: text.clone(), may_add_over: false }
        }
        // It refuses a file that exists, just as an edit with no old text does.
        ("Write" | "create", _) => {
            wire::loose_edit(file()?, String::new(), text(input, "file_text")?, false)
        }
        ("Edit" | "edit", _) => {
            let new = text(input, "new_str").unwrap_or_default();
            wire::loose_edit(file()?, text(input, "old_str")?, new, false)
        }
        ("Bash" | "bash", _) => {
            Action::Shell { command: text(input, "command")?, dialect: Dialect::Bash }
        }
        ("Read" | "view", _) => file().map_or(Action::Inert, |path| Action::Read { path }),
        _ => mcp::joined_tool(tool, '-', &Copilot).unwrap_or(Action::Inert),
    })
}

fn outcome(result: Option<ToolResult>) -> Outcome {
    let text = result.unwrap_or_default().text_result_for_llm;
    let last_line = text.lines().next_back().unwrap_or_default();
    Outcome {
        detaches: last_line.starts_with("<command "),
        may_recode: true,
        shown: Some(vec![text]),
        ..Outcome::default()
    }
}
