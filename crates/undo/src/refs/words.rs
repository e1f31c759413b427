//! Refs and their moves as people name them.

use unclobber_base::quote;
use unclobber_model::{RefMove, Target};

use crate::Subject;

impl Subject {
    /// A ref as people call it, such as "branch main".
    pub fn ref_in_words(name: &str) -> String {
        let words = match name {
            RefMove::STASH => "the stash".into(),
            RefMove::INDEX => "the index".into(),
            _ if name.starts_with("rebase") => "the rebase".into(),
            _ => name.replacen("refs/heads/", "branch ", 1).replacen("refs/tags/", "tag ", 1),
        };
        quote::printable(&words).into_owned()
    }
}

/// A move in a few words. `None` for an index that only followed its commit.
pub fn describe(moved: &RefMove) -> Option<String> {
    let short = |target: &Target| match target {
        Target::Branch(name) => {
            quote::printable(name.trim_start_matches("refs/heads/")).into_owned()
        }
        other => other.object().unwrap_or_default().chars().take(7).collect(),
    };
    let name = Subject::ref_in_words(&moved.name);
    Some(match (&*moved.name, &moved.old, &moved.new) {
        (_, Some(Target::Index(old)), Some(Target::Index(new))) => {
            (old.staged != new.staged).then(|| "staged changes".to_owned())?
        }
        (RefMove::HEAD, None, _) => "repository created".into(),
        (RefMove::HEAD, _, None) => "repository deleted".into(),
        (RefMove::STASH, _, Some(new)) => format!("stash {} added", short(new)),
        (RefMove::STASH, Some(old), _) => format!("stash {} dropped", short(old)),
        (mark, _, new) if RefMove::UNFINISHED.contains(&mark) => {
            let what = mark
                .split(['_', '-'])
                .next()
                .unwrap_or(mark)
                .to_lowercase()
                .replace("cherry", "cherry-pick");
            format!("{what} {}", if new.is_some() { "left unfinished" } else { "ended" })
        }
        (_, Some(old), Some(new)) => format!("{name} {} → {}", short(old), short(new)),
        (_, _, Some(new)) => format!("{name} created at {}", short(new)),
        (_, old, None) => format!("{name} deleted at {}", short(old.as_ref()?)),
    })
}
