//! A hook that keeps what the client sends it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use unclobber_testkit::Sandbox;

pub struct Recorder {
    file: PathBuf,
}

impl Recorder {
    pub fn new(sandbox: &Sandbox, name: &str) -> Self {
        Self { file: sandbox.write(sandbox.root.join(format!("{name}.payloads")), "") }
    }

    /// An entry for a `hooks` list in the settings.
    pub fn handler(&self) -> Value {
        json!({ "type": "command", "command": format!("cat >> '{}'", self.file.display()) })
    }

    /// Oldest first.
    pub fn payloads(&self) -> Vec<Value> {
        let bytes = fs::read(&self.file).unwrap();
        serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap).collect()
    }
}
