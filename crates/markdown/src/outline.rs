//! Which lines of a note are headings.

use std::fmt;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::hidden::Masked;
use crate::skeleton::Skeleton;
use crate::{FrontMatter, Key, bare_heading, hidden, html, lines};

const KANBAN_SETTINGS: &str = "%% kanban:settings";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    pub level: usize,
    /// As it is written, without its marks.
    pub text: String,
    pub key: Key,
    /// Counted from 1.
    pub line: usize,
    /// The heading whose section holds this one, as an index into the outline.
    pub parent: Option<usize>,
    /// Its whole lines.
    pub range: Range<usize>,
    /// Made by `---` or `===` under a paragraph, which is mostly an accident.
    pub underlined: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoteKind {
    Plain,
    /// Every heading is a lane, whatever its level.
    Kanban,
    /// Machine data, in which drawn text may look like headings.
    Excalidraw,
}

/// Something that swallows the rest of the note.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unclosed {
    pub what: &'static str,
    pub line: usize,
}

impl fmt::Display for Unclosed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the {} that opens on line {} is never closed", self.what, self.line)
    }
}

/// A top-level block that matters where text is added after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Block {
    List,
    Table,
    Rule,
}

#[derive(Clone, Copy)]
enum Detail {
    Headings,
    Blocks,
}

#[derive(Debug)]
pub struct Outline<'a> {
    pub text: &'a str,
    pub kind: NoteKind,
    /// Only those that start a section: none in code, quotes, lists, comments or front matter.
    pub headings: Vec<Heading>,
    pub unclosed: Option<Unclosed>,
    /// Where a Kanban board's settings start, which belong to no section, or else the note's end.
    pub(crate) end: usize,
    /// Complete only with [`Detail::Blocks`].
    blocks: Vec<(Block, Range<usize>)>,
}

impl<'a> Outline<'a> {
    pub fn parse(text: &'a str) -> Self {
        Self::of_note(text, Detail::Headings)
    }

    /// For an edit, which must also know the lists, tables and rules around the headings.
    pub(crate) fn with_blocks(text: &'a str) -> Self {
        Self::of_note(text, Detail::Blocks)
    }

    fn of_note(text: &'a str, detail: Detail) -> Self {
        let front_matter = FrontMatter::of(text);
        let kind = match () {
            () if front_matter.has_key(text, "excalidraw-plugin") => NoteKind::Excalidraw,
            () if front_matter.has_key(text, "kanban-plugin") => NoteKind::Kanban,
            () => NoteKind::Plain,
        };
        Self::parse_from(text, front_matter.body, kind, detail)
    }

    /// Text that will stand in the middle of a note, where `---` opens no front matter.
    pub(crate) fn of_fragment(text: &'a str) -> Self {
        Self::parse_from(text, 0, NoteKind::Plain, Detail::Blocks)
    }

    fn parse_from(text: &'a str, body: usize, kind: NoteKind, detail: Detail) -> Self {
        let mut masked = hidden::mask(&text[body..]);
        let (outline, html_ends) = Self::read(text, body, kind, detail, &masked);
        if html_ends.is_empty() {
            return outline;
        }
        masked.text = html::with_blank_lines(&masked.text, &html_ends).into();
        Self::read(text, body, kind, detail, &masked).0
    }

    /// Also gives the places where HTML has swallowed a heading.
    fn read(
        text: &'a str,
        body: usize,
        kind: NoteKind,
        detail: Detail,
        masked: &Masked,
    ) -> (Self, Vec<usize>) {
        let settings = masked.regions.iter().map(|region| body + region.start);
        let end = settings.rev().find(|&at| text[at..].starts_with(KANBAN_SETTINGS));
        let mut outline = Self {
            text,
            kind,
            headings: Vec::new(),
            unclosed: None,
            end: end.map_or(text.len(), |at| lines::start_of(text, at).max(body)),
            blocks: Vec::new(),
        };
        let mut unclosed = masked.unclosed_comment.map(|at| ("%% comment", at));
        let mut counter = lines::Counter::new(text);
        let (mut depth, mut html_ends) = (0, Vec::new());
        let skeleton = match detail {
            Detail::Headings => Skeleton::of(&masked.text),
            Detail::Blocks => Skeleton::whole(&masked.text),
        };
        for (event, range) in
            Parser::new_ext(&skeleton.text, Options::ENABLE_TABLES).into_offset_iter()
        {
            let at_top = depth == 0;
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            if !at_top || matches!(event, Event::Start(Tag::Paragraph)) {
                continue;
            }
            let range = skeleton.in_note(range);
            let source = &masked.text[range.clone()];
            let whole = body + lines::start_of(&masked.text, range.start)..body + range.end;
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    let line = counter.line_at(whole.start);
                    outline.add_heading(level as usize, source, line, whole);
                }
                Event::Start(Tag::List(_)) => outline.blocks.push((Block::List, whole)),
                Event::Start(Tag::Table(_)) => outline.blocks.push((Block::Table, whole)),
                Event::Rule => outline.blocks.push((Block::Rule, whole)),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if !is_closed(source) => {
                    unclosed = Some(("code fence", range.start));
                }
                Event::Start(Tag::HtmlBlock)
                    if source.trim_start().starts_with("<!--") && !source.contains("-->") =>
                {
                    unclosed = Some(("HTML comment", range.start));
                }
                Event::Start(Tag::HtmlBlock) => {
                    html_ends.extend(html::ends_before_headings(&masked.text, range));
                }
                _ => {}
            }
        }
        outline.unclosed = unclosed.map(|(what, at)| Unclosed {
            what,
            line: lines::Counter::new(text).line_at(body + at),
        });
        (outline, html_ends)
    }

    fn add_heading(&mut self, level: usize, source: &str, line: usize, range: Range<usize>) {
        let source = source.trim_end();
        let underline = lines::start_of(source, source.len());
        let mut text = bare_heading(if underline > 0 { &source[..underline] } else { source });
        let mut parent = self.headings.len().checked_sub(1);
        if self.kind == NoteKind::Kanban {
            (text, parent) = (without_card_limit(text), None);
        }
        while let Some(above) = parent.map(|index| &self.headings[index])
            && above.level >= level
        {
            parent = above.parent;
        }
        // A heading that ends where a hidden region starts still takes up its whole line.
        let range =
            range.start..lines::end_of(self.text, range.start + self.text[range].trim_end().len());
        self.headings.push(Heading {
            level,
            text: if underline > 0 {
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            } else {
                text.to_owned()
            },
            key: Key::new(text),
            line,
            parent,
            range,
            underlined: underline > 0,
        });
    }

    /// The level-1 heading that opens the note.
    pub(crate) fn title(&self) -> Option<usize> {
        let first = self.headings.first()?;
        (first.level == 1 && self.kind == NoteKind::Plain).then_some(0)
    }

    /// The note's only level-1 heading, where others stand above it, as after a prepend.
    pub(crate) fn displaced_title(&self) -> Option<usize> {
        let mut top = (0..self.headings.len()).filter(|&index| self.headings[index].level == 1);
        top.next()
            .filter(|&index| index > 0 && top.next().is_none() && self.kind == NoteKind::Plain)
    }

    /// A heading's own text, up to the next heading of any level.
    pub fn own_text(&self, index: usize) -> Range<usize> {
        let all = self.headings[index].range.end..self.start_of(index + 1);
        if all.contains(&self.end) { all.start..self.end } else { all }
    }

    /// Where a heading starts, or the note's end for the one after the last.
    pub fn start_of(&self, index: usize) -> usize {
        self.headings.get(index).map_or(self.text.len(), |heading| heading.range.start)
    }

    /// The headings in a heading's section.
    pub fn subsections(&self, index: usize) -> Range<usize> {
        let is_inside = |heading: &&Heading| heading.parent.is_some_and(|parent| parent >= index);
        index + 1..index + 1 + self.headings[index + 1..].iter().take_while(is_inside).count()
    }

    /// The block that holds this offset.
    pub(crate) fn block_at(&self, at: usize) -> Option<&(Block, Range<usize>)> {
        let next = self.blocks.partition_point(|(_, range)| range.end <= at);
        self.blocks.get(next).filter(|(_, range)| range.start <= at)
    }

    /// The block that the last visible line of this range belongs to.
    pub(crate) fn last_block(&self, range: Range<usize>) -> Option<&(Block, Range<usize>)> {
        let visible = self.text[range.clone()].trim_end().len();
        self.block_at(range.start + visible.checked_sub(1)?)
    }

    /// The range without a rule at its end, which parts one section from the next.
    pub(crate) fn before_closing_rule(&self, range: Range<usize>) -> Range<usize> {
        match self.last_block(range.clone()) {
            Some((Block::Rule, rule)) => range.start..rule.start.max(range.start),
            _ => range,
        }
    }
}

fn is_closed(fenced: &str) -> bool {
    let fenced = fenced.trim();
    let mark = if fenced.starts_with('~') { '~' } else { '`' };
    let width = fenced.len() - fenced.trim_start_matches(mark).len();
    let last_line = lines::start_of(fenced, fenced.len());
    let closer = fenced[last_line..].trim_start_matches(' ');
    let indent = fenced.len() - last_line - closer.len();
    last_line > 0 && indent < 4 && closer.len() >= width && closer.chars().all(|c| c == mark)
}

/// `Doing (5)` is the lane `Doing`, which holds at most five cards.
pub(crate) fn without_card_limit(lane: &str) -> &str {
    match lane.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((name, limit)) if limit.parse::<u32>().is_ok() && !name.is_empty() => name.trim_end(),
        _ => lane,
    }
}
