//! Snapshots to and from the tables in which they are stored. One that is damaged counts as missing.

use std::path::Path;

use unclobber_journal::table::{Revision, Table};
use unclobber_observe::snapshot::Snapshot;

pub fn whole(table: &Table) -> Option<Snapshot> {
    let (mut snapshot, mut is_readable) = (Snapshot::from_head(table.head(), false)?, true);
    table.visit_all(|key, row| is_readable &= snapshot.add_row(key, row)).ok()?;
    is_readable.then_some(snapshot)
}

/// The part that holds these folders, which are given from the root.
pub fn part<'a>(table: &Table, folders: impl Iterator<Item = &'a Path>) -> Option<Snapshot> {
    let (mut snapshot, mut is_readable) = (Snapshot::from_head(table.head(), true)?, true);
    let keys = snapshot.keys_for(folders);
    let keys: Vec<_> = keys.iter().map(Vec::as_slice).collect();
    table.visit_some(&keys, |key, row| is_readable &= snapshot.add_row(key, row)).ok()?;
    is_readable.then_some(snapshot)
}

/// A new table that holds a whole snapshot.
pub fn revision(snapshot: &Snapshot) -> Revision {
    Revision::whole(snapshot.head(), snapshot.rows())
}

/// The table that `old` came from, with `new` in its place.
pub fn update(table: &Table, old: &Snapshot, new: &Snapshot) -> Option<Revision> {
    table.revise(new.head(), new.rows_since(old)).ok()
}
