//! A note or a mail, read into an order's text and the project that it names.

use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use unclobber_markdown::FrontMatter;

use super::arrivals::{Arrival, Kind};
use super::mail;
use crate::document::{Document, with_line_feeds};
use crate::order::title_of;
use crate::projects::Projects;
use crate::{Author, Draft, Project};

/// More than this is a log or an export, and no order.
const MAX_TEXT_BYTES: usize = 1 << 20;
/// No encoding takes more bytes for that much text, so a larger note need not be read.
pub(super) const MAX_NOTE_BYTES: u64 = 4 * MAX_TEXT_BYTES as u64;
pub(super) const TOO_LONG: &str = "it has more than 1 MiB of text";

pub(super) struct Message {
    pub draft: Draft,
    /// What tells a mail from every other, however often it is fetched or saved.
    pub identity: Option<String>,
    /// The `shop` in `me+shop@example.com`.
    pub tags: Vec<String>,
}

impl Message {
    /// The error says why the file stays in the drop box.
    pub fn read(arrival: &Arrival, bytes: &[u8], projects: &Projects) -> Result<Self, String> {
        let mut message = match arrival.kind {
            Kind::Note => note(&decode(bytes))?,
            Kind::Mail | Kind::Delivered => mail::read(bytes)?,
            Kind::Other => return Err("it is not text, Markdown or mail".into()),
        };
        let draft = &mut message.draft;
        (draft.text, draft.author) = (with_line_feeds(draft.text.trim()), Author::Inbox);
        if draft.text.is_empty() {
            return Err("it is empty".into());
        } else if draft.text.len() > MAX_TEXT_BYTES {
            return Err(TOO_LONG.into());
        }
        message.draft.project = message.project(arrival, projects);
        Ok(message)
    }

    /// The clearest kind of naming decides. Where that names two projects, neither is guessed.
    fn project(&self, arrival: &Arrival, projects: &Projects) -> Option<String> {
        let text = &self.draft.text;
        if let Some(name) = self.draft.project.as_deref().or_else(|| declared_project(text)) {
            // A name that is wrong stays on the order, for the user to see.
            return Some(projects.named(name).map_or(name, |project| &project.name).to_owned());
        }
        let (title, place) = (title_of(text), Path::new(&arrival.name));
        let folders = place.parent().into_iter().flatten().filter_map(|name| name.to_str());
        let addressed = self.tags.iter().map(String::as_str).chain(folders);
        let stem = place.file_stem().filter(|_| arrival.kind != Kind::Delivered);
        let stem = stem.unwrap_or_default().to_string_lossy();
        let clues: [&dyn Fn() -> Vec<_>; 6] = [
            &|| addressed.clone().find_map(|it| projects.named(it).ok()).into_iter().collect(),
            &|| projects.labelled_in(&title),
            &|| projects.mentioned_in(&title),
            &|| projects.mentioned_in(&stem),
            &|| projects.mentioned_in(&stem.replace(['-', '_'], " ")),
            &|| projects.mentioned_in(without_signature(text)),
        ];
        let named: Vec<&Project> = clues.iter().map(|clue| clue()).find(|it| !it.is_empty())?;
        (named.len() == 1).then(|| named[0].name.clone())
    }
}

/// A file says nothing of its encoding but by a byte-order mark, so the rest is told by its bytes.
pub(super) fn decode(bytes: &[u8]) -> String {
    let guess = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
        let sample = &bytes[..bytes.len().min(MAX_TEXT_BYTES)];
        detector.feed(sample, sample.len() == bytes.len());
        detector.guess(None, Utf8Detection::Allow)
    };
    let marked = Encoding::for_bom(bytes).map(|found| found.0);
    let is_utf8 = || str::from_utf8(bytes).is_ok_and(|text| !text.contains("\x1b$"));
    marked.unwrap_or_else(|| if is_utf8() { UTF_8 } else { guess() }).decode(bytes).0.into_owned()
}

fn note(text: &str) -> Result<Message, String> {
    if text.contains('\0') {
        return Err("it is not text".into());
    }
    let text = with_line_feeds(text);
    let mut draft = Draft { text: text.clone(), ..Draft::default() };
    if let body @ 1.. = FrontMatter::of(&text).body {
        let document = Document::parse(text.as_bytes())?;
        draft.project = document.get("project").map(Into::into);
        draft.trigger = document.get("trigger").and_then(|word| word.parse().ok());
        let is_no = |word: &str| ["false", "no"].contains(&&*word.to_lowercase());
        draft.dialogue = document.get("dialogue").is_some_and(|word| !is_no(&word));
        let others = document.properties_but(&["project", "trigger", "dialogue"]);
        draft.text = format!("{}\n\n{others}", text[body..].trim());
    }
    Ok(Message { draft, identity: None, tags: Vec::new() })
}

/// The value of a line such as `Project: shop`.
fn declared_project(text: &str) -> Option<&str> {
    let mut lines = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = lines.find(|(name, _)| name.trim().eq_ignore_ascii_case("project"))?;
    Some(value.trim()).filter(|value| !value.is_empty())
}

/// A signature may name a project that the mail is not about.
fn without_signature(text: &str) -> &str {
    text.split("\n-- \n").next().unwrap_or(text)
}
