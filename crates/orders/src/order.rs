//! What an order's file says.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Serialize, Serializer};
use unclobber_base::Digest;
use unclobber_base::path::nfc;

use crate::Status;
use crate::document::Document;

const TITLE_CHARS: usize = 100;

/// Why an order exists. The most urgent comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Blocker,
    Defect,
    Risk,
    Asked,
}

impl Trigger {
    pub const ALL: [Self; 4] = [Self::Blocker, Self::Defect, Self::Risk, Self::Asked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Blocker => "blocker",
            Self::Defect => "defect",
            Self::Risk => "risk",
            Self::Asked => "asked",
        }
    }
}

impl FromStr for Trigger {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(word));
        found.ok_or_else(|| format!("`{word}` is not `defect`, `risk`, `blocker` or `asked`"))
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    #[default]
    User,
    Agent,
    Inbox,
}

impl Author {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Agent => "agent",
            Self::Inbox => "inbox",
        }
    }
}

#[derive(Debug, Default, Clone, Serialize)]
pub struct Order {
    pub id: String,
    pub title: String,
    /// As it is written, so it may name no project.
    pub project: Option<String>,
    pub trigger: Option<Trigger>,
    pub dialogue: bool,
    pub author: Author,
    /// A mail's sender, or the folder that an agent worked in.
    pub from: Option<String>,
    pub created: Timestamp,
    pub closed: Option<Timestamp>,
    /// Where the last run's work is.
    pub branch: Option<String>,
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub text: String,
    pub reports: Vec<String>,
    /// How the last run ended, or how the order was closed.
    #[serde(skip)]
    pub(crate) outcome: Option<Status>,
    /// Why the file cannot be understood.
    #[serde(skip)]
    pub(crate) fault: Option<String>,
}

impl Order {
    /// A file that cannot be understood is an order too, so that it is listed and not forgotten.
    pub(crate) fn read(path: PathBuf) -> Self {
        let mut order = Self { path, ..Self::default() };
        let document = Document::read(&order.path).map_err(|error| error.to_string());
        order.fault = document.and_then(|document| order.fill(&document)).err();
        if order.id.is_empty() {
            order.id = id_from_name(&order.path);
        }
        if order.title.is_empty() {
            order.title = order.path.file_stem().unwrap_or_default().to_string_lossy().into();
        }
        if order.created == Timestamp::default() {
            order.created = modified(&order.path).unwrap_or_default();
        }
        order
    }

    fn fill(&mut self, document: &Document) -> Result<(), String> {
        let text = |key| document.get(key).map(String::from);
        let word = |key| document.get(key).map(|value| value.to_ascii_lowercase());
        // An id becomes a folder's name and a word in a command, so it is never just any text.
        self.id = word("id").filter(|id| unclobber_journal::is_id(id)).unwrap_or_default();
        (self.text, self.reports) = document.text_and_reports();
        self.title = title_of(&self.text);
        (self.project, self.from, self.branch) = (text("project"), text("from"), text("branch"));
        self.created = document.get("created").and_then(|it| time(&it)).unwrap_or_default();
        self.closed = document.get("closed").and_then(|it| time(&it));
        self.author = match word("author").as_deref() {
            Some("agent") => Author::Agent,
            Some("inbox") => Author::Inbox,
            _ => Author::User,
        };
        self.outcome = word("status").and_then(|word| Status::recorded_as(&word));
        self.dialogue = match word("dialogue").as_deref() {
            None | Some("false" | "no") => false,
            Some("true" | "yes") => true,
            Some(other) => return Err(format!("`dialogue` is `{other}`, not `true` or `false`")),
        };
        let trigger = word("trigger").map(|word| word.parse()).transpose();
        self.trigger = trigger.map_err(|problem| format!("its trigger {problem}"))?;
        if self.text.is_empty() { Err("it has no text".into()) } else { Ok(()) }
    }

    /// Stands for all that decides what runs, where and how. How the file was saved does not count.
    pub(crate) fn content(&self, repository: &Path) -> Digest {
        let (trigger, text) = (self.trigger.map_or("", Trigger::name), nfc(&self.text));
        let place = repository.as_os_str().as_encoded_bytes();
        let parts = [place, trigger.as_bytes(), &[self.dialogue.into()], text.as_bytes()];
        Digest::of(&parts.join(&0))
    }

    /// The user's own order is one that they asked for.
    pub(crate) fn urgency(&self) -> Trigger {
        self.trigger.unwrap_or(Trigger::Asked)
    }
}

/// For a file that a person made or copied, which has no id of its own.
pub(crate) fn id_from_name(path: &Path) -> String {
    id_from(nfc(&path.file_name().unwrap_or_default().to_string_lossy()).as_bytes())
}

pub(crate) fn id_from(bytes: &[u8]) -> String {
    format!("{:.10}", Digest::of(bytes))
}

pub(crate) fn title_of(text: &str) -> String {
    let line = text.lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
    let unmarked = line.trim().trim_start_matches('#');
    let title = if unmarked.starts_with(' ') { unmarked.trim() } else { line.trim() };
    match title.char_indices().nth(TITLE_CHARS) {
        Some((end, _)) => format!("{}…", &title[..end]),
        None => title.to_owned(),
    }
}

/// Obsidian's editor writes a time back without its zone.
fn time(written: &str) -> Option<Timestamp> {
    let local = || TimeZone::system().to_timestamp(written.parse::<DateTime>().ok()?).ok();
    written.parse().ok().or_else(local)
}

pub(crate) fn modified(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}

pub(crate) fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}
