//! Our entries in a settings file: finding, adding and removing them.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Context;
use serde_json::{Value, json};
use unclobber_base::quote;

use super::empties::{Pointers, is_empty};

pub const HEADING: &str = "guard-mcp-heading";
pub const SHRINK: &str = "guard-shrinking-write";
pub const BOUNDARY: &str = "guard-repo-boundary";
pub const DRIFT: &str = "guard-repo-drift";
pub const GUARDS: [&str; 4] = [HEADING, SHRINK, BOUNDARY, DRIFT];

/// Denials advise this command, so the host must not refuse it.
pub const CONFIRM_PERMISSION: &str = "Bash(unclobber confirm *)";

/// The `hooks` of hooks.json.
pub static SHIPPED: LazyLock<Value> = LazyLock::new(|| {
    let file = serde_json::from_str::<Value>(include_str!("../../../../../../hooks.json"));
    file.expect("hooks.json is valid JSON")["hooks"].take()
});

/// One handler that runs a guard.
pub struct Entry<'a> {
    pub event: &'a str,
    pub guard: &'static str,
    pub matcher: &'a Value,
    pub handler: &'a Value,
}

impl Entry<'_> {
    pub fn command(&self) -> &str {
        self.handler["command"].as_str().unwrap_or_default()
    }

    pub fn has_same_place(&self, other: &Entry) -> bool {
        self.event == other.event && self.guard == other.guard
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Our entries in a `hooks` object.
pub fn entries(hooks: &Value) -> Vec<Entry<'_>> {
    let mut found = Vec::new();
    for (event, groups) in hooks.as_object().into_iter().flatten() {
        for group in items(groups) {
            for handler in items(&group["hooks"]) {
                let matcher = &group["matcher"];
                found.extend(guard_of(handler).map(|guard| Entry {
                    event,
                    guard,
                    matcher,
                    handler,
                }));
            }
        }
    }
    found
}

/// The guard that a handler runs and nothing else. A user's own wrapper around one is theirs.
fn guard_of(handler: &Value) -> Option<&'static str> {
    let words = shlex::split(handler["command"].as_str()?)?;
    let name = match words.as_slice() {
        [program] => program.rsplit('/').next()?,
        [launcher, guard] if launcher.ends_with("/.claude-plugin/run-guard") => guard,
        _ => return None,
    };
    GUARDS.into_iter().find(|guard| *guard == name)
}

/// Registers the guards in `folder`, in the place of any earlier registration.
pub fn register(settings: &mut Value, folder: &Path) -> anyhow::Result<()> {
    let hooks = member(settings, "hooks", json!({}))?;
    for (event, groups) in SHIPPED.as_object().into_iter().flatten() {
        let present = member(hooks, event, json!([]))?;
        let present = present.as_array_mut().with_context(|| format!("`{event}` is not a list"))?;
        let place = present.iter().position(holds_a_guard).unwrap_or(present.len());
        remove_guards(present);
        present.splice(place..place, items(groups).iter().map(|group| located(group, folder)));
    }
    remove_guards_from(settings, |event| SHIPPED[event].is_null(), &Pointers::new());

    let allowed = member(member(settings, "permissions", json!({}))?, "allow", json!([]))?;
    let allowed = allowed.as_array_mut().context("`permissions.allow` is not a list")?;
    if !allowed.iter().any(|rule| rule == CONFIRM_PERMISSION) {
        allowed.push(CONFIRM_PERMISSION.into());
    }
    Ok(())
}

/// Removes our entries, and the containers that held nothing else and are not `theirs`.
pub fn unregister(settings: &mut Value, theirs: &Pointers) {
    remove_guards_from(settings, |_| true, theirs);
    prune(settings, "/permissions/allow", theirs, |rules| {
        rules.retain(|rule| rule != CONFIRM_PERMISSION);
    });
}

/// A quoted absolute path and no `args`, which some other hosts drop.
fn located(group: &Value, folder: &Path) -> Value {
    let mut group = group.clone();
    for handler in group["hooks"].as_array_mut().into_iter().flatten() {
        if let Some(guard) = guard_of(handler) {
            handler["command"] = quote::path(&folder.join(guard)).into();
        }
    }
    group
}

fn holds_a_guard(group: &Value) -> bool {
    items(&group["hooks"]).iter().any(|handler| guard_of(handler).is_some())
}

fn remove_guards(groups: &mut Vec<Value>) {
    groups.retain_mut(|group| {
        if holds_a_guard(group)
            && let Some(handlers) = group["hooks"].as_array_mut()
        {
            handlers.retain(|handler| guard_of(handler).is_none());
            return !handlers.is_empty();
        }
        true
    });
}

fn remove_guards_from(settings: &mut Value, is_chosen: impl Fn(&str) -> bool, theirs: &Pointers) {
    let events = entries(&settings["hooks"]).into_iter().map(|entry| entry.event);
    let lists: Vec<_> =
        events.filter(|event| is_chosen(event)).map(|event| format!("/hooks/{event}")).collect();
    lists.iter().for_each(|list| prune(settings, list, theirs, remove_guards));
}

/// An object's member, which is added if it is missing and must be of the same kind as `empty`.
fn member<'a>(object: &'a mut Value, key: &str, empty: Value) -> anyhow::Result<&'a mut Value> {
    let is_object = empty.is_object();
    let value =
        object.as_object_mut().context("it is not a JSON object")?.entry(key).or_insert(empty);
    anyhow::ensure!(!is_object || value.is_object(), "`{key}` is not an object");
    Ok(value)
}

/// Changes a list, and removes it and what holds it as far as the change emptied them.
fn prune(settings: &mut Value, mut pointer: &str, theirs: &Pointers, change: fn(&mut Vec<Value>)) {
    let list = settings.pointer_mut(pointer).and_then(Value::as_array_mut);
    let Some(list) = list.filter(|list| !list.is_empty()) else { return };
    change(list);
    while !theirs.contains(pointer)
        && settings.pointer(pointer).is_some_and(is_empty)
        && let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(object) = settings.pointer_mut(parent).and_then(Value::as_object_mut)
    {
        object.shift_remove(key);
        pointer = parent;
    }
}
