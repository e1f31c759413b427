//! What the guards need around them: a configuration that loads, a place for state.
//! Unattended jobs are checked here too, since nobody sees them fail.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use unclobber_base::{Env, file, quote};
use unclobber_config::{Config, Level, Origin, Rule};
use unclobber_engine::Check;
use unclobber_hosts::setup::Report;
use unclobber_jobs::JobStatus;
use unclobber_journal::Store;

use crate::commands::setup::{config_in, short};

pub fn check(here: &Path, env: &Env, report: &mut Report) {
    check_state(env, report);
    super::git::check(here, env, report);
    match config_in(here, env) {
        Ok(config) => {
            check_config(&config, env, report);
            check_jobs(&config, env, report);
        }
        Err(error) => {
            let text = format!("{}: {}", short(&error.path, env), error.problem);
            report.fail("config", text, "correct that file; until then every write is denied");
        }
    }
}

fn check_state(env: &Env, report: &mut Report) {
    let name = short(&env.state_dir, env);
    match try_state(env) {
        Ok(()) => report.ok("state", format!("{name} is writable")),
        Err(_) if is_sandboxed(env) => {
            report.note("state", format!("{name} is read-only in this sandbox, as it should be"))
        }
        Err(error) => {
            let fix =
                format!("make {} a folder of yours, with free space", quote::path(&env.state_dir));
            report.fail("state", format!("cannot write in {name}: {error}"), &fix);
        }
    }
}

/// Whether it is only this command that cannot write the state, where a guard has just done so.
fn is_sandboxed(env: &Env) -> bool {
    let store = Store::new(env);
    let beat = unclobber_hosts::surrounding()
        .and_then(|(host, _)| store.last_beat(host, Check::Boundary.guard_name()));
    let is_recent = |age: Duration| age < Duration::from_secs(600);
    store.is_read_only() && beat.is_some_and(|time| time.elapsed().ok().is_none_or(is_recent))
}

fn try_state(env: &Env) -> io::Result<()> {
    file::create_private_dir(&env.state_dir)?;
    tempfile::tempfile_in(&env.state_dir)?.write_all(b"room")?;
    // A guard that once ran under sudo leaves parts that the user cannot write.
    for entry in std::fs::read_dir(&env.state_dir)? {
        let path = entry?.path();
        rustix::fs::access(&path, rustix::fs::Access::WRITE_OK)
            .map_err(|error| io::Error::other(format!("{}: {error}", quote::shown(&path))))?;
    }
    let log = Store::new(env).log_path();
    file::if_present(file::open_regular(&log))
        .map(drop)
        .map_err(|error| io::Error::other(format!("{}: {error}", quote::shown(&log))))
}

fn check_config(config: &Config, env: &Env, report: &mut Report) {
    let files = config.layers().iter().filter_map(|layer| match &layer.origin {
        Origin::Default => None,
        Origin::User(path) | Origin::Project(path) => Some(short(path, env)),
    });
    let files: Vec<_> = files.collect();
    report.ok("config", if files.is_empty() { "the defaults".into() } else { files.join(" and ") });

    if let Some(file) = config.unaccepted() {
        let text = format!("{} is not accepted, so these are ignored", short(&file.path, env));
        let settings = file.settings.iter().map(ToString::to_string).collect();
        report.warn_of("config", text, settings, &format!("if you want them: {}", file.command()));
    }

    let stopping = Rule::ALL.into_iter().filter(|rule| rule.default_level() > Level::Warn);
    let (idle, active): (Vec<_>, Vec<_>) =
        stopping.partition(|it| config.level(*it).0 <= Level::Warn);
    let idle: Vec<_> = idle.into_iter().map(Rule::name).collect();
    if active.is_empty() {
        report.fail("config", "no rule stops anything".into(), "raise them under [levels]");
    } else if !idle.is_empty() {
        report.note("config", format!("set to warn or off: {}", idle.join(", ")));
    }
}

fn check_jobs(config: &Config, env: &Env, report: &mut Report) {
    let jobs: Vec<_> = config.jobs().collect();
    for job in &jobs {
        match unclobber_jobs::status(env, job) {
            Ok(status) => check_job(&status, report),
            Err(error) => {
                let fix = format!("see to that file, and then `unclobber job run {}`", job.name);
                report.warn("jobs", format!("{}: {error}", job.name), &fix);
            }
        }
    }
    unclobber_jobs::orphans(env, &jobs).iter().for_each(|orphan| check_job(orphan, report));
}

fn check_job(status: &JobStatus, report: &mut Report) {
    let (name, problems) = (&status.name, status.problems());
    if !problems.is_empty() {
        report.warn_of("jobs", format!("{name} needs you"), problems, &status.fix());
    } else if let Some(success) = status.last_success {
        report.ok("jobs", format!("{name} last succeeded on {}", success.day));
    } else {
        report.note("jobs", format!("{name} has not succeeded yet"));
    }
}
