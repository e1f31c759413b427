//! Whether the host will run the guards.

use std::path::Path;

use unclobber_base::Env;

use super::report::{Report, Status};
use crate::commands::setup::host::hooks::{self, CONFIRM_PERMISSION, Entry, SHIPPED, items};
use crate::commands::setup::host::plugin::Plugin;
use crate::commands::setup::host::{self, Scope, Source, validate};
use crate::commands::setup::short;

/// A settings file or plugin that registers guards.
pub struct Place<'a> {
    pub name: String,
    pub kind: Kind<'a>,
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    File(&'a Source),
    Plugin(&'a Plugin),
}

impl Place<'_> {
    /// Whether it came with the folder, and so may be anyone's.
    pub fn is_the_projects(&self) -> bool {
        matches!(self.kind, Kind::File(Source { scope: Some(Scope::Project | Scope::Local), .. }))
    }

    pub fn how_to_renew(&self) -> String {
        let command = self.advice("install", "update");
        match self.kind {
            Kind::File(source) if source.scope.is_some() => {
                after_mending(source, &self.name, command)
            }
            _ => command,
        }
    }

    fn advice(&self, our_verb: &str, plugin_verb: &str) -> String {
        match self.kind {
            Kind::File(Source { scope: Some(scope), .. }) => scope.command(our_verb),
            Kind::File(_) => format!("ask your administrator to change {}", self.name),
            Kind::Plugin(plugin) => format!("claude plugin {plugin_verb} {}", plugin.id),
        }
    }
}

/// `install` refuses a file that it cannot read, or in which the host would skip the guards.
fn after_mending(source: &Source, name: &str, install: String) -> String {
    let is_refused = source.settings.as_ref().map_or(true, |settings| {
        host::add_guards(&mut settings.json.clone(), Path::new("/")).is_err()
    });
    if is_refused { format!("correct {name}, and then run `{install}`") } else { install }
}

pub fn check<'a>(
    sources: &'a [Source],
    plugin: Option<&'a Plugin>,
    env: &Env,
    report: &mut Report,
) -> Vec<Place<'a>> {
    let files = sources.iter().map(|source| Place {
        name: short(&source.path, env),
        kind: Kind::File(source),
        entries: hooks::entries(source.get("hooks")),
    });
    let plugin = plugin.map(|plugin| Place {
        name: format!("the plugin {}", plugin.id),
        kind: Kind::Plugin(plugin),
        entries: hooks::entries(&plugin.hooks),
    });
    let places: Vec<_> = files.chain(plugin).filter(|place| !place.entries.is_empty()).collect();

    for source in sources {
        check_validity(source, env, report);
    }
    check_switches(sources, &places, env, report);
    if places.is_empty() {
        let install = Scope::User.command("install");
        let fix = match sources.iter().find(|source| source.scope == Some(Scope::User)) {
            Some(source) => after_mending(source, &short(&source.path, env), install),
            None => install,
        };
        report.fail("hooks", "the guards are not registered".into(), &fix);
    } else {
        check_entries(&places, report);
        check_doubles(&places, report);
        check_permission(sources, &places[0], report);
    }
    places
}

fn check_validity(source: &Source, env: &Env, report: &mut Report) {
    let name = short(&source.path, env);
    let settings = match &source.settings {
        Ok(settings) => settings,
        Err(error) => {
            let text = format!("Claude Code ignores {name}: {error:#}");
            return report.warn("settings", text, "correct that file");
        }
    };
    let holds_guards = !hooks::entries(source.get("hooks")).is_empty();
    for invalid in validate::invalid_entries(&settings.json) {
        let status = if invalid.disables_all && holds_guards { Status::Fail } else { Status::Warn };
        let skipped = if invalid.disables_all { "every hook in that file" } else { "that entry" };
        let text = format!("in {name}, {}, so Claude Code skips {skipped}", invalid.problem);
        report.problem(status, "settings", text, "correct or remove the entry");
    }
}

fn check_switches(sources: &[Source], places: &[Place], env: &Env, report: &mut Report) {
    let is_managed =
        places.iter().any(|place| matches!(place.kind, Kind::File(Source { scope: None, .. })));
    let strongest = sources.iter().rev().find_map(|source| source.get("disableAllHooks").as_bool());
    for source in sources {
        let name = short(&source.path, env);
        if source.get("disableAllHooks") == true {
            let (status, effect) = match strongest {
                Some(true) => (Status::Fail, "no guard runs"),
                _ => (Status::Warn, "guards run only where another file overrides it"),
            };
            let text = format!("{name} sets `disableAllHooks`, so {effect}");
            report.problem(status, "settings", text, "remove that key");
        }
        if source.scope.is_none() && source.get("allowManagedHooksOnly") == true && !is_managed {
            let text = format!("{name} sets `allowManagedHooksOnly`, so your own hooks do not run");
            report.fail("settings", text, "ask your administrator to register the guards there");
        }
    }
}

/// Compares what is registered with hooks.json.
fn check_entries(places: &[Place], report: &mut Report) {
    let shipped = hooks::entries(&SHIPPED);
    let is_registered = |wanted: &&Entry| {
        places.iter().flat_map(|place| &place.entries).any(|entry| entry.has_same_place(wanted))
    };
    let missing = shipped.iter().filter(|wanted| !is_registered(wanted));
    let missing: Vec<_> =
        missing.map(|entry| format!("{} on {}", entry.guard, entry.event)).collect();
    if !missing.is_empty() {
        let text = format!("not registered: {}", missing.join(", "));
        report.fail("hooks", text, &places[0].how_to_renew());
    }
    for place in places {
        let mut is_sound = missing.is_empty();
        for entry in &place.entries {
            let wanted = shipped.iter().find(|wanted| wanted.has_same_place(entry));
            if let Some((status, problem)) = wanted.and_then(|wanted| difference(entry, wanted)) {
                let text = format!("in {}, a {} entry {problem}", place.name, entry.event);
                report.problem(status, "hooks", text, &place.how_to_renew());
                is_sound = false;
            }
        }
        if is_sound {
            report.ok("hooks", format!("registered in {}", place.name));
        }
    }
}

fn difference(entry: &Entry, wanted: &Entry) -> Option<(Status, &'static str)> {
    let handler = entry.handler;
    let matches_all = matches!(entry.matcher.as_str(), None | Some("" | "*" | ".*"));
    let seconds = |entry: &Entry| entry.handler["timeout"].as_f64().unwrap_or(f64::MAX);
    Some(if handler["type"] != "command" {
        (Status::Fail, "is not of type `command`")
    } else if handler["async"] == true || handler["asyncRewake"] == true {
        (Status::Fail, "is `async`, so it can block nothing")
    } else if handler.get("if").is_some() {
        (Status::Fail, "has an `if`, so it misses calls")
    } else if entry.matcher != wanted.matcher && !matches_all {
        (Status::Fail, "has another `matcher` than this version needs")
    } else if wanted.handler["onFailure"] == "block" && handler["onFailure"] != "block" {
        (Status::Warn, "lacks `onFailure`, so a missing or crashed guard goes unnoticed")
    } else if seconds(entry) < seconds(wanted) {
        (Status::Warn, "has too short a `timeout`")
    } else {
        return None;
    })
}

fn check_doubles(places: &[Place], report: &mut Report) {
    for (index, place) in places.iter().enumerate() {
        let twins = |place: &Place, entry: &Entry| {
            place.entries.iter().filter(|other| other.has_same_place(entry)).count()
        };
        let overlaps =
            |earlier: &&Place| place.entries.iter().any(|entry| twins(earlier, entry) > 0);
        if let Some(earlier) = places[..index].iter().find(overlaps) {
            let text = format!("registered twice: in {} and in {}", earlier.name, place.name);
            report.warn("hooks", text, &place.advice("uninstall", "disable"));
        }
        if place.entries.iter().any(|entry| twins(place, entry) > 1) {
            report.warn(
                "hooks",
                format!("registered twice in {}", place.name),
                &place.how_to_renew(),
            );
        }
    }
}

fn check_permission(sources: &[Source], place: &Place, report: &mut Report) {
    let mut rules = sources.iter().flat_map(|source| items(&source.get("permissions")["allow"]));
    if !rules.any(|rule| rule == CONFIRM_PERMISSION) {
        let text = "the agent may not run `unclobber confirm` without asking you".into();
        match place.kind {
            Kind::File(_) => report.warn("hooks", text, &place.how_to_renew()),
            Kind::Plugin(_) => {
                report.note("hooks", format!("{text}; to let it, allow {CONFIRM_PERMISSION}"))
            }
        }
    }
}
