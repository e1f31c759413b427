use std::io::Write;
use std::process::ExitCode;

use unclobber_jobs::Supervisor;
use unclobber_jobs::watched::DAMAGE_EXIT_CODE;
use unclobber_orders::dispatch::{Outcome, Progress};
use unclobber_orders::{OrderError, Status};

use super::{Console, show};
use crate::commands::unattended::{NOT_STARTED, tell};

pub(super) fn run(console: &mut Console) -> anyhow::Result<ExitCode> {
    let outcomes = match console.queue.dispatch(&mut Supervisor::new()?, describe) {
        Err(error @ OrderError::Unchecked(_)) => {
            tell(&error.to_string());
            return Ok(NOT_STARTED.into());
        }
        outcomes => outcomes?,
    };
    if console.json {
        // A closed pipe must not turn a failure into a success.
        let _ = console.screen.json(&outcomes).and_then(|()| console.screen.flush());
    } else if outcomes.is_empty() {
        tell("no order is ready to run");
    }
    let code = |outcome: &Outcome| match outcome {
        Outcome { damage: true, .. } => DAMAGE_EXIT_CODE,
        Outcome { status, .. } => (*status != Status::Review).into(),
    };
    Ok(outcomes.iter().map(code).max().unwrap_or_default().into())
}

fn describe(progress: Progress) {
    match progress {
        Progress::Started(order) => tell(&format!("order {} started: {}", order.id, order.title)),
        Progress::Ended(Outcome { id, status, failures, warnings, blocked, branch, .. }) => {
            blocked.iter().for_each(|call| tell(&format!("order {id}: {call}")));
            warnings.iter().for_each(|warning| tell(&format!("order {id}: warning: {warning}")));
            failures.iter().for_each(|failure| tell(&format!("order {id}: {failure}")));
            let work = branch.as_ref().map(|branch| format!("its work is on {branch}, unmerged"));
            let work = work.as_deref().unwrap_or("it changed nothing");
            tell(&format!("order {id} is {}; {work}", show::phrase(*status)));
        }
    }
}
