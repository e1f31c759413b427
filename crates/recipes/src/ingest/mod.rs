//! Keeps a page in `wiki/` for each source in `raw/`.

mod follow;
mod pages;
mod record;
mod sources;

use std::fs;

use jiff::ToSpan;
use unclobber_base::{file, text};
use unclobber_hosts::headless::Task;
use unclobber_jobs::job::remarks::Remark;
use unclobber_jobs::{Doing, files};

use self::pages::Page;
use self::record::{Ledger, Record};
use self::sources::{Source, Sources};
use crate::{Error, Model, Step, listed};

pub(crate) const RAW: &str = "raw";
pub(crate) const WIKI: &str = "wiki";
pub(crate) const REGISTRY: &str = "wiki/.ingested";
/// How many sources the model gets at a time.
const BATCH: usize = 3;

pub fn ingest(step: Step, model: &Model) -> Result<(), Error> {
    let sources = Sources::list(step.vault);
    let mut ledger = Ledger::open(step)?;
    let mut pages = pages::read(step.vault)?;
    for problem in &sources.problems {
        (step.say)(Remark::Error(format!("{problem}; no page was removed")));
    }
    if sources.problems.is_empty() {
        follow::follow(step, &sources, &pages, &mut ledger)?;
        pages = pages::read(step.vault)?;
    }
    let due = due(step, &sources, &pages, &mut ledger);
    ledger.save()?;

    let wiki = step.vault.join(WIKI);
    fs::create_dir_all(&wiki).doing("create", &wiki)?;
    let (mut count, mut missed) = (0, Vec::new());
    for batch in due.chunks(BATCH) {
        let input: String = batch.iter().map(|source| format!("{}\n", source.name)).collect();
        let (prompt, writes) = (include_str!("../../prompts/ingest.md"), &format!("{WIKI}/**"));
        let asked = model.ask(step.vault, Task { prompt, may_explore: true, writes }, &input);
        let before = std::mem::replace(&mut pages, pages::read(step.vault)?);
        if undo_collisions(step, &sources, batch, &before, &pages)? {
            pages = pages::read(step.vault)?;
        }
        // Only a page proves that a source was ingested, whatever the model says or how it ends.
        let (old, new) = (sources.pages_of_each(&before), sources.pages_of_each(&pages));
        for source in batch {
            let (old, new) = (old.get(&*source.name), new.get(&*source.name));
            let is_written = old.map(|it| pages::digest(it)) != new.map(|it| pages::digest(it));
            match new {
                Some(own) if is_written => ledger.set(&source.name, Record::made(source, own)),
                _ if asked.is_err() => continue,
                Some(own) => {
                    let text =
                        format!("{} changed, but the model left its page as it was", source.name);
                    (step.say)(Remark::Warning(text));
                    ledger.set(&source.name, Record::made(source, own));
                }
                None => {
                    ledger.set(&source.name, Record::Deferred(step.today.saturating_add(1.day())));
                    missed.push(&source.name);
                }
            }
            count += 1;
            (step.say)(Remark::Note(format!("[{count}/{}] {}", due.len(), source.name)));
        }
        ledger.save()?;
        asked?;
    }
    let total = text::count(due.len(), "new file");
    (step.say)(Remark::Note(format!("{} of {total} got a page", due.len() - missed.len())));
    if !missed.is_empty() {
        (step.say)(Remark::Error(format!(
            "{} got no page, and comes back tomorrow",
            listed(&missed)
        )));
    }
    Ok(())
}

/// The sources to give to the model: new ones, and changed ones whose page nobody has edited.
fn due<'a>(
    step: Step,
    sources: &'a Sources,
    pages: &[Page],
    ledger: &mut Ledger,
) -> Vec<&'a Source> {
    let by_source = sources.pages_of_each(pages);
    let (mut due, mut waiting, mut edited) = (Vec::new(), Vec::new(), Vec::new());
    for source in sources.all.iter().filter(|source| source.content.is_some()) {
        let own = by_source.get(&*source.name);
        match (ledger.get(&source.name), own) {
            (Some(Record::Done { source: then, .. }), _) if then == source.content => {}
            (Some(Record::Done { pages: Some(then), .. }), Some(own))
                if then == pages::digest(own) =>
            {
                due.push(source);
            }
            (Some(Record::Done { source: Some(_), .. }), Some(_)) => {
                edited.push(&source.name);
                ledger.set(&source.name, Record::adopted(source));
            }
            // A page that the user wrote stays theirs, and one that they deleted stays deleted.
            (_, Some(_)) | (Some(Record::Done { .. }), None) => {
                ledger.set(&source.name, Record::adopted(source))
            }
            (Some(Record::Deferred(day)), None) if day > step.today => waiting.push(&source.name),
            (_, None) => due.push(source),
        }
    }
    if !edited.is_empty() {
        let names = listed(&edited);
        (step.say)(Remark::Warning(format!(
            "{names} changed, but its page has your edits and stays as it is"
        )));
    }
    if !waiting.is_empty() {
        (step.say)(Remark::Warning(format!("{} still has no page", listed(&waiting))));
    }
    due
}

/// A model that names a page after its subject may pick a name that is taken. The old page then
/// comes back, and the new one gets a number. Says whether that happened.
fn undo_collisions(
    step: Step,
    sources: &Sources,
    batch: &[&Source],
    before: &[Page],
    after: &[Page],
) -> Result<bool, Error> {
    let is_of_batch = |page: &Page| {
        sources.cited_by(page).any(|cited| batch.iter().any(|source| source.name == cited.name))
    };
    let mut has_collided = false;
    for new in after.iter().filter(|page| is_of_batch(page)) {
        let Some(old) = before.iter().find(|old| old.path == new.path && !is_of_batch(old)) else {
            continue;
        };
        if new.keeps_body_of(old) {
            continue;
        }
        let stem = new.path.file_stem().unwrap_or_default().to_string_lossy();
        let mut names = (2..).map(|number| new.path.with_file_name(format!("{stem} {number}.md")));
        let Some(free) = names.find(|name| name.symlink_metadata().is_err()) else { continue };
        files::replace(&free, &new.bytes)?;
        file::rewrite(&old.path, &new.bytes, &old.bytes).doing("write", &old.path)?;
        (step.say)(Remark::Note(format!("{} was taken, so the new page has a number", old.name)));
        has_collided = true;
    }
    Ok(has_collided)
}
