//! Whether what a call destroys in this project could come back.

use std::path::Path;

use unclobber_base::Env;
use unclobber_engine::{Role, coverage};
use unclobber_hosts::setup::{Report, Status};
use unclobber_model::keeping::Gap;

use crate::commands::recovery::status::named;
use crate::commands::setup::short;

pub fn check(here: &Path, env: &Env, report: &mut Report) {
    let mut is_whole = true;
    for folder in coverage::survey(env, here, Role::is_workplace) {
        for gap in folder.problems() {
            let (status, fix) = match gap {
                Gap::NoRoom => (
                    Status::Fail,
                    "free disk space, raise copies.max_total_mb, or list what needs no copy in paths.scratch",
                ),
                Gap::TooLarge => {
                    (Status::Warn, "raise copies.max_file_mb, or list them in paths.scratch")
                }
                _ => (Status::Warn, "see `unclobber status`, and back those up yourself"),
            };
            let names = named(&folder.coverage.gaps[&gap], &|path| short(path, env));
            report.problem(status, "copies", format!("no copy can be kept of {names}: {gap}"), fix);
            is_whole = false;
        }
    }
    if is_whole {
        report.ok("copies", "there is room for all that git could not give back".into());
    }
}
