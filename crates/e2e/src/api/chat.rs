//! OpenAI's Chat Completions API, for Copilot CLI and OpenCode.

use serde_json::{Value, json};

use super::{Api, Body, CallResult, News, Turn, after_last, items, text_of};
use crate::Answered;

pub struct ChatCompletions;

impl Api for ChatCompletions {
    fn news(&self, request: &Value) -> Option<News> {
        items(&request["tools"]).first()?;
        let prompt =
            items(&request["messages"]).iter().find(|message| message["role"] == "user")?;
        let mut news = News { opening: text_of(&prompt["content"]), ..News::default() };
        for message in after_last(&request["messages"], |message| message["role"] == "assistant") {
            match message.get("tool_call_id") {
                Some(id) => news.results.push(CallResult::new(id, &message["content"])),
                None => news.context += &text_of(&message["content"]),
            }
        }
        Some(news)
    }

    fn answer(&self, request: &Value, turn: Turn) -> Body {
        let (message, finish_reason) = match turn {
            Turn::Calls(calls) => {
                let calls: Vec<_> = calls.iter().enumerate().map(tool_call).collect();
                (json!({ "role": "assistant", "content": null, "tool_calls": calls }), "tool_calls")
            }
            Turn::Text(text) => (json!({ "role": "assistant", "content": text }), "stop"),
        };
        let body = |object: &str, choice: Value| {
            json!({
                "id": "chatcmpl-mock", "created": 0, "model": request["model"], "object": object,
                "choices": [choice],
                "usage": { "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2 },
            })
        };
        if request["stream"] != true {
            let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason });
            return Body::Json(body("chat.completion", choice));
        }
        let choices = [
            json!({ "index": 0, "delta": message, "finish_reason": null }),
            json!({ "index": 0, "delta": {}, "finish_reason": finish_reason }),
        ];
        let chunks = choices.map(|choice| body("chat.completion.chunk", choice));
        Body::Events(Body::events(chunks) + "data: [DONE]\n\n")
    }
}

fn tool_call((index, Answered { id, tool, input, .. }): (usize, &Answered)) -> Value {
    let (kind, call) = match input {
        Value::String(_) => ("custom", json!({ "name": tool, "input": input })),
        _ => ("function", json!({ "name": tool, "arguments": input.to_string() })),
    };
    json!({ "index": index, "id": id, "type": kind, kind: call })
}
