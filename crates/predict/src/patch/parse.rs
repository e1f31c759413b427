//! Splits a patch into one hunk for each file.

/// What a patch does to one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// As the patch spells it: absolute, or relative to the call's folder.
    pub path: String,
    pub operation: Operation,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    /// Writes the whole file, even where one exists. `None` for content that is not well formed.
    Add(Option<String>),
    Delete,
    /// `chunks` is `None` where they are not well formed.
    Update {
        chunks: Option<Vec<Chunk>>,
        move_to: Option<String>,
    },
}

/// One run of changed lines with their context.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Chunk {
    /// The text after `@@`: a line that stands somewhere above the chunk.
    pub anchor: Option<String>,
    pub lines: Vec<Line>,
    /// `*** End of File`: the chunk's last line is the file's.
    pub is_at_end: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Line {
    Kept(String),
    Removed(String),
    Added(String),
}

/// The hunks of a patch, or `None` for a text that is no patch.
///
/// Codex refuses a whole patch for one stray line, while OpenCode skips the line. So such a line
/// only makes its file's new content unknown, and the file is still taken to be written.
pub fn parse(text: &str) -> Option<Vec<Hunk>> {
    let lines: Vec<_> = text.trim_start_matches('\u{FEFF}').lines().collect();
    let start = lines.iter().position(|line| line.trim() == "*** Begin Patch")?;
    let end = lines.iter().rposition(|line| line.trim() == "*** End Patch");
    let mut rest = lines.get(start + 1..end.unwrap_or(lines.len()))?;
    let mut hunks = Vec::new();
    while let Some((first, after)) = rest.split_first() {
        let is_update = header(first).is_some_and(|(verb, _)| verb == "Update");
        // In an update, a line that starts with a space is context, even if it reads like a header.
        let ends_body =
            |line: &&str| header(line).is_some() && !(is_update && line.starts_with(' '));
        let body;
        (body, rest) = after.split_at(after.iter().position(ends_body).unwrap_or(after.len()));
        let Some((verb, path)) = header(first) else { continue };
        let operation = match verb {
            "Add" => Operation::Add(added(body)),
            "Delete" => Operation::Delete,
            _ => update(body),
        };
        hunks.push(Hunk { path: path.into(), operation });
    }
    Some(hunks)
}

/// The verb and path of a line such as `*** Add File: a.md`.
fn header(line: &str) -> Option<(&str, &str)> {
    let (verb, path) = line.trim().strip_prefix("*** ")?.split_once(" File:")?;
    matches!(verb, "Add" | "Delete" | "Update").then_some((verb, path.trim()))
}

fn added(body: &[&str]) -> Option<String> {
    let length = body.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
    body[..length].iter().map(|line| Some([line.strip_prefix('+')?, "\n"].concat())).collect()
}

fn update(body: &[&str]) -> Operation {
    let move_to = body.first().and_then(|line| line.strip_prefix("*** Move to:"));
    let chunks = chunks(&body[usize::from(move_to.is_some())..]);
    Operation::Update { chunks, move_to: move_to.map(|path| path.trim().into()) }
}

fn chunks(body: &[&str]) -> Option<Vec<Chunk>> {
    let mut chunks = vec![Chunk::default()];
    for line in body {
        if let Some(anchor) = line.strip_prefix("@@") {
            let anchor = anchor.strip_prefix(' ').unwrap_or(anchor);
            let anchor = (!anchor.trim().is_empty()).then(|| anchor.into());
            chunks.push(Chunk { anchor, ..Chunk::default() });
            continue;
        }
        let chunk = chunks.last_mut()?;
        match line.split_at_checked(1) {
            _ if line.trim_end() == "*** End of File" => chunk.is_at_end = true,
            _ if line.is_empty() && chunk.is_at_end => {}
            _ if line.is_empty() => chunk.lines.push(Line::Kept(String::new())),
            Some((" ", text)) => chunk.lines.push(Line::Kept(text.into())),
            Some(("-", text)) => chunk.lines.push(Line::Removed(text.into())),
            Some(("+", text)) => chunk.lines.push(Line::Added(text.into())),
            _ => return None,
        }
    }
    chunks.retain(|chunk| chunk.anchor.is_some() || !chunk.lines.is_empty());
    Some(chunks)
}
