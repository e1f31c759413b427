//! The built-in rules, and what can be set for them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Shrink,
    Unseen,
    Placeholder,
    Encoding,
    Discard,
    AppendOnly,
    Irreversible,
    Outside,
    Zone,
    Locked,
    #[serde(rename = "self")]
    SelfProtection,
    DuplicateHeading,
    ProtectedHeading,
    Drift,
    NoBaseline,
    Loss,
    Mismatch,
    Receipt,
    /// One of the user's own, each of which has its own level.
    #[serde(skip)]
    Custom,
    /// The question that `unclobber allow` stands for, which no setting may skip.
    #[serde(skip)]
    Allow,
    /// The gates on orders, which no setting may skip either.
    #[serde(skip)]
    Order,
    /// Switched on by `boundary.one_writer`.
    #[serde(skip)]
    OneWriter,
}

impl Rule {
    /// Those whose level can be set.
    pub const ALL: [Self; 18] = [
        Self::Shrink,
        Self::Unseen,
        Self::Placeholder,
        Self::Encoding,
        Self::Discard,
        Self::AppendOnly,
        Self::Irreversible,
        Self::Outside,
        Self::Zone,
        Self::Locked,
        Self::SelfProtection,
        Self::DuplicateHeading,
        Self::ProtectedHeading,
        Self::Drift,
        Self::NoBaseline,
        Self::Loss,
        Self::Mismatch,
        Self::Receipt,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Shrink => "shrink",
            Self::Unseen => "unseen",
            Self::Placeholder => "placeholder",
            Self::Encoding => "encoding",
            Self::Discard => "discard",
            Self::AppendOnly => "append-only",
            Self::Irreversible => "irreversible",
            Self::Outside => "outside",
            Self::Zone => "zone",
            Self::Locked => "locked",
            Self::SelfProtection => "self",
            Self::DuplicateHeading => "duplicate-heading",
            Self::ProtectedHeading => "protected-heading",
            Self::Drift => "drift",
            Self::NoBaseline => "no-baseline",
            Self::Loss => "loss",
            Self::Mismatch => "mismatch",
            Self::Receipt => "receipt",
            Self::Custom => "rule",
            Self::Allow => "allow",
            Self::Order => "order",
            Self::OneWriter => "one-writer",
        }
    }

    pub fn default_level(self) -> Level {
        match self {
            Self::Irreversible | Self::SelfProtection | Self::Allow => Level::Ask,
            Self::Receipt => Level::Warn,
            _ => Level::Deny,
        }
    }

    /// Whether the rule guards what lies outside a project, so that no project may loosen it.
    pub(crate) fn confines_a_project(self) -> bool {
        matches!(self, Self::Outside | Self::SelfProtection | Self::Drift | Self::NoBaseline)
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.pad(self.name())
    }
}

/// Ordered so that the strictest is the greatest.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    /// The call goes ahead; the user and the log are told.
    Warn,
    Ask,
    #[default]
    Deny,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

/// When `shrink` fires, and when uncommitted work is worth a remark.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// How many non-blank lines shorter a whole-file replacement may be. Default 0.
    pub shrink_lines: Option<usize>,
    /// How many percent of its bytes a whole-file replacement may lose. Default 10.
    pub shrink_percent: Option<u8>,
    /// How many percent of a file an edit may remove. Default 50.
    pub edit_percent: Option<u8>,
    /// Below this many non-blank lines, an edit is only stopped from emptying a file. Default 20.
    pub edit_min_lines: Option<usize>,
    /// From how many uncommitted files on you are told at the end of a turn. Off by default.
    pub uncommitted_files: Option<usize>,
}

impl Thresholds {
    pub fn shrink_lines(&self) -> usize {
        self.shrink_lines.unwrap_or(0)
    }

    pub fn shrink_percent(&self) -> usize {
        self.shrink_percent.unwrap_or(10).into()
    }

    pub fn edit_percent(&self) -> usize {
        self.edit_percent.unwrap_or(50).into()
    }

    pub fn edit_min_lines(&self) -> usize {
        self.edit_min_lines.unwrap_or(20)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            shrink_lines: self.shrink_lines.or(other.shrink_lines),
            shrink_percent: self.shrink_percent.or(other.shrink_percent),
            edit_percent: self.edit_percent.or(other.edit_percent),
            edit_min_lines: self.edit_min_lines.or(other.edit_min_lines),
            uncommitted_files: self.uncommitted_files.or(other.uncommitted_files),
        }
    }
}
