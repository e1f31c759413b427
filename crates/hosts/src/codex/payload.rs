//! The JSON that Codex gives a hook, and its tools as actions.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use unclobber_model::{Action, Asking, Call, Caller, Event, Outcome, Phase};

use crate::wire::{self, EVENTS, text};
use crate::{Decoded, PayloadError, mcp};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    turn_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    workspace_cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    tool_use_id: Option<String>,
    parent_tool_use_id: Option<String>,
    tool_target_is_remote: bool,
    tool_response: Value,
    source: Option<String>,
    prompt: Option<String>,
    stop_hook_active: bool,
}

pub fn decode(bytes: &[u8], default: Phase) -> Result<Decoded, PayloadError> {
    let payload: Payload = wire::parse(bytes)?;
    let call = || {
        let tool = payload.tool_name.ok_or(PayloadError::NoTool)?;
        let call = call(payload.tool_use_id.unwrap_or_default(), tool, payload.tool_input);
        let action = if payload.tool_target_is_remote { Action::Unknown } else { call.action };
        Ok::<_, PayloadError>(Call { action, ..call })
    };
    let event = match wire::phase(EVENTS, payload.hook_event_name.as_deref(), default) {
        Phase::SessionStart => wire::session_start(payload.source),
        // A subagent's prompt is its parent's text.
        Phase::Prompt => Event::Prompt(payload.prompt.filter(|_| payload.agent_id.is_none())),
        Phase::BeforeCall => Event::BeforeCall(call()?),
        // In code mode the model sees only what its script prints of a result, and no event tells
        // what that is. Taking it all as shown misses some blind writes, but raises no false alarm.
        Phase::AfterCall => {
            let shown = Some(wire::texts(payload.tool_response));
            Event::AfterCall(
                call()?,
                Outcome {
                    shown,
                    may_recode: true,
                    also_ends: payload.parent_tool_use_id,
                    ..Outcome::default()
                },
            )
        }
        Phase::TurnEnd => Event::TurnEnd { is_repeated: payload.stop_hook_active, is_idle: false },
        Phase::SessionEnd => Event::SessionEnd,
        _ => Event::Other,
    };
    let caller = Caller {
        session: payload.session_id,
        prompt: payload.turn_id.filter(|_| payload.agent_id.is_none()),
        agent: payload.agent_id,
        // `cwd` follows the model's `workdir`, while the hook itself is started in the project.
        cwd: payload.cwd,
        launch_dir: payload.workspace_cwd.or_else(|| std::env::current_dir().ok()),
        transcript: payload.transcript_path,
        // It takes `ask` for a failed hook, and runs the call.
        asking: Asking::Never,
        ..Caller::default()
    };
    Ok(Decoded::own(caller, event))
}

pub fn call(id: String, tool: String, input: Value) -> Call {
    let command = || text(&input, "command");
    let action = match &*tool {
        "Bash" => {
            command().map(|command| Action::Shell { command, dialect: wire::dialect("SHELL") })
        }
        "apply_patch" => command().map(|text| Action::Patch { text, may_add_over: true }),
        _ => Ok(mcp::prefixed_tool(&tool).unwrap_or(Action::Inert)),
    };
    wire::call(id, tool, input, action)
}
