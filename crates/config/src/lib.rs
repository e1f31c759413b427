//! The user's and the project's configuration. None is needed.

mod expression;
mod file;
pub mod job;
mod loosening;
pub mod mcp;
mod orders;
mod patterns;
mod rule_settings;
mod settings;

use expression::Expression;
pub use file::{Boundary, ConfigFile, Copies, Headings, Paths, UserRule, Watcher, When};
pub use loosening::{Loosening, Unaccepted};
pub use orders::Orders;
pub use patterns::Patterns;
pub use rule_settings::{Level, Rule, Thresholds};
pub use settings::{Config, ConfigError, Layer, Origin, PROJECT_FILE, PathList};
