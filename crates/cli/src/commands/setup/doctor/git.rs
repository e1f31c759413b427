//! Whether git is new enough, and works in this project.

use std::path::Path;

use unclobber_base::{Env, quote};
use unclobber_hosts::setup::Report;
use unclobber_observe::{OLDEST_GIT, Repo, Status, git_version};

use crate::commands::setup::short;

pub fn check(here: &Path, env: &Env, report: &mut Report) {
    let fix = format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
    match git_version() {
        Err(error) => return report.fail("git", error.to_string(), &fix),
        Ok(version @ (major, minor)) if version < OLDEST_GIT => {
            report.fail("git", format!("{major}.{minor} is too old"), &fix)
        }
        Ok((major, minor)) => report.ok("git", format!("{major}.{minor}")),
    }
    if let Some(repo) = Repo::around(here)
        && let Err(error) = Status::of(&repo, Vec::new())
    {
        let text = format!("in {}, {error}", short(&repo.root, env));
        report.fail("git", text, &repair(&error.to_string(), &repo));
    }
}

fn repair(error: &str, repo: &Repo) -> String {
    let root = quote::path(&repo.root);
    if error.contains("dubious ownership") || error.contains("unsafe repository") {
        format!("if you trust its owner: git config --global --add safe.directory {root}")
    } else if Status::without_index(repo, Vec::new()).is_ok() {
        let index = quote::path(&repo.git_dir.join("index"));
        format!(
            "rebuild the index, which unstages what is staged: rm {index} && git -C {root} reset"
        )
    } else {
        format!("mend what `git -C {root} status` reports")
    }
}
