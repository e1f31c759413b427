//! `git`: where it runs, and the table of its subcommands.

mod folder;
mod listing;
mod push;
mod reftable;
mod submodule;
mod worktree;

use std::path::{Path, PathBuf};

use super::{Exit, create};
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax, may_include};
use crate::shell::state::Status;
use crate::shell::writes::{Attempt, Place, Stop, last_name, require};
use crate::shell::{Shell, is_among};
use crate::{Change, GitAction, Incoming};

const GLOBAL: Syntax = "+C= c= git-dir= work-tree= version|v|help|h P|no-pager no-optional-locks \
    no-replace-objects no-advice";
/// Settings that `-c` may change without making a reading command run anything.
const INERT_SETTINGS: &[&str] = &[
    "color.",
    "user.",
    "advice.",
    "log.",
    "core.quotepath",
    "core.abbrev",
    "core.pager=cat",
    "diff.renames",
    "diff.noprefix",
    "safe.directory",
];

/// What a subcommand does; `None` if it only reads.
type Verdict = Option<GitAction>;

const CHECKS_OUT: GitAction = GitAction::Update(Incoming::Checkout);

#[derive(Clone, Copy)]
enum Subcommand {
    /// Only reads, unless one of these options is given.
    Reads(&'static str),
    /// Changes refs, the index or settings.
    Records,
    /// Adds commits to the branch, or only their changes if one of these options is given.
    Merges(&'static str),
    /// Depends on its arguments.
    Decided(Syntax, fn(&mut Shell, &Options) -> Verdict),
    /// Makes a repository somewhere.
    Creates(Syntax, fn(&mut Shell, &Options) -> Attempt),
}

use Subcommand::{Creates, Decided, Merges, Reads, Records};

const SUBCOMMANDS: &[(&str, Subcommand)] = &[
    (
        "log show diff diff-tree diff-index diff-files whatchanged rev-list shortlog range-diff \
         blame annotate",
        Reads("output ext-diff"),
    ),
    (
        "status rev-parse ls-files ls-tree cat-file merge-base show-ref show-branch for-each-ref \
         describe name-rev check-ignore check-attr check-ref-format count-objects cherry var \
         version verify-pack",
        Reads(""),
    ),
    ("grep", Reads("O open-files-in-pager")),
    ("fsck", Reads("lost-found")),
    ("hash-object", Reads("w")),
    ("ls-remote", Reads("upload-pack exec")),
    ("add stage", Decided(worktree::ADD, worktree::add)),
    ("commit", Decided(worktree::COMMIT, worktree::commit)),
    ("checkout", Decided(worktree::CHECKOUT, worktree::checkout)),
    ("switch", Decided(worktree::SWITCH, worktree::switch)),
    ("restore", Decided(worktree::RESTORE, worktree::restore)),
    ("reset", Decided(worktree::RESET, worktree::reset)),
    ("clean", Decided(worktree::CLEAN, worktree::clean)),
    ("stash", Decided(worktree::STASH, worktree::stash)),
    ("rm", Decided(worktree::RM, worktree::rm)),
    ("mv", Decided("n|dry-run f|force k v|verbose", worktree::mv)),
    ("worktree", Decided(worktree::WORKTREE, worktree::worktree)),
    ("apply", Decided(listing::APPLY, listing::apply)),
    ("read-tree", Decided("n|dry-run u", listing::read_tree)),
    ("branch", Decided(listing::BRANCH, listing::branch_or_tag)),
    ("tag", Decided(listing::TAG, listing::branch_or_tag)),
    ("config", Decided(listing::CONFIG, listing::config)),
    ("remote", Decided("v|verbose n all push", listing::remote)),
    ("notes", Decided("ref=", listing::notes)),
    ("submodule", Decided(submodule::SUBMODULE, submodule::submodule)),
    ("reflog", Decided("output= n|dry-run", listing::reflog)),
    ("symbolic-ref", Decided("q|quiet short", listing::symbolic_ref)),
    ("merge pull", Merges("--squash --no-commit")),
    ("cherry-pick revert", Merges("-n --no-commit")),
    ("rebase am", Merges("")),
    ("update-ref", Decided("d m=", worktree::update_ref)),
    ("update-index gc prune repack pack-refs", Records),
    ("init", Creates("b|initial-branch= q|quiet bare template= object-format= ref-format=", init)),
    ("clone", Creates(CLONE, clone)),
];

/// Subcommands that run the user's hooks, or can write more than their action says.
const ALSO_OPAQUE: &str = "commit checkout switch restore merge pull rebase cherry-pick revert am \
    worktree submodule gc apply read-tree";

const CLONE: Syntax = "b|branch= depth= o|origin= c|config= filter= j|jobs= reference= q|quiet \
    v|verbose n|no-checkout l|local s|shared single-branch no-single-branch no-tags sparse \
    recursive|recurse-submodules? shallow-submodules no-hardlinks progress bare|mirror";

pub fn git(shell: &mut Shell, args: &[Arg]) -> Exit {
    let global = Options::parse(GLOBAL, args);
    if !global.is_clear() {
        return shell.unknown_program();
    }
    let (start, args) = args.split_at((args.len() + 1 - global.operands.len()).min(args.len()));
    let Some(name) = global.operands.first() else { return Exit::UNKNOWN };
    if name.is("push") {
        let cwd = shell.state.scope.cwd.clone();
        let _ = change_folder(shell, &global);
        push::note_force(shell, start, args);
        shell.state.scope.cwd = cwd;
    }
    let is_inert = |setting: &Arg| {
        let text = setting.text.to_ascii_lowercase();
        INERT_SETTINGS
            .iter()
            .any(|start| text.starts_with(start) && (!start.contains('=') || text == *start))
    };
    shell.prediction.opaque |= !global.values("c").all(is_inert);
    let name = name.known().filter(|_| !global.has("version")).unwrap_or_default();
    match SUBCOMMANDS.iter().find(|(names, _)| is_among(name, names)) {
        None => shell.unknown_program(),
        Some(_) if name == "rev-parse" && matches!(args, [only] if only.is("--show-toplevel")) => {
            let top = top_level(shell, &global);
            Exit::printing(Content::line(top.as_deref().and_then(Path::to_str)))
        }
        Some(_) if name == "ls-files" => shell.lists(&[]),
        Some((_, Reads(unless))) => {
            shell.reader_if(unless.is_empty() || !may_include(args, unless))
        }
        Some(_) if matches!(args, [only] if only.is("-h") || only.is("--help")) => Exit::UNKNOWN,
        Some((_, Records | Merges(_))) if is_dry_run(name, args) => shell.unknown_program(),
        Some((_, subcommand)) => {
            shell.subshell(|shell| {
                let attempt = follow(shell, &global, name, *subcommand, args);
                shell.settle(attempt);
                shell.outcome(Status::Unknown)
            });
            Exit::UNKNOWN
        }
    }
}

/// A dry run may still fetch or tidy up, so it has no effect but is not read-only.
fn is_dry_run(name: &str, args: &[Arg]) -> bool {
    let is_dry_run =
        |arg: &Arg| arg.is("--dry-run") || arg.text.starts_with("--show-current-patch");
    args.iter().any(|arg| is_dry_run(arg) || (name == "prune" && arg.is("-n")))
}

fn follow(
    shell: &mut Shell,
    global: &Options,
    name: &str,
    subcommand: Subcommand,
    args: &[Arg],
) -> Attempt {
    change_folder(shell, global)?;
    let repository = locate(shell, global);
    let verdict = match subcommand {
        Creates(syntax, create) => {
            let options = Options::parse(syntax, args);
            if options.is_clear() {
                create(shell, &options)?;
            }
            return Err(Stop::Unknown);
        }
        Decided(syntax, decide) => {
            let options = Options::parse(syntax, args);
            shell.prediction.opaque |= options.may_hide_option;
            decide(shell, &options)
        }
        Merges(unless) if args.iter().any(|arg| is_among(&arg.text, unless)) => {
            Some(GitAction::Update(Incoming::Changes))
        }
        Merges(_) => Some(GitAction::Update(Incoming::Commits)),
        Records | Reads(_) => Some(GitAction::Record),
    };
    let Some(action) = verdict else { return Ok(()) };
    let Repository { folder, is_ordinary } = repository?;
    let changes_files =
        !matches!(action, GitAction::Record | GitAction::Stage { .. } | GitAction::Unstage { .. });
    shell.record(&folder, Change::Git(if is_ordinary { action } else { GitAction::Record }));
    if !is_ordinary || is_among(name, ALSO_OPAQUE) {
        shell.opaque();
    } else if changes_files {
        shell.state.files.disturb();
    }
    Ok(())
}

fn change_folder(shell: &mut Shell, global: &Options) -> Attempt {
    for folder in global.values("C").filter(|folder| !folder.is("")) {
        match shell.follow(folder) {
            Ok(place) if shell.may_be_folder(&place) => {
                shell.state.scope.cwd = Some(place.path.into())
            }
            Err(Stop::Unknown) => shell.state.scope.cwd = None,
            _ => return Err(Stop::Fails),
        }
    }
    Ok(())
}

/// The root of the worktree that git would find.
fn top_level(shell: &mut Shell, global: &Options) -> Option<PathBuf> {
    let cwd = shell.state.scope.cwd.clone();
    let repository = change_folder(shell, global).and_then(|()| locate(shell, global));
    shell.state.scope.cwd = cwd;
    let folder = repository.ok().filter(|repository| repository.is_ordinary)?.folder;
    let entry = nearest_git_entry(shell, &folder).filter(|entry| !folder.starts_with(entry))?;
    entry.parent().map(Path::to_owned)
}

struct Repository {
    folder: PathBuf,
    /// git, asked in that folder before the call, finds the same repository and worktree.
    is_ordinary: bool,
}

fn locate(shell: &mut Shell, global: &Options) -> Attempt<Repository> {
    let named = |option: &str, variable: &str| {
        let exported = shell.state.scope.variables.get(variable).filter(|it| it.is_exported);
        let word = global.value(option).or(exported.and_then(|it| it.values.first()));
        word.map(|word| shell.follow(word)).transpose()
    };
    let (git_dir, work_tree) = (named("git-dir", "GIT_DIR")?, named("work-tree", "GIT_WORK_TREE")?);
    let cwd = shell.follow(&Arg::new("."));
    let (folder, is_ordinary) = match (git_dir, work_tree) {
        (None, None) => (cwd?, shell.state.scope.values("GIT_INDEX_FILE").is_none()),
        (None, Some(tree)) => {
            let cwd = cwd?;
            let is_ordinary =
                cwd.path.starts_with(&tree.path) && shell.kind(&tree.path.join(".git")).is_some();
            (cwd, is_ordinary)
        }
        (Some(git_dir), tree) => {
            require(git_dir.kind.is_some())?;
            let owner = git_dir.path.parent().filter(|_| git_dir.path.ends_with(".git"));
            let owner = shell.place(owner.unwrap_or(&git_dir.path), true)?;
            let is_ordinary = tree.or(cwd.clone().ok()).is_some_and(|tree| tree.path == owner.path);
            let inside = cwd.ok().filter(|cwd| is_ordinary && cwd.path.starts_with(&owner.path));
            (inside.unwrap_or(owner), is_ordinary)
        }
    };
    require(shell.may_be_folder(&folder))?;
    shell.state.scope.cwd = Some(folder.path.as_path().into());
    let is_ordinary = is_ordinary && folder.is_folder() && !is_in_new_repository(shell, &folder);
    Ok(Repository { folder: folder.path, is_ordinary })
}

fn is_in_new_repository(shell: &Shell, folder: &Place) -> bool {
    nearest_git_entry(shell, &folder.path).is_some_and(|entry| shell.state.files.is_new(&entry))
}

fn nearest_git_entry(shell: &Shell, folder: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join(".git")).find(|entry| shell.kind(entry).is_some())
}

fn init(shell: &mut Shell, options: &Options) -> Attempt {
    let here = Arg::new(".");
    let folder = options.operands.first().unwrap_or(&here);
    create::make_folder(shell, folder, true)?;
    if options.has("bare") {
        return shell.fill_named(Some(folder));
    }
    create::make_folder(shell, &folder.joined(&Arg::new(".git")), true)
}

fn clone(shell: &mut Shell, options: &Options) -> Attempt {
    let folder = match &options.operands[..] {
        [_, folder] => folder.clone(),
        [url] if url.is_known && !options.has("bare") => {
            let name = last_name(url.text.trim_end_matches('/').trim_end_matches(".git"));
            Arg::new(name.rsplit(':').next().unwrap_or(name))
        }
        _ => return shell.fill_named(None),
    };
    create::make_folder(shell, &folder, true)?;
    let path = shell.follow(&folder)?.path;
    require(shell.is_empty_folder(&path)?)?;
    shell.state.files.make_folder(&path.join(".git"));
    shell.fill(&path);
    Ok(())
}
