//! Subcommands that list with some arguments and write with others.

use super::Verdict;
use crate::GitAction;
use crate::shell::options::{Options, Syntax};
use crate::shell::{Shell, is_among};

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

pub fn branch_or_tag(_: &mut Shell, options: &Options) -> Verdict {
    records_unless(!options.has_unlisted && (options.operands.is_empty() || options.has("l")))
}

pub fn config(shell: &mut Shell, options: &Options) -> Verdict {
    let only_reads = match &options.operands[..] {
        _ if options.has_unlisted => false,
        [first, ..] if first.is("get") || first.is("list") => true,
        [key] => key.is_known && !key.is("edit"),
        _ => options.has("get"),
    };
    if !only_reads && options.has("global f") {
        // That writes to a file of the user's, and to no repository.
        shell.opaque();
        return None;
    }
    records_unless(only_reads)
}

/// For a subcommand that reads when it is bare or followed by one of these words.
pub fn reads_for(options: &Options, words: &str) -> Verdict {
    let is_listed = options.operands.first().is_none_or(|first| is_among(&first.text, words));
    records_unless(is_listed && !options.has_unlisted)
}

pub fn submodule(shell: &mut Shell, options: &Options) -> Verdict {
    if options.operands.first().is_some_and(|first| first.is("foreach")) {
        shell.opaque();
        return None;
    }
    reads_for(options, "status summary").map(|_| GitAction::Update)
}

pub fn reflog(shell: &mut Shell, options: &Options) -> Verdict {
    let writes = |first: &str| is_among(first, "expire delete drop write");
    shell.prediction.opaque |= options.has("output");
    records_unless(!options.operands.first().is_some_and(|first| writes(&first.text)))
}

pub fn symbolic_ref(_: &mut Shell, options: &Options) -> Verdict {
    records_unless(!options.has_unlisted && options.operands.len() == 1)
}

pub fn apply(_: &mut Shell, options: &Options) -> Verdict {
    match options.has("check") && !options.has("apply") {
        true => None,
        false if options.has("cached") => Some(GitAction::Record),
        false => Some(GitAction::Update),
    }
}

pub fn read_tree(_: &mut Shell, options: &Options) -> Verdict {
    (!options.has("n"))
        .then(|| if options.has("u") { GitAction::Update } else { GitAction::Record })
}
