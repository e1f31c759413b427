//! Programs that write into the files they name.

use super::Exit;
use crate::shell::Shell;
use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::{Options, Syntax};
use crate::shell::state::Status;
use crate::shell::writes::{Attempt, Stop, require};
use crate::{Change, FileKind};

pub const PATCH: Syntax = "p|strip= i|input= d|directory= R|reverse N|forward s|silent|quiet \
    f|force t|batch u|unified l|ignore-whitespace E F|fuzz= dry-run|C|check verbose binary merge \
    no-backup-if-mismatch";
const MAX_PADDED_BYTES: usize = 1 << 20;

impl Shell<'_> {
    /// Writes a changed copy of a file over its name, as `sed -i` does, and so over a link too.
    pub(super) fn edit_in_place(
        &mut self,
        file: &Arg,
        backup_suffix: &str,
        edit: impl Fn(Content) -> Content,
    ) -> Attempt {
        self.write_under_known_start(file)?;
        let (entry, target) = (self.entry(file)?, self.follow(file)?);
        require(target.kind == Some(FileKind::File))?;
        let content = edit(self.state.files.content(&target.path));
        if backup_suffix.contains(['*', '/'])
            || (!backup_suffix.is_empty() && entry.path != target.path)
        {
            self.prediction.opaque = true;
        } else if !backup_suffix.is_empty() {
            let mut backup = entry.path.clone();
            backup.as_mut_os_string().push(backup_suffix);
            self.state.files.copy(&entry.path, &backup, FileKind::File);
            self.record(&backup, Change::Copy { from: entry.path.clone() });
        }
        self.write_place(&entry, content, Change::Edit);
        Ok(())
    }
}

fn write_each(shell: &mut Shell, options: &Options, content: &Content) -> Status {
    let change = if options.has("a") { Change::Append } else { Change::Replace };
    shell.each(&options.operands, |shell, file| shell.write_file(file, content.clone(), change))
}

pub fn tee(shell: &mut Shell, options: &Options) -> Exit {
    let input = shell.take_stdin();
    if options.operands.is_empty() {
        return Exit::printing(input);
    }
    let status = write_each(shell, options, &input);
    let names_a_stream = options.operands.iter().any(|it| it.text.starts_with("/dev/"));
    Exit { status, output: if names_a_stream { Content::Unknown } else { input } }
}

pub fn sponge(shell: &mut Shell, options: &Options) -> Exit {
    let input = shell.take_stdin();
    match options.operands.len() {
        0 => Exit::printing(input),
        _ => Exit::silent(write_each(shell, options, &input)),
    }
}

pub fn truncate(shell: &mut Shell, options: &Options) -> Exit {
    let Some(size) = options.value("s") else { return shell.unknown_program() };
    let is_digits = |text: &&str| text.bytes().all(|byte| byte.is_ascii_digit());
    let size: Option<usize> = size.known().filter(is_digits).and_then(|text| text.parse().ok());
    Exit::with(shell.each(&options.operands, |shell, file| {
        let Some(place) = shell.writable_file(file)? else { return Err(Stop::Fails) };
        let old = match place.kind {
            None if options.has("c") => return Ok(()),
            Some(_) if size != Some(0) => shell.state.files.content(&place.path),
            _ => Content::empty(),
        };
        let resized = old.map(move |mut bytes| {
            bytes.resize(size.filter(|size| *size <= bytes.len() + MAX_PADDED_BYTES)?, 0);
            Some(bytes)
        });
        let change = if size.is_some() { Change::Replace } else { Change::Edit };
        shell.write_place(&place, resized, change);
        Ok(())
    }))
}

pub fn dd(shell: &mut Shell, args: &[Arg]) -> Exit {
    if args.iter().any(|arg| !arg.text.contains('=')) {
        return shell.unknown_program();
    }
    let operand = |key: &str| {
        args.iter().rfind(|arg| arg.text.starts_with(key)).map(|arg| arg.tail(key.len()))
    };
    let input = shell.input(operand("if=").as_slice());
    let Some(target) = operand("of=") else { return Exit::UNKNOWN };
    if input.status == Status::Failure {
        return shell.exit_after(Err(Stop::Fails));
    }
    let is_whole =
        |arg: &Arg| ["if=", "of=", "bs=", "status="].iter().any(|key| arg.text.starts_with(key));
    let keeps_some =
        args.iter().any(|arg| arg.text.contains("notrunc") || arg.text.contains("seek="));
    // The target is emptied before the source is read.
    let content = match operand("if=").map(|source| Some(shell.follow(&source).ok()?.path)) {
        Some(source) if source == shell.follow(&target).ok().map(|it| it.path) => Content::empty(),
        _ => input.output,
    };
    let content = if args.iter().all(is_whole) { content } else { Content::Unknown };
    let attempt =
        shell.write_file(&target, content, if keeps_some { Change::Edit } else { Change::Replace });
    shell.exit_after(attempt)
}

/// `perl -pi -e CODE FILE...`, and the same for ruby. The code itself may do anything.
pub fn perl(shell: &mut Shell, args: &[Arg]) -> Exit {
    let options = Options::parse("+p n l a w W 0 7 i? e|E= M? C? F? I= r=", args);
    if options.has("i") && options.has("p n") && options.has("e") && !options.has_unlisted {
        let suffix = options.value("i").map_or(Some(""), Arg::known).unwrap_or("*");
        shell.each(&options.operands, |shell, file| {
            shell.edit_in_place(file, suffix, |_| Content::Unknown)
        });
    }
    shell.unknown_program()
}

pub fn convert_endings(shell: &mut Shell, options: &Options) -> Exit {
    shell
        .each(&options.operands, |shell, file| shell.edit_in_place(file, "", |_| Content::Unknown));
    shell.unknown_program()
}

pub fn patch(shell: &mut Shell, options: &Options) -> Exit {
    if options.has("dry-run") {
        return shell.reader_program();
    }
    match (options.operands.first(), options.value("d")) {
        (Some(file), None) => drop(shell.edit_in_place(file, "", |_| Content::Unknown)),
        (_, folder) => drop(shell.fill_named(folder)),
    }
    shell.unknown_program()
}
