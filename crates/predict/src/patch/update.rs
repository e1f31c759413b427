//! Applies an update's chunks to a file's content.

use unclobber_base::text;

use super::{Chunk, Line};

/// The new content, where every chunk's old lines are in the file exactly. A byte-order mark and
/// the line endings are kept, and the last line gets an ending.
pub fn updated(old: &[u8], chunks: &[Chunk]) -> Option<Vec<u8>> {
    let whole = str::from_utf8(old).ok()?;
    let old = whole.trim_start_matches('\u{FEFF}');
    let ending = text::line_ending(old).unwrap_or("\n");
    let (bare, ended): (Vec<_>, Vec<_>) = old.lines().zip(old.split_inclusive('\n')).unzip();
    let index = LineIndex::of(&bare);
    let mut new = whole[..whole.len() - old.len()].to_owned();
    let keep = |new: &mut String, lines: &[&str]| {
        for line in lines {
            new.extend([*line, if line.ends_with('\n') { "" } else { ending }]);
        }
    };
    // The lines before `done` are dealt with, and the next chunk is looked for from `from` on.
    let (mut done, mut from) = (0, 0);
    let mut appended = String::new();
    for chunk in chunks {
        if let Some(anchor) = &chunk.anchor {
            from += position_of_anchor(&bare[from..], anchor)? + 1;
        }
        let is_only_added = chunk.lines.iter().all(|line| line.old().is_none());
        let (start, lines) = match is_only_added {
            true => (done, &chunk.lines[..]),
            false => locate(chunk, &bare, &index, from)?,
        };
        keep(&mut new, &ended[done..start]);
        done = start;
        for line in lines {
            match line {
                Line::Kept(_) => keep(&mut new, &ended[done..=done]),
                Line::Removed(_) => {}
                // With no old line to place them by, the hosts put new lines at the file's end.
                Line::Added(text) if is_only_added => appended.extend([text, ending]),
                Line::Added(text) => new.extend([text, ending]),
            }
            done += usize::from(line.old().is_some());
        }
        from = from.max(done);
    }
    keep(&mut new, &ended[done..]);
    Some((new + &appended).into_bytes())
}

/// Models often leave out an anchor's indentation, which every host allows.
fn position_of_anchor(lines: &[&str], anchor: &str) -> Option<usize> {
    let strictest_first: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    let position =
        |trim: fn(&str) -> &str| lines.iter().position(|line| trim(line) == trim(anchor));
    strictest_first.into_iter().find_map(position)
}

/// Where the chunk starts, and the lines of it that count: a blank one at its end may only stand
/// for the file's last newline, or for the gap before the next hunk.
fn locate<'a>(
    chunk: &'a Chunk,
    file: &[&str],
    index: &LineIndex,
    from: usize,
) -> Option<(usize, &'a [Line])> {
    let find = |lines: &'a [Line]| {
        let old: Vec<_> = lines.iter().filter_map(Line::old).collect();
        let start = match () {
            () if old.is_empty() => None,
            () if chunk.is_at_end => file[from..].ends_with(&old).then(|| file.len() - old.len()),
            () => index.find(&old, from),
        };
        Some((start?, lines))
    };
    find(&chunk.lines).or_else(|| find(chunk.lines.strip_suffix(&[Line::Kept(String::new())])?))
}

/// Finds a run of lines in linear time, also in a file whose lines repeat.
struct LineIndex {
    /// The lines, with a line feed before and after each.
    text: String,
    /// Where each of those line feeds is.
    breaks: Vec<usize>,
}

impl LineIndex {
    fn of(lines: &[&str]) -> Self {
        let text = Self::framed(lines);
        Self { breaks: text.match_indices('\n').map(|(at, _)| at).collect(), text }
    }

    fn framed(lines: &[&str]) -> String {
        std::iter::once("\n").chain(lines.iter().flat_map(|line| [line, "\n"])).collect()
    }

    /// The number of the first line, from `from` on, at which these lines stand.
    fn find(&self, lines: &[&str], from: usize) -> Option<usize> {
        let start = self.breaks[from];
        self.breaks.binary_search(&(start + self.text[start..].find(&Self::framed(lines))?)).ok()
    }
}

impl Line {
    /// The text that the file must already have.
    fn old(&self) -> Option<&str> {
        match self {
            Self::Kept(text) | Self::Removed(text) => Some(text),
            Self::Added(_) => None,
        }
    }
}
