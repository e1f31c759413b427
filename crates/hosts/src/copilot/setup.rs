//! Registering the guards with Copilot CLI, in a file of their own.

use std::path::Path;

use serde_json::{Value, json};

use super::{Copilot, reply, switches};
use crate::setup::empties::Pointers;
use crate::setup::hook_file::{self, HookFile, NOT_CHECKED};
use crate::setup::{
    DRIFT, Edited, GUARDS, Place, Report, SHRINK, Setup, Site, compare, recorded, report_switches,
    short,
};
use crate::{Host, json};

/// Only the tools of MCP servers have a hyphen in their names.
const WRITERS: &str = "^(Write|Edit|Bash|.*-.*)$";

impl HookFile for Copilot {
    fn shipped(&self) -> Value {
        let groups: &[(_, _, &[_])] = &[
            ("SessionStart", "", &[SHRINK, DRIFT]),
            ("UserPromptSubmit", "", &[SHRINK, DRIFT]),
            ("PreToolUse", WRITERS, &GUARDS),
            ("PostToolUse", WRITERS, &[DRIFT]),
            ("PostToolUse", "", &[SHRINK]),
            ("PostToolUseFailure", WRITERS, &[DRIFT]),
            ("PreCompact", "", &[SHRINK]),
            ("Stop", "", &[DRIFT]),
            ("SessionEnd", "", &[DRIFT]),
        ];
        hook_file::table(groups, hook_file::plain_handler)
    }

    fn fallback(&self) -> Option<Value> {
        Some(reply::for_user(NOT_CHECKED))
    }
}

impl Setup for Copilot {
    fn register(&self, text: &str, programs: &Path, noted: &mut Pointers) -> Edited {
        let mut file = hook_file::register(self, text, programs, noted)?;
        file.json["version"] = json!(1);
        file.into_text()
    }

    fn unregister(&self, text: &str, theirs: &Pointers) -> Edited {
        let file = hook_file::unregister(self, text, theirs)?;
        if file.json == json!({ "version": 1 }) { Ok(String::new()) } else { file.into_text() }
    }

    fn places(&self, site: &Site) -> Vec<Place> {
        hook_file::places(self, site)
    }

    fn check(&self, places: &[Place], site: &Site, report: &mut Report) {
        compare::check(self, places, site, report);
        for file in
            [self.user_settings_files(site.env), self.project_settings_files(site.root)].concat()
        {
            let settings = json::parse_with_comments(&json::content(&file));
            report_switches(&short(&file, site.env), &switches(&settings), report);
        }
    }

    fn sample_call(&self) -> [&'static str; 2] {
        [recorded!("copilot/pre-shell-exit-3"), recorded!("copilot/post-shell-exit-3")]
    }
}
