mod activity;
mod copies;
mod git;
mod machine;
mod probe;
mod programs;
mod report;

use std::io::Write;
use std::process::ExitCode;

use unclobber_base::Env;
use unclobber_hosts::DEFAULT;
use unclobber_hosts::setup::{self, Report, Scope, Setup, Site, Status};
use unclobber_journal::Store;

use super::selection;
use crate::commands::inspect::screen::Screen;

/// Check that your agents are protected, and say how to mend what is not
///
/// Reads the settings that a session launched in this folder would get. Each guard is then run as
/// it is registered, in throwaway folders: it must pass a harmless call and block an accident.
/// Exits 1 if you are not protected; warnings alone exit 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber doctor
  unclobber doctor --host codex
  unclobber doctor --json | jq .protected")]
pub struct Args {
    /// Only this agent; may be repeated
    #[arg(long = "host", value_name = "HOST", value_parser = selection::host())]
    hosts: Vec<&'static dyn Setup>,
    /// Exit 0 if all that is left is for the user to trust the hooks, as install.sh needs
    #[arg(long, hide = true)]
    just_installed: bool,
    /// Print {protected, log, findings: [{host, check, status, text, details, block, fix}]}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let mut report = Report::default();
    selection::here(env, |site| {
        check_hosts(&args.hosts, site, &mut report)?;
        report.host = None;
        machine::check(site.folder, env, &mut report);
        copies::check(site.folder, env, &mut report);
        activity::check_foreign(site, &mut report);
        Ok(())
    })?;

    let (screen, log) = (&mut Screen::new(env), Store::new(env).log_path());
    let printed = match args.json {
        true => screen.json(&report::json(&report, &log)),
        false => report::print(&report, &log, screen),
    };
    let printed = printed.and_then(|()| screen.flush());
    // A closed pipe must not turn the verdict into a success.
    let mut failures = report.findings.iter().filter(|finding| finding.status == Status::Fail);
    if failures.any(|failure| !(args.just_installed && failure.check == setup::TRUST)) {
        return Ok(ExitCode::FAILURE);
    }
    printed?;
    Ok(ExitCode::SUCCESS)
}

/// With none named, each host that has the guards is checked. To leave out another that is on the
/// machine may be the user's choice, so that is a warning, unless it is the default host.
fn check_hosts(named: &[&dyn Setup], site: &Site, report: &mut Report) -> anyhow::Result<()> {
    let hosts = if named.is_empty() { setup::ALL } else { named };
    let hosts: Vec<_> = hosts.iter().map(|host| (*host, host.places(site))).collect();
    let has_none = hosts.iter().all(|(_, places)| places.is_empty());
    let mut proven = Vec::new();
    for (host, places) in &hosts {
        report.host = Some(host.name());
        let is_present = host.is_present(site.env);
        let is_needed =
            !named.is_empty() || (host.name() == DEFAULT.name() && (is_present || has_none));
        if places.is_empty() && (is_needed || is_present) {
            let status = if is_needed { Status::Fail } else { Status::Warn };
            let text =
                format!("the guards are not registered, so {} is not protected", host.title());
            report.problem(status, "hooks", text, &setup::how_to_install(*host, Scope::User, site));
        }
        if is_needed || !places.is_empty() {
            host.check(places, site, report);
            programs::check(*host, places, site, &mut proven, report)?;
            activity::check(*host, places, site.env, report);
        }
    }
    Ok(())
}
