//! Follows one session: what its agents saw, and what became of its files.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use unclobber_base::Env;
use unclobber_engine::Situation;
use unclobber_engine::checking::lines_shown;
use unclobber_model::Action;
use unclobber_observe::Repo;
use unclobber_predict::{Change, Context, Disk, Effect, GitAction, Prediction, Request};
use unclobber_rules::Facts;
use unclobber_rules::lines::{self, AsItIs};
use unclobber_transcript::TranscriptFile;

use super::Replay;
use super::disk::{Layout, RecordedDisk, Unknown};
use super::files::{Files, Own};
use super::judge::{self, Judgement};
use super::recorded::Recorded;
use super::report::Report;
use super::steps::{self, Call, Ending, Step, What};

/// The hashes of the lines that an agent has been shown.
pub type Seen = HashSet<u64, BuildHasherDefault<AsItIs>>;

pub struct Session {
    pub id: String,
    /// Today's settings, and where each path lies. It is asked nothing about contents.
    pub today: Situation,
    pub is_home_gone: bool,
    pub layout: Layout,
    pub files: Files,
    pub worktrees: Vec<PathBuf>,
    /// Folders that the user added to the host, or allowed.
    pub opened: Vec<PathBuf>,
    pub allowed: Vec<PathBuf>,
    pub confirmed: Vec<PathBuf>,
    /// The paths of the last objection, which is what a block's id stands for.
    objected: Vec<PathBuf>,
}

#[derive(Default)]
struct Agent {
    seen: Seen,
    /// The model sees no result of a turn until it has issued all of that turn's calls.
    arriving: Vec<u64>,
}

pub fn replay(files: &[TranscriptFile], replay: &Replay) -> Report {
    let (mut report, mut session) = (Report::default(), None);
    let mut agents: HashMap<String, Agent> = HashMap::new();
    steps::for_each(files, &replay.progress, &mut report, |step, report| {
        if !step.cwd.is_absolute() {
            report.bad_lines += 1;
            return true;
        }
        let session = session.get_or_insert_with(|| Session::starting_with(&step, replay.env));
        let agent = agents.entry(step.agent.clone()).or_default();
        let project = replay.args.project.as_ref();
        let is_wanted = project.is_none_or(|folder| session.today.launch_dir.starts_with(folder));
        if is_wanted {
            session.take(step, agent, replay, report);
        }
        is_wanted
    });
    report.sessions = usize::from(report.calls > 0);
    if let Some(Err(error)) = session.map(|session| session.today.checked(())) {
        report.problems.insert(format!("{error}. Its project was judged without it"));
    }
    report
}

impl Session {
    fn starting_with(step: &Step, env: &Env) -> Self {
        Self {
            id: step.session.clone(),
            today: Situation::in_folder(env.clone(), &step.cwd, Some(step.session.clone())),
            is_home_gone: !step.cwd.is_dir(),
            layout: Layout::default(),
            files: Files::default(),
            worktrees: Vec::new(),
            opened: Vec::new(),
            allowed: Vec::new(),
            confirmed: Vec::new(),
            objected: Vec::new(),
        }
    }

    fn take(&mut self, step: Step, agent: &mut Agent, replay: &Replay, report: &mut Report) {
        match step.what {
            What::Issued => agent.seen.extend(agent.arriving.drain(..)),
            What::Compaction => *agent = Agent::default(),
            What::Added(folders) => {
                let folders = folders.iter().map(|folder| self.layout.resolve(folder));
                let new: Vec<_> = folders.filter(|folder| !self.opened.contains(folder)).collect();
                self.opened.extend(new);
            }
            What::Attached { path, content, is_whole } => {
                agent.seen.extend(lines::hashes(&content));
                self.files.observe(&self.layout.resolve(&path), is_whole.then_some(&content));
            }
            What::Changed(path) => self.files.note_change(&self.layout.resolve(&path)),
            What::Finished(call) => {
                if call.told.call.action == Action::EnterWorktree
                    && call.ending == Ending::Succeeded
                {
                    self.worktrees.push(self.layout.resolve(&step.cwd));
                }
                self.observe(&call);
                if call.ending != Ending::Invalid && is_guarded(&call.told.call.action) {
                    self.judge(&call, agent, replay, report);
                }
                let disk = RecordedDisk::new(&self.files, &self.layout, &call, Unknown::Present);
                let context = Context { cwd: &call.cwd, disk: &disk, ..self.today.context() };
                agent.arriving.extend(lines_shown(&call.told, &context));
            }
        }
    }

    /// Takes in what the result says of the file as the call found it.
    fn observe(&mut self, call: &Call) {
        let Some(path) = judge::target(call, self) else { return };
        match &call.recorded {
            Recorded::Nothing => {}
            Recorded::Absent => self.files.remove(&path),
            Recorded::Present | Recorded::Edited(_) => self.files.observe(&path, None),
            Recorded::Part(part) => self.files.observe_part(&path, part),
            Recorded::Content(content) => self.files.observe(&path, Some(content)),
        }
    }

    fn judge(&mut self, call: &Call, agent: &mut Agent, replay: &Replay, report: &mut Report) {
        let Some(judgement) = judge::judge(call, self, &agent.seen) else {
            report.bad_lines += 1;
            return;
        };
        let id = BuildHasherDefault::<DefaultHasher>::new().hash_one(&call.told.call.id);
        let judged = || replay.judged.lock().unwrap_or_else(PoisonError::into_inner);
        if call.time >= replay.args.since && judged().insert(id) {
            report.add(call, self, &judgement, replay.args.unjudged);
        }
        if !judgement.findings.is_empty() {
            self.objected = judgement.findings.iter().flat_map(|it| it.paths.clone()).collect();
        }
        if call.ending != Ending::Refused {
            self.apply(call, &judgement);
            agent.arriving.extend(self.lines_written_blind(call, &judgement.prediction));
        }
    }

    /// The guard finds the lines that a call wrote in the file itself, which may not be recorded.
    fn lines_written_blind(&self, call: &Call, prediction: &Prediction) -> Vec<u64> {
        let mut written = Vec::new();
        if let Recorded::Edited(added) = &call.recorded {
            written.extend(lines::hashes(added));
        }
        for Effect { path, change, .. } in &prediction.effects {
            let bytes = match change {
                _ if self.files.get(path).is_some_and(|file| file.content.is_some()) => continue,
                Change::Append(Some(bytes)) | Change::Restart(bytes) => bytes,
                Change::Append(None) | Change::Replace(None) => {
                    call.command().unwrap_or_default().as_bytes()
                }
                _ => continue,
            };
            written.extend(lines::hashes(&String::from_utf8_lossy(bytes)));
        }
        written
    }

    /// What was recorded did happen, whether or not the guards would have let it.
    fn apply(&mut self, call: &Call, judgement: &Judgement) {
        let Judgement { prediction, other_prediction, .. } = judgement;
        let other = other_prediction.as_ref().unwrap_or(prediction);
        let is_whole = call.ending == Ending::Succeeded;
        let is_in = |other: &Prediction, effect| other.effects.contains(effect);
        // A content that was worked out from a doubtful one is no surer than that was.
        let was_stale: Vec<_> = (prediction.effects.iter())
            .filter(|effect| matches!(effect.change, Change::Edit(_) | Change::Append(_)))
            .filter(|effect| {
                let file = self.files.get(&effect.path);
                file.is_none_or(|file| self.files.is_stale(file))
            })
            .collect();
        for effect in &prediction.effects {
            self.apply_effect(effect, call, is_whole && is_in(other, effect));
        }
        for effect in other.effects.iter().filter(|effect| !is_in(prediction, effect)) {
            self.apply_effect(effect, call, false);
        }
        was_stale.iter().for_each(|effect| self.files.forget(&effect.path));
        if prediction.opaque {
            self.files.note_unpredictable(call.command().unwrap_or_default());
        }
        for request in prediction.requests.iter().filter(|_| is_whole) {
            self.grant(request, &call.cwd);
        }
    }

    fn apply_effect(&mut self, effect: &Effect, call: &Call, is_sure: bool) {
        let path = &effect.path;
        let known = self.files.get(path);
        let disk = RecordedDisk::new(&self.files, &self.layout, call, Unknown::Absent);
        let is_new = match known {
            Some(file) if file.is_gone && !self.files.is_stale(file) => Own::Yes,
            _ if disk.kind(path).is_some() => Own::No,
            _ => Own::Maybe,
        };
        let old = known.and_then(|file| file.content.clone());
        match &effect.change {
            Change::Git(GitAction::AddWorktree { path }) => self.worktrees.push(path.clone()),
            Change::Git(GitAction::Record | GitAction::Stage { .. }) => {}
            Change::Git(GitAction::Unstage { .. } | GitAction::Commit { .. }) => {}
            Change::Git(_) => self.files.note_unpredictable(""),
            Change::Touch if is_new == Own::No => {}
            Change::Touch => self.files.add_maybe_made(path),
            _ if !is_sure => self.files.forget(path),
            Change::Replace(content) => self.files.write(path, content.as_deref(), is_new),
            Change::Restart(_) => self.files.write(path, None, is_new),
            Change::Edit(content) => {
                let content = content.as_deref().filter(|_| old.is_some() || is_new == Own::Yes);
                self.files.write(path, content, is_new);
            }
            Change::Append(added) => {
                let both = old.zip(added.as_ref()).map(|(old, added)| [&*old, added].concat());
                self.files.write(path, both.as_deref(), is_new);
            }
            Change::Move { from } => self.files.rename(from, path),
            Change::Delete => self.files.remove(path),
            Change::Copy { .. } | Change::Fill | Change::Mend | Change::Undo => {
                self.files.forget(path)
            }
        }
        // A confirmation holds for one content.
        self.confirmed.retain(|confirmed| confirmed != path);
    }

    fn grant(&mut self, request: &Request, cwd: &Path) {
        match request {
            Request::Confirm { target, .. } if unclobber_journal::is_id(target) => {
                self.confirmed.append(&mut self.objected);
            }
            Request::Confirm { target, .. } => {
                self.confirmed.push(self.layout.resolve(&cwd.join(target)));
            }
            Request::Allow { path, .. } => {
                let folder = || path.parent().filter(|_| !path.is_dir()).unwrap_or(path).into();
                self.opened.push(Repo::around(path).map_or_else(folder, |repo| repo.root));
                self.allowed.push(path.clone());
            }
            Request::Restore { .. } => self.files.note_unpredictable(""),
            Request::Uninstall => {}
        }
    }
}

/// Whether the checking guards are registered for a tool that does this.
fn is_guarded(action: &Action) -> bool {
    !matches!(action, Action::Read { .. } | Action::EnterWorktree | Action::Inert)
}
