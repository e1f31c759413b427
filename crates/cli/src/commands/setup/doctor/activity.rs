//! What has really happened: the only evidence that a host calls the guards at all.

use std::time::{Duration, SystemTime};

use unclobber_base::Env;
use unclobber_base::text::count;
use unclobber_hosts::setup::{self, GUARDS, Place, Report, Setup, Site};
use unclobber_journal::Store;

/// A session's first hook runs a moment before its transcript is begun.
const GRACE: Duration = Duration::from_secs(60);
const FORGET_OTHER_HOSTS_AFTER: Duration = Duration::from_secs(30 * 86_400);

pub fn check(host: &dyn Setup, places: &[Place], env: &Env, report: &mut Report) {
    let (store, title) = (Store::new(env), host.title());
    let beats = GUARDS.map(|guard| (guard, store.last_beat(host, guard)));
    let last_beat = beats.iter().filter_map(|(_, beat)| *beat).max();
    if last_beat.is_some() {
        for (guard, beat) in beats {
            match beat {
                Some(time) => {
                    report.ok("activity", format!("{title} last called {guard} {}", ago(time)))
                }
                None => report.note("activity", format!("{title} has not called {guard} yet")),
            }
        }
    } else if !places.is_empty() {
        report.note("activity", format!("{title} has not called the guards yet"));
    }

    let mut for_all_sessions = places.iter().filter(|place| !place.is_the_projects());
    if let Some(registered) =
        for_all_sessions.find_map(|it| it.file.metadata().ok()?.modified().ok())
        && let Some((began, fix)) = host.newest_session(env).filter(|newest| newest.0 > registered)
        && last_beat.is_none_or(|beat| beat + GRACE < began)
    {
        let text = format!("a {title} session begun {} never called the guards", ago(began));
        report.warn("activity", text, fix);
    }
}

/// Some agents load another's hooks, and then send payloads that those guards do not read.
pub fn check_foreign(site: &Site, report: &mut Report) {
    for (name, time) in Store::new(site.env).foreign_hosts() {
        let own = setup::ALL.iter().find(|host| host.title().starts_with(&name));
        if time.elapsed().is_ok_and(|age| age > FORGET_OTHER_HOSTS_AFTER)
            || own.is_some_and(|host| !host.places(site).is_empty())
        {
            continue;
        }
        let text = format!(
            "{name} called the guards {} through another agent's hooks, and is not protected",
            ago(time)
        );
        let fix = own.map(|host| format!("unclobber install --host {}", host.name()));
        let otherwise =
            "use an agent that `unclobber install --help` lists, for work that needs them";
        report.warn("activity", text, fix.as_deref().unwrap_or(otherwise));
    }
}

fn ago(time: SystemTime) -> String {
    let seconds = time.elapsed().unwrap_or_default().as_secs() as usize;
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    match units.into_iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => format!("{} ago", count(seconds / length, unit)),
        None => "just now".into(),
    }
}
