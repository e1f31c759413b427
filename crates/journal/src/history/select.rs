//! Finds the operations that a command's arguments stand for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unclobber_base::Digest;
use unclobber_base::path::{is_within, resolve, resolve_entry};
use unclobber_model::Selection;

use super::lookup::{Lookup, Scope, ids_of};
use super::{After, Operation, PathChange, Timeline, Undone};
use crate::{Store, StoreError, key};

/// Stands for the latest thing of the kind that a command takes the id of.
pub const LAST: &str = "last";

#[derive(Debug, thiserror::Error)]
pub enum SelectError {
    #[error(
        "no call, prompt or session has the id {0}, or it has expired; `unclobber timeline` lists them"
    )]
    Unknown(String),
    #[error("more than one id starts with {0}; give more of it")]
    Ambiguous(String),
    #[error("--to {0}: {1}, or an id")]
    BadTime(String, &'static str),
    #[error("an id and --to cannot be given together")]
    IdAndTime,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Who is asking.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub user_home: &'a Path,
    /// An agent's "latest prompt" is its own session's, if that has any.
    pub session: Option<&'a str>,
}

pub struct Selected {
    pub root: PathBuf,
    /// Oldest first, each with only the changes that are meant.
    pub operations: Vec<Operation>,
    /// Empty where no path was given.
    pub paths: BTreeSet<PathBuf>,
    /// Something matched that has been taken back already.
    pub has_undone: bool,
    /// No id, time or session was given.
    pub is_latest: bool,
    /// The id of a call was given.
    pub is_one_call: bool,
    /// What redos have written. Those files are newer than the calls that made them.
    pub redone: HashMap<PathBuf, Digest>,
}

impl Store {
    /// What is meant, less what has been taken back already, and with each file where it is now.
    pub fn select_to_undo(&self, typed: &Selection, asker: Asker) -> Result<Selected, SelectError> {
        let mut request = self.resolve(typed, asker)?;
        if !matches!(request.scope, Scope::Latest) {
            // An undo that found nothing to do, as while the work was stashed, took nothing back.
            let Timeline { root, mut operations, .. } = request.timeline;
            operations.retain(|operation| operation.reverts.is_empty() || !operation.is_empty());
            request.timeline = Timeline::new(&root, operations);
        }
        let mut selected = request.select(asker, Timeline::remainder);
        request.timeline.follow_later_moves(&mut selected.operations);
        Ok(selected)
    }

    /// What is meant, as it was recorded.
    pub fn select_to_show(&self, typed: &Selection, asker: Asker) -> Result<Selected, SelectError> {
        let request = self.resolve(typed, asker)?;
        Ok(match request.select(asker, Timeline::remainder) {
            standing if standing.is_latest && !standing.operations.is_empty() => standing,
            _ => request.select(asker, |_, operation| operation.clone()),
        })
    }

    /// The operation that `restore` is given. `last` is the project's latest loss that someone was
    /// told of, or else its latest call that replaced anything.
    pub fn select_to_restore(
        &self,
        id: &str,
        folder: &Path,
        user_home: &Path,
    ) -> Result<Option<Operation>, StoreError> {
        if id != LAST {
            return self.find_operation(&id.to_ascii_lowercase());
        }
        let all = self.with_format_1(&self.project_of(folder, user_home), None)?;
        let is_loss = |operation: &Operation| {
            !matches!(operation.own_command(), Some("restore" | "undo" | "redo"))
                && operation.restorable().next().is_some()
        };
        Ok(all.into_iter().filter(is_loss).max_by_key(|loss| (loss.pinned, loss.time)))
    }

    /// Looks the arguments up, and reads the journal as far back as they reach.
    fn resolve(&self, typed: &Selection, asker: Asker) -> Result<Request, SelectError> {
        let (id, paths) = self.split_operands(typed, asker.user_home)?;
        let root = self.project_named(&typed.folder, &paths, asker.user_home);
        let Lookup { scope, session, known } = self.look_up(id.as_deref(), typed, &root)?;
        let mut request =
            Request { timeline: known, scope, session, paths, is_redo: typed.is_redo };
        // Operations of format 1 belong to no project, and have all been read.
        if request.timeline.horizon.is_none() {
            return Ok(request);
        }
        request.timeline = match request.scope {
            Scope::Latest => return Ok(self.reach_latest(request, asker)?),
            Scope::Since(time) if time > Timestamp::MIN || request.session.is_none() => {
                self.timeline(&request.timeline.root, time)?
            }
            _ => self.with_undos_and_moves(request.timeline)?,
        };
        Ok(request)
    }

    /// Reads ever further back, until it is certain which prompt is the latest that still stands.
    fn reach_latest(&self, mut request: Request, asker: Asker) -> Result<Request, StoreError> {
        let root = request.timeline.root.clone();
        let own = asker.session.filter(|session| {
            let key = key(session);
            self.project_segments(&root).iter().any(|segment| *segment.session_key() == *key)
        });
        let mut prompts = 1;
        loop {
            request.timeline = self.recent_timeline(&root, prompts, None, |_| true)?;
            let Some(horizon) = request.timeline.horizon else { return Ok(request) };
            let standing = request.select(asker, Timeline::remainder).operations;
            let is_certain = |found: &Operation| {
                let mut step = request.in_scope().filter(|it| it.step_id() == found.step_id());
                own.is_none_or(|own| own == found.session) && step.all(|it| it.time > horizon)
            };
            if standing.first().is_some_and(is_certain) {
                return Ok(request);
            }
            prompts *= 8;
        }
    }

    /// A project's operations, and of those that name no project the ones in its folder or with this id.
    pub(super) fn with_format_1(
        &self,
        root: &Path,
        id: Option<&str>,
    ) -> Result<Vec<Operation>, StoreError> {
        let projectless = self.segments().into_iter().filter(|segment| !segment.has_project());
        let mut all = super::read_all(projectless.chain(self.project_segments(root)), "")?;
        all.retain(|operation| {
            operation.project.is_some()
                || id.is_some_and(|id| ids_of(operation).contains(&id))
                || operation.files.iter().any(|file| file.path.starts_with(root))
        });
        Ok(all)
    }
}

/// A selection whose ids and paths have been looked up.
struct Request {
    timeline: Timeline,
    scope: Scope,
    session: Option<String>,
    paths: BTreeSet<PathBuf>,
    is_redo: bool,
}

impl Request {
    fn in_scope(&self) -> impl Iterator<Item = &Operation> {
        self.timeline.operations.iter().filter(|operation| match &self.scope {
            _ if self.session.as_ref().is_some_and(|id| *id != operation.session) => false,
            Scope::Step(id) => operation.id == *id || operation.step_id() == id,
            Scope::Since(time) => operation.time >= *time && operation.own_command().is_none(),
            Scope::Latest => operation.own_command() == self.is_redo.then_some("undo"),
        })
    }

    fn candidates(&self) -> Vec<&Operation> {
        if !self.is_redo {
            return self.in_scope().collect();
        }
        // The id of a prompt stands for the undos that took it back.
        let meant: HashSet<_> = self.in_scope().map(|operation| &operation.id).collect();
        let is_meant =
            |undo: &&Operation| undo.reverts.iter().chain([&undo.id]).any(|id| meant.contains(id));
        let all = self.timeline.operations.iter();
        all.filter(|operation| operation.own_command() == Some("undo")).filter(is_meant).collect()
    }

    fn select(&self, asker: Asker, view: impl Fn(&Timeline, &Operation) -> Operation) -> Selected {
        let (timeline, mut paths, mut candidates) =
            (&self.timeline, self.paths.clone(), self.candidates());
        let is_latest = matches!(self.scope, Scope::Latest);
        let is_one_call =
            matches!((&self.scope, &candidates[..]), (Scope::Step(id), [call]) if call.id == *id);
        // To name a call whose every change is doubtful can only mean those changes.
        if is_one_call && paths.is_empty() && !candidates[0].is_certain() {
            paths.extend(candidates[0].files.iter().map(|file| file.path.to_path_buf()));
        }
        let is_undone = |operation: &&Operation| timeline.undone(operation) != Undone::No;
        let undone: Vec<_> = candidates.iter().copied().filter(is_undone).collect();
        if is_latest {
            let is_own = |operation: &Operation| Some(&*operation.session) == asker.session;
            let has_own = candidates.iter().any(|operation| is_own(operation));
            candidates.retain(|operation| !has_own || is_own(operation));
            let latest = candidates.iter().rfind(|operation| {
                add_move_partners(&mut paths, &[operation]);
                let rest = view(timeline, operation).limited(&paths);
                rest.is_certain() || !(paths.is_empty() || rest.is_empty())
            });
            let latest = latest.map(|operation| operation.step_id());
            candidates.retain(|operation| Some(operation.step_id()) == latest);
        }
        add_move_partners(&mut paths, &candidates);
        let has_undone = undone.into_iter().any(|it| !it.clone().limited(&paths).is_empty());
        let view = |operation: &Operation| view(timeline, operation).limited(&paths);
        let operations = candidates.into_iter().map(view).filter(|rest| !rest.is_empty()).collect();
        let redos = timeline.operations.iter().filter(|it| it.own_command() == Some("redo"));
        let redone = redos.flat_map(|redo| &redo.files);
        let redone = redone.filter_map(|it| Some((it.path.to_path_buf(), it.after.digest()?)));
        Selected {
            root: timeline.root.clone(),
            redone: redone.collect(),
            operations,
            paths,
            has_undone,
            is_latest,
            is_one_call,
        }
    }
}

/// Taking back one end of a move alone would lose the file, or double it.
fn add_move_partners(paths: &mut BTreeSet<PathBuf>, operations: &[&Operation]) {
    for (from, to) in operations.iter().rev().flat_map(|operation| moves_in(operation)) {
        match (is_within(from, paths), is_within(to, paths)) {
            (true, false) => _ = paths.insert(to.into()),
            (false, true) => _ = paths.insert(from.into()),
            _ => {}
        }
    }
}

/// Where each moved content was and is. If the old place is still taken, and either change may be
/// someone else's or is outside the project, two files have merely had the same content.
fn moves_in(operation: &Operation) -> impl Iterator<Item = (&Path, &Path)> {
    let files = operation.files.iter();
    let rewritten = files.clone().filter(|file| file.after != After::Absent);
    let is_foreign = |file: &PathChange| {
        file.doubtful
            || operation.project.as_ref().is_some_and(|it| !file.path.starts_with(&it.root))
    };
    let sources: HashMap<_, _> = rewritten.map(|file| (&file.path, file)).collect();
    files.filter_map(move |file| {
        let from = file.from.as_ref()?;
        let is_chance =
            sources.get(from).is_some_and(|source| is_foreign(source) || is_foreign(file));
        (!is_chance).then_some((&**from, &*file.path))
    })
}

/// The resolved paths that these stand for in a folder. A link stands for itself and for what it
/// leads to.
pub fn resolve_named(folder: &Path, named: &[PathBuf]) -> BTreeSet<PathBuf> {
    let paths = named.iter().map(|path| folder.join(path));
    paths.flat_map(|path| [resolve_entry(&path), resolve(&path)]).collect()
}
