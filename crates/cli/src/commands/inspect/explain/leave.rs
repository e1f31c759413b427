//! What lets a call do what it otherwise could not: confirmations, grants and opened folders.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use unclobber_base::path::resolve;
use unclobber_base::{Digest, quote};
use unclobber_engine::Situation;
use unclobber_journal::audit::Kind;
use unclobber_journal::grants::Grant;
use unclobber_observe::Repo;
use unclobber_predict::{Effect, vaults};
use unclobber_rules::{Facts, Place};

use crate::commands::setup::host::{self, hooks::items};

/// A sentence for each confirmation and grant in force that bears on these effects.
pub fn permits(effects: &[Effect], situation: &Situation) -> Vec<String> {
    let bears = |grant: &&Grant| {
        effects.iter().any(|Effect { path, .. }| {
            grant.named.starts_with(path)
                || path.starts_with(&grant.named)
                || (path.starts_with(&grant.covers) && situation.place(path) == Place::Writable)
        })
    };
    let granted = situation.grants().iter().filter(bears).map(|grant| {
        let local = |time| TimeZone::system().to_datetime(time).strftime("until %F %R").to_string();
        let until = grant.until.map_or("for good".into(), local);
        format!("`unclobber allow {}` holds {until}.", quote::path(&grant.named))
    });
    confirmations(effects, situation).into_iter().chain(granted).collect()
}

/// The store says whether a confirmation holds, and only the log says which it was.
fn confirmations(effects: &[Effect], situation: &Situation) -> Vec<String> {
    let doomed = situation.doomed(effects);
    let at_stake: HashSet<&Path> =
        effects.iter().map(|it| &*it.path).chain(doomed.iter().map(|it| &*it.path)).collect();
    let mut latest = BTreeMap::new();
    // A log that cannot be read costs the explanation a detail, and changes no verdict.
    let _ = situation.store.read_log(|entry| {
        let confirmed = entry.paths.iter().filter(|_| entry.decision == Kind::Confirm);
        for path in confirmed.filter_map(|path| at_stake.get(Path::new(path))) {
            latest.insert(*path, format!("({}): {}", entry.id, entry.reason));
        }
    });
    latest.retain(|path, _| {
        Digest::of_entry(path).is_ok_and(|now| situation.is_confirmed(path, now))
    });
    let say = |(path, why)| format!("A loss in {} is confirmed {why}", quote::shown(path));
    latest.into_iter().map(say).collect()
}

/// What has opened a path whose place is [`Place::Writable`].
pub fn opener(path: &Path, situation: &Situation) -> String {
    let (config, env) = (&situation.user_config, &situation.env);
    let holder =
        |folders: Vec<PathBuf>| folders.into_iter().find(|folder| path.starts_with(folder));
    let lists = [("writable", config.writable_folders()), ("vaults", config.declared_vaults())];
    let declared = lists.into_iter().find_map(|(key, folders)| Some((key, holder(folders)?)));
    let is_granted = || situation.grants().iter().any(|grant| path.starts_with(&grant.covers));
    if let Some((key, folder)) = declared {
        let file = quote::shown(&env.user_config_file());
        format!("{} is in boundary.{key}, from {file}", quote::shown(&folder))
    } else if let Some(setting) = host_setting(path, situation) {
        setting
    } else if is_granted() {
        "opened by `unclobber allow`".into()
    } else if let Some(vault) = vaults::containing(path, &situation.context()) {
        format!("{} is an Obsidian vault", quote::shown(&vault))
    } else if path.starts_with(resolve(&unclobber_hosts::DEFAULT.state_folder(env))) {
        "Claude Code keeps its memory or settings here".into()
    } else if Repo::at(&situation.home).is_some_and(|repo| path.starts_with(repo.git_dir)) {
        "this is the project's git folder".into()
    } else {
        "the folder was added to the session".into()
    }
}

fn host_setting(path: &Path, situation: &Situation) -> Option<String> {
    let Situation { launch_dir, env, .. } = situation;
    host::sources(launch_dir, env).iter().find_map(|source| {
        let added = items(&source.get("permissions")["additionalDirectories"]).iter();
        let mut folders = added
            .map(|folder| ("permissions.additionalDirectories", folder))
            .chain([("autoMemoryDirectory", source.get("autoMemoryDirectory"))]);
        folders.find_map(|(key, folder)| {
            let folder = folder.as_str().filter(|folder| !folder.is_empty())?;
            let holds = path.starts_with(resolve(&launch_dir.join(env.expand_tilde(folder))));
            holds.then(|| format!("{folder} is in {key}, from {}", quote::shown(&source.path)))
        })
    })
}
