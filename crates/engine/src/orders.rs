//! The guards' part in orders. No hook links the code that reads them, so in the rare call that
//! asks to approve one, the `unclobber` command is asked what it says.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use unclobber_base::env::STATE_DIR_VAR;
use unclobber_base::{Digest, process};
use unclobber_journal::audit::Kind;
use unclobber_model::{Answer, Call, Consent, ProposedOrder};
use unclobber_observe::Repo;
use unclobber_predict::{Prediction, Request};

use crate::{DriftGuard, Guard, GuardError, Situation, report};

const TIME_LIMIT: Duration = Duration::from_secs(10);

impl Situation {
    /// The error says why the order is not open to this consent.
    pub(crate) fn look_up_order(
        &self,
        consent: Consent,
        id: &str,
    ) -> Result<ProposedOrder, String> {
        let unreadable =
            |cause: &dyn std::fmt::Display| format!("The order cannot be read: {cause}");
        let program = std::env::current_exe().map_err(|error| unreadable(&error))?;
        let mut command = Command::new(program.with_file_name("unclobber"));
        command.args(["order", consent.verb(), "--dry-run", "--json", "--", id]);
        command.env(STATE_DIR_VAR, &self.env.state_dir);
        let said = process::finish(&mut command, "", TIME_LIMIT).map_err(|it| unreadable(&it))?;
        match said.status {
            Some(status) if status.success() => {
                serde_json::from_str(&said.stdout).map_err(|error| unreadable(&error))
            }
            Some(_) => Err(said.stderr.trim().trim_start_matches("unclobber: ").to_owned()),
            None => Err(unreadable(&"it takes too long")),
        }
    }

    /// The project that takes orders for a path, unless this session works for that one itself.
    pub(crate) fn other_order_project(&self, path: &Path) -> Option<PathBuf> {
        let projects = self.user_config.orders()?.projects(&self.env);
        let project = projects.into_iter().rfind(|project| path.starts_with(project))?;
        let own = Repo::at(&self.project).map(|repo| repo.main_checkout());
        (own.as_ref() != Some(&project)).then_some(project)
    }

    /// Whether a path is among the orders or in the drop box, which change beside any session.
    pub(crate) fn is_in_order_queue(&self, path: &Path) -> bool {
        self.user_config.orders().is_some_and(|orders| {
            let mut folders = orders.inbox(&self.env).into_iter().chain([orders.folder(&self.env)]);
            folders.any(|folder| path.starts_with(folder))
        })
    }
}

/// What the user is asked to consent to. It is noted before the call, so that their answer holds for
/// the text that they were shown.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Question {
    consent: Consent,
    id: String,
    content: Digest,
}

impl Question {
    pub fn of(prediction: &Prediction, situation: &Situation) -> Option<Self> {
        let [Request::Consent { consent, id: Some(id) }] = &prediction.requests[..] else {
            return None;
        };
        let order = situation.look_up_order(*consent, id).ok()?;
        Some(Self { consent: *consent, id: order.id, content: order.digest })
    }

    /// A call that was asked about and then ran is the proof that the user said yes.
    pub fn record_yes(&self, situation: &Situation, call: &Call) -> Result<Answer, GuardError> {
        let entry = report::entry(Kind::Approve, DriftGuard::NAME, &situation.caller, Some(call));
        situation.store.consent(self.consent, &self.id, self.content, entry)?;
        let done = self.consent.participle();
        Ok(report::remark(&format!("the user said yes, so order {} is {done}.", self.id)))
    }
}
