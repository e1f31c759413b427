//! What the hooks add to a real session. It prints Markdown, and runs only when asked for:
//!
//! ```text
//! cargo build --release && tests/e2e.sh --release --test session_speed -- --ignored --nocapture
//! ```
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::sync::Mutex;
use std::time::{Duration, Instant};

use unclobber_e2e::*;
use unclobber_testkit::{Sandbox, lines};

const PAIRS: usize = 7;
const TASKS: usize = 6;
const FILES: usize = 1000;
const SIBLINGS: usize = 5;

struct Timing {
    /// From starting the client until it has ended.
    session: Duration,
    /// From the model's first call until it has the last result.
    calls: Duration,
    count: usize,
}

#[test]
#[ignore = "a measurement, for a quiet machine"]
fn a_session_with_and_without_the_hooks() {
    // The first run reads the client from disk.
    time_session(false);
    let (mut bare, mut guarded) = (Vec::new(), Vec::new());
    for _ in 0..PAIRS {
        bare.push(time_session(false));
        guarded.push(time_session(true));
    }
    let count = bare[0].count;
    let build = if cfg!(debug_assertions) { "debug" } else { "release" };
    println!("\n{count} calls, a {build} build, medians of {PAIRS} sessions in turn\n");
    println!("| Time | Without hooks, ms | With hooks, ms | Added, ms | Ratio |");
    println!("|---|--:|--:|--:|--:|");
    let row = |name: &str, part: &dyn Fn(&Timing) -> Duration| {
        let [without, with] = [&bare, &guarded].map(|timings| {
            let mut times: Vec<_> = timings.iter().map(part).collect();
            times.select_nth_unstable(PAIRS / 2).1.as_secs_f64() * 1e3
        });
        let (added, ratio) = (with - without, with / without);
        println!("| {name} | {without:.1} | {with:.1} | {added:.1} | {ratio:.2} |");
    };
    row("The whole session", &|timing| timing.session);
    row("Starting and ending", &|timing| timing.session - timing.calls);
    row("One call", &|timing| timing.calls / count as u32);
}

fn time_session(is_guarded: bool) -> Timing {
    let sandbox = workplace();
    let client = if is_guarded { Client::guarded(&sandbox) } else { Client::new(&sandbox) };
    let marks = Mutex::new(Vec::new());
    let mark = || meanwhile(|| marks.lock().unwrap().push(Instant::now()));
    let work = (0..TASKS).flat_map(|number| task(&sandbox, number));
    let steps: Vec<_> = [mark()].into_iter().chain(work).chain([mark()]).collect();

    let started = Instant::now();
    let run = client.run(steps);
    let session = started.elapsed();

    for call in &run.calls {
        call.assert_ran();
    }
    assert_eq!(run.hook_responses().next().is_some(), is_guarded);
    let marks = marks.into_inner().unwrap();
    Timing { session, calls: marks[1] - marks[0], count: run.calls.len() }
}

fn workplace() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..FILES {
        sandbox.write(source(number), lines(60));
    }
    sandbox.write("generate.sh", "#!/bin/sh\necho \"$1\" >> generated.txt\n");
    sandbox.sh("chmod +x generate.sh && git add . && git commit -qm files");
    for number in 0..SIBLINGS {
        sandbox.repo(&format!("sibling{number}"));
    }
    sandbox
}

fn source(number: usize) -> String {
    format!("src/part{}/file{number}.txt", number / 20)
}

/// Look, change, build and commit.
fn task<'a>(sandbox: &Sandbox, number: usize) -> [Step<'a>; 8] {
    let file = sandbox.path(source(number * 20));
    [
        bash(&format!("grep -rl fact7 src/part{number} | head -5")),
        read(&file),
        edit(&file, "holds fact7 ", "holds a better fact "),
        write(&file, &lines(70)),
        write(&sandbox.path(format!("docs/page{number}.md")), &lines(40)),
        bash(&format!("./generate.sh {number}")),
        bash("git status --short && git diff --stat"),
        bash(&format!("git add -A && git commit -qm 'Finish task {number}'")),
    ]
}
