//! The facts about a recorded call. Where the record leaves one open, the answer leans one way.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::Digest;
use unclobber_config::Config;
use unclobber_observe::disposable;
use unclobber_predict::{Change, Context, Effect, GitAction};
use unclobber_rules::{Doomed, Facts, Owner, Place, Worth};

use super::disk::RecordedDisk;
use super::files::Own;
use super::report::Cause;
use super::session::{Seen, Session};

pub struct RecordedFacts<'a> {
    pub session: &'a Session,
    pub seen: &'a Seen,
    pub cwd: &'a Path,
    pub disk: &'a RecordedDisk<'a>,
    /// Whether each open question is answered in the call's favour.
    pub is_lenient: bool,
    /// The weightiest open question that was asked.
    pub doubt: Cell<Option<Cause>>,
}

impl RecordedFacts<'_> {
    fn leans(&self, cause: Cause) -> bool {
        self.doubt.set(Some(self.doubt.get().map_or(cause, |other| other.min(cause))));
        self.is_lenient
    }

    fn has_output_name(&self, path: &Path, is_ignored: bool) -> bool {
        let top = Some(self.home()).filter(|home| path.starts_with(home)).or(path.parent());
        disposable::Outputs::by_name_alone().contains(path, top.unwrap_or(path), is_ignored)
    }

    fn deleted(&self, top: &Path, is_alone: bool) -> Vec<Doomed> {
        // Any name stands in for what a folder holds, as its own name is what marks it as output.
        if self.has_output_name(top, false) || self.has_output_name(&top.join("x"), false) {
            return Vec::new();
        }
        let doomed = |path: &Path, content: &[u8]| Doomed {
            digest: Some(Digest::of(content)),
            is_single: is_alone && path == top && !content.is_empty(),
            ..Doomed::new(path.to_owned(), content.len() as u64, self.unsaved())
        };
        let known = self.session.files.under(top);
        let mut all: Vec<_> = known
            .map(|(path, file)| doomed(path, file.content.as_deref().unwrap_or_default()))
            .collect();
        if all.first().is_none_or(|first| first.path != top) {
            all.push(doomed(top, b""));
        }
        all
    }

    /// No transcript says what git had.
    fn unsaved(&self) -> Worth {
        if self.leans(Cause::Git) { Worth::Replaceable } else { Worth::Unique }
    }
}

impl Facts for RecordedFacts<'_> {
    fn context(&self) -> Context<'_> {
        Context { cwd: self.cwd, disk: self.disk, ..self.session.today.context() }
    }

    fn home(&self) -> &Path {
        self.session.today.home()
    }

    fn config(&self, path: &Path) -> Rc<Config> {
        self.session.today.config(path)
    }

    fn place(&self, path: &Path) -> Place {
        let session = self.session;
        let holds = |folders: &[PathBuf]| folders.iter().any(|folder| path.starts_with(folder));
        match session.today.place(path) {
            _ if holds(&session.worktrees) => Place::Home,
            Place::Outside if holds(&session.opened) => Place::Writable,
            Place::Outside if session.is_home_gone && self.leans(Cause::Home) => Place::Home,
            place => place,
        }
    }

    fn unseen(&self, mut lines: HashSet<u64>) -> Option<HashSet<u64>> {
        lines.retain(|line| !self.seen.contains(line));
        Some(lines)
    }

    fn owner(&self, path: &Path, _: u64, _: &dyn Fn() -> Option<Digest>) -> Owner {
        match self.session.files.get(path) {
            Some(file) if file.own == Own::Yes => Owner::Session,
            Some(file) if file.own == Own::Maybe && self.leans(Cause::Owner) => Owner::Session,
            Some(file) if file.base.is_some() && self.leans(Cause::Git) => Owner::SessionChanges,
            _ => Owner::Other,
        }
    }

    fn was_made_by_an_agent(&self, _: &Path, _: Digest) -> bool {
        self.leans(Cause::Owner)
    }

    fn owns_repository(&self, _: &Path) -> bool {
        self.leans(Cause::Owner)
    }

    fn committed(&self, path: &Path) -> Option<Vec<u8>> {
        let file = self.session.files.get(path).filter(|_| self.leans(Cause::Git))?;
        Some(file.base.as_ref().or(file.content.as_ref())?.to_vec())
    }

    fn is_output(&self, path: &Path) -> bool {
        self.has_output_name(path, true) && self.leans(Cause::Git)
    }

    fn is_regenerated(&self, path: &Path) -> bool {
        disposable::is_regenerated(path, self.home())
    }

    fn is_confirmed(&self, path: &Path, _: Digest) -> bool {
        self.session.confirmed.iter().any(|confirmed| path.starts_with(confirmed))
    }

    fn is_allowed(&self, path: &Path) -> bool {
        self.session.allowed.iter().any(|allowed| allowed == path)
    }

    fn doomed(&self, effects: &[Effect]) -> Vec<Doomed> {
        use GitAction::{Clean, DropStash, Remove, RemoveWorktree, Revert};
        let may_survive =
            |effect: &Effect| matches!(effect.change, Change::Copy { .. } | Change::Move { .. });
        let is_alone = effects.iter().filter(|it| it.change == Change::Delete).count() == 1;
        let of = |Effect { path, change, .. }: &Effect| match change {
            Change::Delete if effects.iter().any(may_survive) && self.leans(Cause::Git) => vec![],
            Change::Delete => self.deleted(path, is_alone),
            Change::Git(
                Revert { .. }
                | Remove { force: true, .. }
                | Clean { .. }
                | DropStash { .. }
                | RemoveWorktree { force: true, .. },
            ) => {
                let digest = Some(Digest::of(b""));
                vec![Doomed { digest, ..Doomed::new(path.clone(), 0, self.unsaved()) }]
            }
            _ => vec![],
        };
        effects.iter().flat_map(of).collect()
    }

    /// A transcript does not tell.
    fn tracked(&self, _: &Path, _: &[String]) -> Vec<PathBuf> {
        Vec::new()
    }

    fn held_by_git(&self, _: &[&Doomed]) -> HashSet<PathBuf> {
        HashSet::new()
    }
}
