//! The explanation, as data and as text.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use unclobber_base::Env;
use unclobber_config::{Level, Origin, Rule};
use unclobber_engine::{Check, Situation};
use unclobber_journal::audit::Entry;
use unclobber_predict::{Change, Effect, Prediction};
use unclobber_rules::Facts;

use super::effects::{self, Described};
use super::permits;
use super::subject::Subject;
use super::verdicts::{Objection, Setting, Verdict, governing, rule_named};
use crate::commands::inspect::log::view;
use crate::commands::inspect::screen::{self, BOLD, DIM, GREEN, PLAIN, Screen};

const MAX_SHOWN: usize = 20;

#[derive(Serialize, Default)]
pub struct Report {
    /// The strictest of the guards' verdicts; `None` where the call cannot be judged again.
    verdict: Option<&'static str>,
    tool: String,
    cwd: String,
    home: String,
    effects: Vec<Described>,
    opaque: bool,
    remarks: Vec<String>,
    guards: Vec<Verdict>,
    /// The confirmations and grants that bear on the call.
    permits: Vec<String>,
    /// What differs from the defaults, and the levels of a logged entry's rules.
    settings: Vec<Setting>,
    notes: Vec<String>,
    logged: Option<Entry>,
    #[serde(skip)]
    answer: Option<Entry>,
    #[serde(skip)]
    command: String,
}

impl Report {
    pub fn of(subject: Subject, env: &Env) -> Self {
        let (situation, call) = (subject.situation(env), &subject.call);
        let mut report = Self {
            tool: call.tool.clone(),
            command: unclobber_journal::mask::values(call.command().unwrap_or_default()).into(),
            cwd: situation.cwd.display().to_string(),
            home: situation.project.display().to_string(),
            notes: subject.notes.clone(),
            ..Self::default()
        };
        if subject.is_whole {
            report.judge(&subject, &situation);
        }
        if let Some(found) = &subject.logged {
            report.look_back(&found.entry, &subject, &situation);
            (report.logged, report.answer) = (Some(found.entry.clone()), found.answer.clone());
        }
        report
    }

    pub fn is_stopped(&self) -> bool {
        self.strictest() >= Some(Level::Ask)
    }

    fn strictest(&self) -> Option<Level> {
        self.guards.iter().flat_map(|guard| &guard.findings).map(|finding| finding.level).max()
    }

    fn judge(&mut self, subject: &Subject, situation: &Situation) {
        let call = &subject.call;
        let predicted = situation.predict(call);
        let verdict = |check| match &predicted {
            Ok(prediction) => {
                Verdict::of(check, call, prediction, &subject.situation(&situation.env))
            }
            Err(error) => Verdict::failed(check, error),
        };
        self.guards = Check::ALL.map(verdict).into();
        self.verdict = Some(self.strictest().map_or("pass", |level| screen::level(level).0));

        let prediction = predicted.unwrap_or_else(|_| Prediction::opaque());
        self.guards.push(Verdict::of_drift(call, &prediction));
        let describe = |effect| effects::describe(effect, situation);
        self.effects = prediction.effects.iter().map(describe).collect();
        self.permits = permits::in_force(call, &prediction, situation);
        (self.opaque, self.remarks) = (prediction.opaque, effects::remarks(&prediction));
        let paths = prediction.effects.iter().take(MAX_SHOWN).map(|effect| &*effect.path);
        for path in paths.chain([situation.project()]) {
            for rule in Rule::ALL {
                let config = situation.config(governing(rule, Some(path), situation));
                if *config.level(rule).1 != Origin::Default {
                    self.add_setting(Setting::level(rule, &config));
                }
            }
            Setting::thresholds(&situation.config(path)).for_each(|set| self.add_setting(set));
            if let Some(file) = situation.config(path).unaccepted() {
                let note = format!("Ignored until the user runs `{}`: {file}.", file.command());
                if !self.notes.contains(&note) {
                    self.notes.push(note);
                }
            }
        }
    }

    /// What can be said of a logged call even without its input.
    fn look_back(&mut self, entry: &Entry, subject: &Subject, situation: &Situation) {
        let rules = [&entry.rule].into_iter().chain(&entry.also);
        for rule in rules.filter_map(|name| rule_named(name)) {
            let path = governing(rule, entry.paths.first().map(Path::new), situation);
            self.add_setting(Setting::level(rule, &situation.config(path)));
        }
        let needs_only_paths = matches!(rule_named(&entry.rule), Some(Rule::Outside | Rule::Zone));
        if !subject.is_whole && needs_only_paths && entry.cwd.is_some() {
            let effects = entry.paths.iter().map(|path| Effect::new(path.into(), Change::Touch));
            let prediction = Prediction { effects: effects.collect(), ..Prediction::default() };
            self.guards.push(Verdict::of(Check::Boundary, &subject.call, &prediction, situation));
            self.notes.push("The verdict above is on the logged paths alone.".into());
        }
    }

    fn add_setting(&mut self, setting: Setting) {
        if !self.settings.contains(&setting) {
            self.settings.push(setting);
        }
    }

    pub fn write(&self, screen: &mut Screen) -> io::Result<()> {
        match &self.logged {
            Some(entry) => view::write_full(screen, entry, self.answer.as_ref())?,
            None => {
                screen.heading(&format!("{} call", self.tool))?;
                screen.field("command", &self.command)?;
                screen.field("folder", &screen.path(Path::new(&self.cwd)))?;
                screen.field("project", &screen.path(Path::new(&self.home)))?;
            }
        }
        let now = if self.logged.is_some() { " now" } else { "" };
        if self.verdict.is_some() {
            section(screen, &format!("Effects{now}"))?;
            self.write_effects(screen)?;
        }
        if !self.guards.is_empty() {
            section(screen, &format!("Verdicts{now}"))?;
            self.guards.iter().try_for_each(|verdict| write_verdict(screen, verdict))?;
        }
        if !self.permits.is_empty() {
            section(screen, &format!("Permits{now}"))?;
            for permit in self.permits.iter().take(MAX_SHOWN) {
                screen.paragraph(2, PLAIN, &screen.short(permit))?;
            }
            write_rest(screen, 2, self.permits.len())?;
        }
        if !self.settings.is_empty() {
            section(screen, &format!("Settings{now}"))?;
            self.settings.iter().try_for_each(|setting| write_setting(screen, 2, setting))?;
        }
        writeln!(screen)?;
        if self.verdict.is_some() {
            screen.heading(match self.strictest() {
                Some(Level::Deny) => "The call would be blocked.",
                Some(Level::Ask) => "The user would be asked.",
                Some(_) => "The call would run, and the user would be warned.",
                None => "The call would run.",
            })?;
        }
        self.notes.iter().try_for_each(|note| screen.paragraph(0, DIM, note))
    }

    fn write_effects(&self, screen: &mut Screen) -> io::Result<()> {
        for Described { change, path, detail, place, opened_by, listed } in
            self.effects.iter().take(MAX_SHOWN)
        {
            let place = if *place == "home" { String::new() } else { format!(" ({place})") };
            let comma = if detail.is_empty() { "" } else { ", " };
            let text = screen.short(&format!("{path}{place}{comma}{detail}"));
            screen.field(change, &unclobber_base::quote::printable(&text))?;
            opened_by
                .iter()
                .chain(listed)
                .try_for_each(|line| screen.paragraph(12, DIM, &screen.short(line)))?;
        }
        write_rest(screen, 2, self.effects.len())?;
        self.remarks.iter().try_for_each(|line| screen.paragraph(2, PLAIN, &screen.short(line)))
    }
}

fn section(screen: &mut Screen, title: &str) -> io::Result<()> {
    writeln!(screen)?;
    screen.heading(title)
}

fn write_rest(screen: &mut Screen, indent: usize, all: usize) -> io::Result<()> {
    match all.saturating_sub(MAX_SHOWN) {
        0 => Ok(()),
        more => screen.paragraph(indent, DIM, &format!("… and {more} more; --json has them all")),
    }
}

fn write_verdict(screen: &mut Screen, verdict: &Verdict) -> io::Result<()> {
    let (style, text) = match (verdict.findings.first(), verdict.verdict) {
        (Some(first), text) => (screen::level(first.level).1, text),
        (None, "skips") => (DIM, "skips the call"),
        (None, "measures") => (PLAIN, "measures what the call really changes"),
        (None, text) => (GREEN, text),
    };
    let text = screen.paint(style, text);
    writeln!(screen, "  {:21}  {text}", verdict.guard)?;
    for finding in verdict.findings.iter().take(MAX_SHOWN) {
        let Objection { rule, problem, advice, settings, .. } = finding;
        screen.paragraph(6, BOLD, &screen.short(&format!("[{rule}] {problem}")))?;
        let offer = " If the loss is intended, `unclobber confirm` lets it through.";
        let offer = if finding.confirmable { offer } else { "" };
        screen.paragraph(6, PLAIN, &format!("{advice}{offer}"))?;
        settings.iter().try_for_each(|setting| write_setting(screen, 6, setting))?;
    }
    write_rest(screen, 6, verdict.findings.len())
}

fn write_setting(screen: &mut Screen, indent: usize, setting: &Setting) -> io::Result<()> {
    let text = screen.short(&format!("{}, from {}", setting.setting, setting.origin));
    screen.paragraph(indent, if indent > 2 { DIM } else { PLAIN }, &text)
}
