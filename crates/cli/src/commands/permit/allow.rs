use std::io::{self, Write};
use std::path::{Path, PathBuf, absolute};
use std::process::ExitCode;

use anyhow::bail;
use unclobber_base::path::resolve;
use unclobber_base::{Env, quote};
use unclobber_engine::{acceptance, home_of, permits};
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};

use super::caller::Caller;

/// Let a project's sessions change a path (for you, not the agent)
///
/// Outside the project this opens the path's whole repository or folder. For the very path named it
/// also lifts `append-only`, and `discard` where no copy can be kept. For a project's
/// .unclobber.toml it accepts the present content, so that its settings may loosen the rules.
///
/// In a terminal it grants at once. In a session it grants nothing itself: Claude Code asks you, and
/// your approval makes the grant.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber allow ../lib
  unclobber allow ~/dotfiles --always
  unclobber allow .unclobber.toml
  unclobber allow --list
  unclobber allow --revoke ../lib")]
pub struct Args {
    #[arg(required_unless_present = "list")]
    path: Option<PathBuf>,
    /// For good, instead of for 12 hours
    #[arg(long, conflicts_with_all = ["list", "revoke"])]
    always: bool,
    /// Show the grants in force, of all projects
    #[arg(long, conflicts_with_all = ["path", "revoke"])]
    list: bool,
    /// Take back the project's grants that cover the path
    #[arg(long)]
    revoke: bool,
    /// With --list, print one JSON object a line
    #[arg(long, requires = "list")]
    json: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let (store, mut out) = (Store::new(env), io::stdout());
    let Some(path) = &args.path else { return list(&store, args.json) };
    let path = acceptance::resolve_named(&absolute(env.expand_tilde(path))?);
    let project = home_of(&resolve(&std::env::current_dir()?), env);
    if args.revoke {
        return revoke(&store, &project, &path);
    }
    match Caller::of(&store) {
        Caller::Terminal => {}
        Caller::Session => {
            writeln!(
                out,
                "This command grants nothing inside a session. If it was the whole call and the user approved it, the grant is made as the call ends."
            )?;
            return Ok(ExitCode::SUCCESS);
        }
        Caller::StartedByAgent => {
            bail!("nothing was granted: this process was started by a Claude Code session or a run")
        }
        Caller::Script => bail!(
            "nothing was granted: only the user can, in a terminal or by approving `unclobber allow` in a session"
        ),
    }
    let granted = permits::allow(
        &store,
        env,
        &project,
        &path,
        permits::Approval::Named { always: args.always },
        Entry::new(Kind::Allow, "unclobber", ""),
    )?;
    writeln!(out, "Granted: {granted}.")?;
    Ok(ExitCode::SUCCESS)
}

fn list(store: &Store, as_json: bool) -> anyhow::Result<ExitCode> {
    let (grants, mut out) = (store.grants()?, io::stdout());
    for grant in &grants {
        writeln!(
            out,
            "{}",
            if as_json { serde_json::to_string(grant)? } else { permits::describe(grant) }
        )?;
    }
    if grants.is_empty() && !as_json {
        writeln!(out, "No grants are in force.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn revoke(store: &Store, project: &Path, path: &Path) -> anyhow::Result<ExitCode> {
    let revoked: Vec<_> = store.update_grants(|grants| {
        grants
            .extract_if(.., |grant| *grant.project == *project && path.starts_with(&grant.covers))
            .collect()
    })?;
    if acceptance::revoke(path, store)? {
        let reason = format!("{} no longer loosens any rule", quote::shown(path));
        let entry = Entry::new(Kind::Revoke, "unclobber", reason.clone()).with_paths([path]);
        store.log(&Entry { rule: "allow".into(), ..entry })?;
        writeln!(io::stdout(), "Revoked: {reason}.")?;
    } else if revoked.is_empty() {
        bail!(
            "{} has no grant for {}; `unclobber allow --list` shows them all",
            quote::shown(project),
            quote::shown(path)
        );
    }
    for grant in revoked {
        let entry = Entry::new(Kind::Revoke, "unclobber", permits::describe(&grant))
            .with_paths([&grant.named]);
        store.log(&Entry { rule: "allow".into(), ..entry })?;
        writeln!(io::stdout(), "Revoked: {}.", permits::describe(&grant))?;
    }
    Ok(ExitCode::SUCCESS)
}
