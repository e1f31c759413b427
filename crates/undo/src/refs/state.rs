//! A worktree's refs and index as plain values, and questions about its commits.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use unclobber_base::StoredPath;
use unclobber_model::{Index, IndexEntry, RefMove, Target};
use unclobber_observe::snapshot::Refs;
use unclobber_observe::{Repo, Status, run};

use crate::{At, Result};

type Staged = BTreeMap<StoredPath, Vec<IndexEntry>>;

#[derive(Clone)]
pub struct State {
    /// HEAD, branches, tags and the marks of an unfinished merge or rebase.
    pub named: BTreeMap<String, Target>,
    /// The branches that other worktrees are on.
    pub elsewhere: BTreeSet<String>,
    /// Oldest first.
    pub stashes: Vec<String>,
    /// Where the index differs from HEAD's commit. The rest of it follows HEAD wherever that goes.
    pub staged: Staged,
}

impl State {
    pub fn read(repo: &Repo) -> Result<Self> {
        let (status, refs) = rayon::join(|| Status::of(repo, Vec::new()), || Refs::read(repo));
        let (status, refs) = (status.at(&repo.root)?, refs.at(&repo.root)?);
        let objects = refs.named.into_iter().map(|(name, id)| (name, Target::Object(id)));
        Ok(Self {
            named: objects.chain(status.head().map(|head| (RefMove::HEAD.into(), head))).collect(),
            elsewhere: refs.elsewhere,
            stashes: refs.stashes,
            staged: by_path(status.staged()),
        })
    }

    pub fn set(&mut self, name: &str, target: Option<Target>) {
        self.named.remove(name);
        self.named.extend(target.map(|target| (name.to_owned(), target)));
    }

    pub fn object(&self, name: &str) -> Option<&str> {
        self.named.get(name)?.object()
    }

    pub fn commit(&self) -> Option<String> {
        match self.named.get(RefMove::HEAD)? {
            Target::Branch(branch) => self.object(branch),
            detached => detached.object(),
        }
        .map(str::to_owned)
    }

    pub fn has_no_refs(&self) -> bool {
        self.stashes.is_empty() && !self.named.keys().any(|name| name.starts_with("refs/"))
    }

    /// Takes a change out of what is staged. A path that has been staged otherwise since stays so.
    pub fn restage(&mut self, old: &Index, new: &Index) {
        let (old, new) = (by_path(&old.staged), by_path(&new.staged));
        for path in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            if self.staged.get(path) == new.get(path) {
                self.staged.remove(path);
                self.staged.extend(old.get(path).map(|entries| (path.clone(), entries.clone())));
            }
        }
    }

    /// The marks of an unfinished merge are files, and are left out.
    pub fn moves_to(&self, wanted: &Self, root: &Path) -> Vec<RefMove> {
        let moved =
            |name: &str, old, new| RefMove { repository: root.into(), name: name.into(), old, new };
        let names: BTreeSet<_> = self.named.keys().chain(wanted.named.keys()).collect();
        let names = names.into_iter().filter(|name| !RefMove::UNFINISHED.contains(&name.as_str()));
        let mut moves: Vec<_> = names
            .map(|name| moved(name, self.named.get(name).cloned(), wanted.named.get(name).cloned()))
            .collect();
        moves.extend(RefMove::of_stashes(root, &self.stashes, &wanted.stashes));
        let index = |state: &Self| {
            let staged = state.staged.values().flatten().cloned().collect();
            Some(Target::Index(Index { commit: state.commit(), staged }))
        };
        moves.push(moved(RefMove::INDEX, index(self), index(wanted)));
        moves.retain(|moved| moved.old != moved.new);
        moves
    }
}

fn by_path(entries: &[IndexEntry]) -> Staged {
    let mut staged = Staged::new();
    entries
        .iter()
        .for_each(|entry| staged.entry(entry.path.clone()).or_default().push(entry.clone()));
    staged
}

/// Drops the entry `from` or adds the entry `to`, unless that has happened already.
pub fn move_stash(stashes: &mut Vec<String>, from: &Option<Target>, to: &Option<Target>) {
    stashes.retain(|id| from.as_ref().and_then(Target::object) != Some(id));
    if let Some(Target::Stash { id, height }) = to
        && !stashes.contains(id)
    {
        stashes.insert(stashes.len().min(*height), id.clone());
    }
}

/// It is neither a removal nor a submodule, whose commit is in another repository.
pub fn is_blob(entry: &IndexEntry) -> bool {
    !matches!(entry.mode, 0 | 0o160_000)
}

/// Of the commits that would leave a branch on its way from `tip` to `goal`, the newest that was
/// pushed from here, with where to. Commits that came from a remote, as by a pull, do not count.
pub fn newest_pushed(
    repo: &Repo,
    tip: &str,
    goal: Option<&str>,
) -> Result<Option<(String, String)>> {
    let ask = |arguments: &[&str]| {
        let output = run(repo.query().args(arguments).arg("--")).at(&repo.root)?;
        Ok::<_, crate::Error>(String::from_utf8_lossy(&output).into_owned())
    };
    let format = "--format=%H %gD";
    let log = ask(&[
        "log",
        "-g",
        "--ignore-missing",
        "--no-show-signature",
        "--grep-reflog=^update by push",
        format,
        "--remotes",
        tip,
    ])?;
    let pushes = log.lines().filter_map(|line| line.split_once("@{")?.0.split_once(' '));
    let pushes: HashMap<_, _> = pushes.filter(|(_, remote)| !remote.ends_with("/HEAD")).collect();
    if pushes.is_empty() {
        return Ok(None);
    }
    let beyond = goal.map(|goal| format!("^{goal}"));
    let arguments = ["rev-list", "--first-parent", "--ignore-missing", tip].into_iter();
    let leaving = ask(&Vec::from_iter(arguments.chain(beyond.as_deref())))?;
    Ok(leaving.lines().find_map(|commit| {
        Some((
            commit.to_owned(),
            pushes.get(commit)?.trim_start_matches("refs/remotes/").to_owned(),
        ))
    }))
}
