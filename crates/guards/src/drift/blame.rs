//! Whose a change is. Nothing records who wrote a file, so this goes by when it changed, where,
//! and what else was running.

use std::path::Path;

use unclobber_base::StoredPath;
use unclobber_store::SECOND;
use unclobber_store::presence::{Presence, Window};

use crate::situation::BY_HAND;

/// How long after its reply an MCP server may still write.
pub const LATE: i64 = 2 * SECOND;
/// A call that has been open for longer belongs to a session that died.
const LONGEST_CALL: i64 = 30 * 60 * SECOND;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    /// Another session's, or a call of ours that has been measured already.
    Settled,
    /// Between calls: a person's.
    Nobody,
    /// While a call waited for permission, or in a call that was most likely refused.
    Unlikely,
    /// Ours or someone else's, with no way to tell.
    Doubtful,
    Ours,
}

pub struct Timeline<'a> {
    pub ours: &'a Presence,
    pub others: &'a [Presence],
    /// The text of the call being measured.
    pub text: &'a str,
    /// When this session's baseline was taken.
    pub since: i64,
}

/// Starts the id under which `unclobber run` is present, before its run id.
pub const RUN: &str = "unclobber run ";

/// Whether one run id is the other, or that of a run inside it.
pub fn is_within(inner: &Option<String>, outer: &Option<String>) -> bool {
    inner
        .as_ref()
        .zip(outer.as_ref())
        .is_some_and(|(inner, outer)| Path::new(inner).starts_with(outer))
}

/// The live sessions whose work could be taken for ours.
pub fn rivals(mut live: Vec<Presence>, ours: &Presence) -> Vec<Presence> {
    let is_around_us =
        |other: &Presence| other.id.starts_with(RUN) && is_within(&ours.run, &other.run);
    live.retain(|other| {
        other.id != ours.id && !other.id.starts_with(BY_HAND) && !is_around_us(other)
    });
    for other in &mut live {
        if other.has_died() {
            other.windows.retain(|window| window.end.is_some());
            other.background_until = 0;
        } else if other.id.starts_with(RUN) {
            // A run may last for hours.
            other.windows.iter_mut().for_each(|window| _ = window.end.get_or_insert(i64::MAX));
        }
    }
    live
}

fn runs_at(window: &Window, time: i64) -> bool {
    let end = window.end.map_or(window.announced + LONGEST_CALL, |end| {
        end + if window.may_be_late { LATE } else { 0 }
    });
    (window.announced..=end).contains(&time)
}

impl Timeline<'_> {
    /// For a change to `path` in the watched folder `root`, which is `is_ours` if we may write there.
    pub fn blame(&self, root: &Path, path: &Path, time: i64, is_ours: bool) -> Blame {
        let running = self.ours.windows.iter().filter(|window| runs_at(window, time));
        let is_exact =
            |window: &Window| !window.abandoned && window.only.is_some() && window.may_write(path);
        if running.clone().any(is_exact) {
            return Blame::Settled;
        }
        let ours = running
            .filter(|window| window.only.is_none())
            .max_by_key(|window| !window.abandoned && window.start <= time);
        let we_name_it =
            ours.is_some_and(|window| window.names.iter().any(|named| **named == *root));
        let mut rival = None;
        for other in self.others {
            let is_theirs = other
                .homes
                .iter()
                .any(|home| **home == *root || (path.starts_with(home) && home.starts_with(root)));
            let mut running = other.windows.iter().filter(|window| {
                !window.abandoned && runs_at(window, time) && window.may_write(path)
            });
            let they_name_it = |window: &Window| window.names.iter().any(|named| **named == *root);
            if running.clone().any(|window| {
                window.only.is_some()
                    || (they_name_it(window) && !we_name_it && !is_theirs && !is_ours)
            }) {
                return Blame::Settled;
            }
            let is_working =
                running.next().is_some() || (is_theirs && other.background_until >= time);
            if is_working {
                rival = rival.max(Some(is_theirs));
            }
        }
        let we_name_the_file = || {
            path.file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| mentions(self.text, name))
        };
        match (ours, rival) {
            (Some(window), _) if window.abandoned || time < window.start => {
                if rival == Some(true) {
                    Blame::Settled
                } else {
                    Blame::Unlikely
                }
            }
            (Some(_), Some(_)) if (is_ours || we_name_it) && we_name_the_file() => Blame::Ours,
            (Some(_), Some(true)) if is_ours => Blame::Doubtful,
            (Some(_), Some(true)) if we_name_it => Blame::Unlikely,
            (_, Some(true)) => Blame::Settled,
            (Some(_), Some(false))
                if !we_name_it && !self.ours.homes.iter().any(|home| path.starts_with(home)) =>
            {
                Blame::Doubtful
            }
            (Some(_), _) => Blame::Ours,
            (None, _) if time >= self.since && time <= self.ours.background_until => {
                Blame::Doubtful
            }
            (None, _) => Blame::Nobody,
        }
    }
}

fn is_inside_name(c: char) -> bool {
    c.is_alphanumeric() || "_-".contains(c)
}

/// Where the text holds this spelling with no more of a name after it.
fn endings<'a>(text: &'a str, spelling: &'a str) -> impl Iterator<Item = usize> {
    text.match_indices(spelling)
        .map(|(at, _)| at)
        .filter(|at| !text[at + spelling.len()..].starts_with(is_inside_name))
}

fn mentions(text: &str, name: &str) -> bool {
    endings(text, name).any(|at| !text[..at].ends_with(is_inside_name))
}

/// Those of these folders that a call's text names: in full, from home, from the parent or in quotes.
pub fn named_in<'a>(
    text: &str,
    roots: impl Iterator<Item = &'a StoredPath>,
    user_home: &Path,
) -> Vec<StoredPath> {
    let is_named = |root: &&StoredPath| {
        let Some(name) =
            root.file_name().and_then(|name| name.to_str()).filter(|name| text.contains(name))
        else {
            return false;
        };
        let in_full = Path::new("/").join(root.strip_prefix(user_home).unwrap_or(root));
        let spellings = [
            in_full.to_string_lossy().into_owned(),
            format!("../{name}"),
            format!("'{name}'"),
            format!("\"{name}\""),
        ];
        spellings.iter().any(|spelling| endings(text, spelling).next().is_some())
    };
    roots.filter(is_named).cloned().collect()
}
