//! Compares what is registered with what this version would register.

use std::path::Path;

use serde_json::{Value, json};
use unclobber_model::Phase;

use super::empties::Pointers;
use super::hook_file::{Entry, HookFile, Source, entries};
use super::{Place, Report, Scope, Setup, Site, Status, read_text, short};
use crate::Decoded;

pub fn how_to_install(host: &dyn Setup, scope: Scope, site: &Site) -> String {
    let install = scope.command("install", host, site.env);
    let is_refused = |file: &Path| {
        let register = |text: String| host.register(&text, Path::new("/"), &mut Pointers::new());
        read_text(file).and_then(|(text, _)| register(text)).is_err()
    };
    match host.file(scope, site).filter(|file| is_refused(file)) {
        Some(file) => format!("correct {}, and then run `{install}`", short(&file, site.env)),
        None => install,
    }
}

pub fn check<H: HookFile>(host: &H, places: &[Place], site: &Site, report: &mut Report) {
    for source in Source::all(host, site) {
        if let Err(error) = &source.document {
            let text = format!("{} ignores {}: {error}", host.title(), source.name);
            report.warn("settings", text, "correct that file");
        }
    }
    let Some(first) = places.first() else { return };
    let found: Vec<_> = places.iter().map(|place| (place, entries(host, &place.hooks))).collect();
    let shipped = host.shipped();
    let shipped = entries(host, &shipped);
    let is_registered = |wanted: &&Entry| {
        found.iter().flat_map(|(_, entries)| entries).any(|entry| entry.has_same_place(wanted))
    };
    let missing: Vec<_> = shipped.iter().filter(|wanted| !is_registered(wanted)).collect();
    if !missing.is_empty() {
        let names = missing.iter().map(|it| format!("{} on {}", it.guard, it.handler.event));
        let text =
            format!("not registered in {}: {}", first.name, Vec::from_iter(names).join(", "));
        let is_protected = missing.iter().all(|entry| only_informs(host, entry.handler.event));
        let status = if is_protected { Status::Warn } else { Status::Fail };
        report.problem(status, "hooks", text, &first.how_to_renew);
    }
    for (place, entries) in &found {
        let mut is_sound = missing.is_empty();
        for entry in entries {
            let wanted = shipped.iter().find(|wanted| wanted.has_same_place(entry));
            if let Some((status, problem)) = wanted.and_then(|it| difference::<H>(entry, it)) {
                let text = format!("in {}, a {} entry {problem}", place.name, entry.handler.event);
                report.problem(status, "hooks", text, &place.how_to_renew);
                is_sound = false;
            }
        }
        if is_sound {
            report.ok("hooks", format!("registered in {}", place.name));
        }
    }
    check_doubles(&found, report);
}

/// Without hearing of prompts or of a session's end, the guards still judge and measure every call.
fn only_informs(host: &dyn Setup, event: &str) -> bool {
    let payload = json!({ "hook_event_name": event }).to_string();
    matches!(host.decode(payload.as_bytes(), Phase::Other), Ok(Decoded::Own(incoming))
        if matches!(incoming.event.phase(), Phase::Prompt | Phase::SessionEnd))
}

fn difference<H: HookFile>(entry: &Entry, wanted: &Entry) -> Option<(Status, &'static str)> {
    let (handler, wanted) = (&entry.handler, &wanted.handler);
    let matches_all = matches!(handler.matcher.as_str(), None | Some("" | "*" | ".*"));
    let limit = |fields: &Value| fields["timeout"].as_f64().unwrap_or(f64::MAX);
    if handler.fields["type"] != "command" {
        Some((Status::Fail, "is not of type `command`"))
    } else if handler.fields["async"] == true {
        Some((Status::Fail, "is `async`, so it can block nothing"))
    } else if handler.matcher != wanted.matcher && !matches_all {
        Some((Status::Fail, "has another `matcher` than this version needs"))
    } else {
        let is_hurried = limit(handler.fields) < limit(wanted.fields);
        H::fault(handler.fields, wanted.fields)
            .or(is_hurried.then_some((Status::Warn, "has too short a `timeout`")))
    }
}

fn check_doubles(found: &[(&Place, Vec<Entry>)], report: &mut Report) {
    let twins = |entries: &[Entry], entry: &Entry| {
        entries.iter().filter(|other| other.has_same_place(entry)).count()
    };
    for (index, (place, entries)) in found.iter().enumerate() {
        let overlaps = |earlier: &[Entry]| entries.iter().any(|entry| twins(earlier, entry) > 0);
        if let Some((earlier, _)) = found[..index].iter().find(|earlier| overlaps(&earlier.1)) {
            let text = format!("registered twice: in {} and in {}", earlier.name, place.name);
            report.warn("hooks", text, &place.how_to_remove);
        }
        if entries.iter().any(|entry| twins(entries, entry) > 1) {
            report.warn(
                "hooks",
                format!("registered twice in {}", place.name),
                &place.how_to_renew,
            );
        }
    }
}
