//! Code that is followed only to learn something about it, and whose effects are not listed.

use std::mem::{replace, take};

use super::Shell;
use crate::Prediction;

impl Shell<'_> {
    /// What `body` would do. The model is left as it was.
    fn trial(&mut self, body: impl FnOnce(&mut Self)) -> Prediction {
        let (prediction, origins) = (take(&mut self.prediction), take(&mut self.origins));
        let (state, jumps, undecided_conditions) =
            (self.state.clone(), self.jumps.len(), self.undecided_conditions);
        body(self);
        self.jumps.truncate(jumps);
        (self.state, self.origins, self.undecided_conditions) =
            (state, origins, undecided_conditions);
        replace(&mut self.prediction, prediction)
    }

    /// Whether `body` provably writes nothing.
    pub fn is_harmless(&mut self, body: impl FnOnce(&mut Self)) -> bool {
        let trial = self.trial(body);
        self.prediction.detaches |= trial.detaches;
        self.prediction.has_writer |= !trial.is_read_only();
        trial.is_read_only()
    }

    /// Follows a command that another program runs in an environment of its own, such as a
    /// container. Its files may be others than ours, so only what is irreversible is noted.
    pub fn elsewhere(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = (self.is_past_limits, self.unknown_programs, self.is_on_device);
        let trial = self.trial(|shell| {
            shell.state.files.disturb();
            body(shell);
        });
        (self.is_past_limits, self.unknown_programs, self.is_on_device) = outer;
        trial.irreversible.into_iter().for_each(|it| self.note_irreversible(it));
    }

    /// Looks for writers in code that is expected not to run, since that expectation may be wrong.
    pub fn skip<T>(&mut self, body: impl FnOnce(&mut Self) -> T) {
        if !self.prediction.is_read_only() {
            return;
        }
        let unset = take(&mut self.unset);
        self.is_harmless(|shell| {
            let scope = shell.state.scope.clone();
            body(shell);
            // A variable or function that it sets could turn a later reader into a writer.
            shell.prediction.has_writer |= !shell.state.scope.is_same(&scope);
        });
        self.unset = unset;
    }
}
