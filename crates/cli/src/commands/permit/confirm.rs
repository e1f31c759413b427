use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_engine::keeping::Archive;
use unclobber_engine::{denied_write, permits};
use unclobber_journal::Store;
use unclobber_rules::listed;

/// Declare that a loss is deliberate, after keeping a copy
///
/// It holds for an hour, and only for the content that is there now. Agents may run it, as a call
/// of its own. It does not lift `append-only` or the boundary.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber confirm notes.md --reason 'the old plan is obsolete'
  unclobber confirm 5b24ac5038 --apply --reason 'the shorter version is what was asked for'
  unclobber confirm 3fa9c01b7e --reason 'the user asked to drop these changes'")]
pub struct Args {
    /// A file, a folder, or the id of a denial, or `last`
    target: PathBuf,
    /// Why, for the user and the log
    #[arg(long, allow_hyphen_values = true)]
    reason: String,
    /// With the id of a denied write or edit: also carry it out, if the file is unchanged
    #[arg(long)]
    apply: bool,
}

pub fn run(mut args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    ensure!(!args.reason.trim().is_empty(), "--reason is empty; say why the loss is intended");
    let store = Store::new(env);
    if let Some(word) = args.target.to_str().filter(|_| !args.target.exists()) {
        args.target =
            store.block_id(word, unclobber_hosts::surrounding_session().as_deref()).into();
    }
    if args.apply {
        let applied = denied_write::apply(&args.target.to_string_lossy(), &args.reason, env)?;
        let undo =
            applied.restore_id.map(|id| format!(" To undo it later: unclobber restore {id}"));
        writeln!(
            io::stdout(),
            "Wrote {}.{}",
            listed(&applied.paths, 10),
            undo.unwrap_or_default()
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let archive = Archive::open(&store, &Config::load_user(env)?);
    let record = permits::confirm(&store, &archive, &args.target, &args.reason)?;
    let paths: Vec<_> = record.files.iter().map(|file| &file.path).collect();
    writeln!(io::stdout(), "Confirmed for the present content of {}.", listed(&paths, 10))?;
    writeln!(
        io::stdout(),
        "Retry the call now. To undo it later: unclobber restore {}",
        record.id
    )?;
    Ok(ExitCode::SUCCESS)
}
