//! One command between a baseline and a comparison.

mod killed;
mod report;
mod ticket;
mod unguarded;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use unclobber_base::{Env, env, quote};
use unclobber_engine::{GuardError, Watch};
use unclobber_journal::audit::{Entry, Kind, RUN_ID_VAR};
use unclobber_journal::{Store, StoreError, mask, new_id};

pub use self::killed::Killed;
pub use self::report::{Blocked, Finding, Report};
use self::ticket::Run;
pub(crate) use self::ticket::StepScope;
pub use self::ticket::Ticket;
pub use self::unguarded::{UNGUARDED, unguarded};
use crate::format::Format;
use crate::{FileError, Supervisor};

/// For drift, loss or a missing baseline. Shells, `timeout` and `sysexits.h` all leave it free.
pub const DAMAGE_EXIT_CODE: u8 = 90;

/// The log's name for whoever is not a guard.
pub(crate) const COMMAND_NAME: &str = "unclobber";

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("not started, because no baseline can be taken: {0}")]
    Baseline(GuardError),
    #[error("not started: {0}")]
    Ticket(FileError),
    #[error("not started, because the audit log cannot be written: {0}")]
    Log(StoreError),
    #[error("not started, because signal {0} came first")]
    Stopped(i32),
    #[error("cannot run {program}: {cause}")]
    Command { program: String, cause: io::Error },
}

pub struct Watched<'a> {
    pub env: &'a Env,
    /// Where the command starts. Its project is the worktree around this folder.
    pub folder: &'a Path,
    /// What the audit log calls the command.
    pub label: &'a str,
    /// A file that the command may rewrite freely.
    pub produces: Option<&'a Path>,
    pub timeout: Option<Duration>,
    /// Where the run's [`Ticket`] goes.
    pub tickets: &'a Path,
}

/// For the tickets of runs that are not a job's steps.
pub fn ticket_folder(env: &Env) -> PathBuf {
    env.state_dir.join("runs")
}

impl Watched<'_> {
    pub fn run(
        &self,
        command: &mut Command,
        supervisor: &mut Supervisor,
    ) -> Result<Report, StartError> {
        let unguarded = unguarded(self.env, self.folder, command);
        let mut report = self.run_as(None, command, supervisor)?;
        report.warnings.extend(unguarded);
        Ok(report)
    }

    pub(crate) fn run_as(
        &self,
        step: Option<StepScope>,
        command: &mut Command,
        supervisor: &mut Supervisor,
    ) -> Result<Report, StartError> {
        // A run inside a run extends the id, so that the outer one finds its entries too.
        let id = env::var(RUN_ID_VAR).map_or_else(new_id, |outer| format!("{outer}/{}", new_id()));
        command.current_dir(self.folder).env(RUN_ID_VAR, &id);
        // Some programs trust PWD, which would lead them out of a fresh worktree.
        command.env("PWD", self.folder).env(env::STATE_DIR_VAR, &self.env.state_dir);
        command.envs(self.produces.map(|path| (env::PRODUCES_VAR, path)));
        let (label, produces) = (mask::command(self.label), self.produces.map(Into::into));
        let run = Run { format: Format, id, folder: self.folder.into(), label, produces, step };
        let watch = run.watch(self.env);
        let ticket = Ticket::issue(self.tickets, run).map_err(StartError::Ticket)?;
        let report = self.run_under(&watch, &ticket, command, supervisor);
        ticket.hand_in(&watch);
        report
    }

    fn run_under(
        &self,
        watch: &Watch,
        ticket: &Ticket,
        command: &mut Command,
        supervisor: &mut Supervisor,
    ) -> Result<Report, StartError> {
        let (store, id) = (Store::new(self.env), &*ticket.run.id);
        let entry = |kind, reason: &str| ticket.run.entry(kind, reason);
        watch.take().map_err(StartError::Baseline)?;
        supervisor.stopped_by().map_or(Ok(()), |signal| Err(StartError::Stopped(signal)))?;
        let start = entry(Kind::Run, "started");
        store.log(&start).map_err(StartError::Log)?;

        let not_run = |program, cause| {
            let error = StartError::Command { program, cause };
            let _ =
                store.log(&Entry { rule: "run".into(), ..entry(Kind::Error, &error.to_string()) });
            error
        };
        let ending = supervisor.run_with_pulse(command, self.timeout, Some(&ticket.file));
        let ending =
            ending.map_err(|cause| not_run(quote::path(command.get_program().as_ref()), cause))?;

        let mut report = Report::new(id, ending);
        report.add_comparison(watch.check(), &ticket.run, &store);
        match entries_of(&store, id) {
            Ok(entries) if entries.contains(&start) => report.add_what_hooks_said(&entries),
            // A log that has lost the first entry cannot show that nothing was blocked.
            Ok(_) => report.add_blind_spot("the audit log was removed during the run".into()),
            Err(error) => report.add_blind_spot(format!("cannot read the audit log: {error}")),
        }
        if let Err(error) = store.log(&entry(Kind::Run, &report.summary())) {
            report.add_blind_spot(format!("cannot write the audit log: {error}"));
        }
        Ok(report)
    }
}

/// The entries of a run, and of the runs inside it.
fn entries_of(store: &Store, id: &str) -> Result<Vec<Entry>, StoreError> {
    let mut entries = Vec::new();
    store.read_log(|entry| {
        if entry.run.as_ref().is_some_and(|run| run.starts_with(id)) {
            entries.push(entry);
        }
    })?;
    Ok(entries)
}
