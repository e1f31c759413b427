//! What each guard says, and the settings behind it.

use std::path::Path;

use serde::Serialize;
use unclobber_config::{Config, Level, Origin, Rule, Thresholds};
use unclobber_engine::{Check, DriftGuard, Guard, Situation, report};
use unclobber_model::{Action, Call};
use unclobber_predict::Prediction;
use unclobber_rules::{Facts, Finding};

use crate::commands::inspect::screen;

#[derive(Serialize)]
pub struct Verdict {
    pub guard: &'static str,
    /// `pass`, `warn`, `ask` or `deny`; for the drift guard, `measures` or `skips`.
    pub verdict: &'static str,
    pub findings: Vec<Objection>,
}

#[derive(Serialize)]
pub struct Objection {
    pub rule: &'static str,
    pub level: Level,
    pub paths: Vec<String>,
    pub problem: String,
    pub advice: String,
    pub confirmable: bool,
    pub settings: Vec<Setting>,
}

#[derive(Serialize, PartialEq)]
pub struct Setting {
    pub setting: String,
    pub origin: String,
}

impl Setting {
    fn new(setting: impl Into<String>, origin: &Origin) -> Self {
        Self { setting: setting.into(), origin: origin.to_string() }
    }

    pub fn level(rule: Rule, config: &Config) -> Self {
        let (level, origin) = config.level(rule);
        Self::new(format!("levels.{} = \"{}\"", rule.name(), screen::level(level).0), origin)
    }

    /// Each threshold that a file sets.
    pub fn thresholds(config: &Config) -> impl Iterator<Item = Self> {
        type Get = fn(&Thresholds) -> Option<usize>;
        let keys: [(&str, Get); 4] = [
            ("shrink_lines", |set| set.shrink_lines),
            ("shrink_percent", |set| set.shrink_percent.map(Into::into)),
            ("edit_percent", |set| set.edit_percent.map(Into::into)),
            ("edit_min_lines", |set| set.edit_min_lines),
        ];
        keys.into_iter().filter_map(|(key, get)| {
            let (value, origin) = config.strongest(|file| get(&file.thresholds))?;
            Some(Self::new(format!("thresholds.{key} = {value}"), origin))
        })
    }
}

pub fn rule_named(name: &str) -> Option<Rule> {
    Rule::ALL.into_iter().find(|rule| rule.name() == name)
}

/// The path whose project's settings decide a rule.
pub fn governing<'a>(rule: Rule, path: Option<&'a Path>, facts: &'a dyn Facts) -> &'a Path {
    let is_the_sessions = matches!(rule, Rule::Outside | Rule::SelfProtection | Rule::Drift);
    path.filter(|_| !is_the_sessions).unwrap_or(facts.project())
}

impl Verdict {
    pub fn of(check: Check, call: &Call, prediction: &Prediction, situation: &Situation) -> Self {
        let findings = match check.verdict(call, prediction, situation) {
            Ok(findings) => report::by_strictness(findings),
            Err(error) => return Self::failed(check, &error),
        };
        Self {
            guard: check.guard_name(),
            verdict: findings.first().map_or("pass", |first| screen::level(first.level).0),
            findings: findings.into_iter().map(|finding| objection(finding, situation)).collect(),
        }
    }

    pub fn failed(check: Check, error: &dyn std::error::Error) -> Self {
        let objection = Objection {
            rule: "error",
            level: Level::Deny,
            paths: Vec::new(),
            problem: format!("The call cannot be checked: {error}."),
            advice: "A call that cannot be checked is blocked.".into(),
            confirmable: false,
            settings: Vec::new(),
        };
        Self { guard: check.guard_name(), verdict: "deny", findings: vec![objection] }
    }

    pub fn of_drift(call: &Call, prediction: &Prediction) -> Self {
        let skips = prediction.is_read_only() && call.action != Action::EnterWorktree;
        let verdict = if skips { "skips" } else { "measures" };
        Self { guard: DriftGuard::NAME, verdict, findings: Vec::new() }
    }
}

fn objection(finding: Finding, facts: &dyn Facts) -> Objection {
    let mut settings = Vec::new();
    match Some(finding.rule).filter(|rule| Rule::ALL.contains(rule)) {
        Some(rule) => {
            let path = finding.paths.first().map(AsRef::as_ref);
            let config = facts.config(governing(rule, path, facts));
            if *config.level(rule).1 != finding.origin {
                settings.push(Setting::new("a pattern in [paths]", &finding.origin));
            } else {
                settings.push(Setting::level(rule, &config));
            }
            settings.extend(Setting::thresholds(&config).filter(|_| rule == Rule::Shrink));
        }
        None if finding.origin == Origin::Default => {}
        None => settings.push(Setting::new("a [[rule]]", &finding.origin)),
    }
    Objection {
        rule: finding.rule.name(),
        level: finding.level,
        paths: finding.paths.iter().map(|path| path.display().to_string()).collect(),
        problem: finding.problem,
        advice: finding.advice,
        confirmable: finding.is_confirmable,
        settings,
    }
}
