use std::io::{self, Write};
use std::path::{Path, PathBuf, absolute};
use std::process::ExitCode;

use anyhow::ensure;
use serde_json::json;
use unclobber_base::path::resolve;
use unclobber_base::text::count;
use unclobber_base::{Env, quote};
use unclobber_engine::{Watch, report};
use unclobber_journal::Store;
use unclobber_journal::audit::Entry;
use unclobber_rules::Finding;

/// Take the drift guard's baseline by hand, or compare with it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  unclobber baseline take && ./rollout.sh && unclobber baseline check"
)]
pub struct Args {
    action: Action,
    /// A folder in the project
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// With check or path: use this session's baseline instead of the one taken by hand
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Snapshot the project and the repositories around it, and copy what git could not give back
    Take,
    /// Report drift and losses since then. Exits 1 if there are any, or if there is no baseline
    Check,
    /// Print where the baseline is kept
    Path,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let folder = resolve(&absolute(&args.folder)?);
    ensure!(folder.is_dir(), "{} is not a folder", quote::shown(&folder));
    ensure!(
        args.action != Action::Take || args.session.is_none(),
        "only its hooks take a session's baseline"
    );
    let watch = Watch::of_project(env.clone(), &folder, args.session);
    let mut out = io::stdout();
    match args.action {
        Action::Take => {
            let watched = watch.take()?;
            let home = watch.project();
            if args.json {
                let json = json!({ "home": home.to_string_lossy(), "watched": texts(&watched) });
                writeln!(out, "{json}")?;
            } else {
                let (folders, home) = (count(watched.len(), "folder"), quote::shown(home));
                writeln!(out, "Took a baseline of {folders} in all, from {home}.")?;
            }
        }
        Action::Path if args.json => {
            writeln!(out, "{}", json!({ "path": watch.baseline_path().to_string_lossy() }))?
        }
        Action::Path => writeln!(out, "{}", quote::shown(&watch.baseline_path()))?,
        Action::Check => return check(&watch, env, args.json),
    }
    Ok(ExitCode::SUCCESS)
}

fn texts(paths: &[impl AsRef<Path>]) -> Vec<String> {
    paths.iter().map(|path| path.as_ref().to_string_lossy().into_owned()).collect()
}

fn check(watch: &Watch, env: &Env, as_json: bool) -> anyhow::Result<ExitCode> {
    let (found, mut out) = (watch.check()?, io::stdout());
    found.log(&Store::new(env), |kind| Entry::new(kind, "unclobber", ""));
    let findings: Vec<Finding> = found.told.iter().chain(&found.doubtful).cloned().collect();
    if as_json {
        let describe = |finding: &Finding| json!({ "rule": finding.rule.name(), "problem": finding.problem, "paths": texts(&finding.paths) });
        let findings: Vec<_> = findings.iter().map(describe).collect();
        writeln!(out, "{}", json!({ "findings": findings, "restore": found.restore_id() }))?;
    } else if findings.is_empty() {
        writeln!(out, "No drift and no loss since the baseline.")?;
    } else {
        let next = if watch.baseline_path().exists() {
            found.way_back()
        } else {
            "`unclobber baseline take` makes one.".into()
        };
        writeln!(out, "{}", (report::problems(&findings) + &next).trim_end())?;
    }
    Ok(if found.told.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
