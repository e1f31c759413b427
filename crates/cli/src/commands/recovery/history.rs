//! `unclobber history`.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use unclobber_base::file::MAX_TEXT_BYTES;
use unclobber_base::path::{resolve, resolve_entry};
use unclobber_base::{Digest, quote, text};
use unclobber_engine::keeping::NoContent;
use unclobber_journal::StoreError;
use unclobber_journal::history::{LAST, Operation, Version};
use unclobber_model::keeping::Stored;
use unclobber_observe::sqlite;
use unclobber_undo::Plan;

use super::{State, restore};
use crate::output::{self, shortened};

const EXAMPLES: &str = "\
Examples:
  unclobber history notes.md
  unclobber history drafts
  unclobber history notes.md --show 3fa9c01b7e | diff - notes.md
  unclobber history notes.md --restore 3fa9c01b7e";

const MAX_COMMAND_CHARS: usize = 70;
const NO_CALL: &str = "no call";
const REDIRECT: &str = "redirect it to a file";

/// List the saved versions of a file or of a folder's files, and show or restore one
///
/// Each line is a version that a call replaced, newest first, under the id of that call. After them
/// come those of a file that were replaced between calls. The file need not exist any more.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file or folder
    path: PathBuf,
    /// Print this version's content; `last` is the newest
    #[arg(long, value_name = "VERSION", group = "action")]
    show: Option<String>,
    /// Put this version back, or all that its call replaced in a folder. The present content is saved first
    #[arg(long, value_name = "VERSION", group = "action")]
    restore: Option<String>,
    /// Print the list as JSON
    #[arg(long, group = "action")]
    json: bool,
}

/// A version of a file, with the call that replaced it.
pub struct Saved {
    pub path: PathBuf,
    pub version: Version,
    /// Without its files, and shared among them.
    pub call: Rc<Operation>,
}

pub fn run(args: Args, state: &State) -> Result<ExitCode> {
    let (mut versions, name) = (versions_below(&args.path, state)?, quote::shown(&args.path));
    let top = resolve(&std::path::absolute(&args.path)?);
    versions.extend(replaced_between_calls(&top, &versions, state)?);
    let is_inside = |saved: &Saved| saved.path.starts_with(&top) && saved.path != top;
    let folder = versions.iter().any(is_inside).then_some(&*top);
    let Some(id) = args.show.as_ref().or(args.restore.as_ref()) else {
        let mut out = io::BufWriter::new(io::stdout().lock());
        if args.json {
            let list: Value = versions.iter().map(|saved| saved.to_json(state)).collect();
            writeln!(out, "{list:#}")?;
        } else if versions.is_empty() {
            writeln!(out, "No version of {name} is saved.")?;
        } else {
            write_table(&mut out, &versions, folder, state)?;
        }
        out.flush()?;
        return Ok(ExitCode::SUCCESS);
    };
    let newest = versions.first().filter(|_| id == LAST).map(|newest| &newest.call.id);
    let chosen: Vec<_> =
        versions.iter().filter(|saved| saved.call.id == *newest.unwrap_or(id)).collect();
    let saved = chosen.first().with_context(|| {
        let path = quote::path(&args.path);
        format!("{name} has no version {id}; `unclobber history {path}` lists them")
    })?;
    if args.show.is_some() {
        ensure!(!is_inside(saved), "{name} is a folder; give the path of one of its files");
        return show(saved, state);
    }
    let log = sqlite::with_ending(&saved.path, "-wal");
    if saved.call.tool == NO_CALL && !state.archive.copies.of_file(&log)?.is_empty() {
        let log = quote::path(&log);
        super::warn(format_args!(
            "its latest rows may be in its log; see `unclobber history {log}`"
        ));
    }
    let wanted = chosen.iter().map(|saved| (&*saved.path, &saved.version));
    let plan = Plan::put_back(wanted, &saved.call, &state.archive)?;
    restore::carry_out(&plan, &saved.call, "Move that away, and run this again.", state)
}

/// The versions of one file, newest first.
pub fn versions(named: &Path, state: &State) -> Result<Vec<Saved>> {
    let (mut versions, file) =
        (versions_below(named, state)?, resolve(&std::path::absolute(named)?));
    versions.retain(|saved| saved.path == file || !saved.path.starts_with(&file));
    Ok(versions)
}

/// Newest first. A link has its own versions and those of the file that it leads to.
fn versions_below(named: &Path, state: &State) -> Result<Vec<Saved>> {
    let named = std::path::absolute(named)?;
    let mut paths = vec![resolve_entry(&named), resolve(&named)];
    paths.dedup();
    let mut versions = Vec::new();
    for path in paths {
        for mut call in state.store.history_below(&path)? {
            let (files, call) = (std::mem::take(&mut call.files), Rc::new(call));
            for file in
                files.into_iter().filter(|file| !file.is_output && !file.is_of_a_repository())
            {
                // A folder inside is implied by its files.
                let version = file.before.filter(|old| !old.is_folder() || *file.path == path);
                versions.extend(version.map(|version| Saved {
                    path: file.path.0,
                    version,
                    call: call.clone(),
                }));
            }
        }
    }
    versions.sort_by_key(|saved| Reverse(saved.call.time));
    Ok(versions)
}

/// The other copies of a file, newest first: a person, or a process that outlived its call, has
/// replaced them. Each goes by the start of its digest, and the file's mode was not recorded.
fn replaced_between_calls(path: &Path, known: &[Saved], state: &State) -> Result<Vec<Saved>> {
    let present = path.metadata().ok();
    if present.as_ref().is_some_and(|it| !it.is_file()) || path.ends_with(".git") {
        return Ok(Vec::new());
    }
    let mut listed: HashSet<_> = known.iter().filter_map(|saved| saved.version.digest).collect();
    listed.extend(Digest::of_entry(path).ok());
    let mut copies = state.archive.copies.of_file(path)?;
    copies.retain(|(copy, _)| !listed.contains(&copy.digest));
    copies.sort_by_key(|(_, time)| Reverse(*time));
    let mode = present.map_or(0o100_600, |it| it.mode());
    let saved = |(Stored { digest, size }, time): (Stored, SystemTime)| {
        let (id, tool) = (format!("{:.10}", digest.to_string()), NO_CALL.into());
        let call = Rc::new(Operation { id, tool, time: time.try_into()?, ..Operation::now() });
        let version = Version { mode, size, digest: Some(digest), commit: None };
        Ok(Saved { path: path.into(), version, call })
    };
    copies.into_iter().map(saved).collect()
}

/// Where a person or a model reads it, secrets are masked. Elsewhere this is a way to get the bytes back.
fn show(saved: &Saved, state: &State) -> Result<ExitCode> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let is_terminal = io::stdout().is_terminal();
    if is_terminal || (state.session.is_some() && !output::is_saved()) {
        let size = saved.version.size;
        ensure!(size <= MAX_TEXT_BYTES, "this version has {}; {REDIRECT}", text::size(size));
        let content = saved.content(state)?;
        ensure!(!is_terminal || !text::is_binary(&content), "this version is not text; {REDIRECT}");
        let masked = output::masked(&content, &output::secrets_in(&saved.path, &[&content]));
        if masked.is_some() {
            super::warn(format_args!("secrets are masked; for the very content, {REDIRECT}"));
        }
        let shown = masked.map_or(content, String::into_bytes);
        match is_terminal {
            true => output::write_lines(&mut out, &text::decode(&shown))?,
            false => out.write_all(&shown)?,
        }
    } else {
        saved.read(|version| state.archive.write_content(version, &mut out))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// For a folder, each line also names its file.
fn write_table(
    out: &mut impl Write,
    versions: &[Saved],
    folder: Option<&Path>,
    state: &State,
) -> io::Result<()> {
    let zone = TimeZone::system();
    let names: Vec<_> =
        versions.iter().map(|saved| super::report::shown_from(folder, &saved.path)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(50);
    let column = |name: &str| folder.map(|_| format!("{name:width$}  ")).unwrap_or_default();
    writeln!(
        out,
        "{:10}  {:19}  {:>10}  {:7}  {}REPLACED BY",
        "VERSION",
        "UNTIL",
        "BYTES",
        "KEPT",
        column("PATH")
    )?;
    for (saved, name) in versions.iter().zip(&names) {
        let Saved { version, call, .. } = saved;
        let time = call.time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M:%S");
        let size = match saved.kind() {
            "file" => version.size.to_string(),
            other => other.to_owned(),
        };
        let by = match &call.command {
            Some(command) => format!("{}: {}", call.tool, shortened(command, MAX_COMMAND_CHARS)),
            None => call.tool.clone(),
        };
        let kept = saved.kept_in(state).unwrap_or("no");
        writeln!(
            out,
            "{}  {time}  {size:>10}  {kept:7}  {}{}",
            call.id,
            column(name),
            quote::printable(&by)
        )?;
    }
    Ok(())
}

impl Saved {
    pub fn content(&self, state: &State) -> Result<Vec<u8>> {
        self.read(|version| state.archive.content(version))
    }

    fn read<T>(&self, read: impl FnOnce(&Version) -> Result<T, NoContent>) -> Result<T> {
        let (id, name) = (&self.call.id, quote::shown(&self.path));
        ensure!(self.kind() != "folder", "{name} was a folder; see `unclobber restore {id}`");
        let as_plain_error = |error| match error {
            // A reader that has had enough, such as `head`, is known by this type.
            NoContent::Store(StoreError::Output(error)) => anyhow::Error::from(error),
            error => error.into(),
        };
        read(&self.version)
            .map_err(as_plain_error)
            .with_context(|| format!("version {id} of {name}"))
    }

    fn kind(&self) -> &'static str {
        match &self.version {
            version if version.is_folder() => "folder",
            version if version.is_link() => "link",
            _ => "file",
        }
    }

    fn kept_in(&self, state: &State) -> Option<&'static str> {
        let Version { size, digest, commit, .. } = &self.version;
        if *size == 0 || digest.is_some_and(|digest| state.archive.copies.has(digest, *size)) {
            return Some("copy");
        }
        commit.as_ref().filter(|commit| commit.git_dir.exists()).map(|_| "git")
    }

    fn to_json(&self, state: &State) -> Value {
        json!({
            "version": self.call.id,
            "path": self.path.to_string_lossy(),
            "time": self.call.time,
            "kind": self.kind(),
            "mode": format!("{:o}", self.version.mode & 0o7777),
            "size": self.version.size,
            "kept": self.kept_in(state),
            "session": self.call.session,
            "tool": self.call.tool,
            "command": self.call.command,
        })
    }
}
