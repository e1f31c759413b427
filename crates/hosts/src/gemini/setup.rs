//! Registering the guards in Gemini CLI's settings.

use std::path::Path;

use serde_json::{Value, json};

use super::{Gemini, switches};
use crate::setup::empties::Pointers;
use crate::setup::hook_file::{self, HookFile, NOT_CHECKED, Source};
use crate::setup::{
    DRIFT, Document, GUARDS, Place, Refusal, Report, SHRINK, Setup, Site, compare, recorded,
    report_switches,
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

    /// It fills in `$NAME` anywhere in its settings, even between quotes, so the two are parted.
    fn program_word(&self, program: &Path) -> String {
        let parts: Vec<_> = program.to_string_lossy().split('$').map(String::from).collect();
        let word = |part: &String| unclobber_base::quote::word(part).into_owned();
        parts.iter().map(word).collect::<Vec<_>>().join("'$'")
    }
}

impl Setup for Gemini {
    fn register(
        &self,
        text: &str,
        programs: &Path,
        noted: &mut Pointers,
    ) -> Result<String, Refusal> {
        Document::parse(text, true)?.changed(|it| hook_file::register(self, it, programs, noted))
    }

    fn unregister(&self, text: &str, theirs: &Pointers) -> Result<String, Refusal> {
        Document::parse(text, true)?.changed(|settings| {
            hook_file::unregister(self, settings, theirs);
            Ok(())
        })
    }

    fn places(&self, site: &Site) -> Vec<Place> {
        hook_file::usual_places(self, site)
    }

    fn check(&self, places: &[Place], site: &Site, report: &mut Report) {
        let sources = Source::usual(self, site);
        compare::check_readable(self, &sources, report);
        compare::check(self, places, |_, _| None, report);
        sources.iter().for_each(|it| report_switches(&it.name, &switches(it.json()), report));
    }

    fn sample_call(&self) -> [&'static str; 2] {
        [recorded!("gemini/pre-shell-exit-3"), recorded!("gemini/post-shell-exit-3")]
    }
}
