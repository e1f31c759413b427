//! A user service and its timer.

use std::path::PathBuf;

use unclobber_base::Env;

use super::{ScheduleError, Start, control};

fn unit(job: &str, kind: &str) -> String {
    format!("unclobber-{job}.{kind}")
}

pub(super) fn paths(env: &Env, job: &str) -> [PathBuf; 2] {
    ["service", "timer"].map(|kind| env.config_home.join("systemd/user").join(unit(job, kind)))
}

pub(super) fn service(start: &Start) -> String {
    let Start { job, program, .. } = start;
    let assign =
        |(name, value): &(_, _)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    let environment: String = start.variables.iter().map(assign).collect();
    // systemd refuses a program whose path holds a quote, but takes any argument. `mixed` sends
    // SIGTERM to unclobber alone, which passes it on and then reports.
    format!(
        "[Unit]
Description=unclobber job {job}

[Service]
Type=oneshot
KillMode=mixed
{environment}ExecStart=/bin/sh -c 'exec \"$$0\" job run {job}' {}
",
        quoted(program).replace('$', "$$")
    )
}

pub(super) fn timer(start: &Start) -> String {
    let job = start.job;
    let when = match start.interval {
        // The interval counts from the service's last start, so it needs a first one.
        Some(seconds) => format!("OnActiveSec=1min\nOnUnitActiveSec={seconds}s\nAccuracySec=1s"),
        None => "OnCalendar=hourly\nOnStartupSec=1min\nPersistent=true".to_owned(),
    };
    format!(
        "[Unit]
Description=unclobber job {job}, at login and then regularly

[Timer]
{when}

[Install]
WantedBy=timers.target
"
    )
}

/// One word of a unit file. `%` starts a specifier even inside quotes.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

pub(super) fn load(job: &str) -> Result<(), ScheduleError> {
    reload()?;
    control("systemctl", &["--user", "enable", "--now", &unit(job, "timer")])
}

pub(super) fn unload(
    job: &str,
    remove_files: impl FnOnce() -> Result<(), ScheduleError>,
) -> Result<(), ScheduleError> {
    control("systemctl", &["--user", "disable", "--now", &unit(job, "timer")])?;
    remove_files()?;
    reload()
}

fn reload() -> Result<(), ScheduleError> {
    control("systemctl", &["--user", "daemon-reload"])
}
