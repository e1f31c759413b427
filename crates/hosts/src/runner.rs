//! Runs a hook so that it always answers. The host lets a call through when a hook crashes or
//! hangs, so both are turned into an answer here.

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::time::Duration;

use crate::{Answer, Event, Incoming, MAX_PAYLOAD_BYTES, Payload, PayloadError, deadline};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Payload(#[from] PayloadError),
    #[error("internal error: {0}")]
    Panic(String),
    #[error("no verdict within {} seconds", .0.as_secs())]
    Deadline(Duration),
}

pub trait Hook: Sync {
    /// The event of a payload that names none.
    fn main_event(&self) -> Event;

    /// Shorter than the time limit that the host is given.
    fn deadline(&self) -> Duration;

    fn answer(&self, payload: &Payload) -> Answer;

    fn answer_failure(&self, payload: Option<&Payload>, failure: &Failure) -> Answer;

    /// Another host's payload always passes; this is the chance to record that.
    fn note_foreign(&self, host: &'static str);
}

static PAYLOAD: OnceLock<Box<Payload>> = OnceLock::new();
static PANIC: OnceLock<String> = OnceLock::new();

/// Reads stdin, answers on stdout and stderr, and ends the process.
pub fn run(hook: &'static dyn Hook) -> ! {
    panic::set_hook(Box::new(|info| {
        drop(PANIC.set(info.location().map(|at| format!("panic at {at}")).unwrap_or_default()))
    }));
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first.as_encoded_bytes() == deadline::MISSED.to_bytes())
    {
        let call =
            arguments.next().and_then(|call| serde_json::from_slice(call.as_encoded_bytes()).ok());
        call.into_iter().for_each(|call| drop(PAYLOAD.set(call)));
        fail(hook, &Failure::Deadline(hook.deadline()));
    }
    deadline::set(hook.deadline());
    match panic::catch_unwind(AssertUnwindSafe(|| respond(hook))) {
        Ok(Ok(answer)) => finish(hook, &answer),
        Ok(Err(error)) => fail(hook, &error.into()),
        Err(_) => fail(hook, &Failure::Panic(PANIC.get().cloned().unwrap_or_default())),
    }
}

fn respond(hook: &dyn Hook) -> Result<Answer, PayloadError> {
    let mut bytes = Vec::with_capacity(16 << 10);
    io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
        return Err(PayloadError::TooLarge);
    }
    let incoming = Payload::parse(&bytes, hook.main_event())?;
    drop(bytes);
    Ok(match incoming {
        Incoming::Claude(payload) => {
            deadline::describe_call(payload.summary());
            hook.answer(PAYLOAD.get_or_init(|| payload))
        }
        Incoming::Foreign { host } => {
            hook.note_foreign(host);
            Answer::pass()
        }
    })
}

fn fail(hook: &dyn Hook, failure: &Failure) -> ! {
    let payload = PAYLOAD.get().map(Box::as_ref);
    let answer = panic::catch_unwind(AssertUnwindSafe(|| hook.answer_failure(payload, failure)));
    let last_resort = |_| {
        let reason = format!("unclobber: {failure}. Run `unclobber doctor`.");
        Answer { decision: crate::Decision::Block, message: reason.clone(), reason }
    };
    finish(hook, &answer.unwrap_or_else(last_resort))
}

fn finish(hook: &dyn Hook, answer: &Answer) -> ! {
    deadline::cancel();
    let reply = answer.reply(PAYLOAD.get().map_or(hook.main_event(), |payload| payload.event()));
    // With a closed pipe, the exit code still carries the verdict.
    let _ = io::stdout().write_all(reply.stdout.as_bytes());
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    std::process::exit(reply.exit_code.into())
}
