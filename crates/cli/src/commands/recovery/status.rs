//! `unclobber status`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use unclobber_base::text::{self, count};
use unclobber_base::{StoredPath, quote};
use unclobber_engine::coverage::{self, Covered};
use unclobber_engine::{Role, WatcherState};
use unclobber_journal::presence::Presence;
use unclobber_model::keeping::Gap;
use unclobber_observe::snapshot::{Coverage, Uncovered};

use super::State;
use crate::commands::inspect::screen::Screen;

/// More neighbours than this are summed up in one line.
const MAX_NEIGHBOURS: usize = 5;
const MAX_PATHS: usize = 3;

/// Show what could be brought back here, what could not and why
///
/// It lists the folders that a session in this project watches, the room that the copies take, the
/// watcher and the live sessions. It copies nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber status
  unclobber status --json | jq '.folders[].uncovered'")]
pub struct Args {
    /// Print {folders, store, watcher, sessions}
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, state: &State) -> Result<ExitCode> {
    let folders = coverage::survey(state.env, &super::here(), |_| true);
    let mut sessions = state.store.live_sessions();
    sessions.retain(|session| state.store.session(&session.id).is_live());
    let screen = &mut Screen::new(state.env);
    match args.json {
        true => screen.json(&as_json(&folders, &sessions, state))?,
        false => print(&folders, &sessions, state, screen)?,
    }
    screen.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Project => "project",
        Role::Writable => "writable",
        Role::Neighbour => "neighbour",
        Role::Settings | Role::Credentials => "settings",
    }
}

fn as_json(folders: &[Covered], sessions: &[Presence], state: &State) -> Value {
    let folder = |Covered { root, role, coverage }: &Covered| {
        let gap = |(gap, Uncovered { count, paths }): (&Gap, &Uncovered)| json!({ "reason": gap, "text": gap.to_string(), "count": count, "paths": paths });
        json!({
            "path": StoredPath::from(root.as_path()),
            "role": role_name(*role),
            "committed": coverage.committed,
            "copied": coverage.copied,
            "copied_bytes": coverage.copied_bytes,
            "repository_kept": coverage.has_repository,
            "git_failure": coverage.git_failure,
            "uncovered": Vec::from_iter(coverage.gaps.iter().map(gap)),
        })
    };
    let session =
        |session: &Presence| json!({ "id": session.id, "project": session.projects.first() });
    let copies = &state.archive.copies;
    json!({
        "folders": Vec::from_iter(folders.iter().map(folder)),
        "store": {
            "path": StoredPath::from(state.store.dir()),
            "used_bytes": copies.used(),
            "limit_bytes": copies.cap(),
            "keep_days": copies.limits().days,
        },
        "watcher": watcher_as_json(WatcherState::find(state.env)),
        "sessions": Vec::from_iter(sessions.iter().map(session)),
    })
}

fn watcher_as_json(watcher: WatcherState) -> Value {
    match watcher {
        WatcherState::Unavailable => json!({ "state": "unavailable" }),
        WatcherState::Off => json!({ "state": "off" }),
        WatcherState::NotRunning { .. } => json!({ "state": "not-running" }),
        WatcherState::NotAnswering => json!({ "state": "not-answering" }),
        WatcherState::Running(it) => json!({
            "state": "running",
            "process": it.process,
            "watches": it.watches,
            "scans_saved": it.scans_saved,
            "refused": Vec::from_iter(it.refused.iter().map(|(root, _)| root)),
        }),
    }
}

fn print_watcher(watcher: WatcherState, screen: &mut Screen) -> io::Result<()> {
    let line = match &watcher {
        WatcherState::Unavailable => "not available on this system".to_owned(),
        WatcherState::Off => "turned off".to_owned(),
        WatcherState::NotRunning { min_files } => {
            format!("not running; a session with {min_files} files to check starts it")
        }
        WatcherState::NotAnswering => "not answering, so folders are scanned".to_owned(),
        WatcherState::Running(it) => {
            format!("running as process {}; inotify watches: {}", it.process, it.watches)
        }
    };
    screen.heading("Watcher")?;
    screen.field("state", &line)?;
    let WatcherState::Running(summary) = watcher else { return Ok(()) };
    for (root, why) in &summary.refused {
        screen.field("scanned", &format!("{}: {why}", screen.path(root)))?;
    }
    Ok(())
}

fn print(
    folders: &[Covered],
    sessions: &[Presence],
    state: &State,
    screen: &mut Screen,
) -> io::Result<()> {
    screen.heading("Covered")?;
    let neighbours = folders.iter().filter(|folder| folder.role == Role::Neighbour);
    let is_crowd = neighbours.clone().count() > MAX_NEIGHBOURS;
    for folder in folders.iter().filter(|folder| !is_crowd || folder.role != Role::Neighbour) {
        let line = format!("{}: {}", screen.path(&folder.root), kept(&folder.coverage));
        screen.field(role_name(folder.role), &line)?;
    }
    if is_crowd {
        let copied = neighbours.clone().map(|folder| folder.coverage.copied).sum();
        let line = format!("{} repositories: {} copied", neighbours.count(), count(copied, "file"));
        screen.field(role_name(Role::Neighbour), &line)?;
    }

    screen.heading("Not covered")?;
    let mut gaps = std::collections::BTreeMap::<Gap, Uncovered>::new();
    for (gap, Uncovered { count, paths }) in folders.iter().flat_map(|folder| &folder.coverage.gaps)
    {
        let all = gaps.entry(*gap).or_default();
        all.count += count;
        all.paths.extend_from_slice(paths);
    }
    for (gap, uncovered) in &gaps {
        let line = format!("{gap}: {}", named(uncovered, &|path| screen.path(path)));
        screen.field(&uncovered.count.to_string(), &line)?;
    }
    for Covered { root, coverage, .. } in folders {
        if let Some(failure) = &coverage.git_failure {
            screen.field("branches", &format!("in {}, {failure}", screen.path(root)))?;
        }
    }
    screen
        .field("always", "what a tool makes again, such as node_modules, and all other places")?;

    screen.heading("Store")?;
    let copies = &state.archive.copies;
    let (used, cap) = (text::size(copies.used()), text::size(copies.cap()));
    screen.field("copies", &format!("{used} of {cap}, in {}", screen.path(state.store.dir())))?;
    screen.field("kept for", &count(copies.limits().days as usize, "day"))?;

    print_watcher(WatcherState::find(state.env), screen)?;

    screen.heading("Live sessions")?;
    for session in sessions {
        // A baseline that was taken by hand is named after its project.
        let project =
            session.projects.first().filter(|_| !session.id.starts_with(unclobber_engine::BY_HAND));
        let place = project.map(|it| format!(" in {}", screen.path(it))).unwrap_or_default();
        screen.field("session", &format!("{}{place}", quote::printable(&session.id)))?;
    }
    if sessions.is_empty() {
        screen.field("none", "")?;
    }
    Ok(())
}

fn kept(coverage: &Coverage) -> String {
    let copied = format!(
        "{} copied ({})",
        count(coverage.copied, "file"),
        text::size(coverage.copied_bytes)
    );
    let committed = (coverage.committed > 0).then(|| format!("{} committed", coverage.committed));
    let repository = coverage.has_repository.then(|| "the repository".to_owned());
    [Some(copied), committed, repository].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The first few paths of a gap.
pub fn named(uncovered: &Uncovered, show: &dyn Fn(&Path) -> String) -> String {
    let names: Vec<_> = uncovered.paths.iter().take(MAX_PATHS).map(|path| show(path)).collect();
    match uncovered.count - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
