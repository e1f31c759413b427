//! The facts about a recorded call. Where the record leaves one open, the answer leans one way.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::{Env, text};
use unclobber_config::Config;
use unclobber_model::{
    ChangeSet, Content, Extent, FileKind, GuardSettings, Manner, Owner, Source, Standing,
    Transition, Version, Work,
};
use unclobber_observe::disposable;
use unclobber_predict::{Change, Disk, GitAction, Outcome, Prediction};
use unclobber_rules::{Facts, Place, Scope, lines};

use super::disk::RecordedDisk;
use super::files::Created;
use super::report::Cause;
use super::session::{Seen, Session};

pub struct RecordedFacts<'a> {
    pub session: &'a Session,
    pub seen: &'a Seen,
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
        let top = Some(self.project()).filter(|home| path.starts_with(home)).or(path.parent());
        disposable::Outputs::by_name_alone().contains(path, top.unwrap_or(path), is_ignored)
    }

    /// No transcript says what git had, or lists the files that a folder or a git command stands for.
    pub fn changes<'p>(
        &self,
        outcome: &Outcome<'p, '_>,
        prediction: &Prediction,
        scope: Scope,
    ) -> ChangeSet<'p> {
        use GitAction::{Clean, DropStash, Remove, RemoveWorktree, Revert};
        let mut changes = ChangeSet { files: outcome.transitions(), ..ChangeSet::default() };
        if scope != Scope::Content {
            return changes;
        }
        let standing =
            || Some(if self.leans(Cause::Git) { Standing::Committed } else { Standing::Changed });
        let unlisted = || {
            Some(Version { standing: standing(), ..Version::new(FileKind::File, Content::Unknown) })
        };
        let mut inside = Vec::new();
        // Any name stands in for what a folder holds, as its own name is what marks it as output.
        let is_output = |top: &Path| {
            self.has_output_name(top, false) || self.has_output_name(&top.join("x"), false)
        };
        for file in changes
            .files
            .iter_mut()
            .filter(|it| it.manner == Manner::Delete && it.survivor.is_none())
        {
            if is_output(&file.path) {
                continue;
            }
            let known =
                self.session.files.under(&file.path).filter(|(path, _)| **path != file.path);
            inside.extend(known.map(|(path, _)| outcome.transition(path)));
            file.before =
                match self.session.files.get(&file.path).and_then(|it| it.content.as_ref()) {
                    Some(_) => Some(Version {
                        standing: standing(),
                        ..Version::at(&file.path, FileKind::File)
                    }),
                    None => unlisted(),
                };
        }
        inside
            .iter_mut()
            .flat_map(|file| &mut file.before)
            .for_each(|old| old.standing = standing());
        changes.files.extend(inside);
        for effect in &prediction.effects {
            if let Change::Git(
                Revert { .. }
                | Remove { force: true, .. }
                | Clean { .. }
                | DropStash { .. }
                | RemoveWorktree { force: true, .. },
            ) = effect.change
            {
                let swept = Transition::new(effect.path.clone(), Manner::Delete);
                changes.files.push(Transition { before: unlisted(), source: Source::Git, ..swept });
            }
        }
        changes
    }
}

impl Facts for RecordedFacts<'_> {
    fn env(&self) -> &Env {
        self.session.today.env()
    }

    fn project(&self) -> &Path {
        self.session.today.project()
    }

    fn user_config(&self) -> &Config {
        self.session.today.user_config()
    }

    fn config(&self, path: &Path) -> Rc<Config> {
        self.session.today.config(path)
    }

    fn place(&self, path: &Path) -> Place {
        let session = self.session;
        let holds = |folders: &[PathBuf]| folders.iter().any(|folder| path.starts_with(folder));
        match session.today.place(path) {
            _ if holds(&session.worktrees) => Place::Project,
            Place::Outside if holds(&session.opened) => Place::Writable,
            Place::Outside if session.is_home_gone && self.leans(Cause::Home) => Place::Project,
            place => place,
        }
    }

    fn read<'v>(&self, _: &Path, version: &'v Version) -> io::Result<Option<Cow<'v, [u8]>>> {
        version.content.read_with(|path| self.disk.read(path))
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.disk.files_under(folder)
    }

    fn unseen(&self, mut lines: HashSet<u64>) -> Option<HashSet<u64>> {
        lines.retain(|line| !self.seen.contains(line));
        Some(lines)
    }

    fn moved_earlier(&self, changes: &ChangeSet, lines: HashSet<u64>) -> HashSet<u64> {
        let is_changed =
            |path: &Path| changes.files.iter().any(|file| path.starts_with(&file.path));
        let written = self.session.files.written().filter(|(other, _)| !is_changed(other));
        let lasting = written.filter(|(other, _)| self.place(other) != Place::Temp);
        let hashes =
            lasting.flat_map(|(_, content)| Vec::from_iter(lines::hashes(&text::decode(content))));
        hashes.filter(|line| lines.contains(line)).collect()
    }

    fn owner(&self, file: &Transition) -> Owner {
        let work = |extent| Work { extent, is_earlier: false, is_presumed: false };
        match self.session.files.get(&file.path) {
            Some(file) if file.created == Created::Yes => Owner::ThisSession(work(Extent::File)),
            Some(file) if file.created == Created::Maybe && self.leans(Cause::Owner) => {
                Owner::ThisSession(work(Extent::File))
            }
            Some(file) if file.base.is_some() && self.leans(Cause::Git) => {
                Owner::ThisSession(work(Extent::Changes))
            }
            _ if self.leans(Cause::Owner) => Owner::EndedSession(work(Extent::File)),
            _ => Owner::Someone,
        }
    }

    fn owns_repository(&self, _: &Path) -> bool {
        self.leans(Cause::Owner)
    }

    fn committed(&self, path: &Path) -> Option<Vec<u8>> {
        let file = self.session.files.get(path).filter(|_| self.leans(Cause::Git))?;
        Some(file.base.as_ref().or(file.content.as_ref())?.to_vec())
    }

    fn is_output(&self, file: &Transition) -> bool {
        self.has_output_name(&file.path, true) && self.leans(Cause::Git)
    }

    fn is_confirmed(&self, file: &Transition) -> bool {
        self.session.confirmed.iter().any(|confirmed| file.path.starts_with(confirmed))
    }

    fn is_allowed(&self, path: &Path) -> bool {
        self.session.allowed.iter().any(|allowed| allowed == path)
    }

    fn own_files(&self) -> Vec<(PathBuf, &'static str)> {
        self.session.today.own_files()
    }

    fn settings_files(&self, path: &Path, is_removed: bool) -> Vec<PathBuf> {
        self.session.today.settings_files(path, is_removed)
    }

    fn guard_settings(&self, file: &Path, content: &[u8]) -> GuardSettings {
        self.session.today.guard_settings(file, content)
    }

    fn vault_of(&self, path: &Path) -> Option<PathBuf> {
        self.session.today.vault_of(path)
    }
}
