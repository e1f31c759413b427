//! One call, judged under each reading of the record.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use unclobber_base::path::normalize;
use unclobber_config::{Level, Rule};
use unclobber_engine::editing;
use unclobber_model::Action;
use unclobber_predict::{Change, Context, Outcome, Prediction, predict};
use unclobber_rules::{Facts, Finding, Intent, Place, Scope, is_worth_protecting};

use super::disk::{RecordedDisk, Unknown};
use super::facts::RecordedFacts;
use super::files::Created;
use super::report::Cause;
use super::session::{Seen, Session};
use super::steps::RecordedCall;

pub struct Judgement {
    /// With every path that the record says nothing about taken as absent.
    pub prediction: Prediction,
    /// With those paths taken as present, where that differs.
    pub other_prediction: Option<Prediction>,
    /// What every reading objects to.
    pub findings: Vec<Finding>,
    /// Why more might be objected to, and by which rule if that is known.
    pub doubt: Option<Doubt>,
}

pub type Doubt = (Cause, Option<Rule>);

/// The file that a file tool names.
pub fn target(call: &RecordedCall, session: &Session) -> Option<PathBuf> {
    let (Action::Read { path } | Action::Write { path, .. } | Action::Edit { path, .. }) =
        &call.told.call.action
    else {
        return None;
    };
    let named = session.today.env.expand_tilde(path);
    Some(session.layout.resolve(&normalize(&call.cwd.join(named))))
}

/// `None` for a call that lacks an argument, which the host rejects itself.
pub fn judge(call: &RecordedCall, session: &Session, seen: &Seen) -> Option<Judgement> {
    let target = target(call, session);
    let replaced = match &call.told.call.action {
        Action::Edit { replacements, .. } if replacements.len() == 1 => Some(&*replacements[0].old),
        _ => None,
    };
    let read = |unknown| {
        let mut disk = RecordedDisk::new(&session.files, &session.layout, call, unknown);
        let prediction = translate(session, &disk, call)?;
        let mut of_excerpt = None;
        let is_blind = prediction.effects.iter().any(|effect| effect.change == Change::Edit(None));
        if let Some(path) = target.as_deref().filter(|_| is_blind && replaced.is_some()) {
            disk = RecordedDisk::new(&session.files, &session.layout, call, unknown);
            disk.excerpt = replaced.map(|text| (path, text));
            of_excerpt = translate(session, &disk, call);
        }
        let judged = of_excerpt.as_ref().unwrap_or(&prediction);
        let reading = Reading { call, session, seen, disk: &disk, prediction: judged };
        let (findings, doubt) = reading.judge();
        let judgement = Judgement { prediction, other_prediction: None, findings, doubt };
        Some((judgement, disk.has_assumed.get()))
    };
    let (mut judgement, has_assumed) = read(Unknown::Absent)?;
    if has_assumed {
        let (other, _) = read(Unknown::Present)?;
        let (agreed, disputed) = split(&judgement.findings, &other.findings);
        let disputed = disputed.map(|rule| (Cause::Existence, Some(rule)));
        judgement.doubt = disputed.or(judgement.doubt).or(other.doubt);
        judgement.findings = agreed;
        judgement.other_prediction =
            Some(other.prediction).filter(|it| *it != judgement.prediction);
    }
    Some(judgement)
}

fn translate(session: &Session, disk: &RecordedDisk, call: &RecordedCall) -> Option<Prediction> {
    let context = Context { cwd: &call.cwd, disk, ..session.today.context() };
    disk.reads_settings.set(matches!(call.told.call.action, Action::Mcp { .. }));
    let prediction = predict(&call.told.call, &context);
    disk.reads_settings.set(false);
    prediction.ok()
}

/// The findings that both lists have, and a rule that only one of them has.
fn split(one: &[Finding], other: &[Finding]) -> (Vec<Finding>, Option<Rule>) {
    let is_in = |list: &[Finding], finding: &Finding| {
        list.iter().any(|it| it.rule == finding.rule && it.paths.first() == finding.paths.first())
    };
    let agreed: Vec<_> = one.iter().filter(|finding| is_in(other, finding)).cloned().collect();
    let disputed = one.iter().chain(other).find(|finding| !is_in(&agreed, finding));
    (agreed, disputed.map(|finding| finding.rule))
}

struct Reading<'a> {
    call: &'a RecordedCall,
    session: &'a Session,
    seen: &'a Seen,
    disk: &'a RecordedDisk<'a>,
    prediction: &'a Prediction,
}

impl Reading<'_> {
    fn facts(&self, is_lenient: bool) -> RecordedFacts<'_> {
        let Self { session, seen, disk, .. } = *self;
        RecordedFacts { session, seen, disk, is_lenient, doubt: Cell::default() }
    }

    fn apply_rules(&self, facts: &RecordedFacts) -> Vec<Finding> {
        let intent = Intent { call: &self.call.told.call, prediction: self.prediction };
        let mut outcome = Outcome::new(editing(intent.call), self.disk);
        self.prediction.effects.iter().for_each(|effect| outcome.apply(effect));
        let judge = |scope| {
            let changes = facts.changes(&outcome, self.prediction, scope);
            unclobber_rules::judge(&changes, Some(intent), scope, facts)
        };
        [Scope::Headings, Scope::Content, Scope::Places].into_iter().flat_map(judge).collect()
    }

    fn judge(&self) -> (Vec<Finding>, Option<Doubt>) {
        let strict = self.facts(false);
        let (mut findings, mut doubt) = (self.apply_rules(&strict), None);
        if let Some(cause) = strict.doubt.get().filter(|_| !findings.is_empty()) {
            let disputed;
            (findings, disputed) = split(&self.apply_rules(&self.facts(true)), &findings);
            doubt = disputed.map(|rule| (cause, Some(rule)));
        }
        findings.retain(|finding| {
            let lack = self.lack(finding);
            doubt = lack.or(doubt);
            lack.is_none()
        });
        (findings, doubt.or_else(|| self.blind_spot(&strict)))
    }

    /// What the record lacks to support a finding.
    fn lack(&self, finding: &Finding) -> Option<Doubt> {
        let is = |rules: &[Rule]| rules.contains(&finding.rule);
        let is_among = |paths: &[PathBuf]| finding.paths.iter().any(|path| paths.contains(path));
        let (missed, stale) = (self.disk.missed.borrow(), self.disk.stale.borrow());
        let cause = match () {
            () if is(&[Rule::Outside, Rule::Zone, Rule::Locked]) => return None,
            // An edit spells out both the lines that go and the comment that stands in for them.
            () if is(&[Rule::Placeholder])
                && matches!(self.call.told.call.action, Action::Edit { .. }) =>
            {
                return None;
            }
            () if is(&[Rule::SelfProtection])
                && !finding.paths.iter().any(|path| is_json(path)) =>
            {
                return None;
            }
            () if is(&[Rule::ProtectedHeading]) => return Some((Cause::Content, None)),
            () if is_among(&missed) => return Some((Cause::Content, None)),
            () if self.disk.excerpt.is_some() && is_among(&stale) => Cause::Content,
            () if !stale.is_empty() && !finding.paths.is_empty() => Cause::Stale,
            () if is(&[Rule::Encoding]) => Cause::Encoding,
            () => return None,
        };
        Some((cause, Some(finding.rule)))
    }

    /// A write to a file that matters, which passed only for want of that file's content.
    fn blind_spot(&self, facts: &RecordedFacts) -> Option<Doubt> {
        let matters = |path: &Path| {
            self.session.files.get(path).is_none_or(|file| file.created != Created::Yes)
                && facts.place(path) != Place::Temp
                && is_worth_protecting(path, facts)
                && facts.config(path).level(Rule::Shrink).0 != Level::Off
        };
        let missed = self.disk.missed.borrow().clone();
        let is_blind = self.prediction.effects.iter().any(|effect| {
            let needs_content = match &effect.change {
                Change::Edit(None) => missed.contains(&effect.path),
                // Whether so deep a cut halves the file depends on the rest of it.
                Change::Edit(Some(new)) => {
                    self.disk.excerpt.is_some_and(|(_, old)| new.len() * 2 < old.len())
                }
                Change::Copy { from } | Change::Move { from } => {
                    missed.contains(from) && self.session.files.get(&effect.path).is_some()
                }
                _ => false,
            };
            needs_content && matters(&effect.path)
        });
        let note = self.prediction.heading.as_ref().and_then(|heading| heading.note.as_ref());
        // A pattern that matched nothing among the recorded files may have matched others.
        let is_listed_in_part = self.call.command().is_some_and(|command| {
            missed.iter().any(|path| path.is_dir())
                && ["rm ", "-delete"].iter().any(|word| command.contains(word))
        });
        match () {
            () if is_blind || note.is_some_and(|note| missed.contains(note)) => {
                Some((Cause::Content, None))
            }
            () => is_listed_in_part.then_some((Cause::Existence, None)),
        }
    }
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}
