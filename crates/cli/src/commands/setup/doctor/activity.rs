//! What has really happened: the only evidence that the host calls the guards at all.

use std::time::{Duration, SystemTime};

use unclobber_base::Env;
use unclobber_base::text::count;
use unclobber_journal::Store;

use super::registration::{Kind, Place};
use super::report::Report;
use crate::commands::setup::host::hooks::GUARDS;

/// A session's first hook runs a moment before its transcript is begun.
const GRACE: Duration = Duration::from_secs(60);
const FORGET_OTHER_HOSTS_AFTER: Duration = Duration::from_secs(30 * 86_400);

pub fn check(places: &[Place], env: &Env, report: &mut Report) {
    let store = Store::new(env);
    let beats = GUARDS.map(|guard| (guard, store.last_beat(unclobber_hosts::DEFAULT, guard)));
    let last_beat = beats.iter().filter_map(|(_, beat)| *beat).max();
    if last_beat.is_some() {
        for (guard, beat) in beats {
            match beat {
                Some(time) => {
                    report.ok("activity", format!("Claude Code last called {guard} {}", ago(time)))
                }
                None => report.note("activity", format!("Claude Code has not called {guard} yet")),
            }
        }
    } else if !places.is_empty() {
        report.note("activity", "Claude Code has not called the guards yet".into());
    }

    if let Some(registered) =
        places.iter().find_map(|place| registered_everywhere_since(place, env))
        && let Some(began) = newest_session(env).filter(|began| *began > registered)
        && last_beat.is_none_or(|beat| beat + GRACE < began)
    {
        let text = format!("a session begun {} never called the guards", ago(began));
        let fix = "run `claude doctor`: one invalid key makes it skip a whole settings file. \
                   --bare and --safe-mode skip hooks too";
        report.warn("activity", text, fix);
    }

    for (host, time) in store.foreign_hosts() {
        if time.elapsed().is_ok_and(|age| age > FORGET_OTHER_HOSTS_AFTER) {
            continue;
        }
        let text = format!(
            "{host} called the guards {} and is not protected: only calls that look like \
             Claude Code's are judged, and the rest pass",
            ago(time)
        );
        report.warn("activity", text, "use Claude Code for work that needs the guards");
    }
}

fn registered_everywhere_since(place: &Place, env: &Env) -> Option<SystemTime> {
    let file = match place.kind {
        Kind::File(source) if !place.is_the_projects() => source.path.clone(),
        Kind::File(_) => return None,
        Kind::Plugin(_) => {
            unclobber_hosts::DEFAULT.state_folder(env).join("plugins/installed_plugins.json")
        }
    };
    file.metadata().ok()?.modified().ok()
}

/// When the newest transcript was begun.
fn newest_session(env: &Env) -> Option<SystemTime> {
    let walk = walkdir::WalkDir::new(unclobber_hosts::DEFAULT.state_folder(env).join("projects"))
        .min_depth(2)
        .max_depth(2);
    let is_transcript =
        |entry: &walkdir::DirEntry| entry.path().extension().is_some_and(|end| end == "jsonl");
    let transcripts = walk.into_iter().flatten().filter(is_transcript);
    transcripts.filter_map(|entry| entry.metadata().ok()?.created().ok()).max()
}

fn ago(time: SystemTime) -> String {
    let seconds = time.elapsed().unwrap_or_default().as_secs() as usize;
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    match units.into_iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => format!("{} ago", count(seconds / length, unit)),
        None => "just now".into(),
    }
}
