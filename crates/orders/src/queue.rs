//! The folder of orders.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rayon::prelude::*;
use unclobber_base::Env;
use unclobber_base::path::{is_hidden, nfc};
use unclobber_config::{Config, Orders};
use unclobber_jobs::{Doing, files};
use unclobber_journal::lock::Lock;
use unclobber_journal::{Store, new_id};

use crate::dispatch::claim;
use crate::document::Document;
use crate::error::Result;
use crate::hold::HoldList;
use crate::order::{id_from_name, title_of};
use crate::projects::Projects;
use crate::{Author, Listed, Order, OrderError, Project, Status, Trigger};

const LOCK_WAIT: Duration = Duration::from_secs(120);
const SLUG_BYTES: usize = 60;

pub struct Queue {
    pub(crate) env: Env,
    pub(crate) config: Config,
    pub(crate) settings: Orders,
    pub(crate) store: Store,
    pub(crate) projects: Projects,
    pub(crate) hold_list: HoldList,
    pub(crate) folder: PathBuf,
}

/// An order that is not filed yet.
#[derive(Debug, Default, Clone)]
pub struct Draft {
    pub text: String,
    pub project: Option<String>,
    pub trigger: Option<Trigger>,
    pub dialogue: bool,
    pub author: Author,
    pub from: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Closing {
    Done,
    Rejected,
}

impl Queue {
    pub fn open(env: &Env) -> Result<Self> {
        let config = Config::load_user(env)?;
        let settings = config.orders().cloned();
        let settings = settings.ok_or_else(|| OrderError::NotSetUp(env.user_config_file()))?;
        let (folder, inbox) = (settings.folder(env), settings.inbox(env));
        let mut projects = settings.projects(env);
        projects.retain(|project| *project != folder && Some(project) != inbox.as_ref());
        Ok(Self {
            projects: Projects::new(projects, env),
            hold_list: HoldList::with(&settings.hold)?,
            store: Store::new(env),
            env: env.clone(),
            folder,
            settings,
            config,
        })
    }

    /// Files an order. If the draft has no project, it is for the one that its first line is
    /// addressed to, or else the one around the folder `here`, or else the only one that it names.
    ///
    /// This writes nothing but the order's own file.
    pub fn add(&self, mut draft: Draft, here: &Path) -> Result<Listed<'_>> {
        if draft.text.trim().is_empty() {
            return Err(OrderError::NoText);
        }
        if draft.author == Author::Agent && draft.trigger.is_none() {
            return Err(OrderError::NoTrigger);
        }
        let project = match &draft.project {
            Some(name) => Some(self.project(name, here)?),
            None => only(self.projects.labelled_in(&title_of(&draft.text)))
                .or_else(|| self.projects.around(here))
                .or_else(|| only(self.projects.mentioned_in(&draft.text))),
        };
        draft.project = project.map(|project| project.name.clone());
        let order = self.create(&new_id(), &draft, &[])?;
        Ok(self.judge(order, None, None))
    }

    /// The project that a command line names, which may do so by a path relative to `here`.
    pub fn project(&self, name: &str, here: &Path) -> Result<&Project> {
        if name.starts_with('.') {
            return self.projects.named(&here.join(name).to_string_lossy());
        }
        self.projects.named(name)
    }

    pub(crate) fn create(&self, id: &str, draft: &Draft, more: &[(&str, &str)]) -> Result<Order> {
        let mut document = Document::new(&draft.text);
        document.set("id", id);
        document.set("project", draft.project.as_deref().unwrap_or_default());
        document.set("trigger", draft.trigger.map_or("", Trigger::name));
        document.set("dialogue", &draft.dialogue.to_string());
        document.set("author", draft.author.name());
        draft.from.iter().for_each(|from| document.set("from", from));
        more.iter().for_each(|(key, value)| document.set(key, value));
        document.set("created", &format!("{:.3}", Timestamp::now()));

        let path = self.folder.join(format!("{}{id}.md", slug(&title_of(&draft.text))));
        let write = || {
            fs::create_dir_all(&self.folder)?;
            let mut staged = tempfile::NamedTempFile::new_in(&self.folder)?;
            staged.write_all(&document.to_bytes())?;
            staged.as_file().sync_all()?;
            staged.persist_noclobber(&path)?;
            fs::File::open(&self.folder)?.sync_all()
        };
        write().doing("write", &path)?;
        Ok(Order::read(path))
    }

    /// Every order, each with an id of its own.
    pub(crate) fn orders(&self) -> Result<Vec<Order>> {
        let mut paths = files::list(&self.folder)?;
        paths.retain(|path| {
            path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
                && !path.file_name().is_some_and(is_hidden)
        });
        // Of two files with one id, the copy has the longer name, and gets an id of its own below.
        paths.sort_unstable_by(|a, b| {
            let (a, b) = (a.as_os_str(), b.as_os_str());
            (a.len(), a).cmp(&(b.len(), b))
        });
        let mut orders: Vec<_> = paths.into_par_iter().map(Order::read).collect();
        let mut taken = HashSet::with_capacity(orders.len());
        for order in &mut orders {
            if !taken.insert(order.id.clone()) {
                order.id = id_from_name(&order.path);
            }
        }
        Ok(orders)
    }

    /// Every order, as the morning list has them: by section, then by urgency, then oldest first.
    pub fn list(&self) -> Result<Vec<Listed<'_>>> {
        let (approvals, orders) = rayon::join(|| self.store.approvals(), || self.orders());
        let (approvals, claims) = (approvals?, claim::statuses(&self.env)?);
        let judge = |order: Order| {
            let (approval, claim) = (approvals.get(&order.id), claims.get(&order.id).copied());
            self.judge(order, approval, claim)
        };
        let mut listed: Vec<_> = orders?.into_par_iter().map(judge).collect();
        listed
            .sort_by_cached_key(|it| (it.status.section().0, it.order.urgency(), it.order.created));
        Ok(listed)
    }

    /// The order whose id starts so.
    pub fn find(&self, id: &str) -> Result<Listed<'_>> {
        let start = id.to_ascii_lowercase();
        let mut found = self.orders()?.into_iter().filter(|order| order.id.starts_with(&start));
        match (found.next(), found.next()) {
            (Some(order), None) if !id.is_empty() => self.standing(order),
            (Some(_), Some(_)) if !id.is_empty() => Err(OrderError::AmbiguousOrder(id.into())),
            _ => Err(OrderError::UnknownOrder(id.into())),
        }
    }

    fn standing(&self, order: Order) -> Result<Listed<'_>> {
        let claim = claim::statuses(&self.env)?.remove(&order.id);
        let approval = self.store.approvals()?.remove(&order.id);
        Ok(self.judge(order, approval.as_ref(), claim))
    }

    /// Closes an order. Its file and its branch stay.
    pub fn close(&self, id: &str, closing: Closing) -> Result<Listed<'_>> {
        let status = match closing {
            Closing::Done => Status::Done,
            Closing::Rejected => Status::Rejected,
        };
        self.change(id, "closed", |document| {
            document.set("status", status.name());
            document.set("closed", &format!("{:.0}", Timestamp::now()));
        })
    }

    pub fn assign(&self, id: &str, project: &str, here: &Path) -> Result<Listed<'_>> {
        let project = self.project(project, here)?;
        self.change(id, "assigned", |document| document.set("project", &project.name))
    }

    /// Changes the file of an order that is not running, and withdraws its approval.
    fn change(
        &self,
        id: &str,
        action: &'static str,
        change: impl FnOnce(&mut Document),
    ) -> Result<Listed<'_>> {
        let _turn = self.lock()?;
        let Listed { order, status, .. } = self.find(id)?;
        if status == Status::Running {
            let reason = "it is running".into();
            return Err(OrderError::Refused { id: order.id, action, reason });
        }
        self.store.update_approvals(|approvals| approvals.remove(&order.id))?;
        self.standing(edit(&order, change)?)
    }

    /// Held while an order is chosen or changed, and never while one runs.
    pub(crate) fn lock(&self) -> Result<Lock> {
        Ok(self.store.lock(&self.folder, "unclobber order", LOCK_WAIT, |_| {})?)
    }

    pub(crate) fn missing(&self, key: &'static str) -> OrderError {
        OrderError::MissingSetting { key, file: self.env.user_config_file() }
    }
}

/// Changes an order's file as it is now. The caller holds the queue's lock.
pub(crate) fn edit(order: &Order, change: impl FnOnce(&mut Document)) -> Result<Order> {
    let mut document = Document::read(&order.path).doing("read", &order.path)?;
    // From now on, a file that a person made keeps its id and its age when it is renamed or saved.
    document.set("id", &order.id);
    if document.get("created").is_none() {
        document.set("created", &format!("{:.0}", order.created));
    }
    change(&mut document);
    files::replace(&order.path, &document.to_bytes())?;
    Ok(Order::read(order.path.clone()))
}

fn only(projects: Vec<&Project>) -> Option<&Project> {
    projects.first().copied().filter(|_| projects.len() == 1)
}

/// The title's first words, each followed by a hyphen.
fn slug(title: &str) -> String {
    let (title, mut slug) = (nfc(title).to_lowercase(), String::new());
    for word in title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.len() + word.len() > SLUG_BYTES {
            break;
        }
        slug.extend([word, "-"]);
    }
    slug
}
