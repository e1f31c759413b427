//! Tells the audit log how a try ended, and the user if something was wrong.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use unclobber_base::{Env, quote};
use unclobber_config::job::Job;
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};

use super::step::shell;
use crate::watched::COMMAND_NAME;
use crate::{Ending, Supervisor};

const TIMEOUT: Duration = Duration::from_secs(60);
/// The system limits the size of a variable. Stdin has the whole message.
const MAX_VARIABLE_BYTES: usize = 16 << 10;

/// As much of a job as a report needs.
pub(super) struct Subject<'a> {
    pub name: &'a str,
    pub notify: Option<&'a str>,
    /// What the log's entry is about.
    pub path: PathBuf,
}

impl<'a> Subject<'a> {
    pub fn of(env: &Env, job: &'a Job) -> Self {
        Self { name: &job.name, notify: job.notify.as_deref(), path: super::folder(env, job) }
    }
}

/// Returns false if the notify command failed.
pub(super) fn report(
    env: &Env,
    job: &Subject,
    failures: &[String],
    warnings: &[String],
    supervisor: &mut Supervisor,
    tell: &dyn Fn(&str),
) -> bool {
    let (kind, verdict) = match (failures, warnings) {
        ([], []) => (Kind::Run, "succeeded"),
        ([], _) => (Kind::Warn, "succeeded with warnings"),
        _ => (Kind::Error, "failed"),
    };
    let mut message = format!("job {} {verdict}", job.name);
    for line in failures.iter().chain(warnings) {
        message = message + "\n" + &quote::printable(line);
    }
    let log = |kind, reason: &str| {
        let entry = Entry { rule: "job".into(), ..Entry::new(kind, COMMAND_NAME, reason) };
        if let Err(error) = Store::new(env).log(&entry.with_paths([&job.path])) {
            tell(&format!("cannot write the audit log: {error}"));
        }
    };
    log(kind, &message);
    let Some(script) = job.notify.filter(|_| kind != Kind::Run) else { return true };
    let problem = match send(env, job.name, script, &message, supervisor) {
        Ok(Ending::Exited(0)) => return true,
        Ok(ending) => format!("the notify command {ending}"),
        Err(error) => format!("the notify command could not start: {error}"),
    };
    tell(&problem);
    log(Kind::Error, &format!("job {}: {problem}", job.name));
    false
}

/// It runs in the user's home, because the job's own folder may be what is wrong.
fn send(
    env: &Env,
    job: &str,
    script: &str,
    message: &str,
    supervisor: &mut Supervisor,
) -> io::Result<Ending> {
    let (reader, mut writer) = io::pipe()?;
    let whole = format!("{message}\n");
    std::thread::Builder::new().spawn(move || writer.write_all(whole.as_bytes()))?;
    let start = &message[..message.floor_char_boundary(MAX_VARIABLE_BYTES)];
    let mut command = shell(job, script);
    command.current_dir(&env.user_home).env("UNCLOBBER_MESSAGE", start).stdin(reader);
    supervisor.run(&mut command, Some(TIMEOUT))
}
