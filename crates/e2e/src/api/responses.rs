//! OpenAI's Responses API, for Codex.

use serde_json::{Value, json};

use super::{Api, Body, CallResult, News, Turn, after_last, items, text_of};
use crate::Answered;

pub struct Responses;

impl Api for Responses {
    fn news(&self, request: &Value) -> Option<News> {
        // In code mode the tools are listed in an item of the input.
        let mut holders = items(&request["input"]).iter().chain([request]);
        holders.find(|holder| !items(&holder["tools"]).is_empty())?;
        let is_a = |item: &Value, kind| item["type"].as_str().is_some_and(|it| it.ends_with(kind));
        let new = after_last(&request["input"], |item| {
            item["role"] == "assistant" || is_a(item, "_call")
        });
        let outputs = new.iter().filter(|item| is_a(item, "_call_output"));
        Some(News {
            results: outputs.map(|it| CallResult::new(&it["call_id"], &it["output"])).collect(),
            context: new.iter().map(|item| text_of(&item["content"])).collect(),
            ..News::default()
        })
    }

    fn answer(&self, _: &Value, turn: Turn) -> Body {
        let item = |Answered { id, tool, input, .. }: &Answered| match input {
            Value::String(_) => {
                json!({ "type": "custom_tool_call", "call_id": id, "name": tool, "input": input })
            }
            _ => json!({
                "type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string(),
            }),
        };
        let items = match turn {
            Turn::Calls(calls) => calls.iter().map(item).collect(),
            Turn::Text(text) => vec![json!({
                "type": "message",
                "role": "assistant",
                "content": [{ "type": "output_text", "text": text }],
            })],
        };
        let usage = json!({ "input_tokens": 1, "output_tokens": 1, "total_tokens": 2 });
        let response = json!({ "id": "resp_mock", "usage": usage });
        let done = |item| json!({ "type": "response.output_item.done", "item": item });
        let mut events = vec![json!({ "type": "response.created", "response": response })];
        events.extend(items.into_iter().map(done));
        events.push(json!({ "type": "response.completed", "response": response }));
        Body::Events(Body::events(events))
    }
}
