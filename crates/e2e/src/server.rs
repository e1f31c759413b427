//! The scripted model on loopback.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};
use unclobber_testkit::Sandbox;

use crate::api::{self, Body};
use crate::client::environment;
use crate::model::Model;
use crate::{Host, Run, Step};

pub struct Mock<'a> {
    server: Server,
    model: Mutex<Model<'a>>,
}

/// Serves the script on loopback while `drive` runs. Returns its result and what the model was told.
pub fn serve<'a, T>(
    steps: impl IntoIterator<Item = Step<'a>>,
    drive: impl FnOnce(&Mock<'a>) -> T,
) -> (T, Run) {
    serve_for(Host::Claude, steps, drive)
}

pub(crate) fn serve_for<'a, T>(
    host: Host,
    steps: impl IntoIterator<Item = Step<'a>>,
    drive: impl FnOnce(&Mock<'a>) -> T,
) -> (T, Run) {
    let server = Server::http("127.0.0.1:0").unwrap();
    let mock = Mock { server, model: Mutex::new(Model::new(host, steps)) };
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
        vars.push(("ANTHROPIC_BASE_URL".into(), self.url()));
        vars
    }

    pub(crate) fn next_prompt(&self) -> Option<String> {
        self.model.lock().unwrap().next_prompt()
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    fn answer(&self, mut request: Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let path = request.url().split('?').next().unwrap();
        let response = match api::for_path(path) {
            Some(api) if body.is_object() => response(self.model.lock().unwrap().reply(api, &body)),
            _ if path.ends_with("/count_tokens") || path.ends_with(":countTokens") => {
                response(Body::Json(json!({ "input_tokens": 1, "totalTokens": 1 })))
            }
            _ => Response::from_string("").with_status_code(404),
        };
        // A client that was ended on purpose has hung up.
        let _ = request.respond(response);
    }
}

fn response(body: Body) -> Response<std::io::Cursor<Vec<u8>>> {
    let (content_type, text) = match body {
        Body::Json(json) => ("application/json", json.to_string()),
        Body::Events(events) => ("text/event-stream", events),
    };
    Response::from_string(text)
        .with_header(Header::from_bytes("Content-Type", content_type).unwrap())
}
