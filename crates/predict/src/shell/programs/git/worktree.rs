//! Subcommands that save, move or discard uncommitted work.

use super::{CHECKS_OUT, Verdict, folder, submodule};
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::options::{Options, Syntax};
use crate::{Change, GitAction, Incoming};

pub const ADD: Syntax = "n|dry-run u|update A|all picks|p|patch|i|interactive|e|edit|N|intent-to-add \
    f|force v|verbose chmod= renormalize";
pub const COMMIT: Syntax = "dry-run|short|porcelain a|all i|include picks|p|patch|interactive \
    m|message|F|file|C|reuse-message|c|reedit-message|author|date|fixup|squash|trailer|cleanup= \
    t|template= S|gpg-sign|u|untracked-files? amend no-edit|e|edit|n|no-verify|s|signoff|q|quiet \
    v|verbose|o|only|allow-empty|allow-empty-message|no-gpg-sign|reset-author";
pub const CHECKOUT: Syntax = "f|force b|B|orphan= picks|p|patch|m|merge ours|theirs|2|3 detach|d \
    q|quiet|no-track|no-guess|guess|progress|no-progress t|track? \
    recurse-submodules? no-recurse-submodules";
pub const SWITCH: Syntax = "f|force|discard-changes c|C|create|force-create|orphan= detach|d \
    q|quiet|no-track|no-guess|guess t|track? recurse-submodules? no-recurse-submodules";
pub const RESTORE: Syntax = "S|staged W|worktree s|source= picks|p|patch|m|merge ours|theirs|2|3 \
    q|quiet recurse-submodules? no-recurse-submodules";
pub const RESET: Syntax = "hard soft mixed keep|merge picks|p|patch q|quiet|N \
    recurse-submodules? no-recurse-submodules";
pub const CLEAN: Syntax = "f|force n|dry-run i|interactive d x X e|exclude= q|quiet";
pub const STASH: Syntax = "u|include-untracked|a|all picks|p|patch|S|staged m|message= output= \
    k|keep-index|no-keep-index|q|quiet|index";
pub const RM: Syntax = "n|dry-run cached f|force r q|quiet ignore-unmatch sparse";
pub const WORKTREE: Syntax = "f|force b|B|reason= n|dry-run d|detach|q|quiet|v|verbose|lock|orphan \
    checkout|no-checkout|track|no-track|porcelain|z";

/// The known pathspecs. `None` where only unknown ones are given, since an empty list would mean
/// the whole worktree.
fn pathspecs(shell: &mut Shell, operands: &[Arg]) -> Option<Vec<String>> {
    let known: Vec<_> = operands.iter().filter_map(Arg::known).map(str::to_owned).collect();
    shell.prediction.opaque |= known.len() < operands.len();
    (operands.is_empty() || !known.is_empty()).then_some(known)
}

/// For a form whose reach cannot be told.
fn unclear(shell: &mut Shell, action: GitAction) -> Verdict {
    shell.opaque();
    Some(action)
}

fn is_partial(options: &Options) -> bool {
    options.has_unlisted || options.has("picks")
}

/// Whatever the revision, the same uncommitted changes are overwritten.
fn revert(shell: &mut Shell, options: &Options, source: Option<&Arg>, paths: &[Arg]) -> Verdict {
    submodule::revert_if_recursive(shell, options, paths);
    let source = source.map(|revision| {
        shell.prediction.opaque |= !revision.is_known;
        revision.known().map_or("HEAD", |name| if name == "-" { "@{-1}" } else { name }).to_owned()
    });
    Some(
        pathspecs(shell, paths)
            .map_or(CHECKS_OUT, |pathspecs| GitAction::Revert { pathspecs, source }),
    )
}

fn revert_all(shell: &mut Shell, options: &Options, revision: Option<&Arg>) -> Verdict {
    revert(shell, options, Some(revision.unwrap_or(&Arg::new("HEAD"))), &[])
}

/// Splits `[REVISION] [--] [PATH...]` as git does.
fn revision_and_paths<'a>(shell: &Shell, options: &'a Options) -> (Option<&'a Arg>, &'a [Arg]) {
    match (options.separator, &options.operands[..]) {
        (Some(count), operands) => (operands[..count].first(), &operands[count..]),
        (None, [first, rest @ ..]) if !is_path(shell, first) => (Some(first), rest),
        (None, paths) => (None, paths),
    }
}

/// git prefers a branch or tag to a file of the same name.
fn is_path(shell: &Shell, word: &Arg) -> bool {
    let is_pattern = word.text.starts_with(':') || word.text.contains(['*', '?', '[']);
    is_pattern
        || (shell.entry(word).is_ok_and(|it| it.kind.is_some())
            && !folder::has_ref(shell, &["heads", "tags"], &word.text))
}

pub fn add(shell: &mut Shell, options: &Options) -> Verdict {
    if options.has("n") {
        return None;
    }
    let names_something = !options.operands.is_empty() || options.has("u A");
    let pathspecs =
        pathspecs(shell, &options.operands).filter(|_| names_something && !is_partial(options));
    Some(pathspecs.map_or(GitAction::Record, |pathspecs| GitAction::Stage {
        pathspecs,
        untracked: !options.has("u"),
    }))
}

pub fn commit(shell: &mut Shell, options: &Options) -> Verdict {
    if options.has("dry-run") {
        // It commits nothing, but does store objects.
        shell.prediction.opaque = true;
        return None;
    }
    if options.has("amend") {
        for effect in &mut shell.prediction.effects {
            if let Change::Git(GitAction::Update(incoming @ Incoming::Commits)) = &mut effect.change
            {
                *incoming = Incoming::Changes;
            }
        }
    }
    let pathspecs =
        pathspecs(shell, &options.operands).filter(|_| !options.has("picks")).unwrap_or_default();
    Some(GitAction::Commit { pathspecs, all: options.has("a") })
}

pub fn checkout(shell: &mut Shell, options: &Options) -> Verdict {
    let (revision, paths) = match options.has("b detach") {
        true => (options.operands.first(), &[][..]),
        false => revision_and_paths(shell, options),
    };
    match paths {
        _ if is_partial(options) => Some(CHECKS_OUT),
        [] if options.has("f") => revert_all(shell, options, revision),
        [] => Some(CHECKS_OUT),
        paths => revert(shell, options, revision, paths),
    }
}

pub fn switch(shell: &mut Shell, options: &Options) -> Verdict {
    match options.has("f") && !options.has_unlisted {
        true => revert_all(shell, options, options.operands.first()),
        false => Some(CHECKS_OUT),
    }
}

pub fn restore(shell: &mut Shell, options: &Options) -> Verdict {
    if is_partial(options) || options.operands.is_empty() {
        return Some(CHECKS_OUT);
    }
    if options.has("S") && !options.has("W") {
        return unstage(shell, &options.operands);
    }
    let head = options.has("S").then(|| Arg::new("HEAD"));
    revert(shell, options, options.value("s").or(head.as_ref()), &options.operands)
}

fn unstage(shell: &mut Shell, paths: &[Arg]) -> Verdict {
    Some(
        pathspecs(shell, paths)
            .map_or(GitAction::Record, |pathspecs| GitAction::Unstage { pathspecs }),
    )
}

pub fn reset(shell: &mut Shell, options: &Options) -> Verdict {
    let (revision, paths) = revision_and_paths(shell, options);
    match options.last_of("hard soft mixed keep") {
        _ if is_partial(options) => unclear(shell, GitAction::Record),
        Some("hard") if paths.is_empty() => revert_all(shell, options, revision),
        // git refuses `--hard` with paths.
        Some("hard" | "soft") => Some(GitAction::Record),
        Some("keep") => Some(CHECKS_OUT),
        _ => unstage(shell, paths),
    }
}

pub fn clean(shell: &mut Shell, options: &Options) -> Verdict {
    if options.has("n") {
        return None;
    }
    let excluded: Option<Vec<_>> =
        options.values("e").map(|it| Some(format!("--exclude={}", it.known()?))).collect();
    let selected = excluded.zip(pathspecs(shell, &options.operands));
    let Some((excluded, pathspecs)) =
        selected.filter(|_| options.has("f") && options.has_only("f d x X e q"))
    else {
        return unclear(shell, GitAction::Record);
    };
    // A second `-f` also removes nested repositories.
    let letters = ["d", "x", "X"].into_iter().filter(|letter| options.has(letter));
    let letters = letters.chain((options.count("f") > 1).then_some("ff"));
    let mut arguments: Vec<_> =
        letters.map(|letter| format!("-{letter}")).chain(excluded).collect();
    arguments.extend((!pathspecs.is_empty()).then(|| "--".to_owned()));
    arguments.extend(pathspecs);
    Some(GitAction::Clean { arguments })
}

pub fn stash(shell: &mut Shell, options: &Options) -> Verdict {
    let (action, operands) = match &options.operands[..] {
        [first, rest @ ..] if options.separator != Some(0) => {
            (first.known().unwrap_or_default(), rest)
        }
        paths => ("push", paths),
    };
    match (action, operands) {
        ("list" | "show", _) if !options.has("output") => None,
        ("push" | "save", _) if !is_partial(options) => {
            let paths = pathspecs(shell, if action == "push" { operands } else { &[] });
            Some(paths.map_or(CHECKS_OUT, |pathspecs| GitAction::Stash {
                pathspecs,
                untracked: options.has("u"),
            }))
        }
        ("pop" | "apply" | "branch", _) => Some(GitAction::Update(Incoming::Stash)),
        ("clear", []) => Some(GitAction::DropStash { entry: None }),
        ("drop", []) => Some(GitAction::DropStash { entry: Some("stash@{0}".to_owned()) }),
        ("drop", [entry]) if entry.is_known => {
            let entry = match entry.text.trim_start_matches("refs/") {
                "stash" => "stash@{0}".to_owned(),
                number if number.parse::<usize>().is_ok() => format!("stash@{{{number}}}"),
                name => name.to_owned(),
            };
            Some(GitAction::DropStash { entry: Some(entry) })
        }
        _ => unclear(shell, GitAction::Record),
    }
}

pub fn update_ref(_: &mut Shell, options: &Options) -> Verdict {
    let is_stash = options.operands.first().is_some_and(|name| name.is("refs/stash"));
    Some(if is_stash && options.has("d") {
        GitAction::DropStash { entry: None }
    } else {
        GitAction::Record
    })
}

pub fn rm(shell: &mut Shell, options: &Options) -> Verdict {
    if options.has("n") {
        return None;
    }
    // Without `-r`, git refuses a folder and removes nothing.
    let is_refused = !options.has("r")
        && options.operands.iter().any(|it| shell.entry(it).is_ok_and(|it| it.is_folder()));
    Some(match pathspecs(shell, &options.operands) {
        _ if options.has("cached") || is_refused => GitAction::Record,
        Some(pathspecs) if !pathspecs.is_empty() && !options.has_unlisted => {
            GitAction::Remove { pathspecs, force: options.has("f") }
        }
        _ => CHECKS_OUT,
    })
}

pub fn mv(shell: &mut Shell, options: &Options) -> Verdict {
    if options.has("n") {
        return None;
    }
    let mode = Arg::new(if options.has("f") { "-f" } else { "-n" });
    shell.run(&[&[Arg::new("mv"), mode, Arg::new("--")], &options.operands[..]].concat());
    // It refuses a file that it does not track.
    shell.prediction.opaque = true;
    Some(GitAction::Record)
}

pub fn worktree(shell: &mut Shell, options: &Options) -> Verdict {
    let place = options.operands.get(1).and_then(|path| shell.follow(path).ok());
    match (options.operands.first().and_then(Arg::known), place) {
        (Some("list"), _) => None,
        (Some("prune"), _) if options.has("n") => None,
        (Some("add"), Some(place)) if !options.has_unlisted => {
            if place.kind.is_none() {
                shell.state.files.make_folder(&place.path);
                shell.state.files.make_folder(&place.path.join(".git"));
            }
            Some(GitAction::AddWorktree { path: place.path })
        }
        (Some("remove"), place) => {
            let named = || folder::worktree_named(shell, options.operands.get(1)?.known()?);
            let path = named().or(place.filter(|place| place.is_folder()).map(|place| place.path));
            Some(path.map_or(GitAction::Record, |path| GitAction::RemoveWorktree {
                path,
                force: options.has("f"),
            }))
        }
        _ => Some(GitAction::Record),
    }
}
