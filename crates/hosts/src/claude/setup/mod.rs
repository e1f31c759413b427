//! Registering the guards in Claude Code's settings.

mod checks;
mod client;
mod plugin;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use unclobber_base::{Env, quote, sys};

use super::Claude;
use crate::Host;
use crate::setup::empties::{self, Pointers};
use crate::setup::hook_file::{self, HookFile, Source, list_member, object_member};
use crate::setup::{
    Edited, GuardCommand, Place, Refusal, Report, Scope, Setup, Site, Status, compare,
    newest_transcript, recorded,
};
use crate::transcript::Transcripts;

/// Denials advise this command, so the host must not refuse it.
const CONFIRM_PERMISSION: &str = "Bash(unclobber confirm *)";
const PERMISSIONS: &str = "/permissions/allow";

impl HookFile for Claude {
    fn shipped(&self) -> Value {
        let file = serde_json::from_str::<Value>(include_str!("../../../hooks.json"));
        file.expect("hooks.json is valid JSON")["hooks"].take()
    }

    /// It takes shared project settings from the launch folder alone, but local ones from its git
    /// root too.
    fn files(&self, site: &Site) -> Vec<(PathBuf, Option<Scope>)> {
        let scoped = [
            (Scope::User, site.folder),
            (Scope::Project, site.folder),
            (Scope::Local, site.folder),
            (Scope::Local, site.root),
        ];
        let scoped = scoped.map(|(scope, folder)| (file(scope, folder, site.env), Some(scope)));
        scoped.into_iter().chain(managed_files().map(|path| (path, None))).collect()
    }

    fn fault(handler: &Value, shipped: &Value) -> Option<(Status, &'static str)> {
        Some(if handler["asyncRewake"] == true {
            (Status::Fail, "is `async`, so it can block nothing")
        } else if handler.get("if").is_some() {
            (Status::Fail, "has an `if`, so it misses calls")
        } else if shipped["onFailure"] == "block" && handler["onFailure"] != "block" {
            (Status::Warn, "lacks `onFailure`, so a missing or crashed guard goes unnoticed")
        } else {
            return None;
        })
    }

    fn command(&self, program: &Path) -> String {
        quote::path(program)
    }

    fn guard_of(&self, command: &str) -> Option<&'static str> {
        hook_file::plain_guard(command).or_else(|| plugin::launched_guard(command))
    }

    fn located(&self, guard: &'static str, command: &str, site: &Site) -> GuardCommand {
        let variables = [("HOME", &*site.env.user_home), ("CLAUDE_PROJECT_DIR", site.folder)];
        plugin::past_launcher(hook_file::located(self, guard, command, &variables), site.env)
    }
}

impl Setup for Claude {
    fn file(&self, scope: Scope, site: &Site) -> Option<PathBuf> {
        Some(file(scope, site.folder, site.env))
    }

    fn register(&self, text: &str, programs: &Path, noted: &mut Pointers) -> Edited {
        let mut file = hook_file::register(self, text, programs, noted)?;
        empties::note(&file.json, [PERMISSIONS.into()], noted);
        let permissions = object_member(&mut file.json, "permissions")?;
        let allowed = list_member(permissions, "allow", "permissions.allow")?;
        if !allowed.iter().any(|rule| rule == CONFIRM_PERMISSION) {
            allowed.push(CONFIRM_PERMISSION.into());
        }
        match checks::invalid_entries(&file.json).into_iter().find(|it| it.disables_all) {
            Some(fatal) => Err(Refusal::Invalid { problem: fatal.problem, host: self.title() }),
            None => file.into_text(),
        }
    }

    fn unregister(&self, text: &str, theirs: &Pointers) -> Edited {
        let mut file = hook_file::unregister(self, text, theirs)?;
        hook_file::prune(&mut file.json, PERMISSIONS, theirs, |rules| {
            rules.retain(|rule| rule != CONFIRM_PERMISSION);
        });
        file.into_text()
    }

    fn places(&self, site: &Site) -> Vec<Place> {
        hook_file::places(self, site).into_iter().chain(plugin::place(site)).collect()
    }

    fn check(&self, places: &[Place], site: &Site, report: &mut Report) {
        let sources = Source::all(self, site);
        compare::check(self, places, site, report);
        checks::check(&sources, places, report);
        client::check(places, &sources, report);
    }

    fn next_steps(&self, site: &Site) -> Vec<String> {
        let advise =
            |id| format!("The plugin runs them too. Turn it off: claude plugin disable {id}");
        plugin::enabled(site).map(|it| advise(it.0)).into_iter().collect()
    }

    fn sample_call(&self) -> [&'static str; 2] {
        [recorded!("pre-bash-ok"), recorded!("post-bash-ok")]
    }

    fn newest_session(&self, env: &Env) -> Option<(SystemTime, &'static str)> {
        let causes = "run `claude doctor`: one invalid key makes it skip a whole settings file. \
                      --bare and --safe-mode skip hooks too";
        Some((newest_transcript(&self.transcript_folder(env), 2)?, causes))
    }
}

fn file(scope: Scope, folder: &Path, env: &Env) -> PathBuf {
    match scope {
        Scope::User => Claude.state_folder(env).join("settings.json"),
        Scope::Project => folder.join(".claude/settings.json"),
        Scope::Local => folder.join(".claude/settings.local.json"),
    }
}

fn managed_files() -> impl Iterator<Item = PathBuf> {
    let folder = sys::managed_settings_dir("claude-code", "ClaudeCode");
    let parts = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten();
    let mut parts: Vec<_> = parts.flatten().map(|entry| entry.path()).collect();
    parts.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    parts.sort();
    std::iter::once(folder.join("managed-settings.json")).chain(parts)
}
