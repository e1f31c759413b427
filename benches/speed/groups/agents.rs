//! The same passing command on each agent, from its recorded payloads.

use serde_json::{Value, json};
use unclobber_hosts::setup::{self, Setup};
use unclobber_testkit::{DRIFT, SHRINK, binary};

use crate::Options;
use crate::host::GUARDS;
use crate::inputs::fleet::Fleet;
use crate::meter::{Figure, Meter};
use crate::process::{Expect, Process, payload_file};
use crate::table::{Table, Target};

const ROUNDS: usize = 100;

pub fn run(options: &Options) -> Vec<Table> {
    let mut table = Table::new("A passing command on each agent");
    for (work, command) in
        [("read-only", "git log --oneline -5"), ("opaque", "python3 generate.py")]
    {
        let figures: Vec<_> =
            setup::ALL.iter().map(|host| time(*host, work, command, options)).collect();
        table.yardstick(&figures[0]);
        // A tenth is within what two runs of one thing differ by.
        figures[1..]
            .iter()
            .for_each(|figure| table.row(figure, &figures[0], &[Target::Ratio(1.1)]));
    }
    vec![table]
}

/// All four guards before the call, and the two that run once it is over.
fn time(host: &dyn Setup, work: &str, command: &str, options: &Options) -> Figure {
    let sandbox = &Fleet::new(1, 200).sandbox;
    let meter = Meter::rounds(options, ROUNDS, |meter, round| {
        for (sample, guards) in host.sample_call().into_iter().zip([&GUARDS[..], &[SHRINK, DRIFT]])
        {
            let sample = sample.replace("/home/user/project", sandbox.project.to_str().unwrap());
            let mut sent: Value = sample.parse().unwrap();
            fill(&mut sent, command, round);
            let payload = payload_file(sandbox, &sent);
            // Claude Code sends the results in an event of its own, to both of those guards.
            let is_batched = host.name() == unclobber_hosts::DEFAULT.name() && guards.len() == 2;
            for guard in guards.iter().filter(|guard| !is_batched || **guard == DRIFT) {
                let process = Process::new(sandbox, binary(guard)).args(["--host", host.name()]);
                let name = format!("{guard} of {}", guards.len());
                meter.sample(&name, process.stdin(&payload).expect(Expect::Silence));
            }
            for guard in guards.iter().filter(|_| is_batched) {
                let mut batch = json!({ "tool_calls": [sent], "hook_event_name": "PostToolBatch" });
                for key in ["session_id", "transcript_path", "cwd"] {
                    batch[key] = sent[key].clone();
                }
                let process =
                    Process::new(sandbox, binary(guard)).stdin(&payload_file(sandbox, &batch));
                meter.sample(&format!("{guard} on the results"), process.expect(Expect::Silence));
            }
        }
    });
    let hooks: Vec<_> = meter.figures().filter(|figure| figure.name.starts_with("guard")).collect();
    Figure::total(&format!("{}, {work}", host.title()), &hooks)
}

fn fill(value: &mut Value, command: &str, round: usize) {
    for (key, field) in value.as_object_mut().into_iter().flatten() {
        match &**key {
            "command" => *field = command.into(),
            "tool_use_id" | "callID" => *field = json!(format!("call_{round}")),
            _ => fill(field, command, round),
        }
    }
}
