//! What deleting a path would take with it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{GitError, Repo, Standing, Status, disposable};

/// More files than this are not listed, and too many to copy.
pub const MAX_FILES: usize = 100_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Worth {
    /// git has it, a tool can make it again, or it is empty or a link.
    Replaceable,
    /// This content is nowhere else.
    Unique,
    /// Part of a repository, at this path, that goes too and has commits that no remote has.
    History(PathBuf),
}

#[derive(Debug, Clone)]
pub struct Found {
    pub path: PathBuf,
    pub size: u64,
    pub worth: Worth,
    /// It is in a repository, and not ignored.
    pub is_in_reach_of_git: bool,
}

#[derive(Default)]
pub struct Survey {
    /// Build output is left out, and so are folders.
    pub files: Vec<Found>,
    pub is_complete: bool,
    /// Why even committed files are taken to be unique.
    pub git_failure: Option<GitError>,
    outputs: disposable::Outputs,
}

struct Scope<'a> {
    top: &'a Path,
    status: Option<Status>,
    loses_history: bool,
}

/// Lists the files at or under resolved paths that all lie in one repository, or in none. Outside
/// a repository, only folder names below `top` can mark something as build output.
pub fn survey(paths: &[PathBuf], top: &Path) -> Result<Survey, GitError> {
    let mut survey = Survey { is_complete: true, ..Survey::default() };
    let repo = paths.first().and_then(|path| Repo::around(path.parent()?));
    // A long list of pathspecs is slower than none, and may not fit a command line.
    let few = if paths.len() <= 200 { paths } else { &[] };
    let status = repo.as_ref().and_then(|repo| survey.ask_git(repo, few));
    let scope =
        Scope { top: repo.as_ref().map_or(top, |repo| &repo.root), status, loses_history: false };
    for path in paths {
        match path.parent().and_then(Repo::at).filter(|_| path.ends_with(".git") && path.is_dir()) {
            Some(repo) if repo.has_unpushed_work()? => {
                survey.visit(path, &Scope { top: &repo.root, status: None, loses_history: true })?
            }
            Some(_) => {}
            None => survey.visit(path, &scope)?,
        }
    }
    Ok(survey)
}

impl Survey {
    /// Where git cannot say what it has, nothing counts as had, and build output may still go.
    fn ask_git(&mut self, repo: &Repo, paths: &[PathBuf]) -> Option<Status> {
        let paths = || paths.iter().map(|path| repo.relative(path).into()).collect();
        let error = match Status::of(repo, paths()) {
            Ok(status) => return Some(status),
            Err(error) => error,
        };
        self.outputs = disposable::Outputs::by_name_alone();
        Status::without_index(repo, paths()).ok().or_else(|| {
            self.git_failure = Some(error);
            Status::without_repository(repo, paths()).ok()
        })
    }

    fn visit(&mut self, path: &Path, scope: &Scope) -> Result<(), GitError> {
        let Ok(metadata) = fs::symlink_metadata(path) else { return Ok(()) };
        self.is_complete &= self.files.len() < MAX_FILES;
        if !self.is_complete {
            return Ok(());
        }
        let relative = path.strip_prefix(scope.top).unwrap_or(path);
        let in_git_dir = relative.starts_with(".git");
        if metadata.is_dir() {
            let is_ignored = scope.status.as_ref().is_some_and(|status| {
                relative.ancestors().any(|folder| status.ignores_folder(folder))
            });
            let is_output = |folder: &Path| self.outputs.is_folder(scope.top, folder, is_ignored);
            let mut folders = relative.ancestors().filter(|folder| !folder.as_os_str().is_empty());
            return match in_git_dir {
                true if scope.loses_history => self.visit_folder(path, scope),
                true => Ok(()),
                false if folders.any(is_output) => Ok(()),
                false => self.visit_folder_or_repository(path, scope),
            };
        }
        let standing = scope
            .status
            .as_ref()
            .filter(|_| !in_git_dir)
            .map_or(Standing::Untracked, |status| status.standing(relative));
        let is_output = || {
            self.outputs.contains(path, scope.top, standing == Standing::Ignored)
                || disposable::is_program(path)
        };
        let worth = match standing {
            _ if scope.loses_history && (in_git_dir || standing == Standing::Committed) => {
                Worth::History(scope.top.into())
            }
            _ if in_git_dir || !metadata.is_file() || metadata.len() == 0 => Worth::Replaceable,
            Standing::Committed | Standing::Conflicted => Worth::Replaceable,
            Standing::Untracked | Standing::Ignored if is_output() => return Ok(()),
            _ => Worth::Unique,
        };
        let is_in_reach_of_git = scope.status.is_some() && standing != Standing::Ignored;
        self.files.push(Found {
            path: path.to_owned(),
            size: metadata.len(),
            worth,
            is_in_reach_of_git,
        });
        Ok(())
    }

    fn visit_folder_or_repository(&mut self, folder: &Path, scope: &Scope) -> Result<(), GitError> {
        let Some(repo) = Repo::at(folder) else { return self.visit_folder(folder, scope) };
        let loses_history = repo.git_dir.starts_with(folder) && repo.has_unpushed_work()?;
        self.visit_folder(
            folder,
            &Scope { top: folder, status: Some(Status::of(&repo, Vec::new())?), loses_history },
        )
    }

    fn visit_folder(&mut self, folder: &Path, scope: &Scope) -> Result<(), GitError> {
        let mut entries: Vec<_> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        entries.sort();
        entries.iter().try_for_each(|entry| self.visit(entry, scope))
    }
}
