//! Who holds a checkout under `boundary.one_writer`: the first live session that wrote in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use unclobber_base::quote;
use unclobber_journal::writers::Writer;
use unclobber_model::{Answer, Call, Standing};
use unclobber_observe::{Repo, Status};
use unclobber_predict::Prediction;
use unclobber_rules::{Facts, Holder, Place, Scope, counts_as_writing};

use crate::drift::RUN;
use crate::{GuardError, Situation};

impl Situation {
    /// The other live session that holds the checkout around a path.
    pub(crate) fn other_writer(&self, path: &Path) -> Option<Holder> {
        let checkout = self.checkout_of(path)?;
        let Writer { session, host, since } = self.or_note(self.store.writer(&checkout))??;
        if session == self.session_id {
            return None;
        }
        let process = self.store.session(&session).presence().and_then(|it| it.host_process);
        let process = process.map(|id| format!(", process {id}")).unwrap_or_default();
        let description =
            format!("session {} ({host}{process}, since {since:.0})", quote::printable(&session));
        let name = checkout.file_name()?.to_string_lossy();
        let mut places = (2..).map(|number| checkout.with_file_name(format!("{name}-{number}")));
        Some(Holder { worktree: places.find(|place| !place.exists())?, checkout, description })
    }

    /// A vault is every session's to write, even where it is a repository. A watched run is no
    /// writer itself: the sessions inside it are.
    fn checkout_of(&self, path: &Path) -> Option<PathBuf> {
        let is_a_checkout = match self.place(path) {
            _ if self.session_id.starts_with(RUN) => false,
            Place::Project => true,
            Place::Writable => self.vault_of(path).is_none(),
            _ => false,
        };
        let root = Repo::around(path).filter(|_| is_a_checkout)?.root;
        (!self.env.user_home.starts_with(&root)).then_some(root)
    }

    /// Takes the checkouts that a call is about to write. Says whether one has just gone to another
    /// session, so that the call must be judged again.
    pub(crate) fn hold_predicted(
        &self,
        call: &Call,
        prediction: &Prediction,
        is_denied: impl FnOnce() -> bool,
    ) -> Result<bool, GuardError> {
        if !self.takes_checkouts() {
            return Ok(false);
        }
        let changes = self.changes(call, prediction, Scope::Places);
        let written = changes.files.iter().filter(|file| counts_as_writing(file, &changes));
        let free = self.checkouts_to_take(written.map(|file| &*file.path))?;
        Ok(!free.is_empty() && !is_denied() && !self.take(free)?)
    }

    /// Takes the checkouts in which the session's scripts turned out to write more than ignored files.
    /// A failure is only said, since it must not cost the call its notice.
    pub(crate) fn hold_measured(&self) -> Answer {
        let failure = self.take_measured().err().map(|error| {
            Answer::tell_user(format!("unclobber: this session may not hold its checkout: {error}"))
        });
        failure.unwrap_or_default()
    }

    fn take_measured(&self) -> Result<(), GuardError> {
        let ownership = self.takes_checkouts().then(|| self.session.stored_ownership()).flatten();
        let Some(ownership) = ownership else { return Ok(()) };
        let written = || ownership.files.paths().chain(ownership.visits.paths());
        for repo in self.checkouts_to_take(written())?.iter().filter_map(|root| Repo::at(root)) {
            let status = Status::of(&repo, Vec::new())?;
            let mut inside = written().filter_map(|path| path.strip_prefix(&repo.root).ok());
            if inside.any(|path| status.standing(path) != Standing::Ignored) {
                self.take([repo.root].into())?;
            }
        }
        Ok(())
    }

    fn takes_checkouts(&self) -> bool {
        self.user_config.has_one_writer() && self.caller.session.is_some()
    }

    /// Those that another session holds are included, since it may have taken one just now.
    fn checkouts_to_take<'a>(
        &self,
        written: impl Iterator<Item = &'a Path>,
    ) -> Result<BTreeSet<PathBuf>, GuardError> {
        let mut free = BTreeSet::new();
        for checkout in written.filter_map(|path| self.checkout_of(path)).collect::<BTreeSet<_>>() {
            let writer = self.store.writer(&checkout)?;
            free.extend(writer.is_none_or(|it| it.session != self.session_id).then_some(checkout));
        }
        Ok(free)
    }

    /// Says whether all of them are this session's now.
    fn take(&self, checkouts: BTreeSet<PathBuf>) -> Result<bool, GuardError> {
        let take = |all, checkout: &PathBuf| {
            Ok(self.store.take_checkout(checkout, &self.session_id, self.host.name())? && all)
        };
        checkouts.iter().try_fold(true, take)
    }
}
