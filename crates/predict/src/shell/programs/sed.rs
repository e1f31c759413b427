//! `sed`, in GNU and BSD spelling.

use unclobber_base::sys;

use super::Exit;
use super::sed_script::{parse, run};
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax};
use crate::shell::state::Status;

const SYNTAX: Syntax = "n|quiet|silent E|r|regexp-extended e|expression= f|file= i|in-place|I? \
    s|separate z|null-data u|unbuffered follow-symlinks posix";
const MAX_COMMANDS: usize = 32;

pub fn sed(shell: &mut Shell, args: &[Arg]) -> Exit {
    let (args, is_bsd) = attach_bsd_suffix(args);
    let options = Options::parse(SYNTAX, &args);
    let (scripts, files): (Vec<&Arg>, _) = match &options.operands[..] {
        _ if options.has_unlisted => return shell.unknown_program(),
        files if options.has("e f") => (options.values("e").collect(), files),
        [script, files @ ..] => (vec![script], files),
        [] => return shell.unknown_program(),
    };
    let text: Option<Vec<_>> = scripts.iter().map(|script| script.known()).collect();
    let script = text.filter(|_| !options.has("f")).and_then(|text| parse(&text.join("\n")));
    if script.is_none() || options.may_hide_option {
        shell.prediction.opaque = true;
    }
    let may_do_anything = script.is_none();
    let commands: Option<Vec<_>> = script.and_then(|script| script.into_iter().collect());
    let commands = commands.filter(|it| it.len() <= MAX_COMMANDS && options.has_only("n E e i"));
    let is_quiet = options.has("n");
    let filter = |input: Content| {
        let commands = commands.clone();
        input.map(move |bytes| {
            if bytes.is_empty() { Some(bytes) } else { run(commands.as_ref()?, is_quiet, &bytes) }
        })
    };
    let exit = if options.has("i") {
        // In the other system's spelling, the edit is meant but may well not happen.
        shell.prediction.opaque |= is_bsd != sys::HAS_BSD_TOOLS && options.value("i").is_none();
        let suffix = options.value("i").map_or(Some(""), Arg::known).unwrap_or("*");
        // sed gives up at the first folder, and goes on after a missing file.
        let is_folder = |file: &Arg| shell.follow(file).is_ok_and(|place| place.is_folder());
        let reached = files.iter().position(is_folder).map_or(files, |folder| &files[..=folder]);
        let status = shell.each(reached, |shell, file| match options.has("follow-symlinks") {
            true => shell.write_file(file, Content::Unknown, crate::Change::Edit),
            false => shell.edit_in_place(file, suffix, filter),
        });
        Exit::with(if commands.is_some() { status } else { status.and(Status::Unknown) })
    } else if files.len() > 1 {
        shell.reader_program()
    } else {
        let input = shell.input(files);
        let status = if commands.is_some() { input.status } else { Status::Unknown };
        Exit { status, output: filter(input.output) }
    };
    if may_do_anything {
        shell.opaque();
    }
    exit
}

/// Rewrites BSD's `-i ''` and `-i .bak` as GNU spells them, and says whether it did.
fn attach_bsd_suffix(args: &[Arg]) -> (Vec<Arg>, bool) {
    let mut args = args.to_vec();
    let is_pair = |pair: &[Arg]| {
        let letters = pair[0].text.strip_prefix('-').and_then(|it| it.strip_suffix(['i', 'I']));
        let is_suffix =
            |text: &str| text.is_empty() || (text.starts_with('.') && !text.contains('/'));
        letters.is_some_and(|letters| letters.chars().all(|letter| "nEr".contains(letter)))
            && pair[1].known().is_some_and(is_suffix)
    };
    // `sed -e SCRIPT -i .env` names a file, which shows in that nothing else follows.
    let Some(at) = args.windows(3).position(|three| is_pair(&three[..2])) else {
        return (args, false);
    };
    let suffix = args.remove(at + 1);
    args[at].push(&suffix);
    (args, true)
}
