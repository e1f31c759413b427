//! What the plugin passes on, and OpenCode's tools as actions.
//!
//! A payload is either a hook's two arguments, as `input` and `output`, or an event of OpenCode's
//! bus. The plugin adds `root`, the session that started a subagent's, and runs the guards in the
//! project's folder.

use serde::Deserialize;
use serde_json::Value;
use unclobber_base::env;
use unclobber_model::{Action, Asking, Call, Caller, Event, Outcome, Start};

use super::OpenCode;
use crate::wire::{self, Missing, path, text};
use crate::{Decoded, PayloadError, json, mcp};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    input: Value,
    output: Value,
    #[serde(rename = "type")]
    bus_event: Option<String>,
    properties: Value,
    root: Option<String>,
}

pub fn decode(bytes: &[u8]) -> Result<Decoded, PayloadError> {
    let Payload { input, output, bus_event, properties, root } = wire::parse(bytes)?;
    let session = text(&input, "sessionID").or_else(|_| text(&properties, "sessionID")).ok();
    let root = root.or_else(|| text(&properties["info"], "parentID").ok());
    let agent = session.clone().filter(|own| root.as_ref().is_some_and(|root| root != own));
    let event = match bus_event {
        Some(name) => from_bus(&name, &properties, agent.is_some())?,
        None => from_hook(&input, output, agent.is_some())?,
    };
    let launch_dir = std::env::current_dir().ok();
    let shell = event.call().filter(|call| call.tool == "bash");
    let workdir = shell.and_then(|call| call.arguments["workdir"].as_str()).unwrap_or(".");
    let caller = Caller {
        session: root.or(session),
        agent,
        cwd: launch_dir.as_ref().map(|folder| folder.join(workdir).components().collect()),
        launch_dir,
        process: env::var("OPENCODE_PID").and_then(|id| id.parse().ok()),
        asking: Asking::Never,
        ..Caller::default()
    };
    Ok(Decoded::own(caller, event))
}

fn from_hook(input: &Value, output: Value, is_subagent: bool) -> Result<Event, PayloadError> {
    if let Some(parts) = output.get("parts") {
        let texts = json::items(parts).iter().filter_map(|part| part["text"].as_str());
        return Ok(Event::Prompt((!is_subagent).then(|| Vec::from_iter(texts).join("\n"))));
    }
    if input["tool"].is_null() && input["sessionID"].is_string() {
        return Ok(Event::Other);
    }
    let Some(arguments) = input.get("args") else {
        return Ok(Event::BeforeCall(named_call(input, &output["args"])?));
    };
    // An MCP server's result arrives as it was sent.
    let shown = Some(wire::texts(output.get("output").unwrap_or(&output["content"]).clone()));
    let has_failed = output["isError"] == true;
    let outcome = Outcome { has_failed, may_recode: true, shown, ..Outcome::default() };
    Ok(Event::AfterCall(named_call(input, arguments)?, outcome))
}

fn from_bus(name: &str, properties: &Value, is_subagent: bool) -> Result<Event, PayloadError> {
    let part = &properties["part"];
    Ok(match name {
        "session.created" if !is_subagent => Event::SessionStart(Start::New),
        "session.compacted" => Event::SessionStart(Start::Compacted),
        "session.idle" if !is_subagent => Event::TurnEnd { is_repeated: false, is_idle: true },
        "message.part.updated" if part["state"]["status"] == "error" => {
            let outcome = Outcome { has_failed: true, ..Outcome::default() };
            Event::AfterCall(named_call(part, &part["state"]["input"])?, outcome)
        }
        _ => Event::Other,
    })
}

fn named_call(names: &Value, arguments: &Value) -> Result<Call, PayloadError> {
    let tool = text(names, "tool").map_err(|_| PayloadError::NoTool)?;
    Ok(call(text(names, "callID").unwrap_or_default(), tool, arguments.clone()))
}

pub fn call(id: String, tool: String, input: Value) -> Call {
    let action = action(&tool, &input);
    wire::call(id, tool, input, action)
}

fn action(tool: &str, input: &Value) -> Result<Action, Missing> {
    let file = || path(input, "filePath");
    Ok(match tool {
        "write" => Action::Write { path: file()?, content: text(input, "content")? },
        "edit" => {
            let (old, new) = (text(input, "oldString")?, text(input, "newString")?);
            wire::loose_edit(file()?, old, new, input["replaceAll"] == true)
        }
        "apply_patch" => Action::Patch { text: text(input, "patchText")?, may_add_over: true },
        "bash" => {
            Action::Shell { command: text(input, "command")?, dialect: wire::dialect("SHELL") }
        }
        "read" => file().map_or(Action::Inert, |path| Action::Read { path }),
        "glob" | "grep" | "list" | "lsp" | "skill" | "task" | "question" | "todowrite"
        | "webfetch" | "websearch" | "codesearch" | "plan_enter" | "plan_exit" => Action::Inert,
        // Users and plugins add tools of their own, which may do anything.
        _ => mcp::joined_tool(tool, '_', &OpenCode).unwrap_or(Action::Unknown),
    })
}
