//! Where a path lies for this session.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use unclobber_base::env::path_var;
use unclobber_base::file::birth_time;
use unclobber_base::path::{is_device, resolve};
use unclobber_base::quote;
use unclobber_config::{Level, Origin, Rule};
use unclobber_hosts::{Folder, FolderUse, Host};
use unclobber_model::Asking;
use unclobber_observe::Repo;
use unclobber_predict::vaults;
use unclobber_rules::{Facts, Place};

use super::Situation;

/// What lies around the project. A write within it needs none of it.
#[derive(Default)]
pub struct Surroundings {
    worktrees: OnceCell<Vec<PathBuf>>,
    temp_roots: OnceCell<Vec<PathBuf>>,
    declared: OnceCell<Vec<PathBuf>>,
    opened: OnceCell<Vec<Folder>>,
    listed_vaults: OnceCell<Vec<PathBuf>>,
    vaults: OnceCell<Vec<PathBuf>>,
    settings_root: OnceCell<PathBuf>,
}

fn holds(folders: &[PathBuf], path: &Path) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Package managers fill these again by themselves. They are given from the user's home folder.
const CACHES: &str = ".cache Library/Caches .npm .pnpm-store .local/share/pnpm/store Library/pnpm/store \
    .yarn/berry/cache .bun/install/cache .cargo/registry .cargo/git .gradle/caches .m2/repository \
    .nuget/packages .pub-cache go/pkg/mod .conda/pkgs .composer/cache .ivy2/cache";

/// A place, with what opened it if it is [`Place::Writable`].
pub struct Location {
    pub place: Place,
    pub reason: Option<String>,
}

impl From<Place> for Location {
    fn from(place: Place) -> Self {
        Self { place, reason: None }
    }
}

fn writable(reason: impl Into<String>) -> Location {
    Location { place: Place::Writable, reason: Some(reason.into()) }
}

impl Situation {
    pub fn locate(&self, path: &Path) -> Location {
        if is_device(path) || self.produced.as_deref() == Some(path) {
            return Place::Scratch.into();
        }
        let is_in_project = path.starts_with(&self.project);
        if is_in_project && !self.env.user_home.starts_with(&self.project) {
            return Place::Project.into();
        }
        if let Some(location) = self.in_host_folders(path) {
            return location;
        }
        if holds(self.other_worktrees(), path) {
            return Place::Project.into();
        }
        if self.is_in_cache(path) {
            return Place::Scratch.into();
        }
        if is_in_project {
            return Place::Project.into();
        }
        self.opened(path).unwrap_or(Place::Outside.into())
    }

    /// What the user's settings, grants and vaults make of a path outside the project.
    fn opened(&self, path: &Path) -> Option<Location> {
        let declared_as = |key, folders: &[PathBuf]| {
            let folder = quote::shown(folders.iter().find(|folder| path.starts_with(folder))?);
            let file = quote::shown(&self.env.user_config_file());
            Some(writable(format!("{folder} is in boundary.{key}, from {file}")))
        };
        let as_vault = |vault: &Path| {
            declared_as("vaults", &self.user_config.declared_vaults()).unwrap_or_else(|| {
                writable(format!("{} is an Obsidian vault", quote::shown(vault)))
            })
        };
        let declared =
            self.surroundings.declared.get_or_init(|| self.user_config.writable_folders());
        if let Some(location) = declared_as("writable", declared) {
            return Some(location);
        }
        if self.is_temp(path) {
            return Some(self.vault_of(path).map_or(Place::Temp.into(), |vault| as_vault(&vault)));
        }
        // Most vaults are found without reading the host's settings and transcript.
        let listed =
            self.surroundings.listed_vaults.get_or_init(|| vaults::listed(&self.context()));
        if let Some(vault) = listed.iter().find(|vault| path.starts_with(vault)) {
            return Some(as_vault(vault));
        }
        let opened = self.opened_folders().iter().filter(|folder| path.starts_with(&folder.path));
        match opened.min_by_key(|folder| folder.purpose != FolderUse::Scratch) {
            Some(Folder { purpose: FolderUse::Scratch, .. }) => Some(Place::Scratch.into()),
            Some(folder) => Some(writable(&folder.reason)),
            None if self.grants().iter().any(|grant| path.starts_with(&grant.covers)) => {
                Some(writable("opened by `unclobber allow`"))
            }
            None if Repo::at(&self.project).is_some_and(|repo| path.starts_with(repo.git_dir)) => {
                Some(writable("this is the project's git folder"))
            }
            None if self.vault_of(path).is_none() => None,
            None => self.vaults().iter().find(|it| path.starts_with(it)).map(|it| as_vault(it)),
        }
    }

    fn opened_folders(&self) -> &[Folder] {
        self.surroundings.opened.get_or_init(|| self.host.opened_folders(&self.caller, &self.env))
    }

    fn in_host_folders(&self, path: &Path) -> Option<Location> {
        let scratch_dir = self.caller.scratch_dir.as_deref().filter(|folder| folder.is_absolute());
        if scratch_dir.is_some_and(|folder| path.starts_with(resolve(folder))) {
            return Some(Place::Scratch.into());
        }
        Some(match self.host.own_folder(path, &self.caller, &self.env)? {
            FolderUse::Scratch => Place::Scratch.into(),
            FolderUse::Lasting => {
                writable(format!("{} keeps its memory or settings here", self.host.title()))
            }
        })
    }

    /// A cache that holds the project is no cache to that project's sessions.
    fn is_in_cache(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.env.user_home) else { return false };
        let cache = CACHES.split(' ').find(|cache| inside.starts_with(cache));
        cache.is_some_and(|cache| !self.project.starts_with(self.env.user_home.join(cache)))
    }

    /// Whether a write outside the project is put to the user, with approval opening the place.
    pub(crate) fn asks_about_outside(&self) -> bool {
        let config = self.config(&self.project);
        let (level, origin) = config.level(Rule::Outside);
        self.caller.asking == Asking::Always && (level == Level::Ask || *origin == Origin::Default)
    }

    pub(crate) fn denies_outside(&self) -> bool {
        self.config(&self.project).level(Rule::Outside).0 == Level::Deny
            && !self.asks_about_outside()
    }

    /// The files in which a host's hooks could be registered for this session.
    pub(crate) fn settings_files_of(&self, host: &dyn Host) -> Vec<PathBuf> {
        let mut files = host.user_settings_files(&self.env);
        files.extend(host.project_settings_files(&self.project));
        if self.launch_dir != self.project {
            files.extend(host.project_settings_files(&self.launch_dir));
        }
        files
    }

    /// Worktrees outside the project that the session created, entered or stands in.
    pub(crate) fn other_worktrees(&self) -> &[PathBuf] {
        self.surroundings.worktrees.get_or_init(|| {
            let mut projects: Vec<PathBuf> =
                self.ownership().worktrees.iter().map(|worktree| worktree.to_path_buf()).collect();
            let is_ours = |repo: &Repo| {
                Repo::at(&self.project)
                    .is_some_and(|project| project.common_dir() == repo.common_dir())
            };
            let standing_in = Repo::around(&resolve(&self.cwd)).filter(|repo| {
                repo.root != self.project && repo.main_checkout() != repo.root && is_ours(repo)
            });
            let standing_in =
                standing_in.map(|repo| repo.root).filter(|root| !projects.contains(root));
            projects.extend(standing_in);
            projects
        })
    }

    /// The vaults, and the folders and files that the user opened to this session.
    pub(crate) fn writable_places(&self) -> Vec<PathBuf> {
        let opened = self.host.opened_folders(&self.caller, &self.env).into_iter();
        let lasting = opened.filter(|folder| folder.purpose == FolderUse::Lasting);
        let mut places = self.user_config.writable_folders();
        places.extend(lasting.map(|folder| folder.path));
        places.extend(self.grants().iter().map(|grant| grant.covers.to_path_buf()));
        places.extend(self.vaults().iter().filter(|vault| vault.is_dir()).cloned());
        places
    }

    pub(crate) fn vaults(&self) -> &[PathBuf] {
        self.surroundings.vaults.get_or_init(|| vaults::known(&self.context()))
    }

    pub(crate) fn temp_roots(&self) -> &[PathBuf] {
        self.surroundings.temp_roots.get_or_init(|| {
            let usual = ["/tmp", "/var/tmp", "/dev/shm", "/var/folders"].map(PathBuf::from);
            let set = path_var("TMPDIR").into_iter().chain(self.host.temp_folder());
            usual
                .into_iter()
                .chain(set)
                .map(|root| resolve(&root))
                .filter(|root| *root != self.env.user_home)
                .collect()
        })
    }

    /// For a project at `/tmp/x/repo`, neither `/tmp/x` nor a watched repository is temp.
    fn is_temp(&self, path: &Path) -> bool {
        let roots = self.temp_roots().iter().filter(|root| path.starts_with(root));
        let Some(root) = roots.max_by_key(|root| root.as_os_str().len()) else { return false };
        let Some(top) = path.ancestors().find(|folder| folder.parent() == Some(root)) else {
            return true;
        };
        let is_watched = |repo: Repo| {
            let main = Repo::at(&self.project)
                .map_or_else(|| self.project.clone(), |project| project.main_checkout());
            let is_related = repo.root.parent() == main.parent() || repo.main_checkout() == main;
            let is_a_project = || {
                self.store
                    .live_sessions()
                    .iter()
                    .any(|other| other.projects.iter().any(|project| **project == *repo.root))
            };
            (is_related || holds(&self.user_config.watched_folders(), &repo.root) || is_a_project())
                && !self.owns_repository(&repo.root)
        };
        !self.project.starts_with(top)
            && !self.env.user_home.starts_with(top)
            && !Repo::around(path).is_some_and(is_watched)
    }

    /// Whether something came into being while one of this session's calls ran.
    pub(crate) fn was_created_by_a_call(&self, path: &Path) -> bool {
        let windows = self.session.presence().unwrap_or_default().windows;
        birth_time(path).is_some_and(|born| {
            windows.iter().any(|call| {
                !call.abandoned && call.start <= born && call.end.is_some_and(|end| born <= end)
            })
        })
    }

    /// The folder whose `.unclobber.toml` governs a path.
    pub(super) fn project_of(&self, path: &Path) -> Option<PathBuf> {
        if let Ok(inside) = path.strip_prefix(&self.project) {
            if self.host.worktree_folder().is_some_and(|folder| inside.starts_with(folder))
                && let Some(worktree) = Repo::around(path)
            {
                return Some(worktree.root);
            }
            // A launch in a subfolder of a vault without git is still under the vault's settings.
            let root = self.surroundings.settings_root.get_or_init(|| {
                let vault = Repo::at(&self.project)
                    .is_none()
                    .then(|| vaults::containing(&self.project, &self.context()))
                    .flatten();
                vault.unwrap_or_else(|| self.project.clone())
            });
            if !self.env.user_home.starts_with(&self.project) || inside.as_os_str().is_empty() {
                return Some(root.clone());
            }
        }
        let vault = vaults::containing(path, &self.context());
        vault
            .or_else(|| Repo::around(path).map(|repo| repo.root))
            .or_else(|| path.starts_with(&self.project).then(|| self.project.clone()))
    }
}
