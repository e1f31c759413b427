//! What the model does, turn by turn.

use std::path::Path;

use serde_json::{Value, json};

use crate::Answered;

pub struct Step<'a>(pub(crate) Action<'a>);

pub(crate) enum Action<'a> {
    Calls(Vec<Call<'a>>),
    Meanwhile(Box<dyn FnOnce() + Send + 'a>),
    React(Box<dyn FnOnce(&Answered) -> Step<'a> + Send + 'a>),
    Say(String),
    Prompt(String),
}

pub(crate) struct Call<'a> {
    pub tool: String,
    pub input: Value,
    pub subagent: Option<Vec<Step<'a>>>,
}

/// A turn with one call.
pub fn call<'a>(tool: &str, input: Value) -> Step<'a> {
    Step(Action::Calls(vec![Call { tool: tool.into(), input, subagent: None }]))
}

pub fn bash<'a>(command: &str) -> Step<'a> {
    call("Bash", json!({ "command": command }))
}

pub fn read<'a>(path: &Path) -> Step<'a> {
    call("Read", json!({ "file_path": path }))
}

pub fn read_head<'a>(path: &Path, lines: usize) -> Step<'a> {
    call("Read", json!({ "file_path": path, "limit": lines }))
}

pub fn write<'a>(path: &Path, content: &str) -> Step<'a> {
    call("Write", json!({ "file_path": path, "content": content }))
}

pub fn edit<'a>(path: &Path, old: &str, new: &str) -> Step<'a> {
    call("Edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
}

/// Several calls in one turn, so the model sees no result before it has issued them all.
pub fn together<'a>(steps: impl IntoIterator<Item = Step<'a>>) -> Step<'a> {
    let calls = steps.into_iter().flat_map(|step| match step.0 {
        Action::Calls(calls) => calls,
        _ => panic!("only calls can share a turn"),
    });
    Step(Action::Calls(calls.collect()))
}

/// An Agent call, whose subagent plays these steps while the parent waits.
pub fn subagent<'a>(steps: impl IntoIterator<Item = Step<'a>>) -> Step<'a> {
    let input = json!({ "description": "Help out", "run_in_background": false });
    let subagent = Some(steps.into_iter().collect());
    Step(Action::Calls(vec![Call { tool: "Agent".into(), input, subagent }]))
}

/// Runs between two turns: another writer, or a look at the disk.
pub fn meanwhile<'a, T>(act: impl FnOnce() -> T + Send + 'a) -> Step<'a> {
    Step(Action::Meanwhile(Box::new(|| drop(act()))))
}

/// The model reads the last call's answer and chooses its step, for instance to follow advice.
pub fn react<'a>(choose: impl FnOnce(&Answered) -> Step<'a> + Send + 'a) -> Step<'a> {
    Step(Action::React(Box::new(choose)))
}

/// The model ends its turn. Later calls play only if a Stop hook sends it back to work.
pub fn say<'a>(text: &str) -> Step<'a> {
    Step(Action::Say(text.into()))
}

/// The model ends its turn and the user types this. After `/compact` or `/clear`, prompt again.
pub fn prompt<'a>(text: &str) -> Step<'a> {
    Step(Action::Prompt(text.into()))
}
