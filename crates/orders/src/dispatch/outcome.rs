//! What came of one run, and how it is written on the order.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;
use unclobber_base::{Env, quote};
use unclobber_config::Rule;
use unclobber_jobs::Output;
use unclobber_jobs::watched::Report;
use unclobber_jobs::worktree::{Work, Worktree};
use unclobber_observe::{GitError, Repo, run};

use super::claim::Claim;
use crate::Status;
use crate::document::fenced;

/// How much of the output's end stands on the order.
const OUTPUT_BYTES: usize = 16 << 10;

#[derive(Debug, Serialize)]
pub struct Outcome {
    /// The order's.
    pub id: String,
    pub status: Status,
    /// Why the order failed or was interrupted.
    pub failures: Vec<String>,
    /// Whether drift, a loss, a merge or a missing baseline is among the failures.
    pub damage: bool,
    pub warnings: Vec<String>,
    pub blocked: Vec<String>,
    pub branch: Option<String>,
    pub diffstat: String,
    /// The worktree, if it stays because it holds more than the branch does.
    pub worktree: Option<String>,
    #[serde(serialize_with = "crate::order::lossy")]
    pub output: PathBuf,
}

impl Outcome {
    pub(super) fn of(claim: &Claim, env: &Env) -> Self {
        let name = format!("orders/output/{}-{}.log", claim.order, claim.run.id);
        Self {
            id: claim.order.clone(),
            status: Status::Review,
            failures: Vec::new(),
            damage: false,
            warnings: Vec::new(),
            blocked: Vec::new(),
            branch: None,
            diffstat: String::new(),
            worktree: None,
            output: env.state_dir.join(name),
        }
    }

    pub(super) fn fail(&mut self, status: Status, why: impl ToString) {
        if self.status == Status::Review {
            self.status = status;
        }
        self.failures.push(why.to_string());
    }

    pub(super) fn add_report(&mut self, report: &Report) {
        self.blocked.extend(report.blocked.iter().map(ToString::to_string));
        // Without a baseline nothing shows that there was no drift, whatever level the rule has.
        let (blind, warnings): (Vec<_>, Vec<_>) =
            report.warnings.iter().partition(|warning| warning.rule == Rule::NoBaseline.name());
        self.warnings.extend(warnings.iter().map(ToString::to_string));
        for finding in report.findings.iter().chain(blind) {
            self.fail(Status::Failed, finding);
            self.damage = true;
        }
    }

    /// Leaves the work on its branch, unmerged, and removes the worktree if it holds no more.
    pub(super) fn add_work(&mut self, worktree: &Worktree) {
        // A dispatcher that was killed while it cleared up may have removed the worktree.
        let repo = Repo::at(&worktree.root);
        if let Some(Err(error)) = repo.as_ref().map(|repo| self.commit_the_rest(repo, worktree)) {
            self.warnings.push(format!("not all of the work is committed: {error}"));
        }
        let start = String::from_utf8_lossy(&worktree.start);
        let mut diff = repo.as_ref().unwrap_or(&worktree.origin).git();
        diff.args(["-c", "core.quotePath=false", "diff", "--no-color", "--stat=100,60,200"]);
        diff.arg(start.trim()).args(repo.is_none().then_some(&worktree.branch)).arg("--");
        match run(&mut diff) {
            Ok(stat) => self.diffstat = String::from_utf8_lossy(&stat).trim_end().to_owned(),
            Err(error) => self.warnings.push(format!("there is no diffstat: {error}")),
        }
        let work = worktree.clear_up();
        self.branch = (work != Work::None).then(|| worktree.branch.clone());
        self.worktree = worktree.root.exists().then(|| quote::shown(&worktree.root));
    }

    /// An agent that may only edit files cannot commit them.
    fn commit_the_rest(&mut self, repo: &Repo, worktree: &Worktree) -> Result<(), GitError> {
        // The user's hooks and signing key are for the user's commits: one may push, or ask.
        let git = |args: &[&str]| {
            let settings =
                ["core.hooksPath=/dev/null", "commit.gpgSign=false", "maintenance.auto=false"];
            let mut git = repo.git();
            git.args(settings.iter().flat_map(|setting| ["-c", setting]));
            git.args(["-c", "user.name=unclobber", "-c", "user.email=unclobber@localhost"]);
            run(git.args(args))
        };
        let current = git(&["branch", "--show-current"])?;
        if current.trim_ascii() != worktree.branch.as_bytes() {
            let current = String::from_utf8_lossy(current.trim_ascii());
            let place = if current.is_empty() { "no branch" } else { &current };
            self.warnings.push(format!("the agent left its branch; the worktree is on {place}"));
            return Ok(());
        }
        git(&["add", "--all"])?;
        if !git(&["diff", "--cached", "--name-only"])?.is_empty() {
            git(&["commit", "--quiet", "--message", &format!("Work on order {}", self.id)])?;
        }
        Ok(())
    }

    /// The first line of a run's report, which tells whether it is on the order already.
    pub(super) fn heading(claim: &Claim) -> String {
        format!("## Run {} at {:.0}", claim.run.id, claim.run.started)
    }

    pub(super) fn markdown(&self, claim: &Claim) -> String {
        let mut out = format!("{}\n\n", Self::heading(claim));
        let mut item = |text: &str| _ = writeln!(out, "- {}", quote::printable(text));
        item(&format!("Status: {}", self.status.name()));
        self.failures.iter().for_each(|failure| item(&format!("Cause: {failure}")));
        match &self.branch {
            Some(branch) => item(&format!("Branch: `{branch}`, unmerged")),
            None => item("Branch: none, since nothing was changed"),
        }
        self.worktree.iter().for_each(|folder| item(&format!("Worktree: {folder}")));
        self.blocked.iter().for_each(|call| item(&format!("Call {call}")));
        self.warnings.iter().for_each(|warning| item(&format!("Warning: {warning}")));
        if !self.diffstat.is_empty() {
            _ = writeln!(out, "\n{}", fenced(&self.diffstat));
        }
        if let Some(mut tail) = Output(self.output.clone()).tail() {
            if tail.len() > OUTPUT_BYTES {
                tail.replace_range(..tail.ceil_char_boundary(tail.len() - OUTPUT_BYTES), "…");
            }
            let (file, tail) = (quote::shown(&self.output), fenced(&tail));
            _ = writeln!(out, "\nOutput, all of which is in {file}:\n\n{tail}");
        }
        out
    }
}
