use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;
use unclobber_base::quote;

/// Print the manual page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber man | man -l -
  unclobber man --dir ~/.local/share/man/man1")]
pub struct Args {
    /// Write all pages into this folder
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let command = crate::Cli::command();
    let mut out = io::stdout();
    match args.dir {
        Some(folder) => {
            std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .with_context(|| format!("cannot write to {}", quote::shown(&folder)))?;
            writeln!(out, "Wrote the manual pages to {}", quote::shown(&folder))?;
        }
        None => clap_mangen::Man::new(command).render(&mut out)?,
    }
    Ok(ExitCode::SUCCESS)
}
