//! Finds the operations that a command's arguments stand for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unclobber_base::path::{resolve, resolve_entry};
use unclobber_base::quote;
use unclobber_model::Selection;

use super::{Operation, Timeline};
use crate::{Store, StoreError, is_id, when};

/// Stands for the latest thing of the kind that a command takes the id of.
pub const LAST: &str = "last";
const MIN_PREFIX: usize = 4;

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
}

/// What an id or an option picks out.
enum Scope {
    Latest,
    /// A call or a prompt.
    Step(String),
    Since(Timestamp),
}

impl Store {
    /// What is meant, less what has been taken back already.
    pub fn select_to_undo(&self, typed: &Selection, asker: Asker) -> Result<Selected, SelectError> {
        self.select(typed, asker, Timeline::remainder)
    }

    /// What is meant, as it was recorded.
    pub fn select_to_show(&self, typed: &Selection, asker: Asker) -> Result<Selected, SelectError> {
        let is_named = split_operands(typed).0.is_some_and(|id| id != LAST);
        match self.select_to_undo(typed, asker)? {
            standing if !is_named && !standing.operations.is_empty() => Ok(standing),
            _ => self.select(typed, asker, |_, operation| operation.clone()),
        }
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
        let all = super::read_all(self.project_segments(&self.project_of(folder, user_home)), "")?;
        let is_loss = |operation: &Operation| {
            !matches!(operation.own_command(), Some("restore" | "undo" | "redo"))
                && operation.restorable().next().is_some()
        };
        Ok(all.into_iter().filter(is_loss).max_by_key(|loss| (loss.pinned, loss.time)))
    }

    fn select(
        &self,
        typed: &Selection,
        asker: Asker,
        view: impl Fn(&Timeline, &Operation) -> Operation,
    ) -> Result<Selected, SelectError> {
        let (id, mut paths) = split_operands(typed);
        let id = id.filter(|id| id != LAST);
        let to_id = typed.to.as_ref().filter(|to| is_id(to) || *to == LAST);
        let mut timeline = self.timeline(&self.project_of(&typed.folder, asker.user_home))?;
        if let Some(id) = id.as_ref().or(to_id).or(typed.session.as_ref())
            && let Err(SelectError::Unknown(_)) = timeline.complete(id)
            && let Some(elsewhere) = self.timeline_with(id)?
        {
            timeline = elsewhere;
        }
        let (scope, session) = timeline.scope(id.as_deref(), typed)?;
        let is_candidate = |operation: &&Operation| match &scope {
            _ if session.as_ref().is_some_and(|session| *session != operation.session) => false,
            Scope::Step(id) => operation.id == *id || operation.step_id() == id,
            Scope::Since(time) if operation.time < *time => false,
            _ => operation.own_command() == typed.is_redo.then_some("undo"),
        };
        let mut candidates: Vec<_> = timeline.operations.iter().filter(is_candidate).collect();
        add_move_partners(&mut paths, &candidates);
        let view = |operation: &Operation| view(&timeline, operation).limited(&paths);
        let has_undone = candidates.iter().any(|operation| {
            timeline.undone(operation) != super::Undone::No
                && !(*operation).clone().limited(&paths).is_empty()
        });

        if let Scope::Latest = scope {
            // An agent did not clearly make a change that may be someone else's.
            let counts = |operation: &&&Operation| {
                let rest = view(operation);
                !rest.refs.is_empty()
                    || rest.files.iter().any(|file| !file.doubtful || !paths.is_empty())
            };
            let is_own = |operation: &Operation| Some(&*operation.session) == asker.session;
            let has_own = candidates.iter().any(|operation| is_own(operation));
            candidates.retain(|operation| !has_own || is_own(operation));
            let latest = candidates.iter().rev().find(counts).map(|operation| operation.step_id());
            candidates.retain(|operation| Some(operation.step_id()) == latest);
        }
        let is_latest = matches!(scope, Scope::Latest);
        let is_one_call =
            matches!((&scope, &candidates[..]), (Scope::Step(id), [call]) if call.id == *id);
        let operations = candidates.into_iter().map(view).filter(|rest| !rest.is_empty()).collect();
        Ok(Selected {
            root: timeline.root.clone(),
            operations,
            paths,
            has_undone,
            is_latest,
            is_one_call,
        })
    }

    /// The timeline of whichever project has this id.
    fn timeline_with(&self, id: &str) -> Result<Option<Timeline>, StoreError> {
        for segment in self.segments() {
            let operations = segment.read(id)?;
            let Some(found) = operations.iter().find(|found| ids_of(found).contains(&id)) else {
                continue;
            };
            let projectless = self.segments().into_iter().filter(|segment| !segment.has_project());
            return Ok(Some(match &found.project {
                Some(project) => self.timeline(&project.root)?,
                None => Timeline::new(Path::new("/"), super::read_all(projectless, "")?),
            }));
        }
        Ok(None)
    }
}

impl Timeline {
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

/// The id, if the first operand is one, and the resolved paths.
fn split_operands(typed: &Selection) -> (Option<String>, Vec<PathBuf>) {
    let looks_like_id = |word: &&str| {
        let is_hex = word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        *word == LAST
            || is_id(word)
            || (is_hex && word.len() >= MIN_PREFIX && !typed.folder.join(word).exists())
    };
    let id = typed.operands.first().and_then(|first| first.to_str()).filter(looks_like_id);
    let paths = resolve_named(&typed.folder, &typed.operands[usize::from(id.is_some())..]);
    (id.map(str::to_ascii_lowercase), paths)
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
