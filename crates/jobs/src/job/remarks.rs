//! What a step has to say besides its exit code: lines that it appends to a file.

use std::fmt;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use unclobber_base::{env, quote, text};

use crate::files::{self, FileError};

/// Names the file.
pub(super) const REMARKS_VAR: &str = "UNCLOBBER_REMARKS";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remark {
    /// Shown with the job's progress.
    Note(String),
    Warning(String),
    /// Fails the job, though the step did its work and its file stays.
    Error(String),
}

impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (prefix, text) = match self {
            Self::Note(text) => ("", text),
            Self::Warning(text) => ("warning: ", text),
            Self::Error(text) => ("error: ", text),
        };
        write!(out, "{prefix}{}", quote::printable(text))
    }
}

impl Remark {
    fn parse(line: &str) -> Self {
        match line.split_once(": ") {
            Some(("warning", text)) => Self::Warning(text.into()),
            Some(("error", text)) => Self::Error(text.into()),
            _ => Self::Note(line.into()),
        }
    }

    /// Hands the remark to the job that this process is a step of. Returns false outside a job.
    pub fn send(&self) -> io::Result<bool> {
        let Some(path) = env::path_var(REMARKS_VAR) else { return Ok(false) };
        let mut file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
        file.write_all(format!("{self}\n").as_bytes()).map(|()| true)
    }
}

/// Reads a step's remarks and removes their file.
pub(super) fn take(path: &Path) -> Result<Vec<Remark>, FileError> {
    let bytes = files::read(path)?.unwrap_or_default();
    files::remove(path)?;
    let text = text::decode(&bytes);
    Ok(text.lines().filter(|line| !line.trim().is_empty()).map(Remark::parse).collect())
}
