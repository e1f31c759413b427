//! Runs one step under watch, and judges how it ended.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jiff::Timestamp;
use unclobber_base::env::{JOB_VAR, PRODUCES_VAR, WRITES_VAR};
use unclobber_base::{StoredPath, path};
use unclobber_config::job::{Job, OnDrift, Step};
use unclobber_engine::JobTry;
use unclobber_journal::lock::HELD_VAR;

use super::remarks::{self, REMARKS_VAR, Remark};
use super::{Context, DATE_VAR, SINCE_VAR, folder};
use crate::watched::{Report, StepScope, Watched};
use crate::{Ending, FileError, Output, Supervisor};

pub(super) struct Ran {
    pub verdict: Verdict,
    pub remarks: Vec<Remark>,
    pub output: Output,
}

#[derive(Default)]
pub(super) struct Verdict {
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
    pub did_damage: bool,
}

pub(super) fn run(
    context: &Context,
    step: &Step,
    produces: Option<&Path>,
    since: Option<Timestamp>,
    supervisor: &mut Supervisor,
) -> Result<Ran, FileError> {
    let Context { env, job, dir, started, options, .. } = *context;
    let folder = folder(env, job);
    let mut command = shell(&job.name, &step.run);
    command.env(DATE_VAR, started.day.to_string()).stdin(Stdio::null());
    let remarks = dir.output(&step.name, "remarks");
    command.env(REMARKS_VAR, &remarks).envs(since.map(|time| (SINCE_VAR, format!("{time:.0}"))));
    // A step may run another job, which must not wait for this one.
    command.env(HELD_VAR, context.turn.held_var());
    let locate = |name: &String| StoredPath(path::resolve(&folder.join(env.expand_tilde(name))));
    let writes: Option<Vec<_>> =
        step.writes.as_ref().map(|names| names.iter().map(locate).collect());
    if let Some(places) = &writes {
        let lines: Vec<_> = places.iter().map(|place| place.to_string_lossy()).collect();
        command.env(WRITES_VAR, lines.join("\n"));
    }
    let output = Output(dir.output(&step.name, "log"));
    output.capture(&mut command)?;
    let label = format!("job {}, step {}", job.name, step.name);
    let (timeout, tickets) = (Some(step.timeout()), &dir.tickets());
    let watched = Watched { env, folder: &folder, label: &label, produces, timeout, tickets };
    let job_try = JobTry { job: job.name.clone(), started: started.time };
    let mut verdict = Verdict::default();
    let ending = output.shown_if(options.show_output, || {
        if !step.watch {
            command.current_dir(&folder).envs(produces.map(|path| (PRODUCES_VAR, path)));
            let ending = supervisor.run(&mut command, timeout);
            return ending.map_err(|error| format!("cannot run bash: {error}"));
        }
        let report = watched
            .run_as(Some(StepScope { job_try, writes }), &mut command, supervisor)
            .map_err(|error| error.to_string())?;
        verdict.add_findings(&report, job);
        Ok(report.ending)
    });
    let failure = match (ending, supervisor.stopped_by()) {
        (Err(problem), _) => Some(problem),
        // A command that is asked to stop may exit 0 with its work half done.
        (_, Some(signal)) => Some(format!("stopped by signal {signal}")),
        (Ok(Ending::Exited(0)), _) => None,
        (Ok(ending), _) => Some(ending.to_string()),
    };
    verdict.failures.splice(..0, failure);
    Ok(Ran { verdict, remarks: remarks::take(&remarks)?, output })
}

impl Verdict {
    pub fn add_findings(&mut self, report: &Report, job: &Job) {
        self.warnings.extend(report.blocked.iter().map(ToString::to_string));
        self.warnings.extend(report.warnings.iter().map(ToString::to_string));
        for finding in &report.findings {
            if finding.is_drift() && job.on_drift == OnDrift::Warn {
                self.warnings.push(finding.to_string());
            } else {
                self.failures.push(finding.to_string());
                self.did_damage = true;
            }
        }
    }
}

pub(super) fn shell(job: &str, script: &str) -> Command {
    let mut command = crate::shell(script);
    command.env(JOB_VAR, job).envs(path_with_unclobber().map(|path| ("PATH", path)));
    command
}

/// Steps call `unclobber`, which cron's PATH, for one, would not find.
fn path_with_unclobber() -> Option<OsString> {
    let mut folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
    folders.push(env::current_exe().ok()?.parent()?.to_owned());
    env::join_paths(folders).ok()
}
