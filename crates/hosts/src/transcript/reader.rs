//! Splits a transcript into lines and hands each to its host's module.

use std::io::{self, BufRead, BufReader, Read};

use unclobber_base::text::UTF8_BOM;

use super::{ALL, Parser, Record};

/// A longer line counts as bad, which bounds the memory that any file can take.
const MAX_LINE_BYTES: usize = 64 << 20;

pub struct Reader<R> {
    source: BufReader<R>,
    line: Vec<u8>,
    parsers: Vec<Box<dyn Parser>>,
    /// The parser that took the last line, and so is likely to take the next.
    likeliest: usize,
    bad_lines: usize,
    bytes_read: u64,
}

impl<R: Read> Reader<R> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(128 << 10, source),
            line: Vec::new(),
            parsers: ALL.iter().map(|host| host.parser()).collect(),
            likeliest: 0,
            bad_lines: 0,
            bytes_read: 0,
        }
    }

    /// The next line, or `None` at the end. A bad line is counted and has no events.
    pub fn next_record(&mut self) -> io::Result<Option<Record<'_>>> {
        self.line.clear();
        let mut limited = self.source.by_ref().take(MAX_LINE_BYTES as u64);
        let length = limited.read_until(b'\n', &mut self.line)?;
        if length == 0 {
            return Ok(None);
        }
        self.bytes_read += length as u64;
        if length == MAX_LINE_BYTES && !self.line.ends_with(b"\n") {
            self.bytes_read += self.source.skip_until(b'\n')? as u64;
        }
        let line = self.line.strip_prefix(UTF8_BOM).unwrap_or(&self.line).trim_ascii();
        // serde would also fill a struct from a list.
        let text = str::from_utf8(line).ok().filter(|text| text.starts_with('{'));
        let (count, first) = (self.parsers.len(), self.likeliest);
        let (before, from) = self.parsers.split_at_mut(first);
        let record = from.iter_mut().chain(before).zip(first..).find_map(|(parser, index)| {
            parser.record(text?).inspect(|_| self.likeliest = index % count)
        });
        self.bad_lines += usize::from(record.is_none() && !line.is_empty());
        Ok(Some(record.unwrap_or_else(|| Record::empty(ALL[0]))))
    }

    /// How many lines so far were not what any host writes.
    pub fn bad_lines(&self) -> usize {
        self.bad_lines
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }
}
