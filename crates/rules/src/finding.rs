//! What a rule objects to.

use std::path::{Path, PathBuf};

use unclobber_base::quote;
use unclobber_config::{Config, Level, Origin, Rule};

use crate::Facts;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    /// The rule behind a finding that was restated after the call.
    pub cause: Option<Rule>,
    pub level: Level,
    /// Where the deciding setting came from.
    pub origin: Origin,
    pub paths: Vec<PathBuf>,
    /// Names the file and the numbers, and never quotes content.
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
        let finding = Self::fixed(rule, level, vec![path.to_owned()], problem, advice);
        (level != Level::Off).then(|| Self { origin: origin.clone(), ..finding })
    }

    /// A finding whose level no setting changes.
    pub fn fixed(
        rule: Rule,
        level: Level,
        paths: Vec<PathBuf>,
        problem: String,
        advice: impl Into<String>,
    ) -> Self {
        let (origin, advice) = (Origin::Default, advice.into());
        Self { rule, cause: None, level, origin, paths, problem, advice, is_confirmable: false }
    }

    /// A finding whose level is set for the session's project, wherever its paths are.
    pub(crate) fn in_project(
        rule: Rule,
        paths: Vec<PathBuf>,
        problem: String,
        advice: impl Into<String>,
        facts: &dyn Facts,
    ) -> Option<Self> {
        let project = facts.project();
        Some(Self { paths, ..Self::new(rule, &facts.config(project), project, problem, advice)? })
    }

    pub fn receipt(paths: Vec<PathBuf>, problem: String, facts: &dyn Facts) -> Option<Self> {
        Self::in_project(Rule::Receipt, paths, problem, "If this was not intended, undo it.", facts)
    }

    /// The same objection after the fact, under the rule that reports such things.
    pub fn restated(self, rule: Rule, facts: &dyn Facts) -> Option<Self> {
        let path = self.paths.first()?;
        let problem = format!("({}) {}", self.rule, self.problem);
        let restated = Self::new(rule, &facts.config(path), path, problem, self.advice)?;
        let level = restated.level.min(self.level);
        Some(Self { cause: Some(self.rule), level, paths: self.paths, ..restated })
    }

    pub fn is_about(&self, path: &Path) -> bool {
        self.paths.iter().any(|known| known == path)
    }

    pub(crate) fn advising(self, advice: &str) -> Self {
        Self { advice: advice.into(), ..self }
    }

    /// For a call about which the host may not put a question to the user. A question becomes a
    /// denial, and the user's answer comes through `unclobber allow`.
    pub fn without_asking(self, facts: &dyn Facts) -> Option<Self> {
        if self.level != Level::Ask {
            return Some(self);
        }
        let way_on = match self.paths.iter().find(|path| !facts.is_allowed(path)) {
            Some(path) => {
                format!("If the task needs it, {}, then retry.", ask_to_allow(path, facts))
            }
            None if self.rule == Rule::Irreversible => self.advice.clone(),
            None if self.paths.is_empty() => "Tell the user what you wanted to do.".to_owned(),
            None => return None,
        };
        let advice =
            format!("This needs the user's approval, which cannot be asked for here. {way_on}");
        Some(Self { level: Level::Deny, advice, is_confirmable: false, ..self })
    }

    /// For one of the commands that are the user's alone, on a host that can never ask them.
    pub fn left_to_the_user(self) -> Self {
        let advice = "Only the user can do this, and they cannot be asked from here. \
            Ask them to run that command in a terminal of their own.";
        Self { level: Level::Deny, is_confirmable: false, ..self }.advising(advice)
    }

    /// `outside` where the host really asks, so that the user's answer can open the place.
    pub fn as_question_about_outside(self) -> Self {
        let advice = "Approval opens that file, or its repository, to this project for 12 hours. \
            Without it, keep to the project or a temp folder.";
        Self { level: Level::Ask, ..self }.advising(advice)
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
pub(crate) fn ask_to_allow(path: &Path, facts: &dyn Facts) -> String {
    let command = format!("`unclobber allow {}`", quote::path(path));
    match facts.can_ask() {
        true => format!("run {command} as a call of its own, which asks the user"),
        false => format!("ask the user to run {command} in a terminal of their own"),
    }
}
