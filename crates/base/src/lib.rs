//! Folders, paths, text and files, as every part of unclobber sees them.

pub mod env;
pub mod file;
pub mod path;
pub mod quote;
pub mod text;

pub use env::Env;
