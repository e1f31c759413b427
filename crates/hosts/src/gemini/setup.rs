//! Registering the guards in Gemini CLI's settings.

use std::path::Path;

use serde_json::{Value, json};
use unclobber_base::quote;

use super::{Gemini, switches};
use crate::setup::empties::Pointers;
use crate::setup::hook_file::{self, HookFile, NOT_CHECKED, Source};
use crate::setup::{
    DRIFT, Edited, GUARDS, Place, Report, SHRINK, Setup, Site, compare, recorded, report_switches,
};

const WRITERS: &str = "^(write_file|replace|run_shell_command|mcp_.*)$";

impl HookFile for Gemini {
    const ALLOWS_COMMENTS: bool = true;

    fn shipped(&self) -> Value {
        let groups: &[(_, _, &[_])] = &[
            ("SessionStart", "", &[SHRINK, DRIFT]),
            ("BeforeAgent", "", &[SHRINK, DRIFT]),
            ("BeforeTool", WRITERS, &GUARDS),
            ("AfterTool", WRITERS, &[DRIFT]),
            ("AfterTool", "", &[SHRINK]),
            ("PreCompress", "manual", &[SHRINK]),
            ("AfterAgent", "", &[DRIFT]),
            ("SessionEnd", "", &[DRIFT]),
        ];
        // It shows a running hook by its name, and counts the time limit in milliseconds.
        hook_file::table(
            groups,
            |guard, seconds| json!({ "name": guard, "type": "command", "command": guard, "timeout": seconds * 1000 }),
        )
    }

    fn fallback(&self) -> Option<Value> {
        Some(json!({ "systemMessage": NOT_CHECKED }))
    }

    /// It fills in `$NAME` anywhere in its settings, even between quotes, so each `$` is quoted on its own.
    fn program_word(&self, program: &Path) -> String {
        program.to_string_lossy().split('$').map(quote::word).collect::<Vec<_>>().join("'$'")
    }
}

impl Setup for Gemini {
    fn register(&self, text: &str, programs: &Path, noted: &mut Pointers) -> Edited {
        hook_file::register(self, text, programs, noted)?.into_text()
    }

    fn unregister(&self, text: &str, theirs: &Pointers) -> Edited {
        hook_file::unregister(self, text, theirs)?.into_text()
    }

    fn places(&self, site: &Site) -> Vec<Place> {
        hook_file::places(self, site)
    }

    fn check(&self, places: &[Place], site: &Site, report: &mut Report) {
        compare::check(self, places, site, report);
        for source in Source::all(self, site) {
            report_switches(&source.name, &switches(source.json()), report);
        }
    }

    fn sample_call(&self) -> [&'static str; 2] {
        [recorded!("gemini/pre-shell-exit-3"), recorded!("gemini/post-shell-exit-3")]
    }
}
