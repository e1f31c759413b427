//! What a rule objects to.

use std::path::{Path, PathBuf};

use unclobber_base::quote;
use unclobber_config::{Config, Level, Origin, Rule};

use crate::Facts;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// A built-in rule's name, or `rule` for one of the user's.
    pub rule: &'static str,
    pub level: Level,
    /// Where the deciding setting came from.
    pub origin: Origin,
    pub paths: Vec<PathBuf>,
    /// Names the file and the numbers, and never quotes content. It reads right both before and
    /// after the fact.
    pub problem: String,
    /// One next step that works.
    pub advice: String,
    /// Whether to offer `unclobber confirm`.
    pub is_confirmable: bool,
}

impl Finding {
    /// `None` where the rule is switched off.
    pub fn new(
        rule: Rule,
        config: &Config,
        path: &Path,
        problem: String,
        advice: impl Into<String>,
    ) -> Option<Self> {
        let (level, origin) = config.level(rule);
        (level != Level::Off).then(|| Self {
            rule: rule.name(),
            level,
            origin: origin.clone(),
            paths: vec![path.to_owned()],
            problem,
            advice: advice.into(),
            is_confirmable: false,
        })
    }

    /// For a call about which the host may not put a question to the user. A question becomes a
    /// denial, and the user's answer comes through `unclobber allow`.
    pub fn without_asking(self, facts: &dyn Facts) -> Option<Self> {
        if self.level != Level::Ask {
            return Some(self);
        }
        let way_on = match self.paths.iter().find(|path| !facts.is_allowed(path)) {
            Some(path) => format!("If the task needs it, {}, then retry.", ask_to_allow(path)),
            None if self.paths.is_empty() => "Tell the user what you wanted to do.".to_owned(),
            None => return None,
        };
        let advice =
            format!("This needs the user's approval, which cannot be asked for here. {way_on}");
        Some(Self { level: Level::Deny, advice, is_confirmable: false, ..self })
    }

    pub(crate) fn confirmable(self) -> Self {
        Self { is_confirmable: true, ..self }
    }

    /// For a rule that fired because of a pattern, where no level was set for it.
    pub(crate) fn set_by(self, origin: &Origin) -> Self {
        if self.origin == Origin::Default { Self { origin: origin.clone(), ..self } } else { self }
    }
}

/// "a, b, c and 7 more".
pub fn listed(paths: &[impl AsRef<Path>], most: usize) -> String {
    let shown: Vec<_> = paths.iter().take(most).map(|path| quote::shown(path.as_ref())).collect();
    match paths.len().saturating_sub(most) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The step that only the user can approve.
pub(crate) fn ask_to_allow(path: &Path) -> String {
    format!("run `unclobber allow {}` as a call of its own, which asks the user", quote::path(path))
}
