//! Codex's lines.
//!
//! Each message stands twice: as a `response_item`, among the instructions that Codex sends in the
//! user's name, and as the `event_msg` that its interface shows. Only the second is read.

use std::borrow::Cow;

use serde::Deserialize;

use crate::{Event, Host, Json, Record, Speaker};

/// What Codex states once, for all the lines that follow.
#[derive(Default)]
pub(crate) struct Session {
    id: String,
    cwd: String,
    is_subagent: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    id: Json<'a>,
    cwd: Json<'a>,
    source: Json<'a>,
    message: Json<'a>,
    item: Json<'a>,
    content: Json<'a>,
}

#[derive(Deserialize)]
struct Source {
    #[serde(rename = "subagent")]
    _subagent: serde::de::IgnoredAny,
}

impl Session {
    pub(crate) fn record<'a>(
        &'a mut self,
        kind: &str,
        payload: Json<'a>,
    ) -> serde_json::Result<Record<'a>> {
        let mut events = Vec::new();
        match kind {
            "session_meta" | "turn_context" => self.learn(&payload.parse()?),
            "event_msg" => events.extend(said(payload.parse()?)?),
            _ => {}
        }
        Ok(Record {
            session: self.id.as_str().into(),
            agent: self.is_subagent.then(|| self.id.as_str().into()),
            cwd: self.cwd.as_str().into(),
            events,
            ..Record::empty(Host::Codex)
        })
    }

    fn learn(&mut self, payload: &Payload) {
        if let Some(id) = payload.id.text().filter(|_| self.id.is_empty()) {
            self.id = id.into_owned();
            self.is_subagent = payload.source.parse::<Source>().is_ok();
        }
        if let Some(cwd) = payload.cwd.text() {
            self.cwd = cwd.into_owned();
        }
    }
}

/// Codex 0.118 writes `user_message`; 0.177 writes a completed item of the kind `UserMessage`.
fn said(payload: Payload<'_>) -> serde_json::Result<Option<Event<'_>>> {
    let (speaker, text) = match &*payload.kind {
        "item_completed" => return said(payload.item.parse()?),
        "user_message" => (Speaker::User, payload.message),
        "agent_message" => (Speaker::Model, payload.message),
        "UserMessage" => (Speaker::User, payload.content),
        "AgentMessage" => (Speaker::Model, payload.content),
        _ => return Ok(None),
    };
    let text = text.joined_text();
    Ok((!text.trim().is_empty()).then_some(Event::Said(speaker, text)))
}
