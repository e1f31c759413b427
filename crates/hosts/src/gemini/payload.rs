//! The JSON that Gemini CLI gives a hook, and its tools as actions.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use unclobber_base::env;
use unclobber_model::{Action, Asking, Call, Caller, Dialect, Event, Outcome, Phase, Start};

use super::Gemini;
use crate::wire::{self, EventNames, Missing, path, text};
use crate::{Decoded, PayloadError, mcp};

pub const EVENTS: &EventNames = &[
    ("BeforeTool", Phase::BeforeCall),
    ("AfterTool", Phase::AfterCall),
    ("SessionStart", Phase::SessionStart),
    ("BeforeAgent", Phase::Prompt),
    ("AfterAgent", Phase::TurnEnd),
    ("SessionEnd", Phase::SessionEnd),
];

/// Of a longer output, the model gets only this much of the start and of the end.
const SHOWN_BYTES: (usize, usize) = (8_000, 32_000);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_input: Value,
    mcp_context: Value,
    tool_response: Response,
    source: Option<String>,
    trigger: Option<String>,
    prompt: Option<String>,
    stop_hook_active: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    llm_content: Value,
    error: Value,
}

pub fn decode(bytes: &[u8], default: Phase) -> Result<Decoded, PayloadError> {
    let payload: Payload = wire::parse(bytes)?;
    let is_shell = payload.tool_name.as_deref() == Some("run_shell_command");
    let folder = payload.tool_input["dir_path"].as_str().filter(|_| is_shell);
    let base = payload.cwd.clone().unwrap_or_default();
    let caller = Caller {
        session: payload.session_id,
        cwd: folder.map(|folder| base.join(folder)).or(payload.cwd.clone()),
        launch_dir: env::path_var("GEMINI_PROJECT_DIR").or(payload.cwd),
        transcript: payload.transcript_path,
        // Headless, it waits for an answer forever, and nothing says whether anyone is there.
        asking: Asking::Never,
        ..Caller::default()
    };
    let call = || {
        let tool = payload.tool_name.ok_or(PayloadError::NoTool);
        tool.map(|tool| call(tool, payload.tool_input, &payload.mcp_context))
    };
    let event = match wire::phase(EVENTS, payload.hook_event_name.as_deref(), default) {
        Phase::SessionStart => wire::session_start(payload.source),
        Phase::Prompt => Event::Prompt(payload.prompt),
        Phase::BeforeCall => Event::BeforeCall(call()?),
        Phase::AfterCall => {
            let call = call()?;
            let outcome = outcome(&call, payload.tool_response);
            Event::AfterCall(call, outcome)
        }
        Phase::TurnEnd => Event::TurnEnd { is_repeated: payload.stop_hook_active, is_idle: false },
        Phase::SessionEnd => Event::SessionEnd,
        // `PreCompress` also comes before every request, as `auto`, with nothing compressed.
        _ if payload.trigger.as_deref() == Some("manual") => Event::SessionStart(Start::Compacted),
        _ => Event::Other,
    };
    Ok(Decoded::own(caller, event))
}

pub fn call(tool: String, input: Value, mcp_context: &Value) -> Call {
    let action = match (text(mcp_context, "server_name"), text(mcp_context, "tool_name")) {
        (Ok(server), Ok(tool)) => Ok(Action::Mcp { server, tool }),
        _ => action(&tool, &input),
    };
    wire::call(wire::id_from_content(&tool, &input), tool, input, action)
}

fn action(tool: &str, input: &Value) -> Result<Action, Missing> {
    let file = || path(input, "file_path");
    Ok(match tool {
        "write_file" => Action::Write { path: file()?, content: text(input, "content")? },
        "replace" => {
            let (old, new) = (text(input, "old_string")?, text(input, "new_string")?);
            wire::loose_edit(file()?, old, new, input["allow_multiple"] == true)
        }
        "run_shell_command" => {
            Action::Shell { command: text(input, "command")?, dialect: Dialect::Bash }
        }
        "read_file" => file().map_or(Action::Inert, |path| Action::Read { path }),
        _ => {
            let of_server = |name| mcp::joined_tool(name, '_', &Gemini);
            tool.strip_prefix("mcp_").and_then(of_server).unwrap_or(Action::Inert)
        }
    })
}

fn outcome(call: &Call, response: Response) -> Outcome {
    let has_failed = !response.error.is_null();
    let texts = wire::texts(response.llm_content).into_iter().map(|text| {
        let inner = text.strip_prefix("<untrusted_context>\n").unwrap_or(&text);
        let inner = inner.strip_suffix("\n</untrusted_context>").unwrap_or(inner);
        if matches!(call.action, Action::Shell { .. }) { output(inner) } else { inner.into() }
    });
    let texts: Vec<_> = texts.collect();
    Outcome {
        has_failed,
        detaches: call.arguments["is_background"] == true
            || texts.iter().any(|text| text.starts_with("Command moved to background")),
        may_recode: true,
        shown: (!has_failed).then_some(texts),
        ..Outcome::default()
    }
}

/// What the model gets of a command's output.
fn output(text: &str) -> String {
    let text = text.strip_prefix("Output: ").unwrap_or(text);
    let start = text.floor_char_boundary(SHOWN_BYTES.0);
    let end = text.floor_char_boundary(text.len().saturating_sub(SHOWN_BYTES.1));
    let is_cut = text.chars().count() > SHOWN_BYTES.0 + SHOWN_BYTES.1;
    if is_cut { [&text[..start], &text[end..]].join("\n") } else { text.into() }
}
