//! `git clean` after the same call has removed or changed a `.gitignore`, and so takes files that
//! are ignored today.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unclobber_observe::{Blob, Repo};
use unclobber_predict::{Change, Effect, GitAction};

/// What the call has done to `.gitignore` files so far.
#[derive(Default)]
pub struct IgnoreFiles {
    /// The new content, which is empty for one that is gone.
    rewritten: HashMap<PathBuf, Vec<u8>>,
    /// All of them are put back as this revision has them.
    revision: Option<String>,
}

impl IgnoreFiles {
    pub fn note(&mut self, effect: &Effect) {
        let is_whole = |pathspecs: &[String]| pathspecs.iter().all(|it| it == "." || it == ":/");
        let (path, content) = match &effect.change {
            Change::Delete => (&effect.path, &[][..]),
            Change::Move { from } => (from, &[][..]),
            Change::Replace(Some(content)) | Change::Edit(Some(content)) => {
                (&effect.path, &content[..])
            }
            // Without a source it is the index, whose revision has no name.
            Change::Git(GitAction::Revert { pathspecs, source }) if is_whole(pathspecs) => {
                return self.revision = Some(source.clone().unwrap_or_default());
            }
            Change::Git(GitAction::Stash { pathspecs, .. }) if is_whole(pathspecs) => {
                return self.revision = Some("HEAD".into());
            }
            _ => return,
        };
        if path.ends_with(".gitignore") {
            self.rewritten.insert(path.clone(), content.to_vec());
        }
    }

    /// The paths that `git clean` with these arguments spares today, and then no longer does.
    pub fn exposed(&self, repo: &Repo, folder: &Path, arguments: &[String]) -> Vec<PathBuf> {
        let takes_ignored = arguments.iter().any(|argument| argument.eq_ignore_ascii_case("-x"));
        if takes_ignored || (self.rewritten.is_empty() && self.revision.is_none()) {
            return Vec::new();
        }
        // With `-X`, a pattern that was to spare files would select them.
        let is_exclusion = |argument: &&String| argument.starts_with("--exclude=");
        let only_ignored = [&["-X".to_owned()], arguments].concat();
        let only_ignored: Vec<_> =
            only_ignored.iter().filter(|it| !is_exclusion(it)).cloned().collect();
        let all = [&["-x".to_owned()], arguments].concat();
        let unspared = repo.would_clean(folder, &all).unwrap_or_default();
        let mut ignored = repo.would_clean(folder, &only_ignored).unwrap_or_default();
        ignored.retain(|path| unspared.iter().any(|top| path.starts_with(top)));
        let patterns = repo.ignore_patterns(&ignored).unwrap_or_default();
        let mut contents = HashMap::new();
        ignored.retain(|path| match patterns.get(path) {
            Some((file, pattern)) => {
                let content = contents.entry(file).or_insert_with(|| self.content(repo, file));
                let has_pattern =
                    |it: &[u8]| it.split(|b| *b == b'\n').any(|line| line.trim_ascii() == pattern);
                content.as_deref().is_some_and(|content| !has_pattern(content))
            }
            // A folder that holds nothing but ignored files has no pattern of its own.
            None => path
                .ancestors()
                .any(|it| self.rewritten.get(&it.join(".gitignore")).is_some_and(Vec::is_empty)),
        });
        ignored
    }

    /// `None` for a file that stays as it is.
    fn content(&self, repo: &Repo, file: &Path) -> Option<Vec<u8>> {
        let at_revision = || {
            let revision = self.revision.as_ref()?;
            // git leaves alone one that it does not track, and refuses a revision without a tree.
            repo.files_at("", &[file]).ok()?.pop()??;
            let content = repo.files_at(revision, &[file]).ok()?.pop()?;
            let has_tree = || unclobber_observe::has_commit(&repo.git_dir, revision);
            content.map_or_else(|| has_tree().then(Vec::new), Blob::into_bytes)
        };
        let content = self.rewritten.get(file).cloned().or_else(at_revision)?;
        Some(unclobber_base::text::decode(&content).as_bytes().to_vec())
    }
}
