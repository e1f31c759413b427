//! Follows one session: what its agents saw, and what became of its files.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use unclobber_base::Env;
use unclobber_engine::Situation;
use unclobber_engine::checking::lines_shown;
use unclobber_engine::permits::{self, Approval};
use unclobber_hosts::transcript::{Ending, Recorded, TranscriptFile};
use unclobber_model::{Action, Caller, Manner, Survivor, Transition};
use unclobber_predict::{Change, Context, Disk, Effect, GitAction, Outcome, Prediction, Request};
use unclobber_rules::lines::{self, IdentityHasher};

use super::Replay;
use super::disk::{Layout, RecordedDisk, Unknown};
use super::files::{Created, Files};
use super::judge::{self, Judgement};
use super::report::Report;
use super::steps::{self, RecordedCall, Step, What};

/// The hashes of the lines that an agent has been shown.
pub type Seen = HashSet<u64, BuildHasherDefault<IdentityHasher>>;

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
        let (session, cwd) = (Some(step.session.clone()), Some(step.cwd.clone()));
        let caller = Caller { session, cwd, ..Caller::default() };
        Self {
            id: step.session.clone(),
            today: Situation::new(env.clone(), step.host, &caller),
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
            What::Found { path, content } => {
                self.files.observe(&self.layout.resolve(&path), Some(&content))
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
    fn observe(&mut self, call: &RecordedCall) {
        let Some(path) = judge::target(call, self) else { return };
        match &call.recorded {
            Recorded::Nothing => {}
            Recorded::Absent => self.files.remove(&path),
            Recorded::Present | Recorded::Edited(_) => self.files.observe(&path, None),
            Recorded::Part(part) => self.files.observe_part(&path, part),
            Recorded::Content(content) => self.files.observe(&path, Some(content)),
        }
    }

    fn judge(
        &mut self,
        call: &RecordedCall,
        agent: &mut Agent,
        replay: &Replay,
        report: &mut Report,
    ) {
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
    fn lines_written_blind(&self, call: &RecordedCall, prediction: &Prediction) -> Vec<u64> {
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
    fn apply(&mut self, call: &RecordedCall, judgement: &Judgement) {
        let Judgement { prediction, other_prediction, .. } = judgement;
        let other = other_prediction.as_ref().unwrap_or(prediction);
        let is_whole = call.ending == Ending::Succeeded;
        let disk = RecordedDisk::new(&self.files, &self.layout, call, Unknown::Absent);
        let effects = prediction.effects.iter().filter(|effect| other.effects.contains(effect));
        let (sure, unsure): (Vec<_>, Vec<_>) = effects.clone().partition(|_| is_whole);
        let disputed = prediction
            .effects
            .iter()
            .chain(&other.effects)
            .filter(|it| !effects.clone().any(|agreed| agreed == *it));
        let unsure: Vec<_> = unsure.into_iter().chain(disputed).collect();
        let mut outcome = Outcome::new(Manner::Edit, &disk);
        sure.iter().for_each(|effect| outcome.apply(effect));
        let transitions = outcome.transitions();
        let results: Vec<_> = transitions.iter().map(|file| self.result_of(file, &disk)).collect();

        let moves = transitions.iter().filter_map(|file| match &file.survivor {
            Some(Survivor::MovedTo(place)) => Some((&*file.path, &**place)),
            _ => None,
        });
        self.files.rename(&moves.collect::<Vec<_>>());
        for (file, result) in transitions.iter().zip(results) {
            self.note(file, result, &sure);
        }
        for Effect { path, change, .. } in sure.iter().chain(&unsure) {
            match change {
                Change::Git(GitAction::AddWorktree { path }) => self.worktrees.push(path.clone()),
                Change::Git(GitAction::Record | GitAction::Stage { .. }) => {}
                Change::Git(GitAction::Unstage { .. } | GitAction::Commit { .. }) => {}
                Change::Git(_) => self.files.note_unpredictable(""),
                // A confirmation holds for one content.
                _ => self.confirmed.retain(|confirmed| confirmed != path),
            }
        }
        let unsure = unsure.iter().filter(|effect| !matches!(effect.change, Change::Git(_)));
        unsure.for_each(|effect| self.files.forget(&effect.path));
        if prediction.opaque {
            self.files.note_unpredictable(call.command().unwrap_or_default());
        }
        for request in prediction.requests.iter().filter(|_| is_whole) {
            self.grant(request, &call.cwd);
        }
    }

    /// What a file holds after a call, whether the call created it, and whether that is certain.
    fn result_of(
        &self,
        file: &Transition,
        disk: &RecordedDisk,
    ) -> (Option<Vec<u8>>, Created, bool) {
        let known = self.files.get(&file.path);
        let is_fresh = known.is_some_and(|known| !self.files.is_stale(known));
        let created = match known {
            Some(known) if known.is_gone && is_fresh => Created::Yes,
            _ if file.before.is_some() => Created::No,
            _ => Created::Maybe,
        };
        // A content that is worked out from the old one is no surer than that was.
        let builds_on_old = matches!(file.manner, Manner::Edit | Manner::Append);
        let has_old = known.is_some_and(|known| known.content.is_some()) || created == Created::Yes;
        let new = file
            .new_file()
            .filter(|_| file.manner != Manner::Restart && (has_old || !builds_on_old));
        let content =
            new.and_then(|new| Some(new.content.read_with(|it| disk.read(it)).ok()??.into_owned()));
        (content, created, is_fresh || !builds_on_old)
    }

    fn note(
        &mut self,
        file: &Transition,
        (content, created, is_sure): (Option<Vec<u8>>, Created, bool),
        effects: &[&Effect],
    ) {
        let path = &file.path;
        let is_moved_here = || {
            effects.iter().any(|it| it.path == *path && matches!(it.change, Change::Move { .. }))
        };
        match file.manner {
            Manner::Git | Manner::NewWorktree => {}
            Manner::Touch if created == Created::No => {}
            Manner::Touch => self.files.add_maybe_made(path),
            Manner::Delete => self.files.remove(path),
            Manner::Displace if is_moved_here() => {}
            Manner::Replace | Manner::Restart | Manner::Edit | Manner::Append => {
                self.files.write(path, content.as_deref(), created);
                if !is_sure {
                    self.files.forget(path);
                }
            }
            _ => self.files.forget(path),
        }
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
                let Situation { project, env, .. } = &self.today;
                self.opened.push(permits::scope(
                    path,
                    Approval::Named { always: false },
                    project,
                    env,
                ));
                self.allowed.push(path.clone());
            }
            Request::Restore { .. } | Request::Undo(_) => self.files.note_unpredictable(""),
            Request::Uninstall
            | Request::Forget
            | Request::AllowKind { .. }
            | Request::Consent { .. } => {}
        }
    }
}

/// Whether the checking guards are registered for a tool that does this.
fn is_guarded(action: &Action) -> bool {
    !matches!(action, Action::Read { .. } | Action::EnterWorktree | Action::Inert)
}
