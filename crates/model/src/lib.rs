//! The types that every part of unclobber shares, in no host's words.

mod action;
mod answer;
mod changes;
mod event;
mod guard_settings;
pub mod keeping;
mod order;
mod owner;
mod refs;
mod selection;

pub use action::{Action, Call, CellChange, Dialect, Replacement};
pub use answer::{Answer, Decision};
pub use changes::{
    Basis, ChangeSet, Content, FileKind, Foreseen, Manner, Source, Stake, Standing, Survivor,
    Transition, Version,
};
pub use event::{Asking, CallResult, Caller, Event, Outcome, Phase, Start};
pub use guard_settings::{BINARIES, GuardSettings};
pub use order::{Consent, ProposedOrder};
pub use owner::{Extent, Owner, Work};
pub use refs::{Index, IndexEntry, RefMove, Target};
pub use selection::Selection;
