//! Looks up what an agent's `unclobber restore`, `undo` or `redo` would write, which only the
//! journal knows. The guards then judge those paths like any others.

use std::collections::HashSet;
use std::path::Path;

use unclobber_base::{Digest, StoredPath};
use unclobber_journal::history::{Asker, Operation, SelectError};
use unclobber_model::{Call, RefMove};
use unclobber_observe::snapshot::FileChange;
use unclobber_predict::{Change, Effect, GitAction, Request};

use crate::{GuardError, Situation};

/// What an agent's undos left. That is in the journal already, and were it the work of the call as
/// well, the next undo would take it back.
#[derive(Default)]
pub(crate) struct OwnUndos {
    files: HashSet<(StoredPath, Option<Digest>)>,
    refs: Vec<RefMove>,
}

impl OwnUndos {
    pub fn left(&self, change: &FileChange) -> bool {
        let present = || {
            change
                .new
                .filter(|new| !new.is_folder())
                .and_then(|new| new.digest.or_else(|| Digest::of_entry(&change.path).ok()))
        };
        !self.files.is_empty() && self.files.contains(&(change.path.clone(), present()))
    }

    pub fn made(&self, moved: &RefMove) -> bool {
        let is_it = |own: &RefMove| {
            own.name == moved.name && (own.new == moved.new || own.name == RefMove::INDEX)
        };
        self.refs.iter().any(is_it)
    }
}

impl Situation {
    pub(crate) fn effects_of(&self, request: &Request) -> Result<Vec<Effect>, GuardError> {
        let (user_home, mut effects) = (&*self.env.user_home, Vec::new());
        match request {
            Request::Restore { id, folder } => {
                for source in self.store.select_to_restore(id, folder, user_home)?.iter() {
                    effects
                        .extend(source.restorable().map(|file| self.rewrite(&file.path, source)));
                }
            }
            Request::Undo(selection) => {
                let asker = Asker { user_home, session: self.caller.session.as_deref() };
                let sources = match self.store.select_to_undo(selection, asker) {
                    Ok(selected) => selected.operations,
                    Err(SelectError::Store(error)) => return Err(error.into()),
                    // The command will fail in the same way, and write nothing.
                    Err(_) => Vec::new(),
                };
                for source in &sources {
                    effects
                        .extend(source.files.iter().map(|file| self.rewrite(&file.path, source)));
                    effects.extend(source.refs.iter().map(|moved| Effect {
                        path: moved.repository.to_path_buf(),
                        change: Change::Git(GitAction::Record),
                        locks: Vec::new(),
                    }));
                }
            }
            _ => {}
        }
        Ok(effects)
    }

    /// The undos and redos that a call which has just ended ran.
    pub(crate) fn undos_run_by(&self, call: Option<&Call>) -> OwnUndos {
        let mut undos = OwnUndos::default();
        if call.and_then(Call::command).is_some_and(|command| command.contains("unclobber")) {
            let all =
                self.store.session_operations(&self.project, &self.session_id).unwrap_or_default();
            let since_last_call = all.into_iter().rev().take_while(|it| it.own_command().is_some());
            for undo in since_last_call.filter(|it| !it.reverts.is_empty()) {
                undos.files.extend(undo.files.into_iter().map(|it| (it.path, it.after.digest())));
                undos.refs.extend(undo.refs);
            }
        }
        undos
    }

    fn rewrite(&self, path: &Path, source: &Operation) -> Effect {
        let is_own_call = source.session == self.session_id && source.own_command().is_none();
        let change = if is_own_call { Change::Undo } else { Change::Mend };
        Effect { path: path.into(), change, locks: vec![path.into()] }
    }
}
