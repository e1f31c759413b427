//! Notices a command that starts an agent with which the guards are not registered.

use std::path::Path;
use std::process::Command;

use unclobber_base::Env;
use unclobber_engine::project_around;
use unclobber_hosts::setup::{self, Scope, Site};

use super::Finding;

/// Stands for the rule in this warning.
pub const UNGUARDED: &str = "unguarded";

/// Only an agent that the command names is found: one that a script starts is not.
pub fn unguarded(env: &Env, folder: &Path, command: &Command) -> Option<Finding> {
    // An argument may be the agent itself, as after `env`, or a line of shell that runs it.
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let lines =
        words.filter_map(|word| word.to_str()).flat_map(|it| it.split([';', '|', '&', '\n']));
    let mut programs = lines.filter_map(|line| {
        let first = line.split_whitespace().find(|word| *word != "exec" && !word.contains('='));
        first?.rsplit('/').next()
    });
    let host = programs.find_map(setup::named)?;
    let site = Site { folder, root: &project_around(folder, env), env };
    host.places(&site).is_empty().then(|| Finding {
        rule: UNGUARDED.into(),
        text: format!(
            "The guards are not registered with {}, so nothing is blocked, and a loss is only found \
             afterwards. `{}` registers them.",
            host.title(),
            Scope::User.command("install", host, env),
        ),
        paths: Vec::new(),
        restore: None,
    })
}
