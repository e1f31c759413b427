//! What a replay found, as data and as text.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;
use unclobber_base::quote;
use unclobber_base::text::count;
use unclobber_config::{Level, Rule};
use unclobber_engine::report::by_strictness;
use unclobber_journal::mask;
use unclobber_rules::Finding;

use super::judge::Judgement;
use super::session::Session;
use super::steps::RecordedCall;
use crate::commands::inspect::screen::{self, BOLD, DIM, GREEN, PLAIN, Screen, YELLOW, bar};
use unclobber_hosts::transcript::Ending;

const MAX_FINDINGS_SHOWN: usize = 6;
const COMMAND_CHARS_SHOWN: usize = 200;

/// Why a call cannot be judged. Where several apply, the first is given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Home,
    Content,
    Stale,
    Git,
    Owner,
    Existence,
    Encoding,
}

impl Cause {
    fn describe(self) -> &'static str {
        match self {
            Self::Home => "the project's folder is gone, so its boundary is not known",
            Self::Content => "the file's content is not recorded in full",
            Self::Stale => "the file may have changed since it was recorded",
            Self::Git => "it depends on what git had at the time",
            Self::Owner => "it depends on who created the file",
            Self::Existence => "it depends on which files were there",
            Self::Encoding => "line endings and encodings are not recorded",
        }
    }
}

#[derive(Default, Serialize)]
pub struct Report {
    pub sessions: usize,
    /// The calls that the guards would have seen. Each is counted once below.
    pub calls: usize,
    deny: usize,
    ask: usize,
    warn: usize,
    pass: usize,
    unjudged: BTreeMap<Cause, usize>,
    /// Of the passes, those whose writes cannot be predicted.
    opaque: usize,
    by_rule: BTreeMap<&'static str, usize>,
    objections: Vec<Listed>,
    unjudged_calls: Vec<Listed>,
    pub bad_lines: usize,
    pub problems: BTreeSet<String>,
}

#[derive(Serialize)]
struct Listed {
    time: Option<Timestamp>,
    session: String,
    call: String,
    home: String,
    tool: String,
    /// Masked as in the log.
    command: Option<String>,
    /// Whether a hook or the user refused the call at the time.
    refused: bool,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Objected { verdict: Level, findings: Vec<Objection> },
    Unjudged { cause: Cause, rule: Option<&'static str>, paths: Vec<String> },
}

#[derive(Serialize)]
struct Objection {
    rule: &'static str,
    level: Level,
    paths: Vec<String>,
    problem: String,
}

impl From<Finding> for Objection {
    fn from(Finding { rule, level, paths, problem, .. }: Finding) -> Self {
        let paths = paths.iter().map(|path| path.display().to_string()).collect();
        Self { rule: rule.name(), level, paths, problem }
    }
}

impl Report {
    pub fn add(
        &mut self,
        call: &RecordedCall,
        session: &Session,
        judged: &Judgement,
        lists_unjudged: bool,
    ) {
        let listed = |outcome| Listed {
            time: call.time,
            session: session.id.clone(),
            call: call.told.call.id.clone(),
            home: session.today.project.display().to_string(),
            tool: call.tool().into(),
            command: call.command().map(mask::command),
            refused: call.ending == Ending::Refused,
            outcome,
        };
        self.calls += 1;
        let findings = by_strictness(judged.findings.clone());
        if let Some(&Finding { level: verdict, rule, .. }) = findings.first() {
            *self.by_rule.entry(rule.name()).or_default() += 1;
            *match verdict {
                Level::Deny => &mut self.deny,
                Level::Ask => &mut self.ask,
                Level::Warn | Level::Off => &mut self.warn,
            } += 1;
            let findings = findings.into_iter().map(Into::into).collect();
            self.objections.push(listed(Outcome::Objected { verdict, findings }));
        } else if let Some((cause, rule)) = judged.doubt {
            *self.unjudged.entry(cause).or_default() += 1;
            if lists_unjudged {
                let effects =
                    &judged.other_prediction.as_ref().unwrap_or(&judged.prediction).effects;
                let paths = effects.iter().map(|it| it.path.display().to_string()).collect();
                self.unjudged_calls.push(listed(Outcome::Unjudged {
                    cause,
                    rule: rule.map(Rule::name),
                    paths,
                }));
            }
        } else {
            self.pass += 1;
            self.opaque += usize::from(judged.prediction.opaque);
        }
    }

    pub fn add_unreadable(&mut self, path: &Path, error: &io::Error) {
        self.problems.insert(format!("cannot read {}: {error}", quote::shown(path)));
    }

    pub fn merge(mut self, mut other: Self) -> Self {
        self.sessions += other.sessions;
        self.calls += other.calls;
        self.deny += other.deny;
        self.ask += other.ask;
        self.warn += other.warn;
        self.pass += other.pass;
        self.opaque += other.opaque;
        self.bad_lines += other.bad_lines;
        other.unjudged.iter().for_each(|(key, n)| *self.unjudged.entry(*key).or_default() += n);
        other.by_rule.iter().for_each(|(key, n)| *self.by_rule.entry(key).or_default() += n);
        self.objections.append(&mut other.objections);
        self.unjudged_calls.append(&mut other.unjudged_calls);
        self.problems.append(&mut other.problems);
        self
    }

    pub fn in_order(mut self) -> Self {
        self.objections.sort_by_key(|call| call.time);
        self.unjudged_calls.sort_by_key(|call| call.time);
        self
    }

    pub fn is_clean(&self) -> bool {
        self.deny + self.ask == 0 && self.problems.is_empty()
    }

    pub fn write(&self, screen: &mut Screen, lists_unjudged: bool) -> io::Result<()> {
        write_calls(screen, "Not judged", &self.unjudged_calls)?;
        write_calls(screen, "The guards would have objected", &self.objections)?;
        let (calls, sessions) = (count(self.calls, "call"), count(self.sessions, "session"));
        screen.heading(&format!("{calls} in {sessions}"))?;
        let unjudged = self.unjudged.values().sum();
        let rows = [
            (self.deny, screen::RED, "would have been blocked"),
            (self.ask, YELLOW, "would have been put to the user"),
            (self.warn, YELLOW, "would have run with a warning"),
            (self.pass, GREEN, "would have run"),
            (unjudged, PLAIN, "cannot be judged from the record"),
        ];
        for (number, style, text) in rows.into_iter().filter(|row| row.0 > 0) {
            let number = number.to_string();
            let number = screen.paint(style, &number);
            writeln!(screen, "{number:>7}  {text}")?;
        }
        for (cause, number) in &self.unjudged {
            screen.paragraph(7, DIM, &format!("{number:>7}  {}", cause.describe()))?;
        }
        self.write_rules(screen)?;
        let opaque = format!(
            "{} that would have run may have written in ways that cannot be predicted. The drift \
                guard measures those as they happen, which a replay cannot.",
            count(self.opaque, "call")
        );
        let empty = "No call that the guards would see is recorded in what was selected.";
        let notes = [
            (self.calls == 0 && self.problems.is_empty(), empty.into()),
            (self.opaque > 0, opaque),
            (unjudged > 0 && !lists_unjudged, "--unjudged lists the calls not judged.".into()),
            (self.bad_lines > 0, format!("Skipped {}.", count(self.bad_lines, "bad line"))),
        ];
        let notes: Vec<_> = notes.into_iter().filter(|note| note.0).map(|note| note.1).collect();
        if !notes.is_empty() {
            writeln!(screen)?;
            screen.paragraph(0, DIM, &notes.join(" "))?;
        }
        Ok(())
    }

    fn write_rules(&self, screen: &mut Screen) -> io::Result<()> {
        let mut rules: Vec<_> = self.by_rule.iter().collect();
        rules.sort_by_key(|(_, number)| std::cmp::Reverse(**number));
        let Some(&(_, &most)) = rules.first() else { return Ok(()) };
        let width = rules.iter().map(|(rule, _)| rule.len()).max().unwrap_or(0);
        writeln!(screen)?;
        screen.heading("By rule")?;
        for (rule, number) in rules {
            let bar = bar(*number, most);
            let bar = screen.paint(YELLOW, &bar);
            writeln!(screen, "{number:>7}  {rule:width$}  {bar}")?;
        }
        Ok(())
    }
}

fn write_calls(screen: &mut Screen, title: &str, calls: &[Listed]) -> io::Result<()> {
    let mut session = None;
    for call in calls {
        if session.is_none() {
            screen.heading(title)?;
        }
        if session.replace(&call.session) != Some(&call.session) {
            writeln!(screen)?;
            let home = screen.path(Path::new(&call.home));
            screen.paragraph(0, DIM, &format!("{home}, session {}", call.session))?;
        }
        call.write(screen)?;
    }
    if session.is_some() { writeln!(screen) } else { Ok(()) }
}

impl Listed {
    fn write(&self, screen: &mut Screen) -> io::Result<()> {
        let ((name, style), lines): (_, Vec<_>) = match &self.outcome {
            Outcome::Objected { verdict, findings } => {
                let shown = findings.iter().take(MAX_FINDINGS_SHOWN);
                let lines = shown.map(|it| format!("[{}] {}", it.rule, it.problem));
                (screen::level(*verdict), lines.collect())
            }
            Outcome::Unjudged { cause, rule, paths } => {
                let rule = rule.map(|rule| format!("[{rule}?] ")).unwrap_or_default();
                let paths = unclobber_rules::listed(paths, 3);
                let colon = if paths.is_empty() { "" } else { ": " };
                (("open", PLAIN), vec![format!("{rule}{paths}{colon}{}.", cause.describe())])
            }
        };
        let time = self.time.map(|time| screen.time(time)).unwrap_or_default();
        let (name, tool) = (screen.paint(style, name), screen.paint(BOLD, &self.tool));
        let refused = screen.paint(DIM, if self.refused { "  (refused at the time)" } else { "" });
        writeln!(screen, "  {time}  {name:4}  {tool}{refused}")?;
        if let Some(command) = &self.command {
            let cut = command.floor_char_boundary(COMMAND_CHARS_SHOWN);
            let more = if cut < command.len() { " …" } else { "" };
            screen.paragraph(6, DIM, &format!("$ {}{more}", &command[..cut]))?;
        }
        lines.iter().try_for_each(|line| screen.paragraph(6, PLAIN, &screen.short(line)))
    }
}
