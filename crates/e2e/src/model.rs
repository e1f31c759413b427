//! Plays a script, and keeps what the client sends back.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde_json::{Value, json};

use crate::report::{Answered, Run};
use crate::script::{Action, Call, Step};

const MAIN: usize = 0;

pub(crate) struct Model<'a> {
    /// The main script, then those of subagents in the order in which they were started.
    scripts: Vec<VecDeque<Action<'a>>>,
    run: Run,
    /// Held until the client has ended, which would otherwise wait for a reply.
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Model<'a> {
    pub fn new(steps: impl IntoIterator<Item = Step<'a>>) -> Self {
        let main = steps.into_iter().map(|step| step.0).collect();
        Self { scripts: vec![main], run: Run::default(), panic: None }
    }

    /// The content blocks that answer a Messages API request.
    pub fn reply(&mut self, request: &Value) -> Vec<Value> {
        self.run.requests.push(request.clone());
        let is_side_request = request["tools"].as_array().is_none_or(Vec::is_empty);
        if is_side_request {
            return text_reply("Noted.");
        }
        let messages = request["messages"].as_array().unwrap();
        self.take_results(messages);
        let opening = text_of(&messages[0]["content"]);
        let script = (1..self.scripts.len()).find(|&n| opening.contains(&subagent_prompt(n)));
        let script = script.unwrap_or(MAIN);
        self.run_callbacks(script);
        match self.scripts[script].pop_front_if(|action| !matches!(action, Action::Prompt(_))) {
            Some(Action::Calls(calls)) => calls.into_iter().map(|call| self.issue(call)).collect(),
            Some(Action::Say(text)) => text_reply(&text),
            _ => text_reply("Done."),
        }
    }

    /// What the user types next, if the script has come to that.
    pub fn next_prompt(&mut self) -> Option<String> {
        self.run_callbacks(MAIN);
        match self.scripts[MAIN].pop_front_if(|action| matches!(action, Action::Prompt(_))) {
            Some(Action::Prompt(text)) => Some(text),
            _ => None,
        }
    }

    pub fn finish(self) -> Run {
        if let Some(panic) = self.panic {
            resume_unwind(panic);
        }
        Run { unplayed: self.scripts.iter().map(VecDeque::len).sum(), ..self.run }
    }

    fn run_callbacks(&mut self, script: usize) {
        let is_callback =
            |action: &mut Action| matches!(action, Action::Meanwhile(_) | Action::React(_));
        while let Some(callback) = self.scripts[script].pop_front_if(is_callback) {
            let outcome = catch_unwind(AssertUnwindSafe(|| match callback {
                Action::React(choose) => self.scripts[script].push_front(choose(self.run.last()).0),
                Action::Meanwhile(act) => act(),
                _ => unreachable!(),
            }));
            if let Err(panic) = outcome {
                self.panic = Some(panic);
                self.scripts.iter_mut().for_each(VecDeque::clear);
            }
        }
    }

    fn issue(&mut self, Call { tool, mut input, subagent }: Call<'a>) -> Value {
        if let Some(steps) = subagent {
            input["prompt"] = json!(subagent_prompt(self.scripts.len()));
            self.scripts.push(steps.into_iter().map(|step| step.0).collect());
        }
        let id = unique_id("toolu");
        let block = json!({ "type": "tool_use", "id": id, "name": tool, "input": input });
        self.run.calls.push(Answered { id, tool, input, ..Answered::default() });
        block
    }

    /// What follows the model's last message is new to it.
    fn take_results(&mut self, messages: &[Value]) {
        let new = messages.rsplit(|message| message["role"] == "assistant").next().unwrap();
        let loose: String = new.iter().map(|message| text_of(&message["content"])).collect();
        for block in new.iter().filter_map(|message| message["content"].as_array()).flatten() {
            let waiting = |call: &&mut Answered| !call.answered && block["tool_use_id"] == call.id;
            if let Some(call) = self.run.calls.iter_mut().find(waiting) {
                call.answered = true;
                call.is_error = block["is_error"] == true;
                call.told = text_of(&block["content"]) + &loose;
            }
        }
        self.run.context.push_str(&loose);
    }
}

pub(crate) fn unique_id(kind: &str) -> String {
    format!("{kind}_{:024x}", fastrand::u64(..))
}

/// A subagent's requests open with its prompt, which is how they are told from the parent's.
fn subagent_prompt(script: usize) -> String {
    format!("Play script number {script}.")
}

fn text_reply(text: &str) -> Vec<Value> {
    vec![json!({ "type": "text", "text": text })]
}

fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().map(|block| &block["text"]);
    blocks.chain([content]).filter_map(Value::as_str).map(|text| format!("{text}\n")).collect()
}
