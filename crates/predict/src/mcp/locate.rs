//! Which file a call means. Where that is in doubt, no file is predicted.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use unclobber_base::env;
use unclobber_base::path::{nfc, normalize};
use unclobber_hosts::McpServer;

use super::call::Call;
use super::contract::Place;
use crate::vaults::{self, VAULT_VAR, programs, servers};
use crate::{Change, Context, Effect, FileKind, Prediction};

/// A search by name gives up after so many entries.
const MAX_ENTRIES: usize = 50_000;

#[derive(Clone, Copy)]
pub enum Root<'a> {
    /// The vault in the server's settings. A leading `/` stands for that vault.
    Vault,
    /// The same, but an absolute path means what it says.
    VaultOrAbsolute,
    /// The vault that the `vault` argument names.
    NamedVault,
    /// The vault that is open in Obsidian.
    App,
    SecondBrain,
    /// A project of basic-memory, in which notes go by title or permalink.
    BasicMemory,
    /// Anywhere. A relative path starts in the launch folder or in one that the server was given.
    Disk,
    /// Serena's project.
    Project,
    Folder(&'a str),
}

pub struct Note<'a> {
    /// As the call spells it.
    pub name: String,
    /// Resolved. The file need not exist.
    pub path: Option<PathBuf>,
    /// The folder that `name` starts in.
    pub root: Option<PathBuf>,
    /// False for a new file in a vault that is only the likeliest one.
    pub is_certain: bool,
    /// The path with a link at its end not followed.
    entry: Option<PathBuf>,
    adds_extension: bool,
    /// Whether a leading `/` stands for the root.
    is_confined: bool,
    text: OnceCell<Option<String>>,
    context: &'a Context<'a>,
}

/// Where a name may start.
pub enum Roots {
    /// The server's settings say so.
    Certain(PathBuf),
    Candidates(Vec<PathBuf>),
}

pub fn note<'a>(name: &str, place: &Place, call: &Call<'a>) -> Note<'a> {
    let context = call.context;
    let mut note = Note::unknown(name, context);
    note.adds_extension = place.adds_extension;
    note.is_confined = !matches!(place.root, Root::Disk | Root::VaultOrAbsolute | Root::Folder(_));
    let path = note.spelled(name);
    if name.trim().is_empty() {
        return note;
    }
    if path.is_absolute() && !note.is_confined {
        // A server in a container has paths of its own, and none of these creates a folder.
        let is_here = path.parent().is_some_and(|parent| context.disk.kind(parent).is_some());
        return if is_here { note.at(context.launch_dir, &path) } else { note };
    }
    match (place.root, roots(place.root, call)) {
        (Root::BasicMemory, Roots::Certain(root)) if call.text("identifier").is_some() => {
            let name = name.trim().trim_start_matches("memory://");
            // A permalink may start with its project's name.
            let is_project =
                |first| programs::basic_memory(context).projects.keys().any(|it| slug(it) == first);
            let bare = name.split_once('/').filter(|(first, _)| is_project(*first));
            let bare = bare.map_or(name, |(_, rest)| rest);
            let path = if call.equals("is_directory|is_dir", "true") {
                name.trim_matches('/').into()
            } else {
                path
            };
            if context.disk.kind(&root.join(&path)).is_some() {
                return note.at(&root, &path);
            }
            note.searched(&root, |path| is_permalink(name, path) || is_permalink(bare, path))
        }
        (_, roots) => note.among(roots),
    }
}

/// Whether a note's path in its vault goes by this title or permalink.
fn is_permalink(name: &str, path: &Path) -> bool {
    let found = slug(&path.with_extension("").to_string_lossy());
    let wanted = slug(name.trim_end_matches(".md"));
    found == wanted || found.rsplit('/').next() == Some(&wanted)
}

/// The one note in the known vaults that goes by a path, title or permalink. A server may mean
/// another, so this is good enough for advice and not for a prediction.
pub fn likely_note(name: &str, context: &Context) -> Option<PathBuf> {
    let name = name.trim().trim_start_matches("memory://");
    if name.is_empty() {
        return None;
    }
    let in_any_vault = |name: &str| {
        let fits = |path: &Path| vaults::is_note(path) && is_permalink(name, path);
        let search = |root: &PathBuf| Note::unknown(name, context).searched(root, fits).path;
        the_one(vaults::within_reach(context).iter().filter_map(search).collect())
    };
    let without_project = || in_any_vault(name.split_once('/')?.1);
    vaults::note_argument(name, context)
        .ok()
        .or_else(|| in_any_vault(name))
        .or_else(without_project)
}

pub fn roots(root: Root, call: &Call) -> Roots {
    let context = call.context;
    let certain = match root {
        Root::Vault | Root::VaultOrAbsolute => own_vault(call),
        Root::NamedVault => return Roots::of(named_vault(call)),
        Root::App => None,
        Root::SecondBrain => second_brain_vault(call),
        Root::BasicMemory => return Roots::of(basic_memory_project(call)),
        Root::Disk => {
            let given = server(call).map(|server| servers::argument_folders(&server, context));
            let folders = given.into_iter().flatten().chain([context.launch_dir.to_owned()]);
            return Roots::Candidates(folders.collect());
        }
        Root::Project | Root::Folder(_) => Some(working_folder(root, call)),
    };
    certain.map_or_else(|| Roots::Candidates(vaults::within_reach(context)), Roots::Certain)
}

pub fn working_folder(root: Root, call: &Call) -> PathBuf {
    let context = call.context;
    let found = match root {
        Root::Folder(folder) => vaults::folder(folder, context),
        Root::Project => server(call)
            .and_then(|server| vaults::folder(servers::project(&server)?, context))
            .or_else(|| {
                let has = |folder: &Path, name| context.disk.kind(&folder.join(name)).is_some();
                let is_project =
                    |folder: &&Path| has(folder, ".serena/project.yml") || has(folder, ".git");
                context.launch_dir.ancestors().find(is_project).map(Path::to_owned)
            }),
        _ => None,
    };
    found.unwrap_or_else(|| context.launch_dir.to_owned())
}

fn server(call: &Call) -> Option<McpServer> {
    // A plugin's server is in none of the host's files, so they need not be read.
    if call.server.starts_with("plugin_") {
        return None;
    }
    servers::all(call.context).find(|server| server.key == call.server)
}

/// An environment variable as the server gets it.
pub fn variable(name: &str, call: &Call) -> Option<String> {
    server(call).and_then(|server| server.variables.get(name).cloned()).or_else(|| env::var(name))
}

fn own_vault(call: &Call) -> Option<PathBuf> {
    let (server, context) = (server(call)?, call.context);
    let mut marked = servers::folders(&server, context);
    marked.retain(|folder| vaults::is_vault(folder, context));
    the_one(if marked.is_empty() { servers::argument_folders(&server, context) } else { marked })
}

fn named_vault(call: &Call) -> Option<PathBuf> {
    let (id, context) = (call.text("vault")?, call.context);
    let server = server(call);
    let prefix = format!("{id}=");
    let mut arguments = server.iter().flat_map(|server| &server.arguments);
    let assigned = arguments
        .find_map(|argument| argument.trim_start_matches("--vault=").strip_prefix(&prefix));
    assigned.and_then(|folder| vaults::folder(folder, context)).or_else(|| {
        let mut folders = server.as_ref().map_or_else(
            || vaults::within_reach(context),
            |server| servers::argument_folders(server, context),
        );
        folders.retain(|folder| {
            folder.file_name().is_some_and(|name| slug(&name.to_string_lossy()) == id)
        });
        the_one(folders)
    })
}

fn second_brain_vault(call: &Call) -> Option<PathBuf> {
    let named = variable(VAULT_VAR, call).and_then(|folder| vaults::folder(&folder, call.context));
    named.or_else(|| programs::second_brain_vault(call.context))
}

fn basic_memory_project(call: &Call) -> Option<PathBuf> {
    if call.meets("project_id") {
        return None;
    }
    let mut settings = programs::basic_memory(call.context);
    let fixed = server(call).and_then(|server| servers::project(&server).map(str::to_owned));
    let name = fixed.or(call.text("project").map(str::to_owned)).or(settings.default_project)?;
    settings.projects.remove(&name)
}

/// Lower case, with one `-` for each run of other signs than letters, digits and `/`.
pub fn slug(text: &str) -> String {
    let lower = nfc(text).to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '/');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// The only path, if there is exactly one.
pub fn the_one(mut paths: Vec<PathBuf>) -> Option<PathBuf> {
    paths.dedup();
    paths.pop().filter(|_| paths.is_empty())
}

impl Roots {
    pub fn of(root: Option<PathBuf>) -> Self {
        root.map_or(Self::Candidates(Vec::new()), Self::Certain)
    }

    pub fn only(self) -> Option<PathBuf> {
        match self {
            Self::Certain(root) => Some(root),
            Self::Candidates(roots) => the_one(roots),
        }
    }
}

impl<'a> Note<'a> {
    pub fn unknown(name: &str, context: &'a Context<'a>) -> Self {
        Self {
            name: name.to_owned(),
            path: None,
            root: None,
            is_certain: false,
            entry: None,
            adds_extension: false,
            is_confined: true,
            text: OnceCell::new(),
            context,
        }
    }

    fn spelled(&self, name: &str) -> PathBuf {
        let name = name.trim();
        let lacks_extension = self.adds_extension && !name.to_ascii_lowercase().ends_with(".md");
        self.context.env.expand_tilde([name, if lacks_extension { ".md" } else { "" }].concat())
    }

    fn at(self, root: &Path, path: &Path) -> Self {
        let full = normalize(&root.join(path));
        let stored = vaults::stored_path(&full, self.context);
        let is_link = self.context.disk.kind(&full) == Some(FileKind::Link);
        let entry = if is_link { self.context.disk.resolve_entry(&full) } else { stored.clone() };
        Self {
            path: Some(stored),
            entry: Some(entry),
            root: Some(root.to_owned()),
            is_certain: true,
            ..self
        }
    }

    /// The note in the certain root, or in the only candidate that has it.
    pub fn among(self, roots: Roots) -> Self {
        let (path, disk) = (self.spelled(&self.name), self.context.disk);
        let inside = |root: &Path| match path.strip_prefix("/") {
            Ok(relative) if !disk.resolve(&path).starts_with(root) => relative.to_owned(),
            _ => path.clone(),
        };
        let mut candidates = match roots {
            Roots::Certain(root) => return self.at(&root, &inside(&root)),
            Roots::Candidates(candidates) => candidates,
        };
        if path.is_absolute() {
            candidates.extend(vaults::containing(&disk.resolve(&path), self.context));
        }
        candidates.sort();
        let has_it = |root: &PathBuf| {
            disk.kind(&vaults::stored_path(&root.join(inside(root)), self.context)).is_some()
        };
        let holders = candidates.iter().filter(|root| has_it(root)).cloned().collect();
        match (the_one(holders), the_one(candidates)) {
            (Some(root), _) => self.at(&root, &inside(&root)),
            (None, Some(root)) => Self { is_certain: false, ..self.at(&root, &inside(&root)) },
            (None, None) => self,
        }
    }

    /// The only note under the root whose relative path fits.
    pub fn searched(self, root: &Path, fits: impl Fn(&Path) -> bool) -> Self {
        let (mut folders, mut found, mut budget) = (vec![PathBuf::new()], Vec::new(), MAX_ENTRIES);
        while let Some(folder) = folders.pop() {
            let entries = self.context.disk.list(&root.join(&folder), budget);
            budget -= entries.len();
            if budget == 0 {
                return self;
            }
            for (name, kind) in
                entries.iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"."))
            {
                let path = folder.join(name);
                if *kind == FileKind::Folder {
                    folders.push(path);
                } else if fits(&path) {
                    found.push(path);
                }
            }
        }
        match the_one(found) {
            Some(path) => self.at(root, &path),
            None => self,
        }
    }

    /// Another path of the same call, which starts in the same folder.
    pub fn beside(&self, name: &str) -> Self {
        let Self { adds_extension, is_confined, .. } = *self;
        let other = Self { adds_extension, is_confined, ..Self::unknown(name, self.context) };
        match &self.root {
            Some(root) if is_confined => other.among(Roots::Certain(root.clone())),
            Some(root) => other.at(root, &self.spelled(name)),
            None => other,
        }
    }

    pub fn entry(&self) -> Option<&PathBuf> {
        self.entry.as_ref()
    }

    /// Its entry, if something is there.
    pub fn existing(&self) -> Option<&PathBuf> {
        self.entry().filter(|entry| self.context.disk.kind(entry).is_some())
    }

    pub fn exists(&self) -> bool {
        self.existing().is_some()
    }

    /// `None` where the file is missing, cannot be read or is not UTF-8.
    pub fn text(&self) -> Option<&str> {
        let read = || String::from_utf8(self.context.disk.read(self.path.as_ref()?).ok()??).ok();
        self.text.get_or_init(read).as_deref()
    }

    /// The prediction that this change is made to the note.
    pub fn gets(&self, change: Change) -> Prediction {
        let acts_on_entry = matches!(change, Change::Delete | Change::Move { .. });
        let path = if acts_on_entry { &self.entry } else { &self.path };
        path.clone()
            .map_or_else(Prediction::opaque, |path| Prediction::of(Effect::new(path, change)))
    }

    /// An edit whose result follows from the note's text, unless the server would refuse it.
    pub fn edited(&self, edit: impl FnOnce(&str) -> Option<String>) -> Prediction {
        if !self.exists() {
            return Prediction::opaque();
        }
        self.gets(Change::Edit(self.text().and_then(edit).map(String::into_bytes)))
    }
}
