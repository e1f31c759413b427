//! What lets a call do what it otherwise could not: confirmations and grants.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use jiff::tz::TimeZone;
use unclobber_base::quote;
use unclobber_engine::Situation;
use unclobber_journal::audit::Kind;
use unclobber_journal::grants::Grant;
use unclobber_model::{Call, ChangeSet};
use unclobber_predict::{Effect, Prediction};
use unclobber_rules::{Facts, Place, Scope};

/// A sentence for each confirmation and grant in force that bears on these effects.
pub fn in_force(call: &Call, prediction: &Prediction, situation: &Situation) -> Vec<String> {
    let (effects, changes) =
        (&prediction.effects, situation.changes(call, prediction, Scope::Content));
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
    confirmations(&changes, situation).into_iter().chain(granted).collect()
}

/// The store says whether a confirmation holds, and only the log says which it was.
fn confirmations(changes: &ChangeSet, situation: &Situation) -> Vec<String> {
    let confirmed = changes.files.iter().filter(|file| situation.is_confirmed(file));
    let at_stake: HashSet<&Path> = confirmed.map(|file| &*file.path).collect();
    let mut latest = BTreeMap::new();
    // A log that cannot be read costs the explanation a detail, and changes no verdict.
    let _ = situation.store.read_log(|entry| {
        let confirmed = entry.paths.iter().filter(|_| entry.decision == Kind::Confirm);
        for path in confirmed.filter_map(|path| at_stake.get(Path::new(path))) {
            latest.insert(*path, format!("({}): {}", entry.id, entry.reason));
        }
    });
    let say = |(path, why)| format!("A loss in {} is confirmed {why}", quote::shown(path));
    latest.into_iter().map(say).collect()
}
