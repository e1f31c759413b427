//! A scratch folder without git, and the calls that changed it.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_engine::keeping::Archive;
use unclobber_journal::Store;
use unclobber_journal::history::{Operation, PathChange, Selected, Version};
use unclobber_undo::{Contents, FileDiff, OnConflict, Plan, Subject, net_changes};

pub struct Project {
    _home: tempfile::TempDir,
    pub root: PathBuf,
    pub store: Store,
    pub archive: Archive,
    /// Oldest first.
    pub calls: Vec<Operation>,
    /// The paths that the user names.
    pub named: Vec<PathBuf>,
}

impl Project {
    /// After a person's script, and then the agent's calls.
    pub fn new(setup: &str, calls: &[&str]) -> Self {
        let home = tempfile::tempdir().expect("a scratch folder");
        let env = Env::under(&home.path().canonicalize().expect("it exists"));
        let (root, store) = (env.user_home.join("project"), Store::new(&env));
        std::fs::create_dir(&root).expect("a new folder");
        let archive = Archive::open(&store, &Config::defaults(&env));
        let mut project = Self { _home: home, root, store, archive, calls: vec![], named: vec![] };
        project.sh(setup);
        calls.iter().for_each(|script| project.call(script));
        project
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut bash = Command::new("bash");
        bash.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        bash.args(["-ec", &format!("umask 022; {script}")]).current_dir(&self.root);
        let limit = std::time::Duration::from_secs(120);
        let ran = unclobber_base::process::finish(&mut bash, "", limit).expect("bash starts");
        assert!(ran.status.is_some_and(|it| it.success()), "{script}: {}", ran.stderr);
        ran.stdout
    }

    /// Every file, link and folder. A copy of each is kept.
    pub fn tree(&self) -> BTreeMap<PathBuf, Version> {
        let version = |path: &Path| {
            let folder = || Version::folder(path.metadata().expect("it exists").mode());
            self.archive.save(path).expect("there is room").unwrap_or_else(folder)
        };
        let entries = walkdir::WalkDir::new(&self.root).min_depth(1).into_iter().flatten();
        entries.map(|entry| (entry.path().into(), version(entry.path()))).collect()
    }

    /// Runs a script as the agent. Content that leaves one path for another was moved.
    pub fn call(&mut self, script: &str) {
        let before = self.tree();
        self.sh(script);
        let after = self.tree();
        let change = |path: &PathBuf| {
            let (old, new) = (before.get(path), after.get(path));
            let is_source = |other: &&PathBuf| {
                !after.contains_key(*other)
                    && new.is_some_and(|new| new.has_content_of(&before[*other]))
            };
            let from = before.keys().find(is_source).map(|from| from.as_path().into());
            (old != new).then(|| PathChange {
                from,
                ..PathChange::new(path, old.cloned(), new.cloned().into())
            })
        };
        let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let files = paths.into_iter().filter_map(change).collect();
        self.calls.push(Operation { files, ..Operation::now() });
    }

    /// The latest call's change to a file, for a test to blur.
    pub fn change(&mut self, name: &str) -> &mut PathChange {
        let path = self.root.join(name);
        let mut files = self.calls.iter_mut().flat_map(|call| &mut call.files);
        files.rfind(|file| *file.path == path).expect("a call changed it")
    }

    /// As if the copy of a file's old content had expired.
    pub fn forget_old(&mut self, name: &str) {
        let old = self.change(name).before.as_mut().expect("it was there");
        old.digest = Some(unclobber_base::Digest::of(name.as_bytes()));
    }

    pub fn plan(&self, on_conflict: OnConflict) -> Plan<'_> {
        self.plan_for(self.calls.clone(), on_conflict)
    }

    fn plan_for(&self, operations: Vec<Operation>, on_conflict: OnConflict) -> Plan<'_> {
        let selected = Selected {
            root: self.root.clone(),
            operations,
            paths: self.named.iter().cloned().collect(),
            has_undone: false,
            is_latest: true,
            is_one_call: false,
            redone: Default::default(),
        };
        Plan::undo(&selected, on_conflict, &self.archive).expect("a plan")
    }

    /// Applies a plan that has no conflicts, and returns the operation that describes it.
    #[track_caller]
    pub fn apply(&self, plan: &Plan) -> Operation {
        assert_eq!(self.said(&plan.conflicts), "");
        let operation = plan.prepare("undo").expect("all is saved");
        plan.apply(&self.store, &operation.id, || {}).expect("all is written");
        operation
    }

    /// Takes back all the calls. Returns what is left or missing, in words.
    #[track_caller]
    pub fn undo(&self, on_conflict: OnConflict) -> String {
        let plan = self.plan(on_conflict);
        self.apply(&plan);
        self.said(&plan.left) + &self.said(&plan.missing)
    }

    #[track_caller]
    pub fn redo(&self, undo: Operation) {
        self.apply(&self.plan_for(vec![undo], OnConflict::Stop));
    }

    pub fn conflicts(&self) -> String {
        self.said(&self.plan(OnConflict::Stop).conflicts)
    }

    /// A line for each path, with its reason.
    pub fn said(&self, reasons: &BTreeMap<Subject, String>) -> String {
        let line = |(subject, why): (&Subject, &String)| match subject {
            Subject::Path(path) => format!("{}: {why}\n", self.name(path)),
            Subject::Ref { name, .. } => format!("{name}: {why}\n"),
        };
        reasons.iter().map(line).collect()
    }

    pub fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    pub fn diffs(&self) -> (Vec<FileDiff>, Contents<'_>) {
        let contents = Contents::new(&self.archive, []);
        (net_changes(&self.calls, &contents), contents)
    }
}
