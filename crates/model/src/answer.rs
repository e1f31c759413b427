//! What a guard says.

/// Ordered so that the strictest is the greatest. There is no "allow": that would skip the host's
/// own permission check.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    #[default]
    Pass,
    Ask,
    /// A denial before a call, a notice after it.
    Block,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
#[must_use]
pub struct Answer {
    pub decision: Decision,
    /// For the model. With a pass, it is context that stops nothing.
    pub reason: String,
    /// For the user: one line for each thing that there is to say.
    pub message: String,
}

impl Answer {
    pub fn pass() -> Self {
        Self::default()
    }

    pub fn tell_user(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    pub fn tell_model(reason: String) -> Self {
        Self { reason, ..Self::default() }
    }

    /// Both answers as one, with the stricter decision.
    pub fn and(self, other: Self) -> Self {
        let join = |first: String, second: String| match first.is_empty() || second.is_empty() {
            true => first + &second,
            false => format!("{first}\n{second}"),
        };
        Self {
            decision: self.decision.max(other.decision),
            reason: join(self.reason, other.reason),
            message: join(self.message, other.message),
        }
    }
}
