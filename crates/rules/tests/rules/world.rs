//! A home folder in memory, with a project, a vault and a cache.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use unclobber_base::Env;
use unclobber_config::{Config, Rule};
use unclobber_model::{
    Basis, Call, ChangeSet, Consent, Content, FileKind, GuardSettings, Manner, Owner,
    ProposedOrder, RefMove, Standing, Transition, Version,
};
use unclobber_predict::Prediction;
use unclobber_rules::{Facts, Holder, Intent, Place, Scope, judge, lines};

use crate::changes::write;
use crate::verdict::Verdict;

pub const PROJECT: &str = "/home/me/project";
pub const VAULT: &str = "/home/me/vault";
/// A host's settings. Each line is an entry that makes a guard run, unless it starts with `no`.
pub const SETTINGS: &str = "/home/me/project/.host/settings";

/// A name is taken from the project's top, unless it is absolute.
pub fn path(name: &str) -> PathBuf {
    Path::new(PROJECT).join(name)
}

/// What is true before a call. A fact that is a single value holds for every file.
pub struct World {
    pub env: Env,
    pub project: PathBuf,
    pub config: Rc<Config>,
    /// The file that [`Self::rules`] and the builders are about.
    pub name: &'static str,
    pub disk: BTreeMap<PathBuf, Vec<u8>>,
    pub commit: BTreeMap<PathBuf, Vec<u8>>,
    /// In place of the standing that follows from the commit.
    pub standing: Option<Standing>,
    /// `None` where nothing is known of what the agent saw.
    pub seen: Option<HashSet<u64>>,
    pub moved_earlier: String,
    pub owner: Owner,
    pub as_found: Option<String>,
    pub owns_repositories: bool,
    pub is_stashed: bool,
    pub is_staged: bool,
    pub is_confirmed: bool,
    pub is_unreadable: bool,
    pub can_ask: bool,
    pub abandoned_commits: usize,
    /// Paths, and kinds of irreversible commands.
    pub allowed: Vec<&'static str>,
    pub is_held_by_another: bool,
    pub step_writes: Option<Vec<PathBuf>>,
    pub order: Option<ProposedOrder>,
}

impl World {
    pub fn new() -> Self {
        let env = Env::under(Path::new("/home/me"));
        Self {
            config: Config::defaults(&env).into(),
            env,
            project: PROJECT.into(),
            name: "",
            disk: BTreeMap::new(),
            commit: BTreeMap::new(),
            standing: None,
            seen: None,
            moved_earlier: String::new(),
            owner: Owner::Someone,
            as_found: None,
            owns_repositories: false,
            is_stashed: false,
            is_staged: false,
            is_confirmed: false,
            is_unreadable: false,
            can_ask: true,
            abandoned_commits: 0,
            allowed: Vec::new(),
            is_held_by_another: false,
            step_writes: None,
            order: None,
        }
    }

    /// Someone's untracked file.
    pub fn with(name: &'static str, content: impl AsRef<[u8]>) -> Self {
        Self::new().and(name, content)
    }

    pub fn and(mut self, name: &'static str, content: impl AsRef<[u8]>) -> Self {
        self.disk.insert(path(name), content.as_ref().into());
        Self { name, ..self }
    }

    fn content(&self) -> String {
        String::from_utf8_lossy(&self.disk[&path(self.name)]).into_owned()
    }

    pub fn committed(self) -> Self {
        let content = self.disk[&path(self.name)].clone();
        self.changed_from(content)
    }

    pub fn changed_from(mut self, committed: impl AsRef<[u8]>) -> Self {
        self.commit.insert(path(self.name), committed.as_ref().into());
        self
    }

    pub fn ignored(self) -> Self {
        Self { standing: Some(Standing::Ignored), ..self }
    }

    pub fn having_seen(self, text: &str) -> Self {
        Self { seen: Some(lines::hashes(text).collect()), ..self }
    }

    pub fn read(self) -> Self {
        let text = self.content();
        self.having_seen(&text)
    }

    pub fn owned_by(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }

    pub fn confirmed(self) -> Self {
        Self { is_confirmed: true, ..self }
    }

    pub fn allowing(mut self, name: &'static str) -> Self {
        self.allowed.push(name);
        self
    }

    /// With this as the user's configuration file.
    pub fn configured(self, toml: &str) -> Self {
        let user = Config::with_user_file(&self.env, toml.as_bytes()).expect("a valid file");
        let config = user.with_project_file(&self.project, b"").expect("an empty file is valid");
        Self { config: config.into(), ..self }
    }

    /// The verdict on a call that has yet to run.
    pub fn before(&self, files: impl IntoIterator<Item = Transition<'static>>) -> Verdict {
        self.judge(&self.changes(Basis::Predicted, files), Scope::All)
    }

    /// The verdict on what a call was found to have changed.
    pub fn after(&self, files: impl IntoIterator<Item = Transition<'static>>) -> Verdict {
        self.judge(&self.changes(Basis::Measured, files), Scope::All)
    }

    /// The verdict on new content for the one file. [`Manner::Unknown`] is a script, which is
    /// judged after the fact.
    pub fn verdict(&self, manner: Manner, after: impl AsRef<[u8]>) -> Verdict {
        let files = [write(self.name, manner, after)];
        if manner == Manner::Unknown { self.after(files) } else { self.before(files) }
    }

    pub fn rules(&self, manner: Manner, after: impl AsRef<[u8]>) -> Vec<Rule> {
        self.verdict(manner, after).rules()
    }

    /// The verdict on what a call asks for besides changes to files.
    pub fn asked(&self, call: &Call, prediction: &Prediction) -> Verdict {
        Verdict(judge(&ChangeSet::default(), Some(Intent { call, prediction }), Scope::All, self))
    }

    pub fn judge(&self, changes: &ChangeSet, scope: Scope) -> Verdict {
        Verdict(judge(changes, None, scope, self))
    }

    /// Gives each transition its old version. As in a guard, git is asked for a file's standing
    /// only after the call, or where the file is to go.
    pub fn changes(
        &self,
        basis: Basis,
        files: impl IntoIterator<Item = Transition<'static>>,
    ) -> ChangeSet<'static> {
        let complete = |mut file: Transition<'static>| {
            file.before = file.before.or_else(|| self.version_at(&file.path));
            if basis == Basis::Measured || matches!(file.manner, Manner::Delete | Manner::Revert) {
                for version in file.before.iter_mut().chain(&mut file.after) {
                    version.standing = version.standing.or(self.standing_of(&file.path, version));
                }
            }
            file
        };
        ChangeSet { basis, files: files.into_iter().map(complete).collect(), refs: Vec::new() }
    }

    fn version_at(&self, path: &Path) -> Option<Version<'static>> {
        let Some(content) = self.disk.get(path) else {
            return (!self.files_in(path).is_empty()).then(|| Version::at(path, FileKind::Folder));
        };
        Some(Version { size: Some(content.len() as u64), ..Version::at(path, FileKind::File) })
    }

    fn standing_of(&self, path: &Path, version: &Version) -> Option<Standing> {
        let content = Facts::read(self, path, version).ok().flatten();
        self.standing.or(Some(match self.commit.get(path) {
            Some(committed) if Some(&committed[..]) == content.as_deref() => Standing::Committed,
            Some(_) => Standing::Changed,
            None => Standing::Untracked,
        }))
    }
}

impl Facts for World {
    fn env(&self) -> &Env {
        &self.env
    }

    fn project(&self) -> &Path {
        &self.project
    }

    fn user_config(&self) -> &Config {
        &self.config
    }

    fn config(&self, _: &Path) -> Rc<Config> {
        self.config.clone()
    }

    fn place(&self, path: &Path) -> Place {
        match () {
            () if path.starts_with(&self.project) => Place::Project,
            () if path.starts_with(VAULT) => Place::Writable,
            () if path.starts_with("/home/me/.cache") => Place::Scratch,
            () if path.starts_with("/tmp") => Place::Temp,
            () => Place::Outside,
        }
    }

    fn read<'v>(&self, _: &Path, version: &'v Version) -> io::Result<Option<Cow<'v, [u8]>>> {
        if self.is_unreadable && matches!(version.content, Content::File(..)) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        version.content.read_with(|path| Ok(self.disk.get(path).cloned()))
    }

    fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.disk.keys().filter(|path| path.starts_with(folder)).cloned().collect()
    }

    fn unseen(&self, lines: HashSet<u64>) -> Option<HashSet<u64>> {
        Some(&lines - self.seen.as_ref()?)
    }

    fn moved_earlier(&self, _: &ChangeSet, lines: HashSet<u64>) -> HashSet<u64> {
        &lines & &lines::hashes(&self.moved_earlier).collect()
    }

    fn owner(&self, _: &Transition) -> Owner {
        self.owner
    }

    fn as_found(&self, _: &Transition) -> Option<Vec<u8>> {
        self.as_found.clone().map(Into::into)
    }

    fn owns_repository(&self, _: &Path) -> bool {
        self.owns_repositories
    }

    fn committed(&self, path: &Path) -> Option<Vec<u8>> {
        self.commit.get(path).cloned()
    }

    fn held_by_git(&self, files: &[&Transition], index_counts: bool) -> HashSet<PathBuf> {
        let is_held = self.is_stashed || (self.is_staged && index_counts);
        files.iter().filter(|_| is_held).map(|file| file.path.clone()).collect()
    }

    fn abandoned_commits(&self, _: &[RefMove]) -> usize {
        self.abandoned_commits
    }

    fn is_output(&self, file: &Transition) -> bool {
        file.path.starts_with(path("target"))
    }

    fn is_confirmed(&self, file: &Transition) -> bool {
        self.is_confirmed && file.before.is_some()
    }

    fn can_ask(&self) -> bool {
        self.can_ask
    }

    fn is_allowed(&self, named: &Path) -> bool {
        self.allowed.iter().any(|name| path(name) == named)
    }

    fn proposed_order(&self, _: Consent, id: &str) -> Result<ProposedOrder, String> {
        self.order.clone().ok_or_else(|| format!("There is no order {id}"))
    }

    fn other_project(&self, path: &Path) -> Option<PathBuf> {
        Some(PathBuf::from("/home/me/lib")).filter(|project| path.starts_with(project))
    }

    fn holder(&self, _: &Path) -> Option<Holder> {
        self.is_held_by_another.then(|| Holder {
            checkout: PROJECT.into(),
            description: "session 1234".into(),
            worktree: "/home/me/project-2".into(),
        })
    }

    fn is_kind_allowed(&self, kind: &str) -> bool {
        self.allowed.contains(&kind)
    }

    fn step_writes(&self) -> Option<&[PathBuf]> {
        self.step_writes.as_deref()
    }

    /// The binary and the configuration are linked into place from the project.
    fn own_files(&self) -> Vec<(PathBuf, &'static str)> {
        vec![
            (self.env.state_dir.clone(), "state"),
            (self.env.config_home.join("unclobber"), "configuration"),
            (path("dotfiles/config.toml"), "configuration"),
            (path("bin/guard-repo-drift"), "binaries"),
        ]
    }

    fn settings_files(&self, path: &Path, is_removed: bool) -> Vec<PathBuf> {
        let settings = PathBuf::from(SETTINGS);
        Vec::from_iter(
            (settings == path || is_removed && settings.starts_with(path)).then_some(settings),
        )
    }

    fn guard_settings(&self, _: &Path, content: &[u8]) -> GuardSettings {
        let entries =
            String::from_utf8_lossy(content).lines().map(String::from).collect::<Vec<_>>();
        let (loosening, protecting): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.starts_with("no"));
        GuardSettings {
            protecting: protecting.into_iter().collect(),
            loosening: loosening.into_iter().map(|key| (key, String::new())).collect(),
        }
    }

    fn vault_of(&self, path: &Path) -> Option<PathBuf> {
        path.starts_with(VAULT).then(|| VAULT.into())
    }

    fn likely_note(&self, name: &str) -> Option<PathBuf> {
        self.disk.keys().find(|path| path.ends_with(name)).cloned()
    }

    /// A line that holds `oops` is rejected, and so is the end of a script that has `if` alone.
    fn syntax_error(&self, script: &[u8]) -> Option<usize> {
        let script = String::from_utf8_lossy(script);
        let line = script.lines().position(|line| line.contains("oops"));
        line.map(|index| index + 1).or(script.ends_with("if\n").then_some(0))
    }
}
