//! Looks up the ids among a command's arguments. Only the lines that mention one are parsed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unclobber_base::quote;
use unclobber_model::Selection;

use super::{LAST, Operation, SelectError, Timeline, resolve_named};
use crate::{Store, StoreError, is_id, when};

const MIN_PREFIX: usize = 4;
/// Most hosts name a session by a UUID.
const UUID_CHARS: usize = 36;

/// What an id or an option picks out.
pub enum Scope {
    Latest,
    /// A call or a prompt.
    Step(String),
    Since(Timestamp),
}

pub struct Lookup {
    pub scope: Scope,
    pub session: Option<String>,
    /// Of the project that has the ids. It holds at least the operations that they stand for.
    pub known: Timeline,
}

impl Store {
    /// The id, if the first operand is one, and the resolved paths.
    pub(super) fn split_operands(
        &self,
        typed: &Selection,
        user_home: &Path,
    ) -> Result<(Option<String>, BTreeSet<PathBuf>), StoreError> {
        let first = typed.operands.first().and_then(|first| first.to_str());
        let id =
            first.map(|word| self.as_id(word, &typed.folder, user_home)).transpose()?.flatten();
        let paths = resolve_named(&typed.folder, &typed.operands[usize::from(id.is_some())..]);
        Ok((id, paths))
    }

    fn as_id(&self, word: &str, folder: &Path, home: &Path) -> Result<Option<String>, StoreError> {
        let is_hex = word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let id = if is_hex { word.to_ascii_lowercase() } else { word.to_owned() };
        if word == LAST || is_id(word) {
            return Ok(Some(id));
        } else if folder.join(word).exists() {
            return Ok(None);
        }
        let is_known = match self.mentions(&self.project_of(folder, home), &[&id])?.complete(&id) {
            Err(SelectError::Unknown(_)) => is_hex && word.len() == UUID_CHARS,
            whole => word.len() >= MIN_PREFIX || whole.is_ok_and(|whole| whole == id),
        };
        Ok(is_known.then_some(id))
    }

    /// The ids are sought in the project at `root`, and a whole one in every other as well.
    pub(super) fn look_up(
        &self,
        id: Option<&str>,
        typed: &Selection,
        root: &Path,
    ) -> Result<Lookup, SelectError> {
        let (id, to) = (id.filter(|id| *id != LAST), typed.to.as_deref());
        let session = typed.session.as_deref();
        let named = [id, to.filter(|to| is_id(to)), session.filter(|id| *id != LAST)];
        let named: Vec<_> = named.into_iter().flatten().collect();
        let mut known = self.mentions(root, &named)?;
        if let Some(first) = named.first()
            && let Err(SelectError::Unknown(_)) = known.complete(first)
            && let Some(found) = self.find_anywhere(first)?
        {
            known = match found.project {
                Some(project) => self.mentions(&project.root, &named)?,
                // An operation that has no project is taken for one of this project.
                None => Timeline::new(root, self.with_format_1(root, Some(first))?),
            };
        }
        let session = match session {
            Some(LAST) => {
                let latest = self.latest_session(&known.root)?;
                let latest = latest.ok_or_else(|| SelectError::Unknown(LAST.into()))?;
                known = self.mentions(&known.root, &[&named[..], &[&latest]].concat())?;
                Some(latest)
            }
            Some(start) => Some(known.complete(start)?.to_owned()),
            None => None,
        };
        let (scope, session) = known.scope(id, to, session)?;
        Ok(Lookup { scope, session, known })
    }

    /// The operations of a project that have an id which starts like one of these.
    fn mentions(&self, root: &Path, starts: &[&str]) -> Result<Timeline, StoreError> {
        let quoted = starts.iter().map(|start| serde_json::Value::from(*start).to_string());
        let needles: Vec<_> = quoted.map(|it| it[..it.len() - 1].to_owned()).collect();
        self.excerpt(root, Vec::new(), &needles)
    }

    /// Adds all that can bear on taking some operations back, however old those are.
    pub(super) fn with_undos_and_moves(&self, known: Timeline) -> Result<Timeline, StoreError> {
        self.excerpt(&known.root, known.operations, &[r#""reverts":"#, r#""from":"#])
    }

    /// These operations, and those of the project whose lines hold one of the needles.
    fn excerpt(
        &self,
        root: &Path,
        mut operations: Vec<Operation>,
        needles: &[impl AsRef<str>],
    ) -> Result<Timeline, StoreError> {
        for needle in needles {
            operations.extend(super::read_all(self.project_segments(root), needle.as_ref())?);
        }
        let mut seen = HashSet::new();
        operations.retain(|operation| seen.insert(operation.id.clone()));
        operations.sort_by_key(|operation| operation.time);
        Ok(Timeline::of_excerpt(root, operations))
    }

    fn find_anywhere(&self, id: &str) -> Result<Option<Operation>, StoreError> {
        for segment in self.segments() {
            if let Some(found) = segment.read(id)?.into_iter().find(|it| ids_of(it).contains(&id)) {
                return Ok(Some(found));
            }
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
        to: Option<&str>,
        session: Option<String>,
    ) -> Result<(Scope, Option<String>), SelectError> {
        let always = Scope::Since(Timestamp::MIN);
        Ok(match (id, to) {
            (Some(_), Some(_)) => return Err(SelectError::IdAndTime),
            (Some(id), None) => match self.complete(id)?.to_owned() {
                id if self.operations.iter().any(|found| found.session == id) => (always, Some(id)),
                id => (Scope::Step(id), session),
            },
            (None, Some(LAST)) => (Scope::Latest, session),
            (None, Some(id)) if is_id(id) => {
                let first = self.operations.iter().find(|found| ids_of(found).contains(&id));
                let first = first.ok_or_else(|| SelectError::Unknown(id.into()))?;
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

pub fn ids_of(operation: &Operation) -> [&str; 3] {
    [&operation.id, operation.step_id(), &operation.session]
}
