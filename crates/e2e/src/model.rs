//! Plays a script, and keeps what the client sends back.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde_json::{Value, json};

use crate::Host;
use crate::api::{Api, Body, News, Turn};
use crate::report::{Answered, Run};
use crate::script::{Action, Call, Step};

const MAIN: usize = 0;

pub(crate) struct Model<'a> {
    host: Host,
    /// The main script, then those of subagents in the order in which they were started.
    scripts: Vec<VecDeque<Action<'a>>>,
    run: Run,
    /// Held until the client has ended, which would otherwise wait for a reply.
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Model<'a> {
    pub fn new(host: Host, steps: impl IntoIterator<Item = Step<'a>>) -> Self {
        let main = steps.into_iter().map(|step| step.0).collect();
        Self { host, scripts: vec![main], run: Run::default(), panic: None }
    }

    pub fn reply(&mut self, api: &dyn Api, request: &Value) -> Body {
        self.run.requests.push(request.clone());
        let Some(news) = api.news(request) else {
            return api.answer(request, Turn::Text("Noted.".into()));
        };
        let script = (1..self.scripts.len()).find(|&n| news.opening.contains(&subagent_prompt(n)));
        let script = script.unwrap_or(MAIN);
        self.take_results(news);
        self.run_callbacks(script);
        let next = self.scripts[script].pop_front_if(|action| !matches!(action, Action::Prompt(_)));
        let turn = match next {
            Some(Action::Calls(calls)) => {
                let earlier = self.run.calls.len();
                calls.into_iter().for_each(|call| self.issue(call));
                Turn::Calls(&self.run.calls[earlier..])
            }
            Some(Action::Say(text)) => Turn::Text(text),
            _ => Turn::Text("Done.".into()),
        };
        api.answer(request, turn)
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

    fn issue(&mut self, Call { tool, mut input, subagent }: Call<'a>) {
        if let Some(steps) = subagent {
            input["prompt"] = json!(subagent_prompt(self.scripts.len()));
            self.scripts.push(steps.into_iter().map(|step| step.0).collect());
        }
        let (id, (tool, input)) = (unique_id("toolu"), self.host.translate(&tool, input));
        self.run.calls.push(Answered { id, tool, input, ..Answered::default() });
    }

    fn take_results(&mut self, news: News) {
        for result in news.results {
            // Gemini CLI puts the tool's name in front of an id.
            let waiting = |call: &&mut Answered| !call.answered && result.id.ends_with(&call.id);
            if let Some(call) = self.run.calls.iter_mut().find(waiting) {
                call.answered = true;
                call.is_error = result.is_error;
                call.told = result.text + &news.context;
            }
        }
        self.run.context.push_str(&news.context);
    }
}

pub(crate) fn unique_id(kind: &str) -> String {
    format!("{kind}_{:024x}", fastrand::u64(..))
}

/// A subagent's requests open with its prompt, which is how they are told from the parent's.
fn subagent_prompt(script: usize) -> String {
    format!("Play script number {script}.")
}
