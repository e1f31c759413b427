//! Runs the agent on one order, in a fresh worktree and under watch.

use std::io;

use unclobber_base::process;
use unclobber_jobs::watched::{StartError, Watched};
use unclobber_jobs::worktree::{Worktree, WorktreeError};
use unclobber_jobs::{Ending, FileError, Output, Supervisor, shell};
use unclobber_observe::Repo;

use super::claim::Claim;
use super::merges::Branches;
use super::{Outcome, Task};
use crate::{Order, Queue, Status};

#[derive(Debug, thiserror::Error)]
enum NotStarted {
    #[error("not started: {0}")]
    Worktree(#[from] WorktreeError),
    #[error("not started: {0}")]
    File(#[from] FileError),
    #[error("not started: cannot hand it the order: {0}")]
    Input(#[from] io::Error),
    #[error(transparent)]
    Watch(#[from] StartError),
}

pub(super) struct Agent<'a> {
    pub queue: &'a Queue,
    /// The user's shell command.
    pub script: &'a str,
    pub supervisor: &'a mut Supervisor,
}

impl Agent<'_> {
    pub fn run(&mut self, task: &Task, claim: &mut Claim) -> Outcome {
        let mut outcome = Outcome::of(claim, &self.queue.env);
        if let Err(error) = self.watch(task, claim, &mut outcome) {
            outcome.damage = matches!(error, NotStarted::Watch(StartError::Baseline(_)));
            outcome.fail(Status::Failed, error);
        }
        claim.worktree().iter().for_each(|worktree| outcome.add_work(worktree));
        outcome
    }

    fn watch(
        &mut self,
        task: &Task,
        claim: &mut Claim,
        outcome: &mut Outcome,
    ) -> Result<(), NotStarted> {
        let (env, timeout) = (&self.queue.env, self.queue.settings.timeout());
        let worktree = Worktree::create(env, &task.folder)?;
        claim.note_worktree(&worktree)?;
        let repo =
            Repo::at(&worktree.root).ok_or(WorktreeError::NoRepository(worktree.root.clone()))?;
        let branches = Branches::beside(&repo).map_err(WorktreeError::Git)?;
        // The order reaches the agent on stdin alone, so no text of it is ever a command's argument.
        let mut command = shell(self.script);
        command.stdin(process::stdin(prompt(&task.order).as_bytes())?);
        Output(outcome.output.clone()).capture(command.env("UNCLOBBER_ORDER", &task.order.id))?;
        let watched = Watched {
            env,
            folder: &worktree.folder,
            label: &format!("order {}", task.order.id),
            produces: None,
            timeout: Some(timeout),
            tickets: &claim.tickets(),
        };
        let report = watched.run(&mut command, self.supervisor)?;
        match (report.ending, self.supervisor.stopped_by()) {
            // An agent that is asked to stop may exit 0 with its work half done.
            (_, Some(signal)) => {
                outcome.fail(Status::Interrupted, format!("stopped by signal {signal}"))
            }
            (Ending::Exited(0), _) => {}
            (ending, _) => outcome.fail(Status::Failed, format!("the agent {ending}")),
        }
        outcome.add_report(&report);
        match branches.holding_work_of(&repo) {
            Ok(merged) if merged.is_empty() => {}
            Ok(merged) => {
                let merged = merged.join(", ");
                outcome.fail(Status::Failed, format!("the agent put its work on {merged}"));
                outcome.damage = true;
            }
            Err(error) => {
                outcome.warnings.push(format!("cannot tell if anything was merged: {error}"))
            }
        }
        Ok(())
    }
}

/// Our words come first, since a host takes a prompt that starts with `/` or `!` for a command.
fn prompt(order: &Order) -> String {
    format!(
        "Carry out the order below. Nobody can answer questions. You are in a worktree of your own: \
         stay on its branch, and do not merge, push or deploy. What you leave here is committed for \
         the user to review. End with a short summary.\n\n{}\n",
        order.text
    )
}
