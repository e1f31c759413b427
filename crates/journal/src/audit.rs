//! The audit log: one line of JSON for everything that a guard said or a person waved through.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unclobber_base::env;

use crate::{Result, Store, disk, new_id};

pub const FORMAT: u32 = 1;
/// Set by `unclobber run`, so that it can find what happened under it.
pub const RUN_ID_VAR: &str = "UNCLOBBER_RUN_ID";
const ROTATE_AT_BYTES: u64 = 16 << 20;
const ROTATED_FILES: usize = 4;
const MAX_PATHS: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Deny,
    Ask,
    /// After a call, the model and the user were told.
    Notice,
    /// The user was told, and nothing was stopped.
    Warn,
    /// Only the log was told.
    Note,
    Confirm,
    Allow,
    Revoke,
    /// The user approved or released an order.
    Approve,
    Restore,
    Lock,
    Run,
    /// A payload from a host that unclobber does not protect.
    Foreign,
    Error,
}

/// Holds no file's contents. A command goes through [`crate::mask::command`] first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub id: String,
    pub time: Timestamp,
    pub decision: Kind,
    /// A guard's name, or `unclobber` for the command.
    pub guard: String,
    #[serde(default)]
    pub session: String,
    #[serde(default)]
    pub rule: String,
    /// Other rules that fired on the same call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    #[serde(default)]
    pub tool: String,
    #[serde(default)]
    pub paths: Vec<String>,
    #[serde(default)]
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The entry that this one answers, such as the denial that was confirmed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl Entry {
    /// An entry for now, in this process's session and run.
    pub fn new(decision: Kind, guard: &str, reason: impl Into<String>) -> Self {
        Self {
            v: FORMAT,
            id: new_id(),
            time: Timestamp::now(),
            decision,
            guard: guard.to_owned(),
            session: unclobber_hosts::surrounding_session().unwrap_or_default(),
            rule: String::new(),
            also: Vec::new(),
            tool: String::new(),
            paths: Vec::new(),
            reason: reason.into(),
            command: None,
            cwd: None,
            answers: None,
            run: env::var(RUN_ID_VAR),
        }
    }

    /// With the first fifty of these paths.
    pub fn with_paths(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths = paths
            .into_iter()
            .take(MAX_PATHS)
            .map(|path| path.as_ref().to_string_lossy().into_owned());
        Self { paths: paths.collect(), ..self }
    }
}

impl Store {
    pub fn log_path(&self) -> PathBuf {
        self.rotated_log(0)
    }

    fn rotated_log(&self, age: usize) -> PathBuf {
        self.dir.join(if age == 0 {
            "audit.jsonl".to_owned()
        } else {
            format!("audit.{age}.jsonl")
        })
    }

    /// The log's files, oldest first.
    pub fn log_files(&self) -> Vec<PathBuf> {
        (0..=ROTATED_FILES)
            .rev()
            .map(|age| self.rotated_log(age))
            .filter(|path| path.exists())
            .collect()
    }

    pub fn log(&self, entry: &Entry) -> Result<()> {
        let entry = Entry { reason: crate::mask::values(&entry.reason).into(), ..entry.clone() };
        self.log_rotating_at(&entry, ROTATE_AT_BYTES)
    }

    fn log_rotating_at(&self, entry: &Entry, limit: u64) -> Result<()> {
        disk::append_line(&self.log_path(), entry, |size| {
            let age_by_one =
                |age| fs::rename(self.rotated_log(age), self.rotated_log(age + 1)).is_ok();
            // A gap left by a rotation that was cut short is filled before anything is dropped.
            let gap = || {
                (1..ROTATED_FILES)
                    .find(|&age| !self.rotated_log(age).exists())
                    .unwrap_or(ROTATED_FILES)
            };
            size >= limit && (0..gap()).rev().all(age_by_one)
        })
    }

    /// Visits every entry, oldest first, and returns how many lines were not entries.
    pub fn read_log(&self, mut visit: impl FnMut(Entry)) -> Result<usize> {
        let mut skipped = 0;
        for path in self.log_files() {
            disk::for_each_line(&path, |line| match serde_json::from_slice(line) {
                Ok(entry) => visit(entry),
                Err(_) => skipped += 1,
            })?;
        }
        Ok(skipped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallel_writers_lose_nothing_across_rotations() {
        let (_dir, store) = crate::scratch_store();
        let write = |writer| {
            for n in 0..50 {
                store
                    .log_rotating_at(&Entry::new(Kind::Deny, "g", format!("{writer} {n}")), 20_000)
                    .unwrap();
            }
        };
        std::thread::scope(|scope| {
            (0..8).for_each(|writer| drop(scope.spawn(move || write(writer))))
        });
        let mut reasons = std::collections::HashSet::new();
        assert_eq!(store.read_log(|entry| assert!(reasons.insert(entry.reason))).unwrap(), 0);
        assert_eq!(reasons.len(), 400);
        assert!(store.log_files().len() > 2);
    }

    #[test]
    fn the_oldest_file_is_dropped() {
        let (_dir, store) = crate::scratch_store();
        (0..8).for_each(|n| {
            store.log_rotating_at(&Entry::new(Kind::Deny, "g", n.to_string()), 1).unwrap()
        });
        let mut reasons = String::new();
        store.read_log(|entry| reasons += &entry.reason).unwrap();
        assert_eq!(reasons, "34567");
    }
}
