//! The model APIs that the clients speak, as far as they need them.

mod chat;
mod gemini;
mod messages;
mod responses;

use serde_json::Value;

use crate::Answered;

pub(crate) trait Api {
    /// `None` for a request that offers no tools: the client wants a title or a summary.
    fn news(&self, request: &Value) -> Option<News>;

    fn answer(&self, request: &Value, turn: Turn) -> Body;
}

/// What a request holds after the model's last turn.
#[derive(Default)]
pub(crate) struct News {
    /// The conversation's first message.
    pub opening: String,
    pub results: Vec<CallResult>,
    /// The text outside those results.
    pub context: String,
}

pub(crate) struct CallResult {
    pub id: String,
    pub text: String,
    /// Only the Messages API marks a result as an error.
    pub is_error: bool,
}

pub(crate) enum Turn<'a> {
    Calls(&'a [Answered]),
    Text(String),
}

pub(crate) enum Body {
    Json(Value),
    /// Server-sent events, already framed.
    Events(String),
}

pub(crate) fn for_path(path: &str) -> Option<&'static dyn Api> {
    match path {
        "/v1/messages" => Some(&messages::Messages),
        "/v1/responses" => Some(&responses::Responses),
        "/v1/chat/completions" => Some(&chat::ChatCompletions),
        _ if path.ends_with(":streamGenerateContent") => Some(&gemini::Gemini { streams: true }),
        _ if path.ends_with(":generateContent") => Some(&gemini::Gemini { streams: false }),
        _ => None,
    }
}

impl Body {
    fn events(events: impl IntoIterator<Item = Value>) -> String {
        let frame = |event: Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        events.into_iter().map(frame).collect()
    }
}

impl CallResult {
    fn new(id: &Value, content: &Value) -> Self {
        Self { id: id.as_str().unwrap().into(), text: text_of(content), is_error: false }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// What follows the model's last message is new to it.
fn after_last(list: &Value, is_the_models: impl Fn(&Value) -> bool) -> &[Value] {
    items(list).rsplit(is_the_models).next().unwrap()
}

/// The text of a string, or of a list of blocks.
fn text_of(content: &Value) -> String {
    let blocks = items(content).iter().map(|block| &block["text"]);
    blocks.chain([content]).filter_map(Value::as_str).map(|text| format!("{text}\n")).collect()
}
