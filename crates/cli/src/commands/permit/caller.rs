//! Who has run this command, for what only the user may do.

use std::io::{self, IsTerminal};
use std::process::Command;

use unclobber_base::env;
use unclobber_journal::Store;
use unclobber_journal::audit::RUN_ID_VAR;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// The user, at a terminal.
    Terminal,
    /// A session's tool call, about which the guards can ask the user.
    Session,
    /// Any other process below a session or a watched run.
    StartedByAgent,
    /// A program with no terminal and no agent above it.
    Script,
}

impl Caller {
    pub fn of(store: &Store) -> Self {
        if unclobber_hosts::surrounding().is_some() {
            Self::Session
        } else if env::var(RUN_ID_VAR).is_some() || runs_under_a_session(store) {
            Self::StartedByAgent
        } else if io::stdin().is_terminal() {
            Self::Terminal
        } else {
            Self::Script
        }
    }

    pub fn is_agent(self) -> bool {
        matches!(self, Self::Session | Self::StartedByAgent)
    }
}

/// A script can clear its variables and open a terminal, but it cannot choose its ancestors.
fn runs_under_a_session(store: &Store) -> bool {
    let hosts: Vec<u32> =
        store.live_sessions().iter().filter_map(|session| session.host_process).collect();
    let parent_of = |process: &u32| {
        let output =
            Command::new("ps").args(["-o", "ppid=", "-p", &process.to_string()]).output().ok()?;
        String::from_utf8_lossy(&output.stdout).trim().parse().ok().filter(|parent| *parent > 1)
    };
    let mut ancestors = std::iter::successors(Some(std::os::unix::process::parent_id()), parent_of);
    !hosts.is_empty() && ancestors.any(|ancestor| hosts.contains(&ancestor))
}
