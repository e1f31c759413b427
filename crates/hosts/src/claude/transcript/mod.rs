//! Claude Code's transcripts.

mod recorded;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use unclobber_base::Env;
use unclobber_model as model;

use super::{Claude, results};
use crate::Host;
use crate::transcript::{
    Call, CallResult, Content, Ending, Event, Finished, Json, Parser, Record, Recorded, Speaker,
    Transcripts,
};

impl Transcripts for Claude {
    fn transcript_folder(&self, env: &Env) -> PathBuf {
        self.state_folder(env).join("projects")
    }

    fn parser(&self) -> Box<dyn Parser> {
        Box::new(Self)
    }

    fn finish(&self, call: &model::Call, result: &CallResult) -> Finished {
        const REFUSALS: [&str; 5] =
            ["PreToolUse:", "Hook ", "The user doesn't want", "Permission ", "Claude requested"];
        let (text, mut recorded) = (result.text(), Recorded::Nothing);
        let ending = match () {
            () if !result.is_error => Ending::Succeeded,
            () if text.starts_with("<tool_use_error>") => Ending::Invalid,
            () if REFUSALS.iter().any(|start| text.starts_with(start)) => Ending::Refused,
            () => Ending::Failed,
        };
        if ending == Ending::Succeeded {
            recorded = recorded::of(call, result, &text);
        }
        Finished { ending, shown: results::shown(call, text.into()), recorded }
    }

    /// The subagents of `X.jsonl` are under `X/subagents`. One that lies elsewhere stands alone.
    fn parent_of(&self, transcript: &Path) -> Option<PathBuf> {
        transcript.file_name().filter(|name| name.as_encoded_bytes().starts_with(b"agent-"))?;
        let session =
            transcript.ancestors().find(|it| it.ends_with("subagents")).and_then(Path::parent);
        Some(session.map_or_else(|| transcript.into(), |it| it.with_added_extension("jsonl")))
    }

    fn subagent_folder(&self, transcript: &Path) -> Option<PathBuf> {
        Some(transcript.with_extension("").join("subagents"))
    }
}

impl Parser for Claude {
    fn record<'a>(&'a mut self, line: &'a str) -> Option<Record<'a>> {
        let line: Line = serde_json::from_str(line).ok()?;
        // Nearly every field is optional, so another host's line would otherwise pass for one.
        if line.payload.is_some() && line.session_id.text().is_none() {
            return None;
        }
        Some(record(&line).ok()?.at(line.timestamp))
    }
}

/// Large fields stay text until the line's kind asks for them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    subtype: Json<'a>,
    uuid: Json<'a>,
    timestamp: Json<'a>,
    session_id: Json<'a>,
    agent_id: Json<'a>,
    cwd: Json<'a>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    message: Json<'a>,
    attachment: Json<'a>,
    tool_use_result: Json<'a>,
    payload: Option<IgnoredAny>,
}

/// The host writes these in the user's name: slash commands, their output and notifications.
const HOSTS_OWN: &[&str] = &[
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<system-reminder>",
    "<task-notification>",
];

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Content<'a, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    text: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    input: Json<'a>,
    tool_use_id: Json<'a>,
    is_error: Option<bool>,
    content: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    snapshot: Json<'a>,
    prompt: Json<'a>,
    content: Json<'a>,
    filename: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Environment {
    working_directory: PathBuf,
    additional_working_directories: Vec<PathBuf>,
}

fn record<'a>(line: &Line<'a>) -> serde_json::Result<Record<'a>> {
    let events = match &*line.kind {
        "user" => message(line, Speaker::User)?,
        "assistant" => message(line, Speaker::Model)?,
        "attachment" => attachment(line.attachment.parse()?)?.into_iter().collect(),
        "system" if line.subtype.text().as_deref() == Some("compact_boundary") => {
            vec![Event::Compaction]
        }
        _ => return Ok(Record::empty(&Claude)),
    };
    Ok(Record {
        id: line.uuid.text(),
        session: line.session_id.text().unwrap_or_default(),
        agent: line.agent_id.text(),
        cwd: line.cwd.text().unwrap_or_default(),
        events,
        ..Record::empty(&Claude)
    })
}

fn message<'a>(line: &Line<'a>, speaker: Speaker) -> serde_json::Result<Vec<Event<'a>>> {
    let is_spoken =
        ![line.is_meta, line.is_compact_summary, line.is_api_error_message].contains(&Some(true));
    let spoken = |text| said(speaker, text).filter(|_| is_spoken);

    let event = |block: Block<'a>| match &*block.kind {
        "text" => spoken(block.text.text()?),
        "tool_use" => Some(Event::Call(Call {
            id: block.id.text()?,
            tool: block.name.text()?,
            input: block.input.as_str().into(),
            cwd: None,
        })),
        "tool_result" => Some(Event::Result(CallResult {
            id: block.tool_use_id.text()?,
            is_error: block.is_error == Some(true),
            content: block.content,
            details: line.tool_use_result,
        })),
        _ => None,
    };
    Ok(match line.message.parse::<Message>()?.content {
        Content::Text(text) => spoken(text).into_iter().collect(),
        Content::Blocks(blocks) => blocks.into_iter().filter_map(event).collect(),
    })
}

fn attachment(attachment: Attachment<'_>) -> serde_json::Result<Option<Event<'_>>> {
    Ok(match &*attachment.kind {
        "environment" => {
            let snapshot: Environment = attachment.snapshot.parse()?;
            Some(Event::Workspace {
                folder: snapshot.working_directory,
                added: snapshot.additional_working_directories,
            })
        }
        "file" => recorded::file_read(attachment.content).map(Event::Attached),
        "edited_text_file" => {
            attachment.filename.text().map(|path| Event::ChangedOnDisk(path.as_ref().into()))
        }
        // What the user typed while the model was at work.
        "queued_command" => said(Speaker::User, attachment.prompt.joined_text()),
        _ => None,
    })
}

fn said(speaker: Speaker, text: Cow<'_, str>) -> Option<Event<'_>> {
    let start = text.trim_start();
    let is_injected =
        speaker == Speaker::User && HOSTS_OWN.iter().any(|tag| start.starts_with(tag));
    (!start.is_empty() && !is_injected).then_some(Event::Said(speaker, text))
}
