//! Files what arrives in the drop box, with no model.
//!
//! No system says for certain that a file is whole. So a file is read once it has rested for a
//! moment, and then stays where it is for a while: if it grows after all, its order grows with it.
//! Only then does it move to `.filed`. A Maildir is its mail program's, and is never changed.

mod arrivals;
mod ledger;
mod mail;
mod message;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use unclobber_base::{Digest, file, sys};
use unclobber_jobs::Doing;

use self::arrivals::{Arrival, Kind};
use self::ledger::{Filed, Ledger};
use self::message::{MAX_NOTE_BYTES, Message, TOO_LONG};
use crate::document::Document;
use crate::error::Result;
use crate::order::{id_from, lossy};
use crate::queue::edit;
use crate::{Listed, Order, Queue};

/// How long a file must have rested to be read, and to be moved away.
const READ_AFTER: Duration = Duration::from_secs(2);
const MOVE_AFTER: Duration = Duration::from_secs(10 * 60);
const FILED_FOLDER: &str = ".filed";

#[derive(Debug, Default, Serialize)]
pub struct Sorted<'a> {
    /// The orders that are new, or have grown.
    pub filed: Vec<Listed<'a>>,
    pub left: Vec<Left>,
}

/// A file that stays in the drop box without an order.
#[derive(Debug, Serialize)]
pub struct Left {
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub reason: String,
}

impl Queue {
    /// The files in the drop box that have no order yet.
    pub fn unfiled(&self) -> Result<Vec<PathBuf>> {
        let Some(inbox) = self.settings.inbox(&self.env) else { return Ok(Vec::new()) };
        let (ledger, arrivals) = (Ledger::load(&self.env)?, arrivals::list(&inbox, &self.folder)?);
        let unfiled = arrivals.into_iter().filter(|arrival| ledger.entry_of(arrival).is_none());
        Ok(unfiled.map(|arrival| arrival.path).collect())
    }

    pub fn sort(&self) -> Result<Sorted<'_>> {
        let inbox = self.settings.inbox(&self.env).ok_or_else(|| self.missing("inbox"))?;
        let arrivals = arrivals::list(&inbox, &self.folder)?;
        let files = || arrivals.iter().filter(|arrival| arrival.kind != Kind::Delivered);
        let youngest = files().map(|arrival| arrival.stamp.age()).min();
        std::thread::sleep(READ_AFTER.saturating_sub(youngest.unwrap_or(READ_AFTER)));
        let open = youngest.map(|_| sys::open_for_writing(&inbox)).unwrap_or_default();

        let _turn = self.lock()?;
        let mut sorter = Sorter {
            queue: self,
            ledger: Ledger::load(&self.env)?,
            orders: Orders::default(),
            sorted: Sorted::default(),
            open,
        };
        self.orders()?.into_iter().for_each(|order| sorter.orders.insert(order));
        // An order's id comes from its source, so a sort that ends before the ledger is saved
        // files nothing a second time.
        arrivals.iter().try_for_each(|arrival| sorter.take(arrival))?;
        sorter.ledger.save(&self.env)?;
        let moved = files().try_for_each(|arrival| sorter.move_away(arrival, &inbox));
        sorter.ledger.save(&self.env)?;
        moved?;
        Ok(sorter.sorted)
    }
}

struct Sorter<'a> {
    queue: &'a Queue,
    ledger: Ledger,
    orders: Orders,
    /// The files that a process is writing.
    open: Vec<PathBuf>,
    sorted: Sorted<'a>,
}

/// The orders, found by id or by text without a search.
#[derive(Default)]
struct Orders {
    by_id: HashMap<String, Order>,
    ids_by_text: HashMap<Digest, Vec<String>>,
}

impl Orders {
    fn insert(&mut self, order: Order) {
        let text = Digest::of(order.text.as_bytes());
        self.ids_by_text.entry(text).or_default().push(order.id.clone());
        self.by_id.insert(order.id.clone(), order);
    }

    fn open_with_text(&self, text: Digest) -> impl Iterator<Item = &Order> {
        let ids = self.ids_by_text.get(&text).into_iter().flatten();
        // An order that has grown is still listed under its old text.
        ids.filter_map(|id| self.by_id.get(id)).filter(move |order| {
            order.outcome.is_none() && Digest::of(order.text.as_bytes()) == text
        })
    }
}

impl Sorter<'_> {
    fn take(&mut self, arrival: &Arrival) -> Result<()> {
        if self.ledger.entry_of(arrival).is_some() {
            return Ok(());
        }
        match self.read(arrival) {
            Ok((bytes, message)) => {
                let (order, text) = (self.file(arrival, &bytes, &message)?, text_digest(&message));
                self.ledger.mails.extend(message.identity.map(|it| id_from(it.as_bytes())));
                let filed = Filed { order, stamp: arrival.stamp, bytes: Digest::of(&bytes), text };
                self.ledger.files.insert(arrival.name.clone(), filed);
            }
            // Another sort, or its owner, has taken it away.
            Err(_) if !arrival.path.is_symlink() && !arrival.path.exists() => {}
            Err(reason) => self.sorted.left.push(Left { path: arrival.path.clone(), reason }),
        }
        Ok(())
    }

    fn read(&self, arrival: &Arrival) -> Result<(Vec<u8>, Message), String> {
        if arrival.kind == Kind::Other || arrival.path.is_symlink() {
            return Err("it is not a .txt, .md or .eml file".into());
        } else if arrival.kind == Kind::Note && arrival.stamp.size > MAX_NOTE_BYTES {
            return Err(TOO_LONG.into());
        }
        let bytes = file::read(&arrival.path).map_err(|error| error.to_string())?;
        if !self.is_at_rest(arrival) {
            return Err("it is still being written".into());
        }
        let message = Message::read(arrival, &bytes, &self.queue.projects)?;
        Ok((bytes, message))
    }

    fn is_at_rest(&self, arrival: &Arrival) -> bool {
        arrival.is_unchanged() && !self.open.contains(&arrival.path)
    }

    /// Returns the id of the order that holds the message from now on.
    fn file(&mut self, arrival: &Arrival, bytes: &[u8], message: &Message) -> Result<String> {
        let (draft, text) = (&message.draft, text_digest(message));
        let earlier = self.ledger.files.get(&arrival.name).filter(|it| it.is_start_of(bytes));
        if let Some(earlier) = earlier.filter(|earlier| earlier.text == text) {
            return Ok(earlier.order.clone());
        }
        // The same note may be dropped again next month, and is then a new order.
        let dropped = || format!("{:?} {text} {:?}", arrival.stamp.modified, draft.project);
        let id = id_from(message.identity.clone().unwrap_or_else(dropped).as_bytes());
        let may_have_twin = message.identity.is_none() || earlier.is_some();
        let twin = || {
            self.orders.open_with_text(text).find(|it| may_have_twin && it.project == draft.project)
        };
        if let Some(known) = self.orders.by_id.get(&id).or_else(twin) {
            return Ok(known.id.clone());
        } else if self.ledger.mails.contains(&id) {
            return Ok(id);
        }
        let untouched = earlier.and_then(|earlier| {
            let mut unchanged = self.orders.open_with_text(earlier.text);
            unchanged.find(|order| order.id == earlier.order && order.reports.is_empty())
        });
        let order = match untouched {
            Some(order) => edit(order, |document| {
                document.set_text(&draft.text);
                // Its properties may not have been whole before.
                draft.trigger.iter().for_each(|trigger| document.set("trigger", trigger.name()));
                document.set("dialogue", &(order.dialogue || draft.dialogue).to_string());
                if let (None, Some(project)) = (&order.project, &draft.project) {
                    document.set("project", project);
                }
            })?,
            None => self.queue.create(&id, draft, &[("source", &arrival.name)])?,
        };
        let id = order.id.clone();
        self.orders.insert(order.clone());
        self.sorted.filed.push(self.queue.judge(order, None, None));
        Ok(id)
    }

    /// The original is kept, since it may hold more than its order does, such as attachments.
    fn move_away(&mut self, arrival: &Arrival, inbox: &Path) -> Result<()> {
        let is_due = arrival.stamp.age() >= MOVE_AFTER && self.is_at_rest(arrival);
        let Some(filed) = self.ledger.entry_of(arrival).filter(|_| is_due) else { return Ok(()) };
        let folder = inbox.join(FILED_FOLDER).join(&filed.order);
        let kept = folder.join(arrival.path.file_name().unwrap_or_default());
        // A file that this replaces has the same name and order, and so the same text.
        let moved = fs::create_dir_all(&folder).and_then(|()| fs::rename(&arrival.path, kept));
        moved.doing("move", &arrival.path)?;
        self.ledger.files.remove(&arrival.name);
        Ok(())
    }
}

/// Of the message's text as an order's file gives it back.
fn text_digest(message: &Message) -> Digest {
    Digest::of(Document::new(&message.draft.text).text_and_reports().0.as_bytes())
}
