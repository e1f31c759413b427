//! Google's Gemini API, for Gemini CLI.

use serde_json::{Value, json};

use super::{Api, Body, CallResult, News, Turn, after_last, items, text_of};
use crate::Answered;

pub struct Gemini {
    pub streams: bool,
}

impl Api for Gemini {
    fn news(&self, request: &Value) -> Option<News> {
        items(&request["tools"]).first()?;
        let new = after_last(&request["contents"], |turn| turn["role"] == "model");
        let result = |part: &Value| {
            let result = part.get("functionResponse")?;
            let response = &result["response"];
            Some(CallResult::new(
                &result["id"],
                response.get("output").unwrap_or(&response["error"]),
            ))
        };
        Some(News {
            results: new.iter().flat_map(|turn| items(&turn["parts"])).filter_map(result).collect(),
            context: new.iter().map(|turn| text_of(&turn["parts"])).collect(),
            ..News::default()
        })
    }

    fn answer(&self, _: &Value, turn: Turn) -> Body {
        let part = |call: &Answered| json!({ "functionCall": { "id": call.id, "name": call.tool, "args": call.input } });
        let parts = match turn {
            Turn::Calls(calls) => calls.iter().map(part).collect(),
            Turn::Text(text) => json!([{ "text": text }]),
        };
        let body = json!({
            "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }],
            "usageMetadata": { "promptTokenCount": 1, "totalTokenCount": 1 },
        });
        if self.streams { Body::Events(Body::events([body])) } else { Body::Json(body) }
    }
}
