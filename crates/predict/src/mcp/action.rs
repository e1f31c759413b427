//! What tools do to a file. A `&str` here is the name of an argument.

use std::ops::Range;

use unclobber_markdown::{FrontMatter, Outline, Policy};

use super::call::Call;
use super::locate::Note;
use super::sections::{self, Patch};
use super::substitute::{self, Count};
use crate::{Change, NamedHeading, Prediction};

#[derive(Clone, Copy)]
pub enum Action<'a> {
    Read,
    Unknown,
    Shell(&'a str),
    Overwrite(&'a str),
    /// Refuses a file that exists.
    Create(&'a str),
    Append(&'a str, Join),
    /// Appends a level-2 heading, without looking for it first, and the text.
    AppendSection {
        heading: &'a str,
        content: &'a str,
    },
    /// After the front matter.
    Prepend(&'a str, Join),
    /// Before the front matter too.
    PrependToFile(&'a str, Join),
    /// The text to find, and its replacement.
    Substitute(&'a str, &'a str, Count<'a>),
    Section(&'a Patch),
    /// An edit that a function works out from the file's text.
    Rewrite(fn(&str, &Call) -> Option<String>),
    /// An edit whose result cannot be known.
    Edit,
    Delete,
    Trash,
    /// Refuses a destination that exists.
    Move(&'a str),
    MoveOver(&'a str),
    Copy(&'a str),
    CopyOver(&'a str),
    /// Anything else, which a function of that server predicts.
    Own(fn(&Note, &Call) -> Prediction),
}

/// What a server puts between two texts.
#[derive(Clone, Copy)]
pub enum Join {
    Nothing,
    NewLine,
    BlankLine,
}

impl Join {
    pub fn after(self, first: &str) -> &'static str {
        let trailing = first.len() - first.trim_end_matches('\n').len();
        match self {
            _ if first.is_empty() => "",
            Self::NewLine if trailing == 0 => "\n",
            Self::BlankLine => &"\n\n"[trailing.min(2)..],
            Self::Nothing | Self::NewLine => "",
        }
    }
}

/// The text with `new` in place of a range, on lines of its own.
pub fn splice_lines(text: &str, range: Range<usize>, new: &str) -> String {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    [before, Join::NewLine.after(before), new, Join::NewLine.after(new), after].concat()
}

impl Action<'_> {
    pub fn predict(self, note: &Note, call: &Call) -> Prediction {
        self.try_predict(note, call).unwrap_or_else(Prediction::opaque)
    }

    /// `None` where an argument is missing or the server would refuse.
    fn try_predict(self, note: &Note, call: &Call) -> Option<Prediction> {
        Some(match self {
            Self::Read | Self::Unknown | Self::Shell(_) => return None,
            Self::Create(_) if note.exists() => return None,
            Self::Overwrite(key) | Self::Create(key) => overwrite(note, call.text(key)?),
            Self::Append(key, join) => append(note, call.text(key)?, join, call),
            Self::AppendSection { heading, content } => {
                append_section(note, call.text(heading), call.text(content)?, call)
            }
            Self::Prepend(key, join) | Self::PrependToFile(key, join) => {
                let (text, old) = (call.text(key)?, note.text().unwrap_or_default());
                let at =
                    if matches!(self, Self::Prepend(..)) { FrontMatter::of(old).body } else { 0 };
                if note.exists() {
                    note.edited(|old| {
                        Some([&old[..at], text, join.after(text), &old[at..]].concat())
                    })
                } else {
                    append(note, text, join, call)
                }
            }
            Self::Substitute(find, new, count) => {
                let (find, new) = (call.text(find)?, call.text(new)?);
                note.edited(|old| substitute::literal(old, find, new, count, call))
            }
            Self::Section(patch) => sections::predict(patch, note, call)?,
            Self::Rewrite(edit) => note.edited(|old| edit(old, call)),
            Self::Edit => note.edited(|_| None),
            Self::Delete => note.existing().map(|_| note.gets(Change::Delete))?,
            Self::Trash => trash(note)?,
            Self::Move(key) | Self::MoveOver(key) | Self::Copy(key) | Self::CopyOver(key) => {
                let to = note.beside(call.text(key)?);
                let from = note.existing()?.clone();
                match self {
                    Self::Move(_) | Self::Copy(_) if to.exists() => return None,
                    Self::Move(_) | Self::MoveOver(_) => to.gets(Change::Move { from }),
                    _ => to.gets(Change::Copy { from }),
                }
            }
            Self::Own(predict) => predict(note, call),
        })
    }
}

pub fn approximate(prediction: Prediction) -> Prediction {
    Prediction { opaque: true, ..prediction }
}

pub fn overwrite(note: &Note, text: &str) -> Prediction {
    note.gets(Change::Replace(Some(text.into())))
}

pub fn append(note: &Note, text: &str, join: Join, call: &Call) -> Prediction {
    if note.path.is_none() {
        return unchecked(note, text, call);
    }
    let seam = join.after(note.text().unwrap_or_default());
    note.gets(Change::Append(Some([seam, text].concat().into_bytes())))
}

/// Text is added to a note that cannot be found, so a protected heading in it cannot be checked.
pub fn unchecked(note: &Note, text: &str, call: &Call) -> Prediction {
    let config = call.context.config;
    let policy = Policy::new(config.protected_headings(), config.repeatable_headings());
    let mut headings = Outline::parse(text).headings.into_iter();
    let protected = headings.find(|heading| policy.is_protected(&heading.key));
    Prediction {
        heading: protected.map(|heading| named(&heading.text, note)),
        ..Prediction::opaque()
    }
}

pub fn append_section(note: &Note, heading: Option<&str>, text: &str, call: &Call) -> Prediction {
    let heading = heading.map(str::trim).filter(|heading| !heading.is_empty());
    let mut prediction = append(note, &section(heading, text), Join::BlankLine, call);
    if note.path.is_some() || prediction.heading.is_none() {
        prediction.heading = heading.map(|heading| named(heading, note));
    }
    prediction
}

pub fn section(heading: Option<&str>, text: &str) -> String {
    let heading = heading.map(|heading| format!("## {heading}\n\n")).unwrap_or_default();
    format!("{heading}{}\n", text.trim())
}

pub fn named(heading: &str, note: &Note) -> NamedHeading {
    NamedHeading {
        text: heading.to_owned(),
        note_name: note.name.clone(),
        note: note.path.clone(),
        is_set_apart: false,
    }
}

/// Nothing is lost, but the note leaves its place. Which trash it goes to, and under what name,
/// is the server's choice.
fn trash(note: &Note) -> Option<Prediction> {
    let from = note.existing()?.clone();
    let name = from.file_name()?.to_string_lossy().into_owned();
    let mut places = (1..).map(|number| note.beside(&format!(".trash/{number} {name}")));
    Some(approximate(places.find(|place| !place.exists())?.gets(Change::Move { from })))
}
