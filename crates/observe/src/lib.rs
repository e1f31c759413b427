//! Facts from git, snapshots of a folder, and their differences.
//!
//! Finding a repository takes a few `stat` calls. Everything else is asked of the `git` program,
//! which alone is right about sparse checkouts, split indexes, filters and LFS. Nothing here writes
//! to a repository.

mod blobs;
mod commits;
mod committed;
pub mod disposable;
mod git;
mod queries;
mod refs;
mod regenerable;
mod repository;
pub mod snapshot;
pub mod sqlite;
mod status;
pub mod survey;

pub use blobs::{Blob, Blobs};
pub use committed::CommittedFile;
pub use git::{GitError, OLDEST_GIT, git_in, git_version, run, run_with_input};
pub use queries::{
    Stash, StashedFile, has_commit, is_readable, is_sound, missing_objects, same_text,
};
pub use refs::{RefKind, lasting_refs};
pub use repository::{RUN_BRANCHES, Repo};
pub use status::Status;
pub use unclobber_model::Standing;
