//! Finds the operations that a command's arguments stand for.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unclobber_base::path::{resolve, resolve_entry};
use unclobber_base::quote;
use unclobber_model::Selection;

use super::{Operation, Timeline, Undone};
use crate::{Store, StoreError, is_id, when};

/// Stands for the latest thing of the kind that a command takes the id of.
pub const LAST: &str = "last";
const MIN_PREFIX: usize = 4;
/// Most hosts name a session by a UUID.
const UUID_CHARS: usize = 36;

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
    pub paths: Vec<PathBuf>,
    /// Something matched that has been taken back already.
    pub has_undone: bool,
    /// No id, time or session was given.
    pub is_latest: bool,
    /// The id of a call was given.
    pub is_one_call: bool,
    /// The files that a redo has written, which are newer than the calls that made them.
    pub redone: HashSet<PathBuf>,
}

/// What an id or an option picks out.
enum Scope {
    Latest,
    /// A call or a prompt.
    Step(String),
    Since(Timestamp),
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

    fn resolve(&self, typed: &Selection, asker: Asker) -> Result<Request, SelectError> {
        let mut timeline = self.timeline(&self.project_of(&typed.folder, asker.user_home))?;
        let (id, paths) = timeline.split_operands(typed);
        // A project that has been deleted can only be named from outside.
        if let Some(path) = paths.first().filter(|_| timeline.operations.is_empty()) {
            timeline = self.timeline(&self.project_of(path, asker.user_home))?;
        }
        let to_id = typed.to.as_ref().filter(|to| is_id(to));
        if let Some(id) = id.as_ref().or(to_id).or(typed.session.as_ref()).filter(|id| *id != LAST)
            && let Err(SelectError::Unknown(_)) = timeline.complete(id)
            && let Some(elsewhere) = self.timeline_with(id, &timeline.root)?
        {
            timeline = elsewhere;
        }
        let (scope, session) = timeline.scope(id.as_deref().filter(|id| *id != LAST), typed)?;
        Ok(Request { timeline, scope, session, paths, is_redo: typed.is_redo })
    }

    /// The timeline of whichever project has this id. An operation that has no project is taken
    /// for one of the project at `root`.
    fn timeline_with(&self, id: &str, root: &Path) -> Result<Option<Timeline>, StoreError> {
        for segment in self.segments() {
            if let Some(found) = segment.read(id)?.iter().find(|found| ids_of(found).contains(&id))
            {
                return Ok(Some(match &found.project {
                    Some(project) => self.timeline(&project.root)?,
                    None => Timeline::new(root, self.with_format_1(root, Some(id))?),
                }));
            }
        }
        Ok(None)
    }

    /// A project's operations, and of those that name no project the ones in its folder or with this id.
    fn with_format_1(&self, root: &Path, id: Option<&str>) -> Result<Vec<Operation>, StoreError> {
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
    paths: Vec<PathBuf>,
    is_redo: bool,
}

impl Request {
    fn candidates(&self) -> Vec<&Operation> {
        let is_in_scope = |operation: &&Operation| match &self.scope {
            _ if self.session.as_ref().is_some_and(|id| *id != operation.session) => false,
            Scope::Step(id) => operation.id == *id || operation.step_id() == id,
            Scope::Since(time) => operation.time >= *time && operation.own_command().is_none(),
            Scope::Latest => operation.own_command() == self.is_redo.then_some("undo"),
        };
        let all = || self.timeline.operations.iter();
        if !self.is_redo {
            return all().filter(is_in_scope).collect();
        }
        // The id of a prompt stands for the undos that took it back.
        let meant: HashSet<_> = all().filter(is_in_scope).map(|operation| &operation.id).collect();
        let is_meant =
            |undo: &&Operation| undo.reverts.iter().chain([&undo.id]).any(|id| meant.contains(id));
        all().filter(|operation| operation.own_command() == Some("undo")).filter(is_meant).collect()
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
        add_move_partners(&mut paths, &candidates);
        let view = |operation: &Operation| view(timeline, operation).limited(&paths);
        let has_undone = candidates.iter().any(|operation| {
            timeline.undone(operation) != Undone::No
                && !(*operation).clone().limited(&paths).is_empty()
        });
        if is_latest {
            let is_own = |operation: &Operation| Some(&*operation.session) == asker.session;
            let has_own = candidates.iter().any(|operation| is_own(operation));
            candidates.retain(|operation| !has_own || is_own(operation));
            let counts =
                |rest: Operation| rest.is_certain() || !(paths.is_empty() || rest.is_empty());
            let latest = candidates.iter().rfind(|it| counts(view(it))).map(|it| it.step_id());
            candidates.retain(|operation| Some(operation.step_id()) == latest);
        }
        let operations = candidates.into_iter().map(view).filter(|rest| !rest.is_empty()).collect();
        let redos = timeline.operations.iter().filter(|it| it.own_command() == Some("redo"));
        Selected {
            root: timeline.root.clone(),
            redone: redos.flat_map(|it| &it.files).map(|file| file.path.to_path_buf()).collect(),
            operations,
            paths,
            has_undone,
            is_latest,
            is_one_call,
        }
    }
}

impl Timeline {
    /// The id, if the first operand is one, and the resolved paths.
    fn split_operands(&self, typed: &Selection) -> (Option<String>, Vec<PathBuf>) {
        let as_id = |word: &str| {
            let is_hex = word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
            let id = if is_hex { word.to_ascii_lowercase() } else { word.to_owned() };
            let is_known = || match self.complete(&id) {
                Err(SelectError::Unknown(_)) => is_hex && word.len() == UUID_CHARS,
                whole => word.len() >= MIN_PREFIX || whole.is_ok_and(|whole| whole == id),
            };
            (word == LAST || is_id(word) || (!typed.folder.join(word).exists() && is_known()))
                .then_some(id)
        };
        let id = typed.operands.first().and_then(|first| as_id(first.to_str()?));
        let paths = resolve_named(&typed.folder, &typed.operands[usize::from(id.is_some())..]);
        (id, paths)
    }

    /// The one id of a call, prompt or session that starts like this.
    fn complete(&self, start: &str) -> Result<&str, SelectError> {
        let ids = self.operations.iter().flat_map(ids_of);
        let matching: BTreeSet<_> = ids.filter(|id| id.starts_with(start)).collect();
        match (matching.first(), matching.len()) {
            (None, _) => Err(SelectError::Unknown(quote::printable(start).into())),
            // One that is spelled out in full sorts first.
            (Some(id), count) if count == 1 || *id == start => Ok(id),
            _ => Err(SelectError::Ambiguous(quote::printable(start).into())),
        }
    }

    fn scope(
        &self,
        id: Option<&str>,
        typed: &Selection,
    ) -> Result<(Scope, Option<String>), SelectError> {
        let latest_call = self.operations.iter().rfind(|found| found.own_command().is_none());
        let unknown = |id: &str| SelectError::Unknown(id.to_owned());
        let session = match typed.session.as_deref() {
            Some(LAST) => Some(latest_call.ok_or_else(|| unknown(LAST))?.session.clone()),
            Some(start) => Some(self.complete(start)?.to_owned()),
            None => None,
        };
        let always = Scope::Since(Timestamp::MIN);
        Ok(match (id, typed.to.as_deref()) {
            (Some(_), Some(_)) => return Err(SelectError::IdAndTime),
            (Some(id), None) => match self.complete(id)?.to_owned() {
                id if self.operations.iter().any(|found| found.session == id) => (always, Some(id)),
                id => (Scope::Step(id), session),
            },
            (None, Some(LAST)) => (Scope::Latest, session),
            (None, Some(id)) if is_id(id) => {
                let first = self.operations.iter().find(|found| ids_of(found).contains(&id));
                let first = first.ok_or_else(|| unknown(id))?;
                (Scope::Since(first.time), session.or_else(|| Some(first.session.clone())))
            }
            (None, Some(time)) => {
                let time =
                    when::parse(time).map_err(|why| SelectError::BadTime(time.into(), why))?;
                (Scope::Since(time), session)
            }
            (None, None) if session.is_some() => (always, session),
            (None, None) => (Scope::Latest, None),
        })
    }
}

fn ids_of(operation: &Operation) -> [&str; 3] {
    [&operation.id, operation.step_id(), &operation.session]
}

/// Taking back one end of a move alone would lose the file, or double it.
fn add_move_partners(paths: &mut Vec<PathBuf>, operations: &[&Operation]) {
    let files = operations.iter().rev().flat_map(|operation| &operation.files);
    for (from, to) in files.filter_map(|file| Some((file.from.as_ref()?, &file.path))) {
        let is_named = |end: &Path| paths.iter().any(|path| end.starts_with(path));
        match (is_named(from), is_named(to)) {
            (true, false) => paths.push(to.to_path_buf()),
            (false, true) => paths.push(from.to_path_buf()),
            _ => {}
        }
    }
}

/// The resolved paths that these stand for in a folder. A link stands for itself and for what it
/// leads to.
pub fn resolve_named(folder: &Path, named: &[PathBuf]) -> Vec<PathBuf> {
    let paths = named.iter().map(|path| folder.join(path));
    let resolved: BTreeSet<_> =
        paths.flat_map(|path| [resolve_entry(&path), resolve(&path)]).collect();
    resolved.into_iter().collect()
}
