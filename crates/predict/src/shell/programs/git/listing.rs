//! Subcommands that list with some arguments and write with others.

use super::{CHECKS_OUT, Verdict};
use crate::shell::options::{Options, Syntax};
use crate::shell::{Shell, is_among};
use crate::{GitAction, Incoming};

pub const APPLY: Syntax = "check|stat|numstat|summary apply cached v|verbose R|reverse p= 3|3way \
    index whitespace=";
pub const BRANCH: Syntax = "l|list|show-current|merged|no-merged|contains|no-contains|points-at \
    shown|a|all|r|remotes|v|verbose|i|ignore-case|no-color|no-column|no-abbrev \
    color|column|abbrev? sort|format=";
pub const TAG: Syntax = "l|list|merged|no-merged|contains|no-contains|points-at n|color|column? \
    i|ignore-case sort|format=";
pub const CONFIG: Syntax = "get|get-all|get-regexp|get-urlmatch|l|list global|system f|file= \
    local|worktree|show-origin|show-scope|name-only|bool|int|path|z|null|includes type|default=";

fn records_unless(only_reads: bool) -> Verdict {
    (!only_reads).then_some(GitAction::Record)
}

/// For what looks like a listing. With an unknown option it may still write.
pub fn listing(shell: &mut Shell, options: &Options) -> Verdict {
    shell.prediction.opaque |= options.has_unlisted;
    None
}

pub fn branch_or_tag(shell: &mut Shell, options: &Options) -> Verdict {
    if options.has("l") { listing(shell, options) } else { reads_for(shell, options, "") }
}

pub fn config(shell: &mut Shell, options: &Options) -> Verdict {
    let only_reads = match &options.operands[..] {
        [first, ..] if first.is("get") || first.is("list") => true,
        [key] if !options.has("get") => key.is_known && !key.is("edit") && !options.has_unlisted,
        _ => options.has("get"),
    };
    if only_reads {
        return listing(shell, options);
    }
    // These write to a file of the user's, and to no repository.
    shell.prediction.opaque |= options.has("global f");
    records_unless(options.has("global f"))
}

fn starts_with_any(options: &Options, words: &str) -> bool {
    options.operands.first().is_some_and(|first| is_among(&first.text, words))
}

/// For a subcommand that reads when it is bare or followed by one of these words.
fn reads_for(shell: &mut Shell, options: &Options, words: &str) -> Verdict {
    let lists = options.operands.is_empty() || starts_with_any(options, words);
    if lists { listing(shell, options) } else { Some(GitAction::Record) }
}

pub fn remote(shell: &mut Shell, options: &Options) -> Verdict {
    // These change remote-tracking refs only, as a fetch does.
    shell.prediction.opaque |= starts_with_any(options, "update prune");
    reads_for(shell, options, "show get-url update prune")
}

pub fn notes(shell: &mut Shell, options: &Options) -> Verdict {
    reads_for(shell, options, "list show")
}

pub fn reflog(shell: &mut Shell, options: &Options) -> Verdict {
    shell.prediction.opaque |= options.has("output");
    records_unless(!starts_with_any(options, "expire delete drop write") || options.has("n"))
}

pub fn symbolic_ref(_: &mut Shell, options: &Options) -> Verdict {
    records_unless(!options.has_unlisted && options.operands.len() == 1)
}

pub fn apply(_: &mut Shell, options: &Options) -> Verdict {
    match options.has("check") && !options.has("apply") {
        true => None,
        false if options.has("cached") => Some(GitAction::Record),
        false => Some(GitAction::Update(Incoming::Changes)),
    }
}

pub fn read_tree(_: &mut Shell, options: &Options) -> Verdict {
    (!options.has("n")).then(|| if options.has("u") { CHECKS_OUT } else { GitAction::Record })
}
