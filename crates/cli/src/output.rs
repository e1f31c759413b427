//! What several commands print alike.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use unclobber_base::{quote, text};
use unclobber_journal::mask::{self, KnownSecrets};

pub const MAX_DIFF_BYTES: usize = 4 << 20;

/// Whether stdout goes to a file of its own, so that it is saved and not shown. An agent's host may
/// catch a command's output in a file too, but then together with its errors.
pub fn is_saved() -> bool {
    let [out, errors] = [io::stdout().as_fd(), io::stderr().as_fd()].map(|stream| {
        let found = File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
        found.is_file().then(|| (found.dev(), found.ino()))
    });
    out.is_some() && out != errors
}

/// A file's content without the secrets in it, if it has any. `more` are those of the env files at hand.
pub fn masked(content: &[u8], more: &KnownSecrets) -> Option<String> {
    let text = text::decode(content);
    // A secret that has been replaced since may still work, and may stand in any file of its time.
    static EARLIER: LazyLock<KnownSecrets> = LazyLock::new(KnownSecrets::in_earlier_env_files);
    Some(mask::values(&EARLIER.replace(&more.replace(&text))).into_owned())
        .filter(|masked| *masked != text)
}

/// The secrets in these versions of a file, if it is an env file.
pub fn secrets_in(path: &Path, versions: &[&[u8]]) -> KnownSecrets {
    KnownSecrets::in_files(versions.iter().map(|bytes| (path, || Some(bytes.to_vec()))))
}

/// Prints a unified diff, without secrets. Each line of it is safe to show on a terminal.
pub fn write_diff(out: &mut impl Write, path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    if text::is_binary(old) || text::is_binary(new) || old.len().max(new.len()) > MAX_DIFF_BYTES {
        return write_sizes(out, path, old.len() as u64, new.len() as u64);
    }
    let (name, secrets) = (quote::shown(path), secrets_in(path, &[old, new]));
    let (old, new) = (text::decode(old), text::decode(new));
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&*old, &*new);
    let diff = diff.unified_diff().header(&name, &name).to_string();
    write_lines(out, &masked(diff.as_bytes(), &secrets).unwrap_or(diff))
}

/// Stands for a diff that would be too large, or is not of text.
pub fn write_sizes(out: &mut impl Write, path: &Path, old: u64, new: u64) -> io::Result<()> {
    writeln!(out, "{}: {old} bytes would become {new}", quote::shown(path))
}

/// Prints a text so that a terminal acts on nothing in it but tabs and line breaks.
pub fn write_lines(out: &mut impl Write, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| write_line(out, line))
}

pub fn write_line(out: &mut impl Write, line: &str) -> io::Result<()> {
    for (at, cell) in line.split('\t').enumerate() {
        out.write_all(if at == 0 { b"" } else { b"\t" })?;
        out.write_all(quote::printable(cell).as_bytes())?;
    }
    out.write_all(b"\n")
}

/// A bar on stderr, drawn only on a terminal.
pub fn progress(what: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%");
    ProgressBar::new(total)
        .with_message(what)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// The start of a text, with an ellipsis if there is more.
pub fn shortened(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
