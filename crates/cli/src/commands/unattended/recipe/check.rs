//! The nightly check of a vault.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use unclobber_base::{Env, path, quote};
use unclobber_config::Config;
use unclobber_jobs::job::remarks::Remark;
use unclobber_recipes::{Step, canonical, listed};

use crate::commands::notes::{context_in, scan};

/// Paths start in the vault.
#[derive(clap::Args)]
pub struct CheckOptions {
    /// A heading that each note must have; may be repeated
    #[arg(long, value_name = "HEADING", allow_hyphen_values = true)]
    require: Vec<String>,
    /// Require those headings only in this folder of the vault
    #[arg(long, value_name = "DIR", requires = "require")]
    require_in: Option<String>,
    /// The note that must name every work folder with output
    #[arg(long, value_name = "NOTE", requires = "work")]
    canonical: Option<String>,
    /// The folder that holds the work folders, from the vault or from ~; may be repeated
    #[arg(long, value_name = "DIR", requires = "canonical")]
    work: Vec<String>,
}

/// Finds a path as Obsidian would: in either Unicode form, and a note also without `.md`.
fn locate(name: &str, vault: &Path, env: &Env) -> Result<PathBuf> {
    let find = |name: String| {
        env.expand_tilde(name).iter().try_fold(vault.to_owned(), |folder, part| {
            let is_it = |other: &PathBuf| {
                let other = other.file_name().unwrap_or_default().to_string_lossy();
                path::nfc(&other) == path::nfc(&part.to_string_lossy())
            };
            let respelled = || folder.read_dir().ok()?.flatten().map(|it| it.path()).find(is_it);
            Some(folder.join(part)).filter(|exact| exact.exists()).or_else(respelled)
        })
    };
    let found = find(name.to_owned()).or_else(|| find(format!("{name}.md")));
    found
        .map(|it| path::resolve(&it))
        .with_context(|| format!("cannot find {name} from {}", quote::shown(vault)))
}

impl CheckOptions {
    pub fn verify(&self, vault: &Path, env: &Env) -> Result<()> {
        let mut names = self.require_in.iter().chain(&self.canonical).chain(&self.work);
        names.try_for_each(|name| locate(name, vault, env).map(drop))
    }

    pub fn to_arguments(&self) -> Vec<String> {
        let options: [(_, &[String]); 4] = [
            ("--require", &self.require),
            ("--require-in", self.require_in.as_slice()),
            ("--canonical", self.canonical.as_slice()),
            ("--work", &self.work),
        ];
        let pairs = options.into_iter().flat_map(|(flag, values)| {
            values.iter().map(move |value| [flag.into(), value.clone()])
        });
        pairs.flatten().collect()
    }
}

/// The report, as a note.
pub fn report(step: Step, options: &CheckOptions) -> Result<String> {
    let Step { env, vault, say, .. } = step;
    let config = Config::load_user(env)?;
    let context = context_in(vault, env, &config);
    let locate = |name: &String| locate(name, vault, env);
    let mut found = scan::scan_folder(vault, &options.require, &context)?;
    let within = options.require_in.as_ref().map(locate).transpose()?;
    let own_report = super::product().ok();
    found.require_only(|note| {
        note.starts_with(within.as_deref().unwrap_or(vault)) && Some(note) != own_report.as_deref()
    });

    let mut text = anstream::StripStream::new(Vec::new());
    found.write(&mut text, vault)?;
    let mut text = String::from_utf8_lossy(&text.into_inner()).into_owned();
    let names = found.names(vault);
    let mut unnamed = Vec::new();
    if let Some(note) = &options.canonical {
        let roots = options.work.iter().map(locate).collect::<Result<Vec<_>>>()?;
        let shown = |folder: &PathBuf| quote::shown(folder.strip_prefix(vault).unwrap_or(folder));
        unnamed = canonical::unnamed(&locate(note)?, &roots)?.iter().map(shown).collect();
        writeln!(
            text,
            "\nWork folders that {} does not name ({})",
            quote::printable(note),
            unnamed.len()
        )?;
        unnamed.iter().try_for_each(|folder| writeln!(text, "  {folder}"))?;
    }
    let errors = [
        ("duplicate sections in", names.damaged),
        ("a required heading is missing in", names.lacking),
        ("the canonical note does not name", unnamed),
    ];
    for (problem, names) in errors.iter().filter(|(_, names)| !names.is_empty()) {
        say(Remark::Error(format!("{problem} {}", listed(names))));
    }
    if !names.unchecked.is_empty() {
        say(Remark::Warning(format!("a duplicate may hide in {}", listed(&names.unchecked))));
    }
    if names.notes <= usize::from(own_report.is_some_and(|report| report.exists())) {
        say(Remark::Error("the vault holds no note".into()));
    }
    // As indented code, no name in it can pass for a heading, a link or the end of a fence.
    Ok(text.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect())
}
