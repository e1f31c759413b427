//! Where an order stands, from its file, the user's approval and the dispatcher's claim.

use serde::{Serialize, Serializer};
use unclobber_base::{Digest, quote};
use unclobber_journal::approvals::Approval;
use unclobber_model::Consent;

use crate::error::Result;
use crate::{Order, OrderError, Project, Queue};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Its file cannot be understood.
    Invalid,
    /// It names no project.
    Unsorted,
    /// It needs the user's approval.
    Waiting,
    /// It is approved, and needs the user's release.
    Held,
    /// It is approved, and needs the user in a session.
    Dialogue,
    /// It has passed every gate.
    Approved,
    Running,
    Failed,
    Interrupted,
    Review,
    Done,
    Rejected,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Unsorted => "unsorted",
            Self::Waiting => "waiting",
            Self::Held => "held",
            Self::Dialogue => "dialogue",
            Self::Approved => "approved",
            Self::Running => "running",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
            Self::Review => "review",
            Self::Done => "done",
            Self::Rejected => "rejected",
        }
    }

    /// A file's `status` is believed only where it cannot make the order run.
    pub(crate) fn recorded_as(word: &str) -> Option<Self> {
        let outcomes = [Self::Failed, Self::Interrupted, Self::Review, Self::Done, Self::Rejected];
        outcomes.into_iter().find(|status| status.name() == word)
    }

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Rejected)
    }

    /// The part of the morning list that it belongs to, from the top.
    pub fn section(self) -> (u8, &'static str) {
        match self {
            Self::Invalid
            | Self::Unsorted
            | Self::Waiting
            | Self::Held
            | Self::Dialogue
            | Self::Failed
            | Self::Interrupted => (0, "Waiting for you"),
            Self::Review => (1, "Ready to review"),
            Self::Approved | Self::Running => (2, "Queued"),
            Self::Done | Self::Rejected => (3, "Closed"),
        }
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// An order with its standing.
#[derive(Debug, Serialize)]
pub struct Listed<'a> {
    #[serde(flatten)]
    pub order: Order,
    pub status: Status,
    /// What the status alone does not say.
    pub note: Option<String>,
    /// The term on the hold list that its text has.
    pub hold: Option<String>,
    /// What an approval would be for.
    pub digest: Option<Digest>,
    #[serde(skip)]
    pub project: Option<&'a Project>,
    /// This very content has been run.
    #[serde(skip)]
    has_run: bool,
    #[serde(skip)]
    is_claimed: bool,
}

impl Queue {
    /// `claim` is what the dispatcher's claim on the order says, if it has one.
    pub(crate) fn judge(
        &self,
        order: Order,
        approval: Option<&Approval>,
        claim: Option<Status>,
    ) -> Listed<'_> {
        let named = order.project.as_deref().map(|name| self.projects.named(name));
        let project = named.as_ref().and_then(|named| named.as_ref().ok().copied());
        let closed = order.outcome.filter(|outcome| outcome.is_closed());
        let hold = closed.is_none().then(|| self.hold_list.find(&order.text)).flatten();
        let digest = project.filter(|_| closed.is_none()).map(|it| order.content(&it.path));
        let current = approval.filter(|approval| Some(approval.content) == digest);
        let (status, note) = if let Some(status) = claim.or(closed) {
            (status, None)
        } else if let Some(fault) = &order.fault {
            (Status::Invalid, Some(format!("{}: {fault}", quote::shown(&order.path))))
        } else if project.is_none() {
            (Status::Unsorted, named.and_then(Result::err).map(|error| error.to_string()))
        } else {
            at_the_gates(&order, hold.as_deref(), current, approval)
        };
        let has_run = current.is_some_and(|approval| approval.is_spent);
        Listed { order, status, note, hold, digest, project, has_run, is_claimed: claim.is_some() }
    }
}

/// `current` is the `last` approval if that is for the order as it is now.
fn at_the_gates(
    order: &Order,
    hold: Option<&str>,
    current: Option<&Approval>,
    last: Option<&Approval>,
) -> (Status, Option<String>) {
    match (current, last, hold) {
        // A sync program may have put back the file from before the run.
        (Some(Approval { is_spent: true, .. }), ..) => {
            (order.outcome.unwrap_or(Status::Review), None)
        }
        (Some(_), ..) if order.dialogue => (Status::Dialogue, None),
        (Some(Approval { is_released: false, .. }), _, Some(term)) => {
            (Status::Held, Some(format!("it speaks of “{term}”")))
        }
        (Some(_), ..) => (Status::Approved, None),
        (None, Some(Approval { is_spent: false, .. }), _) => {
            (Status::Waiting, Some("it has changed since it was approved".into()))
        }
        (None, ..) => (order.outcome.unwrap_or(Status::Waiting), None),
    }
}

impl Listed<'_> {
    /// The content that the user would consent to, or why their consent would make no sense.
    pub fn open_to(&self, consent: Consent) -> Result<Digest> {
        let id = &self.order.id;
        let reason = match (self.status, consent, self.digest) {
            (Status::Invalid, ..) => self.note.clone().unwrap_or_default(),
            (Status::Running, ..) => "it is running".into(),
            (Status::Interrupted, ..) if self.is_claimed => {
                "its killed run is not checked yet, which `unclobber order dispatch` does".into()
            }
            (Status::Done | Status::Rejected, ..) => format!(
                "it is {}; removing `status` from {} opens it again",
                self.status.name(),
                quote::shown(&self.order.path)
            ),
            (_, _, None) => format!("it needs a project: `unclobber order assign {id} PROJECT`"),
            (Status::Review, Consent::Approve, _) if self.has_run => format!(
                "it has run. `unclobber order done {id}` closes it; to run it again, change its text"
            ),
            (_, Consent::Approve, Some(content))
            | (Status::Held | Status::Approved, Consent::Release, Some(content)) => {
                return Ok(content);
            }
            (Status::Dialogue, Consent::Release, _) => "a dialogue never runs unattended".into(),
            (_, Consent::Release, _) => format!("it needs `unclobber order approve {id}` first"),
        };
        Err(OrderError::Refused { id: id.clone(), action: consent.participle(), reason })
    }

    /// What moves the order on, for the user.
    pub fn next_step(&self) -> Option<String> {
        let id = &self.order.id;
        Some(match self.status {
            Status::Invalid => "Mend its file.".into(),
            Status::Unsorted => {
                format!("`unclobber order assign {id} PROJECT` gives it a project.")
            }
            Status::Waiting => format!("`unclobber order approve {id}` approves it."),
            Status::Held => format!("It runs only after `unclobber order release {id}`."),
            Status::Dialogue => format!(
                "It never runs unattended. Take it up in a session, then `unclobber order done {id}`."
            ),
            Status::Approved => "The next `unclobber order dispatch` runs it.".into(),
            Status::Interrupted if self.is_claimed => {
                "The next `unclobber order dispatch` checks and records the killed run.".into()
            }
            Status::Failed | Status::Interrupted => {
                format!("`unclobber order approve {id}` has it run again.")
            }
            Status::Review => {
                format!("Merge what you want of it, then `unclobber order done {id}`.")
            }
            Status::Running | Status::Done | Status::Rejected => return None,
        })
    }
}
