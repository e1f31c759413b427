//! The user's settings, which are kept, and their credentials, which are only watched.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::path::resolve;
use unclobber_base::{Env, StoredPath, sys, text};
use unclobber_model::keeping::Gap;
use unclobber_observe::snapshot::{Candidate, Treatment};

const MAX_BYTES: u64 = 256 << 10;
/// How many folders deep settings are sought below `~/.config`, as in `nvim/lua/plugins`.
const CONFIG_DEPTH: usize = 3;

/// From the user's home folder.
const CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .docker .password-store .pki .netrc \
    .git-credentials .pgpass .my.cnf .npmrc .pypirc .vault-token .s3cfg .boto .authinfo .terraformrc \
    .databrickscfg .msmtprc .cargo/credentials.toml .gem/credentials .local/share/keyrings";
/// From `~/.config`.
const CONFIGURED_CREDENTIALS: &str = "gh/hosts.yml glab-cli hub gcloud rclone op 1Password sops age \
    github-copilot doctl ngrok stripe configstore containers/auth.json Bitwarden";
/// A settings file with one of these in its name or its folder's is taken to hold a secret.
const SECRET_WORDS: &str =
    "credential secret token passw cookie auth. .pem .key .p12 .env id_rsa id_ed25519";
/// Programs write these at every use, and they are no settings.
const RECORD_WORDS: &str = "history hst .viminfo .zcompdump .DS_Store .Xauthority \
    .ICEauthority .xsession-errors";
const RECORD_ENDINGS: [&str; 4] = ["log", "lock", "tmp", "swp"];
/// A browser, or an application that is built on one, keeps its whole profile under `~/.config`.
const PROFILE_MARKS: [&str; 3] = ["Local State", "Cookies", "Network Persistent State"];

/// Where the user's own files are. All paths are resolved.
#[derive(Debug, Default, Clone, Hash, Serialize, Deserialize)]
pub struct UserFiles {
    pub home: StoredPath,
    config_home: StoredPath,
    pub agent_folders: Vec<StoredPath>,
    /// The settings that are links, as into a repository of dot-files, each with where it leads.
    links: Vec<(StoredPath, StoredPath)>,
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn has_word(text: &str, words: &str) -> bool {
    words.split_whitespace().any(|word| text.contains(word))
}

fn is_text(path: &Path) -> bool {
    use std::io::Read;
    let is_here =
        path.symlink_metadata().is_ok_and(|it| it.is_file() && !sys::is_evicted(path, &it));
    let mut start = Vec::new();
    let mut read = || unclobber_base::file::open_regular(path)?.0.take(512).read_to_end(&mut start);
    !is_here || read().is_err() || !text::is_binary(&start)
}

impl UserFiles {
    pub fn find(env: &Env) -> Self {
        let mut agent_folders: Vec<_> =
            unclobber_hosts::ALL.iter().map(|host| host.state_folder(env)).collect();
        agent_folders.push(env.user_home.join(".agents"));
        let mut files = Self {
            home: env.user_home.as_path().into(),
            config_home: resolve(&env.config_home).into(),
            agent_folders: agent_folders.iter().map(|folder| resolve(folder).into()).collect(),
            links: Vec::new(),
        };
        files.links = files.find_links();
        files
    }

    fn find_links(&self) -> Vec<(StoredPath, StoredPath)> {
        let (mut links, mut folders) = (Vec::new(), self.roots());
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
                if kind.is_dir() && !self.is_credential(&path) && self.enters(&path) {
                    folders.push(path);
                } else if kind.is_symlink() {
                    let target = resolve(&path);
                    let is_setting = match target.is_dir() {
                        true => self.enters(&path) && !self.home.starts_with(&target),
                        false => self.of_file(&path, 0) != Treatment::Skip,
                    };
                    links.extend(is_setting.then(|| (path.into(), target.into())));
                }
            }
        }
        links.sort();
        links
    }

    /// The names that links give a file or folder among the settings.
    fn aliases(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        self.links.iter().filter_map(move |(link, target)| {
            Some(link.iter().chain(path.strip_prefix(target).ok()?).collect())
        })
    }

    /// The folders that between them hold all of it.
    pub fn roots(&self) -> Vec<PathBuf> {
        let others = std::iter::once(&self.config_home).chain(&self.agent_folders);
        let outside = others.filter(|folder| !folder.starts_with(&self.home) && folder.is_dir());
        outside.chain([&self.home]).map(|folder| folder.to_path_buf()).collect()
    }

    fn credential_store(&self, path: &Path) -> Option<usize> {
        let depth_in = |top: &Path, stores: &str| {
            let inside = path.strip_prefix(top).ok()?;
            stores
                .split_whitespace()
                .find_map(|store| Some(inside.strip_prefix(store).ok()?.iter().count()))
        };
        depth_in(&self.home, CREDENTIALS)
            .or_else(|| depth_in(&self.config_home, CONFIGURED_CREDENTIALS))
    }

    pub fn is_credential(&self, path: &Path) -> bool {
        self.credential_store(path).is_some()
    }

    /// Whether a path lies in a dot-file, a dot-folder or the library of the user's home folder.
    pub fn is_hidden(home: &Path, path: &Path) -> bool {
        path.strip_prefix(home).is_ok_and(|inside| {
            inside.starts_with("Library")
                || inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
        })
    }

    pub fn treatment(&self, Candidate { path, is_folder, size, .. }: Candidate) -> Treatment {
        let of = |path: &Path| match is_folder {
            true if self.enters(path) => Treatment::Keep,
            true => Treatment::Skip,
            false => self.of_file(path, size),
        };
        let all = Vec::from_iter(self.aliases(path).map(|alias| of(&alias)).chain([of(path)]));
        let withheld = Treatment::Without(Gap::Withheld);
        // Under whichever of its names a file looks like a secret, it is one.
        let looks_secret = || !is_folder && has_word(&name(path).to_lowercase(), SECRET_WORDS);
        match () {
            () if all.contains(&withheld) => withheld,
            () if !all.contains(&Treatment::Keep) => Treatment::Skip,
            () if all.len() > 1 && looks_secret() => withheld,
            () => Treatment::Keep,
        }
    }

    fn enters(&self, folder: &Path) -> bool {
        if let Some(depth) = self.credential_store(folder) {
            return depth == 0 || name(folder).starts_with("private-keys");
        }
        let targets = self.links.iter().map(|(_, target)| target);
        let mut known =
            std::iter::once(&self.config_home).chain(&self.agent_folders).chain(targets);
        if known.any(|known| known.starts_with(folder)) {
            return true;
        }
        if let Some(inside) = self.in_agent_folder(folder) {
            return distance_to_authored(&inside).is_some();
        }
        let depth = folder.strip_prefix(&self.config_home).map(|inside| inside.iter().count());
        depth.is_ok_and(|depth| depth <= CONFIG_DEPTH)
            && !has_word(&name(folder).to_lowercase(), "cache logs")
            && !PROFILE_MARKS.iter().any(|mark| folder.join(mark).exists())
    }

    fn in_agent_folder<'a>(&self, path: &'a Path) -> Option<Vec<&'a str>> {
        let inside = self.agent_folders.iter().find_map(|folder| path.strip_prefix(folder).ok())?;
        Some(inside.iter().map(|part| part.to_str().unwrap_or_default()).collect())
    }

    fn of_file(&self, path: &Path, size: u64) -> Treatment {
        let name = name(path);
        if self.is_credential(path) {
            return Treatment::Without(Gap::Withheld);
        }
        // An agent's own settings may hold its key, and the rule `self` looks after them.
        if let Some(inside) = self.in_agent_folder(path) {
            let is_written = distance_to_authored(&inside) == Some(0)
                || (inside.len() == 1 && name.ends_with(".md"));
            return if is_written && size <= MAX_BYTES { Treatment::Keep } else { Treatment::Skip };
        }
        let is_at_top = path.parent() == Some(&self.home) && name.starts_with('.');
        let configured = path.strip_prefix(&self.config_home).ok();
        let is_configured =
            configured.is_some_and(|inside| inside.iter().count() <= CONFIG_DEPTH + 1);
        let is_setting = is_at_top || is_configured;
        let telling = configured.and_then(Path::to_str).unwrap_or(name).to_lowercase();
        match () {
            () if !is_setting || is_record(name) => Treatment::Skip,
            () if has_word(&telling, SECRET_WORDS) => Treatment::Without(Gap::Withheld),
            () if size > MAX_BYTES || (is_configured && !is_text(path)) => Treatment::Skip,
            () => Treatment::Keep,
        }
    }
}

/// For a path in an agent's folder, how many names it lacks to be in one that people or the agent
/// have authored, if it lies on the way there. Agents read each other's skills, so all hosts count.
fn distance_to_authored(inside: &[&str]) -> Option<usize> {
    let folders = unclobber_hosts::ALL.iter().flat_map(|host| host.authored_folders().split(' '));
    let is_on_the_way = |folder: &&str| {
        folder.split('/').zip(inside).all(|(part, name)| ["*", name].contains(&part))
    };
    folders.filter(is_on_the_way).map(|it| it.split('/').count().saturating_sub(inside.len())).min()
}

fn is_record(name: &str) -> bool {
    let mut state_files = unclobber_hosts::ALL.iter().filter_map(|host| host.home_state_file());
    has_word(name, RECORD_WORDS)
        || name.split(['.', '-', '_']).skip(1).any(|part| RECORD_ENDINGS.contains(&part))
        || state_files.any(|file| name.starts_with(file))
}
