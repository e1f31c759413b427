//! Runs the orders that have passed every gate: the most urgent first, and one at a time in each
//! repository, however many dispatchers there are.
//!
//! An order is claimed, its approval is spent, and only then does anything run. So wherever a
//! dispatcher is killed, the order cannot run again without a new approval, and the next dispatcher
//! finds the claim and records what happened.

mod agent;
pub(crate) mod claim;
mod merges;
mod outcome;

use std::collections::BTreeSet;
use std::path::PathBuf;

use unclobber_config::{Level, Rule};
use unclobber_jobs::Supervisor;
use unclobber_jobs::watched::{Killed, Ticket, unguarded};
use unclobber_journal::approvals::Approvals;
use unclobber_observe::{Repo, run};

use self::agent::Agent;
use self::claim::Claim;
pub use self::outcome::Outcome;
use crate::error::Result;
use crate::queue::edit;
use crate::{Listed, Order, OrderError, Queue, Status};

/// What a dispatcher has to tell as it goes.
pub enum Progress<'a> {
    Started(&'a Order),
    Ended(&'a Outcome),
}

struct Task {
    order: Order,
    /// The project's.
    folder: PathBuf,
}

impl Queue {
    pub fn dispatch(
        &self,
        supervisor: &mut Supervisor,
        mut tell: impl FnMut(Progress),
    ) -> Result<Vec<Outcome>> {
        let script = self.settings.agent.as_deref().filter(|script| !script.trim().is_empty());
        let script = script.ok_or_else(|| self.missing("agent"))?;
        self.require_the_check(script)?;
        let (mut agent, mut outcomes) = (Agent { queue: self, script, supervisor }, Vec::new());
        let abandoned = self.lock().and_then(|_turn| Ok(Claim::abandoned(&self.env)?))?;
        for claim in abandoned {
            let outcome = self.check_killed(&claim);
            outcomes.extend(self.record(claim, outcome)?.inspect(|it| tell(Progress::Ended(it))));
        }
        while agent.supervisor.stopped_by().is_none()
            && let Some((task, mut claim)) = self.claim_next()?
        {
            tell(Progress::Started(&task.order));
            let outcome = agent.run(&task, &mut claim);
            outcomes.extend(self.record(claim, outcome)?.inspect(|it| tell(Progress::Ended(it))));
        }
        Ok(outcomes)
    }

    /// What would fail every order alike must not spend their approvals.
    fn require_the_check(&self, script: &str) -> Result<()> {
        for rule in [Rule::Drift, Rule::NoBaseline] {
            if let (Level::Off, origin) = self.config.level(rule) {
                return Err(OrderError::Unchecked(format!("`{}` is off in {origin}", rule.name())));
            }
        }
        let unchecked = |error: &dyn ToString| OrderError::Unchecked(error.to_string());
        run(std::process::Command::new("git").arg("--version")).map_err(|it| unchecked(&it))?;
        self.lock().map_err(|it| unchecked(&it))?;
        let approved = self.list()?.into_iter().filter(|listed| listed.status == Status::Approved);
        let folders: BTreeSet<_> = approved.filter_map(|it| Some(&it.project?.path)).collect();
        let command = unclobber_jobs::shell(script);
        let unguarded = folders.iter().find_map(|folder| unguarded(&self.env, folder, &command));
        unguarded.map_or(Ok(()), |finding| Err(OrderError::Unchecked(finding.text)))
    }

    /// The queue is read afresh for each order, since the user may change it during a long run.
    fn claim_next(&self) -> Result<Option<(Task, Claim)>> {
        let _turn = self.lock()?;
        let (listed, busy) = (self.list()?, claim::busy_repositories(&self.env)?);
        self.store.update_approvals(|approvals| {
            // An order that was closed in an editor must not run if a sync program undoes that.
            let closed = listed.iter().filter(|listed| listed.status.is_closed());
            closed.for_each(|listed| _ = approvals.remove(&listed.order.id));
        })?;
        for Listed { order, status, project, .. } in listed {
            let Some(project) = project.filter(|_| status == Status::Approved) else { continue };
            let folder = project.path.clone();
            let repository = Repo::around(&folder).map_or(folder.clone(), |repo| repo.common_dir());
            if busy.contains(&repository) {
                continue;
            }
            let claim = Claim::take(&self.env, &order.id, &repository)?;
            self.spend_approval(&order.id)?;
            return Ok(Some((Task { order, folder }, claim)));
        }
        Ok(None)
    }

    fn spend_approval(&self, id: &str) -> Result<()> {
        let spend = |approvals: &mut Approvals| {
            approvals.get_mut(id).into_iter().for_each(|approval| approval.is_spent = true);
        };
        Ok(self.store.update_approvals(spend)?)
    }

    /// Waits until the killed dispatcher's agent has been ended, and makes the comparison it owed.
    fn check_killed(&self, claim: &Claim) -> Outcome {
        let mut outcome = Outcome::of(claim, &self.env);
        outcome.fail(Status::Interrupted, "the dispatcher was killed");
        for ticket in Ticket::wait_for_abandoned(&claim.tickets()) {
            outcome.add_report(&Killed::check(&self.env, ticket).report);
        }
        claim.worktree().iter().for_each(|worktree| outcome.add_work(worktree));
        outcome
    }

    /// Writes the outcome on the order and ends the claim. Returns it unless it was there already.
    fn record(&self, claim: Claim, mut outcome: Outcome) -> Result<Option<Outcome>> {
        let _turn = self.lock()?;
        self.spend_approval(&claim.order)?;
        let order = self.orders()?.into_iter().find(|order| order.id == claim.order);
        let heading = Outcome::heading(&claim);
        if order.iter().flat_map(|order| &order.reports).any(|it| it.starts_with(&heading)) {
            return Ok(claim.give_up().map(|()| None)?);
        }
        let order = order.ok_or_else(|| OrderError::UnknownOrder(claim.order.clone()));
        let written = order.and_then(|order| {
            edit(&order, |document| {
                if !order.outcome.is_some_and(Status::is_closed) {
                    document.set("status", outcome.status.name());
                }
                document.set("branch", outcome.branch.as_deref().unwrap_or_default());
                document.add_report(&outcome.markdown(&claim));
            })
        });
        if let Err(error) = written {
            outcome.fail(Status::Failed, format!("the run is not recorded on the order: {error}"));
        }
        claim.give_up()?;
        Ok(Some(outcome))
    }
}
