//! Programs that list files. Which files they list is not worked out, but where those lie is, so
//! that a delete which is fed with them can be judged by its root.

use super::Exit;
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::content::{Content, Origin};
use crate::shell::options::{Options, Syntax, may_include};

const RG: Syntax = "files e|regexp|f|file= valued|g|glob|iglob|t|type|T|type-not|d|max-depth=";
const FD: Syntax = "valued|e|extension|t|type|E|exclude|d|max-depth|min-depth|S|size= \
    changed-within|changed-before|newer|older=";

impl Shell<'_> {
    /// Any path that a search from `root` finds.
    pub(super) fn found_under(&self, root: &Arg) -> Arg {
        let is_folder = self.follow(root).is_ok_and(|place| place.is_folder());
        let slash = if is_folder && !root.text.ends_with('/') { "/" } else { "" };
        // No path that is found starts like an option.
        let dot = if root.is_known && !root.text.contains('/') && !is_folder { "./" } else { "" };
        Arg::starting_with(format!("{dot}{}{slash}", root.text))
    }

    /// Of several roots, one outside the project is chosen, since the rules are strictest there.
    fn found_under_any(&self, roots: &[Arg]) -> Arg {
        let project = || self.context.disk.resolve(self.context.launch_dir);
        let is_elsewhere =
            |root: &&Arg| self.follow(root).is_ok_and(|place| !place.path.starts_with(project()));
        let root =
            roots.iter().find(|root| roots.len() > 1 && is_elsewhere(root)).or(roots.first());
        root.map_or(Arg::starting_with("./"), |root| self.found_under(root))
    }

    /// Marks content as the paths that a search from these roots finds.
    pub(super) fn as_listing(&self, content: Content, roots: &[Arg]) -> Content {
        content.with_origin(Some(Origin::Listing(self.found_under_any(roots).text.into())))
    }

    pub(super) fn lists(&mut self, roots: &[Arg]) -> Exit {
        let output = self.as_listing(Content::Unknown, roots);
        Exit { output, ..self.reader_program() }
    }
}

/// Patterns reach this function unexpanded: see `ignores_matches`.
pub fn ls(shell: &mut Shell, args: &[Arg]) -> Exit {
    // For a folder it prints bare names, and for the matches of a pattern their paths.
    let start = args.iter().find_map(|arg| Some(&arg.text[..arg.text.find(['*', '?', '['])?]));
    let start = start.filter(|start| start.contains('/')).map(Arg::starting_with);
    shell.lists(start.as_slice())
}

pub fn rg(shell: &mut Shell, args: &[Arg]) -> Exit {
    if may_include(args, "pre hostname-bin") {
        return shell.unknown_program();
    }
    let options = Options::parse(RG, args);
    let patterns = usize::from(!options.has("files e"));
    match may_include(args, "l files files-with-matches files-without-match") {
        true => shell.lists(options.operands.get(patterns..).unwrap_or_default()),
        false => shell.reader_program(),
    }
}

pub fn fd(shell: &mut Shell, args: &[Arg]) -> Exit {
    let runs = |arg: &Arg| ["-x", "-X", "--exec", "--exec-batch"].iter().any(|it| arg.is(it));
    let (own, command) = args.split_at(args.iter().position(runs).unwrap_or(args.len()));
    let options = Options::parse(FD, own);
    let roots = options.operands.get(1..).unwrap_or_default();
    if let [_, command @ ..] = command {
        let path = shell.found_under_any(roots);
        let mut words = shell.filled_in(command, "{}", &path);
        // Other placeholders, such as `{/}`, stand for parts of the path.
        if !command.iter().any(|word| word.text.contains("{/") || word.text.contains("{.")) {
            words.extend((words == command).then_some(path));
            shell.spawn(&words, |_| {});
        }
    }
    if may_include(args, "x X exec exec-batch") {
        shell.unknown_program()
    } else {
        shell.lists(roots)
    }
}
