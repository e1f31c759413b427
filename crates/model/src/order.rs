//! What the guards know of an order.

use serde::{Deserialize, Serialize};
use unclobber_base::Digest;

/// The two decisions about an order that only the user can make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Consent {
    Approve,
    Release,
}

impl Consent {
    /// The subcommand of `unclobber order`.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Release => "release",
        }
    }

    pub fn participle(self) -> &'static str {
        match self {
            Self::Approve => "approved",
            Self::Release => "released",
        }
    }
}

/// An order that the user is asked about, as `unclobber order` prints it in JSON.
#[derive(Debug, Clone, Deserialize)]
pub struct ProposedOrder {
    pub id: String,
    pub project: String,
    pub text: String,
    pub dialogue: bool,
    /// The term on the hold list that its text has.
    pub hold: Option<String>,
    /// What the user's answer is for.
    pub digest: Digest,
}
