//! A git folder that is there, and that a call has garbled.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use unclobber_base::file;
use unclobber_journal::copies::GitFile;
use unclobber_observe::{Repo, has_commit, is_readable, run};

/// What git reads in place of objects. They have no copies, since git does without them.
const CACHES: [&str; 3] = [
    "objects/info/commit-graph",
    "objects/info/commit-graphs/commit-graph-chain",
    "objects/pack/multi-pack-index",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repair {
    /// Every file that the call wrote goes back.
    Rewind,
    /// The call also made commits. Its refs stay, and so the old index would not fit.
    KeepRefs,
}

impl Repair {
    /// For a change between two copies of a git folder, whose objects are in `mirror`.
    pub fn of(before: &[GitFile], after: &[GitFile], mirror: &Path) -> Self {
        let old: HashSet<_> = ids_in_refs(before).collect();
        let is_new_commit = |id: &str| !old.contains(id) && has_commit(mirror, id);
        if ids_in_refs(after).any(is_new_commit) { Self::KeepRefs } else { Self::Rewind }
    }

    /// Completes the repair, once the files and objects are back.
    pub fn finish(self, git_dir: &Path) -> io::Result<()> {
        let remove = |name: &str| file::if_present(fs::remove_file(git_dir.join(name))).map(drop);
        CACHES.into_iter().try_for_each(remove)?;
        let repo = git_dir.parent().and_then(Repo::at).filter(|repo| repo.git_dir == git_dir);
        if let Some(repo) = repo.filter(|_| self == Self::KeepRefs && !is_readable(git_dir)) {
            run(repo.git().args(["read-tree", "HEAD"])).map_err(io::Error::other)?;
        }
        is_readable(git_dir).then_some(()).ok_or(io::Error::other("git still fails there"))
    }
}

fn ids_in_refs(files: &[GitFile]) -> impl Iterator<Item = &str> {
    let holds_refs = |file: &&GitFile| {
        ["HEAD", "packed-refs", "refs"].iter().any(|it| file.path.starts_with(it))
    };
    let words =
        files.iter().filter(holds_refs).flat_map(|it| it.content.split(u8::is_ascii_whitespace));
    let ids = words.filter(|word| word.len() >= 40 && word.iter().all(u8::is_ascii_hexdigit));
    ids.filter_map(|id| str::from_utf8(id).ok())
}
