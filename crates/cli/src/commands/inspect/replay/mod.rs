//! `unclobber replay`.
//!
//! A transcript leaves much open, so each call is judged under every reading that the record
//! allows. What all readings object to is reported; what only some do is counted as not judged.

mod disk;
mod facts;
mod files;
mod judge;
mod report;
mod session;
mod steps;

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::{Context as _, ensure};
use jiff::Timestamp;
use rayon::prelude::*;
use unclobber_base::{Env, path, quote};
use unclobber_config::Config;
use unclobber_hosts::transcript::{self, TranscriptFile, find};

use self::report::Report;
use super::screen::Screen;
use crate::output;
use unclobber_journal::when;

const EXAMPLES: &str = "\
Examples:
  unclobber replay
  unclobber replay --since 7d --project . --unjudged
  unclobber replay ~/.claude/projects/-home-me-app --json | jq '.objections[].findings'";

/// Run past Claude Code and Codex sessions through the rules, and show what would have been stopped
///
/// Calls are judged by the file contents that the transcripts recorded, under today's settings.
/// What the record leaves open is counted, not guessed. Nothing is run, changed or logged. The exit
/// status is 1 if a call would have been denied or put to the user, or a transcript is unreadable.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Transcripts, or folders of them [default: all of both agents']
    #[arg(value_name = "TRANSCRIPT")]
    paths: Vec<PathBuf>,
    /// Only calls from this time on: a length of time such as 7d, `today`, or a date
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Timestamp>,
    /// Only sessions that were launched in this folder or below it
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Also list each call that could not be judged, with the cause
    #[arg(long)]
    unjudged: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// What the sessions share while they are replayed in parallel.
struct Replay<'a> {
    args: &'a Args,
    env: &'a Env,
    progress: indicatif::ProgressBar,
    /// Hashes of the ids of the calls judged, which a forked session repeats.
    judged: Mutex<HashSet<u64>>,
}

pub fn run(mut args: Args, env: &Env) -> anyhow::Result<ExitCode> {
    Config::load_user(env).context("the configuration is broken")?;
    args.project =
        args.project.map(std::path::absolute).transpose()?.map(|dir| path::resolve(&dir));
    let sessions = sessions(&args, env)?;
    let bytes = sessions.iter().flatten().map(|file| file.bytes).sum();
    let progress = output::progress("Replaying", bytes);
    let replay = Replay { args: &args, env, progress, judged: Mutex::default() };
    let reports = sessions.par_iter().with_max_len(1).map(|files| session::replay(files, &replay));
    let report = reports.reduce(Report::default, Report::merge).in_order();
    replay.progress.finish_and_clear();

    let screen = &mut Screen::new(env);
    if args.json { screen.json(&report) } else { report.write(screen, args.unjudged) }?;
    screen.flush()?;
    report.problems.iter().try_for_each(|problem| screen.remark(problem))?;
    Ok(if report.is_clean() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Each session's transcripts: its own, and those of its subagents.
fn sessions(args: &Args, env: &Env) -> anyhow::Result<Vec<Vec<TranscriptFile>>> {
    let mut starts = Vec::new();
    for path in &args.paths {
        let path = path.canonicalize().with_context(|| quote::shown(path))?;
        starts.extend(
            transcript::ALL
                .iter()
                .filter(|_| path.is_file())
                .filter_map(|it| it.subagent_folder(&path)),
        );
        starts.push(path);
    }
    if starts.is_empty() {
        starts.extend(transcript::ALL.iter().map(|host| host.transcript_folder(env)));
    }
    let mut sessions: BTreeMap<PathBuf, Vec<TranscriptFile>> = BTreeMap::new();
    for start in &starts {
        for file in find(start)? {
            let files =
                sessions.entry(file.parent().unwrap_or_else(|| file.path.clone())).or_default();
            if files.iter().all(|known| known.path != file.path) {
                files.push(file);
            }
        }
    }
    let named = args.paths.first().or(starts.first()).map(|start| quote::shown(start));
    ensure!(!sessions.is_empty(), "there are no transcripts in {}", named.unwrap_or_default());
    let is_recent = |file: &TranscriptFile| Timestamp::try_from(file.modified).ok() >= args.since;
    Ok(sessions.into_values().filter(|files| files.iter().any(is_recent)).collect())
}
