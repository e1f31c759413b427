//! `rm -rf "$BUILD"/*`, where nothing sets `BUILD`.
//!
//! Variables do not carry over from earlier calls, so such a one is most likely empty. That is not
//! certain, since the shell's start-up files may set it, and so it is only assumed where it would
//! cost the project or the user's home folder.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_model::Dialect;

use super::script::Script;
use super::{Shell, is_among};
use crate::{Change, Context, Effect, Prediction};

/// What bash or zsh sets by itself, and does not take from the environment.
const SHELLS_OWN: &str = "_ BASH BASHPID BASH_SOURCE BASH_REMATCH BASH_VERSION EPOCHSECONDS \
    EPOCHREALTIME EUID HOSTNAME HOSTTYPE LINENO MACHTYPE OSTYPE PPID RANDOM SECONDS SHELL SHLVL \
    SRANDOM UID ZSH_VERSION";
/// A folder with more entries than this is not listed to see whether all of them go.
const MAX_ENTRIES: usize = 10_000;

/// Watches a command for variables that it reads and never sets.
#[derive(Default)]
pub struct Unset {
    read: BTreeSet<String>,
    ruled_out: HashSet<String>,
    has_stopped: bool,
    pub may_delete: bool,
}

impl Unset {
    pub fn note_read(&mut self, name: &str) {
        if !self.has_stopped && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            self.read.insert(name.to_owned());
        }
    }

    pub fn note_set(&mut self, name: &str) {
        if !self.read.contains(name) {
            self.rule_out(name);
        }
    }

    /// The command has set the variable, or ends if it is empty.
    pub fn rule_out(&mut self, name: &str) {
        self.ruled_out.insert(name.to_owned());
    }

    /// From here on any variable may have been set, or may end the command if it is empty.
    pub fn stop_watching(&mut self) {
        self.has_stopped = true;
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.read.iter().filter(|name| {
            !self.ruled_out.contains(*name)
                && !is_among(name, SHELLS_OWN)
                && unclobber_base::env::var(name).is_none()
        })
    }

    /// Follows the command again with these variables empty, and adds a delete of each vital
    /// folder that it then takes.
    pub fn add_worst_case(
        &self,
        script: &Script,
        source: Rc<str>,
        dialect: Dialect,
        context: &Context,
        prediction: &mut Prediction,
    ) {
        if !self.may_delete || !prediction.opaque || self.names().next().is_none() {
            return;
        }
        let mut shell = Shell::new(dialect, context);
        for name in self.names() {
            shell.state.scope.set(name, Vec::new());
            shell.state.scope.export(name);
        }
        shell.with_source(source, |shell| shell.follow_script(script));
        let (listed, mut deleted) = (deletes(prediction), deletes(&shell.prediction));
        deleted.retain(|path| !listed.contains(path));
        let vital = [context.env.user_home.clone(), context.disk.resolve(context.launch_dir)];
        let above = vital.iter().flat_map(|folder| folder.ancestors());
        let holder = above.filter(|folder| deleted.contains(folder)).min();
        let mut folders = vital.iter().map(PathBuf::as_path);
        let taken = holder.or_else(|| folders.find(|folder| is_emptied(folder, &deleted, context)));
        prediction.effects.extend(taken.map(|path| Effect::new(path.to_owned(), Change::Delete)));
    }
}

fn deletes(prediction: &Prediction) -> HashSet<&Path> {
    let deletes = prediction.effects.iter().filter(|effect| effect.change == Change::Delete);
    deletes.map(|effect| effect.path.as_path()).collect()
}

/// Whether all that `*` matches in the folder goes.
fn is_emptied(folder: &Path, deleted: &HashSet<&Path>, context: &Context) -> bool {
    let mut shown = context.disk.list(folder, MAX_ENTRIES);
    shown.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"."));
    !shown.is_empty() && shown.iter().all(|(name, _)| deleted.contains(&*folder.join(name)))
}
