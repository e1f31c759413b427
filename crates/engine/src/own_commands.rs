//! Looks up what an agent's `unclobber restore`, `undo` or `redo` would write, which only the
//! journal knows. The guards then judge those paths like any others.

use std::collections::HashMap;
use std::path::Path;

use unclobber_journal::history::{After, Asker, Operation, SelectError};
use unclobber_model::RefMove;
use unclobber_predict::{Change, Effect, GitAction, Request};

use crate::{GuardError, Situation};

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

    /// An undo that the call ran is in the journal already. Were it the call's work as well, the
    /// next undo would take it back.
    pub(crate) fn leave_out_own_undos(&self, call: &mut Operation) {
        if !call.command.as_ref().is_some_and(|command| command.contains("unclobber")) {
            return;
        }
        let earlier =
            self.store.session_operations(&self.home, &self.session_id).unwrap_or_default();
        let since_last_call = earlier.iter().rev().take_while(|it| it.own_command().is_some());
        let (mut files, mut refs) = (HashMap::new(), HashMap::new());
        for undo in since_last_call.filter(|it| !it.reverts.is_empty()) {
            for file in &undo.files {
                files.entry(&file.path).or_insert(&file.after);
            }
            for moved in &undo.refs {
                refs.entry(&moved.name).or_insert_with(Vec::new).push(&moved.new);
            }
        }
        call.files.retain(|file| {
            let is_as_left = |left: &&After| match (left.version(), file.after.version()) {
                (Some(left), Some(now)) => now.digest.is_none() || now.digest == left.digest,
                (left, now) => left == now,
            };
            !files.get(&file.path).is_some_and(is_as_left)
        });
        call.refs.retain(|moved| {
            let left = refs.get(&moved.name);
            !left.is_some_and(|left| moved.name == RefMove::INDEX || left.contains(&&moved.new))
        });
    }

    fn rewrite(&self, path: &Path, source: &Operation) -> Effect {
        let is_own_call = source.session == self.session_id && source.own_command().is_none();
        let change = if is_own_call { Change::Undo } else { Change::Mend };
        Effect { path: path.into(), change, locks: vec![path.into()] }
    }
}
