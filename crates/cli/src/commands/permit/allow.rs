use std::io::{self, Write};
use std::path::{Path, PathBuf, absolute};
use std::process::ExitCode;

use anyhow::bail;
use unclobber_base::path::resolve;
use unclobber_base::{Env, quote};
use unclobber_engine::{acceptance, permits, project_around};
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::grants::Grant;
use unclobber_predict::shell::irreversible_kinds;

use super::caller::Caller;

/// Let a project's sessions change a path, or run a kind of irreversible command (for you, not the agent)
///
/// Outside the project this opens the path's whole repository or folder. For the very path named it
/// also lifts `append-only`, and `discard` where no copy can be kept. For a project's
/// .unclobber.toml it accepts the present content, so that its settings may loosen the rules.
///
/// In a terminal it grants at once. In a session it grants nothing itself: your agent asks you, and
/// your approval makes the grant.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber allow ../lib
  unclobber allow ~/dotfiles --always
  unclobber allow .unclobber.toml
  unclobber allow --kind volumes --always
  unclobber allow --list
  unclobber allow --revoke ../lib")]
pub struct Args {
    #[arg(required_unless_present_any = ["list", "kind"])]
    path: Option<PathBuf>,
    /// In place of a path, a kind of command that `irreversible` asks about
    #[arg(long, conflicts_with_all = ["path", "list"], value_parser = irreversible_kinds())]
    kind: Option<String>,
    /// For good, instead of for 12 hours
    #[arg(long, conflicts_with_all = ["list", "revoke"])]
    always: bool,
    /// Show the grants in force, of all projects
    #[arg(long, conflicts_with_all = ["path", "revoke"])]
    list: bool,
    /// Take back the project's grants that cover the path or kind
    #[arg(long)]
    revoke: bool,
    /// With --list, print one JSON object a line
    #[arg(long, requires = "list")]
    json: bool,
}

pub fn run(args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let (store, mut out) = (Store::new(env), io::stdout());
    if args.list {
        return list(&store, args.json);
    }
    let project = project_around(&resolve(&std::env::current_dir()?), env);
    let path = match &args.path {
        Some(path) => acceptance::resolve_named(&absolute(env.expand_tilde(path))?),
        None => project.clone(),
    };
    if args.revoke {
        return revoke(&store, &project, &path, args.kind.as_deref());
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
            bail!("nothing was granted: this process was started by an agent's session or a run")
        }
        Caller::Script => bail!(
            "nothing was granted: only the user can, in a terminal or by approving `unclobber allow` in a session"
        ),
    }
    let (always, entry) = (args.always, Entry::new(Kind::Allow, "unclobber", ""));
    let granted = match &args.kind {
        Some(kind) => permits::allow_kind(&store, &project, kind, always, entry)?,
        None => {
            let approval = permits::Approval::Named { always };
            permits::allow(&store, env, &project, &path, approval, entry)?
        }
    };
    writeln!(out, "Granted: {granted}.")?;
    Ok(ExitCode::SUCCESS)
}

fn list(store: &Store, as_json: bool) -> anyhow::Result<ExitCode> {
    let (grants, mut out) = (store.grants()?, io::stdout());
    for grant in &grants {
        let line = if as_json { serde_json::to_string(grant)? } else { permits::describe(grant) };
        writeln!(out, "{line}")?;
    }
    if grants.is_empty() && !as_json {
        writeln!(out, "No grants are in force.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn revoke(
    store: &Store,
    project: &Path,
    path: &Path,
    kind: Option<&str>,
) -> anyhow::Result<ExitCode> {
    let is_meant = |grant: &mut Grant| {
        *grant.project == *project
            && grant.kind.as_deref() == kind
            && path.starts_with(&grant.covers)
    };
    let revoked: Vec<_> =
        store.update_grants(|grants| grants.extract_if(.., is_meant).collect())?;
    let announce = |what: String, path: &Path| {
        let entry = Entry::new(Kind::Revoke, "unclobber", &what).with_paths([path]);
        store.log(&Entry { rule: "allow".into(), ..entry })?;
        anyhow::Ok(writeln!(io::stdout(), "Revoked: {what}.")?)
    };
    if acceptance::revoke(path, store)? {
        announce(format!("{} no longer loosens any rule", quote::shown(path)), path)?;
    } else if revoked.is_empty() {
        bail!(
            "{} has no grant for {}; `unclobber allow --list` shows them all",
            quote::shown(project),
            kind.map_or_else(|| quote::shown(path), str::to_owned)
        );
    }
    revoked.iter().try_for_each(|grant| announce(permits::describe(grant), &grant.named))?;
    Ok(ExitCode::SUCCESS)
}
