//! Why a request was refused or failed, each with the next step.

use std::path::PathBuf;

use unclobber_base::quote;
use unclobber_config::ConfigError;
use unclobber_jobs::FileError;
use unclobber_journal::StoreError;
use unclobber_journal::lock::LockError;

#[derive(Debug, thiserror::Error)]
pub enum OrderError {
    #[error(
        "orders are not set up: {} needs an [orders] table with `projects = [\"~/code/*\"]`",
        quote::shown(.0)
    )]
    NotSetUp(PathBuf),
    #[error("`{key}` is not set under [orders] in {}", quote::shown(file))]
    MissingSetting { key: &'static str, file: PathBuf },
    #[error("an order needs a text")]
    NoText,
    #[error(
        "no order was filed: an agent's order needs a --trigger, which is `defect` (something is \
         broken), `risk` (harm is likely), `blocker` (work cannot go on) or `asked` (the user asked \
         for it). If none of them is true, put the remark in your summary for the user instead"
    )]
    NoTrigger,
    #[error("no project is named `{name}`; the projects are: {known}")]
    UnknownProject { name: String, known: String },
    #[error("`{name}` may mean {}", candidates.join(" or "))]
    AmbiguousProject { name: String, candidates: Vec<String> },
    #[error("no order has the id `{0}`; `unclobber order list --all` shows them")]
    UnknownOrder(String),
    #[error("the ids of several orders start with `{0}`")]
    AmbiguousOrder(String),
    #[error("order {id} cannot be {action}: {reason}")]
    Refused { id: String, action: &'static str, reason: String },
    #[error("nothing was dispatched, because it would run unchecked: {0}")]
    Unchecked(String),
    #[error("`hold` under [orders] cannot be used: {0}")]
    HoldList(#[from] regex::Error),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Lock(#[from] LockError),
}

pub(crate) type Result<T, E = OrderError> = std::result::Result<T, E>;
