//! Anthropic's Messages API, for Claude Code.

use serde_json::{Value, json};

use super::{Api, Body, CallResult, News, Turn, after_last, items, text_of};
use crate::Answered;
use crate::model::unique_id;

pub struct Messages;

impl Api for Messages {
    fn news(&self, request: &Value) -> Option<News> {
        items(&request["tools"]).first()?;
        let new = after_last(&request["messages"], |message| message["role"] == "assistant");
        let blocks = new.iter().flat_map(|message| items(&message["content"]));
        let result = |block: &Value| CallResult {
            is_error: block["is_error"] == true,
            ..CallResult::new(&block["tool_use_id"], &block["content"])
        };
        Some(News {
            opening: text_of(&request["messages"][0]["content"]),
            results: blocks.filter(|block| block["type"] == "tool_result").map(result).collect(),
            context: new.iter().map(|message| text_of(&message["content"])).collect(),
        })
    }

    fn answer(&self, request: &Value, turn: Turn) -> Body {
        let block = |call: &Answered| json!({ "type": "tool_use", "id": call.id, "name": call.tool, "input": call.input });
        let (content, stop_reason) = match turn {
            Turn::Calls(calls) => (calls.iter().map(block).collect(), "tool_use"),
            Turn::Text(text) => (json!([{ "type": "text", "text": text }]), "end_turn"),
        };
        let message = json!({
            "id": unique_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": stop_reason,
            "usage": { "input_tokens": 1, "output_tokens": 1 },
        });
        if request["stream"] == true { event_stream(message) } else { Body::Json(message) }
    }
}

fn event_stream(mut message: Value) -> Body {
    let content = std::mem::replace(&mut message["content"], json!([]));
    let stop = json!({ "stop_reason": message["stop_reason"].take() });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, mut block) in items(&content).iter().cloned().enumerate() {
        let delta = if block["type"] == "tool_use" {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({ "type": "input_json_delta", "partial_json": input.to_string() })
        } else {
            json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
        };
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(json!({ "type": "message_delta", "delta": stop, "usage": { "output_tokens": 1 } }));
    events.push(json!({ "type": "message_stop" }));
    Body::Events(Body::events(events))
}
