use std::io::{self, Write};
use std::process::ExitCode;

use unclobber_base::Env;
use unclobber_hosts::DEFAULT;
use unclobber_hosts::setup::{Setup, empties, read_text, short};

use super::selection::{self, Selection};
use super::settings_file;

/// Remove the guards from your agents' settings
///
/// Removes what `install` added and nothing else, from every agent unless --host names some. The
/// programs, your configuration, the log and the saved copies stay.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber uninstall
  unclobber uninstall --host gemini
  unclobber uninstall --scope local --dry-run")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(Args { selection }: Args, env: &Env) -> anyhow::Result<ExitCode> {
    let (mut out, mut has_removed) = (io::stdout(), false);
    let code = selection::here(env, |site| {
        // A file that no longer parses may still name a guard, and the user should hear of it.
        let is_implied = |host: &dyn Setup| {
            let text = host.file(selection.scope, site).and_then(|file| read_text(&file).ok());
            host.name() == DEFAULT.name()
                || !host.places(site).is_empty()
                || text.is_some_and(|(text, _)| text.contains("guard-repo-"))
        };
        selection.for_each_file(site, is_implied, |host, path| {
            let unregister = |text: &str| host.unregister(text, &empties::load(&path, env));
            let changed = settings_file::update(host, &path, selection.dry_run, env, unregister)?;
            let (title, file) = (host.title(), short(&path, env));
            match (changed, selection.dry_run) {
                (false, _) => writeln!(out, "{title}: The guards are not registered in {file}")?,
                (true, false) => {
                    empties::save(&path, &empties::Pointers::new(), env);
                    has_removed = true;
                    writeln!(out, "{title}: Removed the guards from {file}")?;
                }
                (true, true) => return Ok(()),
            }
            for place in host.places(site) {
                let (name, how) = (place.name, place.how_to_remove);
                writeln!(out, "They are still registered in {name}. To remove them: {how}")?;
            }
            Ok(())
        })
    })?;
    if has_removed && env.state_dir.exists() {
        writeln!(out, "The log and saved copies remain in {}", short(&env.state_dir, env))?;
    }
    Ok(code)
}
