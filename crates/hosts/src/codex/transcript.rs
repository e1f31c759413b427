//! Codex's transcripts.
//!
//! Each message stands twice: as a `response_item`, among the instructions that Codex sends in the
//! user's name, and as the `event_msg` that its interface shows. Only the second is read.
//!
//! A call is read from its `response_item`. In code mode that is only a script, and the calls that
//! it makes are read from the items that they complete.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use unclobber_base::Env;
use unclobber_model as model;

use super::Codex;
use crate::transcript::{
    Call, CallResult, Ending, Event, FileRead, Finished, Json, Parser, Record, Recorded, Speaker,
    Transcripts,
};
use crate::{Host, json};

impl Transcripts for Codex {
    fn transcript_folder(&self, env: &Env) -> PathBuf {
        self.state_folder(env).join("sessions")
    }

    fn parser(&self) -> Box<dyn Parser> {
        Box::<Session>::default()
    }

    fn finish(&self, _: &model::Call, result: &CallResult) -> Finished {
        const REFUSALS: [&str; 3] =
            ["blocked by PreToolUse hook", "rejected by user", "aborted by user"];
        let text = result.text();
        let first_line = text.lines().next().unwrap_or_default();
        let ending = match () {
            () if result.is_error || exit_code(&text).is_some_and(|code| code != "0") => {
                Ending::Failed
            }
            () if REFUSALS.iter().any(|words| first_line.contains(words)) => Ending::Refused,
            () if text.starts_with("apply_patch verification failed") => Ending::Invalid,
            () if text.starts_with("unsupported call") => Ending::Invalid,
            () => Ending::Succeeded,
        };
        let has_run = matches!(ending, Ending::Succeeded | Ending::Failed);
        Finished { ending, shown: has_run.then(|| vec![text.into()]), recorded: Recorded::Nothing }
    }
}

/// What Codex states once, for the lines that follow.
#[derive(Default)]
struct Session {
    id: String,
    cwd: String,
    is_subagent: bool,
    /// The calls that have had a `response_item`, and so are not read again from their items.
    issued: HashSet<String>,
    /// The calls that print a file and have no result yet, by id.
    reading: Vec<(String, Reading)>,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(default)]
    timestamp: Json<'a>,
    payload: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    id: Json<'a>,
    cwd: Json<'a>,
    source: Json<'a>,
    runtime_workspace_roots: Vec<PathBuf>,
    message: Json<'a>,
    item: Json<'a>,
    content: Json<'a>,
    call_id: Json<'a>,
    namespace: Json<'a>,
    name: Json<'a>,
    arguments: Json<'a>,
    input: Json<'a>,
    output: Json<'a>,
    command: Json<'a>,
    changes: Json<'a>,
    status: Json<'a>,
    aggregated_output: Json<'a>,
}

impl Parser for Session {
    fn record<'a>(&'a mut self, line: &'a str) -> Option<Record<'a>> {
        let line: Line = serde_json::from_str(line).ok()?;
        let mut events = Vec::new();
        match &*line.kind {
            "session_meta" | "turn_context" => {
                events.extend(self.learn(line.payload.parse().ok()?))
            }
            "event_msg" => self.take_event(line.payload.parse().ok()?, &mut events)?,
            "response_item" => self.take_response(&line.payload.parse().ok()?, &mut events),
            "compacted" => events.push(Event::Compaction),
            _ => {}
        }
        let record = Record {
            session: self.id.as_str().into(),
            agent: self.is_subagent.then(|| self.id.as_str().into()),
            cwd: self.cwd.as_str().into(),
            events,
            ..Record::empty(&Codex)
        };
        Some(record.at(line.timestamp))
    }
}

impl Session {
    fn learn(&mut self, payload: Payload) -> Option<Event<'static>> {
        if let Some(id) = payload.id.text().filter(|_| self.id.is_empty()) {
            self.id = id.into_owned();
            self.is_subagent =
                payload.source.parse::<Value>().is_ok_and(|it| it.get("subagent").is_some());
        }
        if let Some(cwd) = payload.cwd.text() {
            self.cwd = cwd.into_owned();
        }
        let (folder, added) = payload.runtime_workspace_roots.split_first()?;
        (!added.is_empty())
            .then(|| Event::Workspace { folder: folder.clone(), added: added.into() })
    }

    /// Codex 0.118 writes `user_message`; 0.177 writes a completed item of the kind `UserMessage`.
    fn take_event<'a>(&mut self, payload: Payload<'a>, events: &mut Vec<Event<'a>>) -> Option<()> {
        let mut say = |speaker, text: Json<'a>| {
            let text = text.joined_text();
            events.extend((!text.trim().is_empty()).then_some(Event::Said(speaker, text)));
        };
        match &*payload.kind {
            "item_completed" => return self.take_event(payload.item.parse().ok()?, events),
            "user_message" => say(Speaker::User, payload.message),
            "agent_message" => say(Speaker::Model, payload.message),
            "UserMessage" => say(Speaker::User, payload.content),
            "AgentMessage" => say(Speaker::Model, payload.content),
            "CommandExecution" | "FileChange" => self.take_item(&payload, events)?,
            _ => {}
        }
        Some(())
    }

    fn take_response<'a>(&mut self, payload: &Payload<'a>, events: &mut Vec<Event<'a>>) {
        let Some(id) = payload.call_id.text() else { return };
        if payload.kind.ends_with("_output") {
            let result = CallResult { id, content: payload.output, ..CallResult::default() };
            let text = result.text();
            let output = text.split_once("Output:\n").filter(|_| exit_code(&text) == Some("0"));
            events.extend(self.file_shown(&result.id, output.map(|(_, output)| output)));
            return events.push(Event::Result(result));
        }
        let arguments = payload.arguments.text().and_then(|it| serde_json::from_str(&it).ok());
        let arguments: Value = arguments.unwrap_or_default();
        let name = payload.name.text().unwrap_or_default();
        let (tool, input) = match (&*name, payload.namespace.text()) {
            (_, Some(server)) if server.starts_with("mcp__") => {
                (format!("{}__{name}", server.trim_end_matches('_')), arguments.clone())
            }
            ("exec_command" | "shell_command" | "shell", _) => {
                let command = arguments.get("cmd").unwrap_or(&arguments["command"]);
                ("Bash".into(), json!({ "command": command_line(command) }))
            }
            ("apply_patch", _) => {
                let text = payload.input.text().map_or(arguments["input"].clone(), Into::into);
                (name.into(), json!({ "command": text }))
            }
            _ => (name.into(), arguments.clone()),
        };
        self.issued.insert(id.to_string());
        events.push(self.issue(id, tool, &input, arguments["workdir"].as_str()));
    }

    fn take_item<'a>(&mut self, item: &Payload<'a>, events: &mut Vec<Event<'a>>) -> Option<()> {
        let (id, changes) = (item.id.text()?, item.changes.parse::<Value>().ok()?);
        for (path, change) in json::members(&changes).filter(|(_, it)| it["type"] == "delete") {
            events.extend(
                change["content"].as_str().map(|it| Event::Found(FileRead::whole(path, it))),
            );
        }
        if self.issued.remove(&*id) {
            return Some(());
        }
        let (tool, command) = match &*item.kind {
            "FileChange" => ("apply_patch", patch_for(&changes)),
            _ => ("Bash", command_line(&item.command.parse().ok()?)),
        };
        let folder = item.cwd.text().map(|url| path_of_url(&url));
        events.push(self.issue(
            id.clone(),
            tool.into(),
            &json!({ "command": command }),
            folder.as_deref(),
        ));
        let is_error = item.status.text().as_deref() != Some("completed");
        let result =
            CallResult { id, is_error, content: item.aggregated_output, ..CallResult::default() };
        events.extend(self.file_shown(&result.id, (!is_error).then_some(&result.text())));
        events.push(Event::Result(result));
        Some(())
    }

    fn issue<'a>(
        &mut self,
        id: Cow<'a, str>,
        tool: String,
        input: &Value,
        folder: Option<&str>,
    ) -> Event<'a> {
        let cwd =
            Path::new(&self.cwd).join(folder.unwrap_or(".")).components().collect::<PathBuf>();
        let reading = input["command"]
            .as_str()
            .filter(|_| tool == "Bash")
            .and_then(|it| Reading::of(it, &cwd));
        self.reading.extend(reading.map(|reading| (id.to_string(), reading)));
        Event::Call(Call { id, tool: tool.into(), input: input.to_string().into(), cwd: Some(cwd) })
    }

    /// Codex has no tool for reading, so a file's content is known where a command printed all of it.
    fn file_shown(&mut self, id: &str, output: Option<&str>) -> Option<Event<'static>> {
        let (_, reading) = self.reading.swap_remove(self.reading.iter().position(|it| it.0 == id)?);
        let is_whole = |text: &&str| {
            !text.contains(" truncated…") && text.lines().count() < reading.most_lines
        };
        Some(Event::Found(FileRead::whole(
            &reading.file.to_string_lossy(),
            output.filter(is_whole)?,
        )))
    }
}

/// A command that prints the start of one file and does nothing else.
struct Reading {
    file: PathBuf,
    most_lines: usize,
}

impl Reading {
    fn of(command: &str, cwd: &Path) -> Option<Self> {
        let words = shlex::split(command)
            .filter(|_| !command.contains(['$', '*', '?', '~', '`', '{', ';', '|', '>']))?;
        let (file, most_lines) = match Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["cat", file] => (file, usize::MAX),
            ["sed", "-n", range, file] => {
                (file, range.strip_prefix("1,")?.strip_suffix('p')?.parse().ok()?)
            }
            _ => return None,
        };
        Some(Self { file: cwd.join(file), most_lines })
    }
}

/// From the lines that stand above a command's own output.
fn exit_code(result: &str) -> Option<&str> {
    let mut head = result.lines().take(6).take_while(|line| *line != "Output:");
    head.find_map(|line| {
        line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
    })
}

/// A command is a line, or the words that start a shell for one.
fn command_line(command: &Value) -> String {
    match Vec::from_iter(json::strings(command))[..] {
        [] => command.as_str().unwrap_or_default().into(),
        [_, "-c" | "-lc", line] => line.into(),
        ref words => shlex::try_join(words.iter().copied()).unwrap_or_default(),
    }
}

/// A patch that makes the recorded changes.
fn patch_for(changes: &Value) -> String {
    let mut patch = String::from("*** Begin Patch\n");
    for (path, change) in json::members(changes) {
        let lines = |key: &str| change[key].as_str().unwrap_or_default().lines();
        match change["type"].as_str() {
            Some("add") => {
                patch += &format!("*** Add File: {path}\n");
                patch.extend(lines("content").flat_map(|line| ["+", line, "\n"]));
            }
            Some("delete") => patch += &format!("*** Delete File: {path}\n"),
            _ => {
                patch += &format!("*** Update File: {path}\n");
                patch.extend(change["move_path"].as_str().map(|to| format!("*** Move to: {to}\n")));
                let body =
                    lines("unified_diff").filter(|line| line.starts_with(['@', ' ', '-', '+']));
                patch.extend(
                    body.flat_map(|line| [if line.starts_with('@') { "@@" } else { line }, "\n"]),
                );
            }
        }
    }
    patch + "*** End Patch\n"
}

fn path_of_url(url: &str) -> String {
    let decode = |path| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
    url.strip_prefix("file://").map_or_else(|| url.into(), decode)
}
