//! The Messages API, as far as the client needs it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};
use unclobber_testkit::Sandbox;

use crate::client::environment;
use crate::model::{Model, unique_id};
use crate::{Run, Step};

pub struct Mock<'a> {
    server: Server,
    model: Mutex<Model<'a>>,
}

/// Serves the script on loopback while `drive` runs. Returns its result and what the model was told.
pub fn serve<'a, T>(
    steps: impl IntoIterator<Item = Step<'a>>,
    drive: impl FnOnce(&Mock<'a>) -> T,
) -> (T, Run) {
    let server = Server::http("127.0.0.1:0").unwrap();
    let mock = Mock { server, model: Mutex::new(Model::new(steps)) };
    let result = std::thread::scope(|scope| {
        scope.spawn(|| mock.server.incoming_requests().for_each(|request| mock.answer(request)));
        let result = catch_unwind(AssertUnwindSafe(|| drive(&mock)));
        mock.server.unblock();
        result
    });
    let run = mock.model.into_inner().unwrap().finish();
    (result.unwrap_or_else(|panic| resume_unwind(panic)), run)
}

impl Mock<'_> {
    /// Variables to add to a sandbox command, under which `claude` is the pinned client and talks
    /// to this mock.
    pub fn environment(&self, sandbox: &Sandbox) -> Vec<(String, String)> {
        let mut vars = environment(sandbox);
        vars.push(("ANTHROPIC_BASE_URL".into(), format!("http://{}", self.server.server_addr())));
        vars
    }

    pub(crate) fn next_prompt(&self) -> Option<String> {
        self.model.lock().unwrap().next_prompt()
    }

    fn answer(&self, mut request: Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let response = match request.url().split('?').next() {
            Some("/v1/messages") => self.message(&body),
            Some("/v1/messages/count_tokens") => json_response(&json!({ "input_tokens": 1 })),
            _ => Response::from_string("").with_status_code(404),
        };
        // A client that was ended on purpose has hung up.
        let _ = request.respond(response);
    }

    fn message(&self, request: &Value) -> Body {
        let content = self.model.lock().unwrap().reply(request);
        let stop_reason = if content[0]["type"] == "tool_use" { "tool_use" } else { "end_turn" };
        let message = json!({
            "id": unique_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": stop_reason,
            "usage": { "input_tokens": 1, "output_tokens": 1 },
        });
        if request["stream"] == true {
            response("text/event-stream", event_stream(message))
        } else {
            json_response(&message)
        }
    }
}

type Body = Response<std::io::Cursor<Vec<u8>>>;

fn response(content_type: &str, body: String) -> Body {
    Response::from_string(body)
        .with_header(Header::from_bytes("Content-Type", content_type).unwrap())
}

fn json_response(body: &Value) -> Body {
    response("application/json", body.to_string())
}

fn event_stream(mut message: Value) -> String {
    let content = std::mem::replace(&mut message["content"], json!([]));
    let stop = json!({ "stop_reason": message["stop_reason"].take() });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, mut block) in content.as_array().unwrap().iter().cloned().enumerate() {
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
    let frame =
        |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    events.iter().map(frame).collect()
}
