//! What several commands print alike.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use unclobber_base::{quote, text};

/// Prints a unified diff. Each line of it is safe to show on a terminal.
pub fn write_diff(out: &mut impl Write, path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    const MAX_BYTES: usize = 4 << 20;
    let name = quote::shown(path);
    if text::is_binary(old) || text::is_binary(new) || old.len().max(new.len()) > MAX_BYTES {
        return writeln!(out, "{name}: {} bytes would become {}", old.len(), new.len());
    }
    let (old, new) = (text::decode(old), text::decode(new));
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&*old, &*new);
    for line in diff.unified_diff().header(&name, &name).to_string().lines() {
        let cells: Vec<_> = line.split('\t').map(quote::printable).collect();
        writeln!(out, "{}", cells.join("\t"))?;
    }
    Ok(())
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
