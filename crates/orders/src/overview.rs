//! How the queue is doing: what comes in and goes out, and which projects have gone quiet.

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use serde::Serialize;
use unclobber_observe::{RUN_BRANCHES, Repo, run};

use crate::order::modified;
use crate::{Author, Listed, Project, Queue};

const FLOW_DAYS: u16 = 7;

#[derive(Debug, Serialize)]
pub struct Flow {
    pub open: usize,
    pub open_by_agents: usize,
    /// The span that the figures below are for.
    pub days: u16,
    pub added: usize,
    pub added_by_agents: usize,
    pub closed: usize,
}

impl Flow {
    pub fn of(orders: &[Listed]) -> Self {
        let since = days_ago(FLOW_DAYS);
        let count = |is_counted: &dyn Fn(&Listed) -> bool| {
            let counted = orders.iter().filter(|listed| is_counted(listed));
            let by_agents = counted.clone().filter(|it| it.order.author == Author::Agent).count();
            (counted.count(), by_agents)
        };
        let (open, open_by_agents) = count(&|listed| !listed.status.is_closed());
        let (added, added_by_agents) = count(&|listed| listed.order.created >= since);
        // An order that was closed in an editor has no time for it but its file's.
        let (closed, _) = count(&|Listed { order, status, .. }| {
            status.is_closed() && order.closed.or_else(|| modified(&order.path)) >= Some(since)
        });
        Self { open, open_by_agents, days: FLOW_DAYS, added, added_by_agents, closed }
    }
}

#[derive(Debug, Serialize)]
pub struct Quiet {
    pub project: String,
    /// `None` if git cannot tell.
    pub last_commit: Option<Timestamp>,
}

impl Queue {
    /// The repositories without a recent commit, the quietest first.
    pub fn quiet_projects(&self) -> Vec<Quiet> {
        let since = days_ago(self.settings.quiet_days());
        let quiet = |project: &Project| {
            let last_commit = last_commit(&Repo::at(&project.path)?);
            (last_commit < Some(since))
                .then(|| Quiet { project: project.name.clone(), last_commit })
        };
        let mut projects: Vec<_> = self.projects.all.par_iter().filter_map(quiet).collect();
        projects.sort_by_key(|project| project.last_commit);
        projects
    }
}

/// On any local branch but the dispatcher's own: work that nobody has merged is no sign of life.
fn last_commit(repo: &Repo) -> Option<Timestamp> {
    let mut git = repo.git();
    git.args([
        "rev-list",
        "-1",
        "--timestamp",
        &format!("--exclude={RUN_BRANCHES}*"),
        "--branches",
    ]);
    let line = String::from_utf8(run(&mut git).ok()?).ok()?;
    Timestamp::from_second(line.split(' ').next()?.parse().ok()?).ok()
}

fn days_ago(days: u16) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days))
}
