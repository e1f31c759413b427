//! The four guards. Each gathers facts, applies its rules and answers.
//!
//! The guards of one event run in parallel, so each piece of state has one writer: the shrink guard
//! owns what was seen, and the drift guard owns baselines, ownership and copies.

pub mod acceptance;
pub mod checking;
pub mod denied_write;
mod drift;
mod hook;
pub mod keeping;
mod one_writer;
mod orders;
mod own_commands;
pub mod permits;
mod prompts;
pub mod report;
mod situation;
mod user_rules;

pub use checking::{BoundaryGuard, Check, HeadingGuard, ShrinkGuard};
pub use drift::copier::serve_if_asked as copy_in_background_if_asked;
pub use drift::coverage;
pub use drift::watcher::{WatcherState, serve_if_asked as watch_if_asked};
pub use drift::{DriftGuard, Measurement, Role, Watch};
pub use hook::{Guard, main};
pub use situation::{BY_HAND, JobTry, Location, Situation, editing, project_around};

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error(transparent)]
    NoHome(#[from] unclobber_base::env::NoHome),
    #[error("the configuration is broken: {0}")]
    Config(#[from] unclobber_config::ConfigError),
    #[error(transparent)]
    Input(#[from] unclobber_predict::MissingArgument),
    #[error(transparent)]
    Git(#[from] unclobber_observe::GitError),
    #[error(transparent)]
    Store(#[from] unclobber_journal::StoreError),
    #[error("{0}")]
    NoCopies(String),
    #[error("cannot set up the session's commands: {0}")]
    Commands(std::io::Error),
}
