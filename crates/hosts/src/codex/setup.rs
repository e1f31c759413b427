//! Registering the guards in Codex's `hooks.json`. It runs a hook only once the user has trusted
//! it, which is their decision, so that is checked here and never done for them.

use std::path::Path;
use std::time::SystemTime;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use unclobber_base::Env;
use unclobber_base::path::resolve;

use super::{Codex, settings};
use crate::Host;
use crate::json::{self, Handler};
use crate::setup::empties::Pointers;
use crate::setup::hook_file::{self, HookFile};
use crate::setup::{
    DRIFT, Edited, GUARDS, Place, Refusal, Report, SHRINK, Setup, Site, TRUST, compare,
    newest_transcript, recorded, report_switches, short, validate,
};
use crate::transcript::Transcripts;

const WRITERS: &str = "^(Bash|apply_patch|mcp__.*)$";
const HOW_TO_TRUST: &str = "start `codex`, and trust the hooks where it says \"Hooks need review\", \
    or under /hooks";

impl HookFile for Codex {
    const COUNTS_POSITIONS: bool = true;

    fn shipped(&self) -> Value {
        let groups: &[(_, _, &[_])] = &[
            ("SessionStart", "", &[SHRINK, DRIFT]),
            ("UserPromptSubmit", "", &[SHRINK, DRIFT]),
            ("PreToolUse", WRITERS, &GUARDS),
            ("PostToolUse", WRITERS, &[SHRINK, DRIFT]),
            ("Stop", "", &[DRIFT]),
            ("SessionEnd", "", &[DRIFT]),
        ];
        hook_file::table(groups, hook_file::plain_handler)
    }
}

impl Setup for Codex {
    fn register(&self, text: &str, programs: &Path, noted: &mut Pointers) -> Edited {
        let file = hook_file::register(self, text, programs, noted)?;
        match validate::problems(&file.json["hooks"]).into_iter().next() {
            Some((_, problem)) => Err(Refusal::Invalid { problem, host: self.title() }),
            None => file.into_text(),
        }
    }

    fn unregister(&self, text: &str, theirs: &Pointers) -> Edited {
        hook_file::unregister(self, text, theirs)?.into_text()
    }

    fn places(&self, site: &Site) -> Vec<Place> {
        hook_file::places(self, site)
    }

    fn check(&self, places: &[Place], site: &Site, report: &mut Report) {
        compare::check(self, places, site, report);
        for folder in [self.state_folder(site.env), site.folder.join(".codex")] {
            let file = folder.join(settings::CONFIG);
            let switches = settings::switches(&settings::parse_config(&json::content(&file)));
            report_switches(&short(&file, site.env), &switches, report);
        }
        for place in places {
            for (_, problem) in validate::problems(&place.hooks) {
                let text = format!("in {}, {problem}, so Codex skips that file", place.name);
                report.fail("settings", text, "correct or remove the entry");
            }
            match standing(place, site.env) {
                Standing::Trusted => {
                    report.ok(TRUST, format!("Codex trusts them in {}", place.name))
                }
                Standing::Untrusted => {
                    let text =
                        format!("Codex skips the guards in {} until you trust them", place.name);
                    report.fail(TRUST, text, HOW_TO_TRUST);
                }
                Standing::Disabled => {
                    let text = format!("a guard in {} is switched off in Codex", place.name);
                    report.fail("settings", text, "start `codex`, and switch it on under /hooks");
                }
            }
        }
    }

    fn next_steps(&self, site: &Site) -> Vec<String> {
        let waits =
            self.places(site).iter().any(|it| standing(it, site.env) == Standing::Untrusted);
        let step = format!("Codex skips them until you trust them: {HOW_TO_TRUST}.");
        waits.then_some(step).into_iter().collect()
    }

    fn sample_call(&self) -> [&'static str; 2] {
        [recorded!("codex/pre-shell-cat"), recorded!("codex/post-shell-cat")]
    }

    fn newest_session(&self, env: &Env) -> Option<(SystemTime, &'static str)> {
        let cause = "start a new session; one that began before you trusted them runs without them";
        Some((newest_transcript(&self.transcript_folder(env), 4)?, cause))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Trusted,
    Untrusted,
    Disabled,
}

/// The worst standing of any guard in this place.
fn standing(place: &Place, env: &Env) -> Standing {
    let config = settings::user_config(env);
    let of_handler = |handler: &Handler| {
        let (event, (group, index)) = (snake_case(handler.event), handler.position);
        let suffix = format!(":{event}:{group}:{index}");
        let is_its = |key: &str| {
            key.strip_suffix(&suffix).is_some_and(|it| resolve(it.as_ref()) == resolve(&place.file))
        };
        let states = json::members(&config["hooks"]["state"]).filter(|(key, _)| is_its(key));
        let standings = states.map(|(_, state)| match () {
            () if state["enabled"] == false => Standing::Disabled,
            () if state["trusted_hash"] == hash(&event, handler) => Standing::Trusted,
            () => Standing::Untrusted,
        });
        standings.min().unwrap_or(Standing::Untrusted)
    };
    let entries = hook_file::entries(&Codex, &place.hooks);
    entries.iter().map(|entry| of_handler(&entry.handler)).max().unwrap_or(Standing::Trusted)
}

/// What Codex records of a hook that it trusts: the SHA-256 of this JSON, with its keys sorted.
fn hash(event: &str, handler: &Handler) -> String {
    let mut fields = json!({ "async": false, "timeout": 600 });
    json::members(handler.fields).for_each(|(key, value)| fields[key] = value.clone());
    let mut identity = json!({ "event_name": event, "hooks": [fields] });
    if !handler.matcher.is_null() {
        identity["matcher"] = handler.matcher.clone();
    }
    identity.sort_all_objects();
    let hash = Sha256::digest(identity.to_string());
    format!("sha256:{}", String::from_iter(hash.iter().map(|byte| format!("{byte:02x}"))))
}

fn snake_case(name: &str) -> String {
    let starts_word = |(at, c): (usize, char)| (at > 0 && c.is_ascii_uppercase()).then_some('_');
    let letters = name.char_indices().flat_map(|it| starts_word(it).into_iter().chain([it.1]));
    letters.collect::<String>().to_lowercase()
}
