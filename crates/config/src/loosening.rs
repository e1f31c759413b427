//! The parts of a project's file that loosen a rule. A cloned repository may bring such a file, so
//! they are left out until the user has accepted its content.

use std::fmt;
use std::path::PathBuf;

use unclobber_base::{Digest, quote};

use crate::{Config, ConfigFile};

/// A project's file, and the settings in it that are ignored.
#[derive(Debug, Clone)]
pub struct Unaccepted {
    pub path: PathBuf,
    /// Of its text, whatever the encoding and line endings.
    pub content: Digest,
    pub settings: Vec<Loosening>,
    pub(crate) whole: ConfigFile,
}

#[derive(Debug, Clone)]
pub struct Loosening {
    pub key: String,
    pub value: toml::Value,
}

impl Unaccepted {
    /// The command that accepts the file.
    pub fn command(&self) -> String {
        format!("unclobber allow {}", quote::path(&self.path))
    }
}

impl fmt::Display for Unaccepted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let settings: Vec<_> = self.settings.iter().map(ToString::to_string).collect();
        out.write_str(&settings.join(", "))
    }
}

impl fmt::Display for Loosening {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} = {}", self.key, quote::printable(&self.value.to_string()))
    }
}

/// Takes out of `file` whatever is looser than in `below`, and returns it.
pub(crate) fn remove(file: &mut ConfigFile, below: &Config) -> Vec<Loosening> {
    let mut removed = Vec::new();
    let mut note = |key: &str, value: toml::Value| {
        if value.as_array().is_none_or(|items| !items.is_empty()) {
            removed.push(Loosening { key: key.into(), value });
        }
    };

    let is_negated = |pattern: &String| pattern.starts_with('!');
    let scratch = file.paths.scratch.0.extract_if(.., |pattern| !is_negated(pattern));
    note("paths.scratch", scratch.collect::<Vec<_>>().into());
    // These stay, since they still narrow the file's own patterns. `Config::listed` keeps them
    // from lifting anyone else's.
    let exceptions = file.paths.append_only.0.iter().filter(|pattern| is_negated(pattern));
    note("paths.append_only", exceptions.cloned().collect::<Vec<_>>().into());

    for (rule, level) in file.levels.extract_if(.., |rule, level| *level < below.level(*rule).0) {
        note(&format!("levels.{}", rule.name()), level.name().into());
    }

    let (own, inherited) = (&mut file.thresholds, below.thresholds());
    let thresholds = [
        ("shrink_lines", take_above(&mut own.shrink_lines, inherited.shrink_lines())),
        ("shrink_percent", take_above(&mut own.shrink_percent, inherited.shrink_percent())),
        ("edit_percent", take_above(&mut own.edit_percent, inherited.edit_percent())),
        ("edit_min_lines", take_above(&mut own.edit_min_lines, inherited.edit_min_lines())),
    ];
    for (key, value) in thresholds {
        value.into_iter().for_each(|value| note(&format!("thresholds.{key}"), value.into()));
    }

    if let Some(protected) = &mut file.headings.protected {
        let inherited = below.protected_headings().iter();
        let dropped: Vec<_> = inherited.filter(|name| !protected.contains(name)).cloned().collect();
        if !dropped.is_empty() {
            note("headings.protected", protected.clone().into());
            protected.extend(dropped);
        }
    }
    if let Some(repeatable) = &mut file.headings.repeatable {
        let added = repeatable.extract_if(.., |name| !below.repeatable_headings().contains(name));
        let added: Vec<_> = added.collect();
        note("headings.repeatable", added.into());
    }
    removed
}

fn take_above<T: Copy + Into<usize>>(value: &mut Option<T>, limit: usize) -> Option<i64> {
    let taken = value.take_if(|value| (*value).into() > limit)?;
    Some(taken.into().try_into().unwrap_or(i64::MAX))
}
