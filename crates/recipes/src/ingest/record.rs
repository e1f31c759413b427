//! What is remembered about each source, as its verdict in the registry.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::civil::Date;
use unclobber_base::Digest;
use unclobber_base::path::nfc;
use unclobber_jobs::registry::{Mark, Registry, RegistryError};

use super::REGISTRY;
use super::pages::{self, Page};
use super::sources::Source;
use crate::Step;

const GONE: &str = "gone";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Record {
    Done {
        /// The source's content at the time. A registry that was kept by hand has none.
        source: Option<Digest>,
        /// Its pages as the model left them. `None` for pages that are the user's.
        pages: Option<Digest>,
    },
    /// The model wrote no page, and is asked again on this day.
    Deferred(Date),
    /// The source was deleted and its pages were removed, so any page that still cites it was
    /// brought back on purpose.
    Gone,
}

impl Record {
    pub fn made(source: &Source, pages: &[&Page]) -> Self {
        Self::Done { source: source.content, pages: Some(pages::digest(pages)) }
    }

    pub fn adopted(source: &Source) -> Self {
        Self::Done { source: source.content, pages: None }
    }

    fn of(mark: Mark) -> Self {
        let digest = |label| {
            let mut words = mark.verdict.split(' ');
            words.find_map(|word| Digest::from_hex(word.strip_prefix(label)?))
        };
        match mark.until {
            Some(day) => Self::Deferred(day),
            None if mark.verdict == GONE => Self::Gone,
            None => Self::Done { source: digest("source:"), pages: digest("pages:") },
        }
    }

    fn verdict(self) -> String {
        let labelled = |label, digest: Option<Digest>| {
            digest.map(|it| format!(" {label}:{it}")).unwrap_or_default()
        };
        match self {
            Self::Done { source, pages } => {
                format!("done{}{}", labelled("source", source), labelled("pages", pages))
            }
            Self::Deferred(_) => "no page".into(),
            Self::Gone => GONE.into(),
        }
    }
}

/// The registry, with changes that are not saved yet.
pub(super) struct Ledger {
    path: PathBuf,
    today: Date,
    /// By the source's name, composed.
    records: BTreeMap<String, Record>,
    changed: Vec<String>,
}

impl Ledger {
    pub fn open(step: Step) -> Result<Self, RegistryError> {
        let (records, changed) = Default::default();
        let mut ledger =
            Self { path: step.vault.join(REGISTRY), today: step.today, records, changed };
        let stored = ledger.registry().read()?;
        let marks = ledger.registry().parse(&stored)?;
        let record = |(name, mark)| (String::from_utf8_lossy(name).into_owned(), Record::of(mark));
        ledger.records = marks.iter().map(record).collect();
        Ok(ledger)
    }

    fn registry(&self) -> Registry<'_> {
        Registry { path: &self.path, today: self.today, limit: usize::MAX }
    }

    pub fn get(&self, source: &str) -> Option<Record> {
        self.records.get(&*nfc(source)).copied()
    }

    /// Those of a source that is done: its own, and that of its pages.
    pub fn digests(&self, source: &str) -> (Option<Digest>, Option<Digest>) {
        match self.get(source) {
            Some(Record::Done { source, pages }) => (source, pages),
            _ => (None, None),
        }
    }

    pub fn set(&mut self, source: &str, record: Record) {
        if self.records.insert(nfc(source).into(), record) != Some(record) {
            self.changed.push(nfc(source).into());
        }
    }

    pub fn save(&mut self) -> Result<(), RegistryError> {
        let changed = std::mem::take(&mut self.changed);
        let verdicts: Vec<_> =
            changed.iter().map(|name| (name, self.records[name].verdict())).collect();
        let marks = verdicts.iter().map(|(name, verdict)| {
            let until =
                if let Record::Deferred(day) = self.records[*name] { Some(day) } else { None };
            (name.as_bytes(), Mark { until, verdict })
        });
        if changed.is_empty() { Ok(()) } else { self.registry().mark_each(marks).map(drop) }
    }
}
