//! Our entries in a file with a `hooks` object: finding, adding and removing them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use unclobber_base::path::resolve;
use unclobber_base::quote;

use super::document::{Document, read_text};
use super::empties::{self, Pointers, is_empty};
use super::{DRIFT, GUARDS, GuardCommand, Place, Refusal, Scope, Setup, Site, Status, short};
use crate::json::{self, Handler, items, members};

/// What differs between the hosts that have such a file.
pub trait HookFile: Setup + Sized {
    const ALLOWS_COMMENTS: bool = false;

    /// The host knows a hook by its position, so an emptied group must go on holding its place.
    const COUNTS_POSITIONS: bool = false;

    /// The `hooks` object to register. Each guard's command in it is replaced by [`Self::command`].
    fn shipped(&self) -> Value;

    /// What to reply if the guard cannot be started or is killed, for a host that would otherwise
    /// deny every call.
    fn fallback(&self) -> Option<Value> {
        None
    }

    /// The files that the host reads for a session here, from the weakest to the strongest.
    fn files(&self, site: &Site) -> Vec<(PathBuf, Option<Scope>)> {
        let file = |scope| Some((self.file(scope, site)?, Some(scope)));
        [Scope::User, Scope::Project].into_iter().filter_map(file).collect()
    }

    /// What is wrong with a handler in this host's own terms, given the one that is shipped.
    fn fault(_handler: &Value, _shipped: &Value) -> Option<(Status, &'static str)> {
        None
    }

    fn program_word(&self, program: &Path) -> String {
        quote::path(program)
    }

    /// One line of shell, since most hosts ignore a separate list of `args`.
    fn command(&self, program: &Path) -> String {
        format!("{} --host {}{}", self.program_word(program), self.name(), fallback_suffix(self))
    }

    /// The guard that a command runs and nothing else. A user's own wrapper around one is theirs.
    fn guard_of(&self, command: &str) -> Option<&'static str> {
        plain_guard(command.strip_suffix(&fallback_suffix(self)).unwrap_or(command))
    }

    /// A registered command as the host would run it for a session here.
    fn located(&self, guard: &'static str, command: &str, site: &Site) -> GuardCommand {
        located(self, guard, command, &[("HOME", &site.env.user_home)])
    }
}

/// What the user is told by a [`HookFile::fallback`].
pub const NOT_CHECKED: &str =
    "unclobber: a guard could not run, so this was not checked. Run `unclobber doctor`.";

fn fallback_suffix(host: &impl HookFile) -> String {
    host.fallback().map(|reply| format!(" || echo '{reply}'")).unwrap_or_default()
}

pub fn plain_guard(command: &str) -> Option<&'static str> {
    let program = match &shlex::split(command)?[..] {
        [program] => program.clone(),
        [program, option, _] if option == "--host" => program.clone(),
        _ => return None,
    };
    GUARDS.into_iter().find(|guard| program.rsplit('/').next() == Some(guard))
}

/// Doctor tries a command with another HOME and project, so the real ones are filled in.
pub fn located(
    host: &impl HookFile,
    guard: &'static str,
    command: &str,
    variables: &[(&str, &Path)],
) -> GuardCommand {
    let first_word = shlex::split(command).and_then(|words| words.into_iter().next());
    let mut program = first_word.unwrap_or_default();
    // As `install` writes it, a dollar sign is part of the path.
    if host.command(program.as_ref()) == command {
        return GuardCommand {
            guard,
            is_plain: true,
            program: program.into(),
            line: command.into(),
        };
    }
    // The shell expands the command with the real values, which may hold any character, before it
    // hands it the trial's HOME.
    let (mut filled, mut setup) = (command.to_owned(), "trial=$HOME; ".to_owned());
    for (name, value) in variables {
        (program, filled) = (fill_in(&program, name, value), fill_in(&filled, name, value));
        setup += &format!("{name}={}; ", quote::path(value));
    }
    let is_plain = host.command(program.as_ref()) == filled;
    let line = if is_plain { filled } else { format!("{setup}HOME=$trial {command}") };
    GuardCommand { guard, is_plain, program: program.into(), line }
}

fn fill_in(text: &str, name: &str, value: &Path) -> String {
    let value = value.to_string_lossy();
    match text.strip_prefix("~/").filter(|_| name == "HOME") {
        Some(rest) => format!("{value}/{rest}"),
        None => text.replace(&format!("${name}"), &value).replace(&format!("${{{name}}}"), &value),
    }
}

/// A `hooks` object, from each group's event, matcher and guards. An empty matcher takes all.
/// `handler` is given a guard and its time limit in seconds.
pub fn table(groups: &[(&str, &str, &[&str])], handler: fn(&str, u32) -> Value) -> Value {
    let mut hooks = json!({});
    for (event, matcher, guards) in groups {
        let limited = |guard: &&str| match (*event, *guard) {
            // The longest that Codex lets a hook hold up its exit.
            ("SessionEnd", _) => handler(guard, 3),
            (_, DRIFT) => handler(guard, 120),
            _ => handler(guard, 30),
        };
        let mut group = if matcher.is_empty() { json!({}) } else { json!({ "matcher": matcher }) };
        group["hooks"] = guards.iter().map(limited).collect();
        hooks[event] = items(&hooks[event]).iter().cloned().chain([group]).collect();
    }
    hooks
}

pub fn plain_handler(guard: &str, seconds: u32) -> Value {
    json!({ "type": "command", "command": guard, "timeout": seconds })
}

/// One handler that runs a guard.
pub struct Entry<'a> {
    pub guard: &'static str,
    pub handler: Handler<'a>,
}

impl Entry<'_> {
    pub fn has_same_place(&self, other: &Entry) -> bool {
        self.handler.event == other.handler.event && self.guard == other.guard
    }
}

/// Our entries in a `hooks` object.
pub fn entries<'a>(host: &impl HookFile, hooks: &'a Value) -> Vec<Entry<'a>> {
    let ours =
        |handler: Handler<'a>| Some(Entry { guard: host.guard_of(handler.command())?, handler });
    json::handlers(hooks).into_iter().filter_map(ours).collect()
}

/// The file with the guards in `programs` in the place of any earlier registration.
pub fn register<H: HookFile>(
    host: &H,
    text: &str,
    programs: &Path,
    noted: &mut Pointers,
) -> Result<Document, Refusal> {
    let mut file = Document::parse(text, H::ALLOWS_COMMENTS)?;
    let (settings, mut shipped) = (&mut file.json, host.shipped());
    if entries(host, &settings["hooks"]).is_empty() {
        noted.clear();
    }
    empties::note(settings, members(&shipped).map(|(event, _)| format!("/hooks/{event}")), noted);
    for groups in shipped.as_object_mut().into_iter().flat_map(|events| events.values_mut()) {
        let groups = groups.as_array_mut().into_iter().flatten();
        for handler in groups.filter_map(|group| group["hooks"].as_array_mut()).flatten() {
            if let Some(guard) = guard_in(host, handler) {
                handler["command"] = host.command(&programs.join(guard)).into();
            }
        }
    }
    let hooks = object_member(settings, "hooks")?;
    for (event, groups) in members(&shipped) {
        let (present, groups) = (list_member(hooks, event, event)?, items(groups));
        if present.iter().filter(|group| holds_a_guard(host, group)).eq(groups) {
            continue;
        }
        let place = present.iter().position(|group| holds_a_guard(host, group));
        let place = place.unwrap_or(present.len());
        present.retain_mut(|group| !remove_guards(host, group));
        present.splice(place..place, groups.iter().cloned());
    }
    remove_from_events(host, settings, |event| shipped[event].is_null(), &Pointers::new());
    Ok(file)
}

/// The file without our entries, and the containers that held nothing else and are not `theirs`.
pub fn unregister<H: HookFile>(
    host: &H,
    text: &str,
    theirs: &Pointers,
) -> Result<Document, Refusal> {
    let mut file = Document::parse(text, H::ALLOWS_COMMENTS)?;
    remove_from_events(host, &mut file.json, |_| true, theirs);
    Ok(file)
}

fn guard_in(host: &impl HookFile, handler: &Value) -> Option<&'static str> {
    host.guard_of(handler["command"].as_str()?)
}

fn holds_a_guard(host: &impl HookFile, group: &Value) -> bool {
    items(&group["hooks"]).iter().any(|handler| guard_in(host, handler).is_some())
}

/// Returns whether that emptied the group.
fn remove_guards(host: &impl HookFile, group: &mut Value) -> bool {
    holds_a_guard(host, group)
        && group["hooks"].as_array_mut().is_some_and(|handlers| {
            handlers.retain(|handler| guard_in(host, handler).is_none());
            handlers.is_empty()
        })
}

fn remove_from_events<H: HookFile>(
    host: &H,
    settings: &mut Value,
    is_chosen: impl Fn(&str) -> bool,
    theirs: &Pointers,
) {
    let events = entries(host, &settings["hooks"]).into_iter().map(|entry| entry.handler.event);
    let lists: Vec<_> =
        events.filter(|event| is_chosen(event)).map(|event| format!("/hooks/{event}")).collect();
    for list in lists {
        prune(settings, &list, theirs, |groups| {
            for index in (0..groups.len()).rev() {
                let holds_a_place = H::COUNTS_POSITIONS && index + 1 < groups.len();
                if remove_guards(host, &mut groups[index]) && !holds_a_place {
                    groups.remove(index);
                }
            }
        });
    }
}

/// An object's member that is an object too. It is added if it is missing.
pub fn object_member<'a>(object: &'a mut Value, key: &str) -> Result<&'a mut Value, Refusal> {
    let value = object.as_object_mut().ok_or(Refusal::NotAnObject)?.entry(key).or_insert(json!({}));
    if value.is_object() { Ok(value) } else { Err(Refusal::WrongType(key.into(), "an object")) }
}

/// The same for a list, which an error calls `name`.
pub fn list_member<'a>(
    object: &'a mut Value,
    key: &str,
    name: &str,
) -> Result<&'a mut Vec<Value>, Refusal> {
    let value = object.as_object_mut().ok_or(Refusal::NotAnObject)?.entry(key).or_insert(json!([]));
    value.as_array_mut().ok_or_else(|| Refusal::WrongType(name.into(), "a list"))
}

/// Changes a list, and removes it and what holds it as far as the change emptied them.
pub fn prune(
    settings: &mut Value,
    mut pointer: &str,
    theirs: &Pointers,
    change: impl FnOnce(&mut Vec<Value>),
) {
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

/// A settings file that the host reads.
pub struct Source {
    pub path: PathBuf,
    /// For people to read.
    pub name: String,
    /// `None` for a file that an administrator manages.
    pub scope: Option<Scope>,
    pub document: Result<Document, Refusal>,
}

impl Source {
    /// Each of the host's files once, though it may have two names.
    pub fn all<H: HookFile>(host: &H, site: &Site) -> Vec<Self> {
        let mut sources: Vec<Self> = Vec::new();
        for (path, scope) in host.files(site) {
            if !sources.iter().any(|source| resolve(&source.path) == resolve(&path)) {
                let document = read_text(&path)
                    .and_then(|(text, _)| Document::parse(&text, H::ALLOWS_COMMENTS));
                sources.push(Self { name: short(&path, site.env), path, scope, document });
            }
        }
        sources
    }

    /// Null where the file cannot be read.
    pub fn json(&self) -> &Value {
        self.document.as_ref().map_or(&Value::Null, |document| &document.json)
    }

    fn place(&self, host: &impl HookFile, site: &Site) -> Option<Place> {
        let hooks = self.json()["hooks"].clone();
        let locate = |entry: &Entry| host.located(entry.guard, entry.handler.command(), site);
        let commands: Vec<_> = entries(host, &hooks).iter().map(locate).collect();
        let ask = || format!("ask your administrator to change {}", self.name);
        (!commands.is_empty()).then(|| Place {
            name: self.name.clone(),
            file: self.path.clone(),
            scope: self.scope,
            commands,
            how_to_renew: self
                .scope
                .map_or_else(ask, |it| super::compare::how_to_install(host, it, site)),
            how_to_remove: self
                .scope
                .map_or_else(ask, |it| it.command("uninstall", host, site.env)),
            hooks,
        })
    }
}

pub fn places(host: &impl HookFile, site: &Site) -> Vec<Place> {
    Source::all(host, site).iter().filter_map(|source| source.place(host, site)).collect()
}
