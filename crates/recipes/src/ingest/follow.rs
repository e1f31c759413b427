//! Has the pages follow their sources: to a new name, or out of the wiki.

use std::collections::HashMap;
use std::path::Path;

use unclobber_base::text::Encoding;
use unclobber_base::{file, text};
use unclobber_jobs::job::remarks::Remark;
use unclobber_jobs::{Doing, Undoable, files};
use unclobber_markdown::{Citation, citations};

use super::RAW;
use super::pages::{self, Page};
use super::record::{Ledger, Record};
use super::sources::{Source, Sources, in_vault};
use crate::{Error, Step, folded, listed};

/// What the journal calls these changes.
const COMMAND: &str = "recipe ingest";

pub(super) fn follow(
    step: Step,
    sources: &Sources,
    pages: &[Page],
    ledger: &mut Ledger,
) -> Result<(), Error> {
    let missing = |citation: &Citation| missing_source(step.vault, sources, ledger, citation);
    // Each page that cites a missing source, with that source's name at the citation's index.
    let affected: Vec<(&Page, Vec<Option<String>>)> = pages
        .iter()
        .map(|page| (page, page.citations.iter().map(missing).collect::<Vec<_>>()))
        .filter(|(_, missing)| missing.iter().any(Option::is_some))
        .collect();
    if affected.is_empty() {
        return Ok(());
    } else if sources.all.is_empty() {
        // A folder that is not mounted or not synchronised looks just like this.
        (step.say)(Remark::Error(format!("{RAW}/ is empty; no page was removed")));
        return Ok(());
    }
    let by_source = sources.pages_of_each(pages);
    let unclaimed: Vec<&Source> =
        sources.all.iter().filter(|it| !by_source.contains_key(&*it.name)).collect();
    let names = affected.iter().flat_map(|(_, missing)| missing.iter().flatten());
    let renames: HashMap<&str, &Source> =
        names.filter_map(|name| Some((&**name, new_name(name, &unclaimed, ledger)?))).collect();

    let (mut redirection, mut removal) = (Undoable::open(step.env)?, Undoable::open(step.env)?);
    let (mut orphans, mut gone, mut staying) = (Vec::new(), Vec::new(), Vec::new());
    for (page, missing) in &affected {
        let renamed: Vec<_> =
            missing.iter().map(|name| renames.get(name.as_deref()?).copied()).collect();
        let is_known_gone =
            missing.iter().flatten().all(|name| ledger.get(name) == Some(Record::Gone));
        // A source that was never seen may be a typing error or a pattern, and has not gone.
        let was_never_seen = missing.iter().flatten().any(|name| ledger.get(name).is_none());
        if renamed.iter().any(Option::is_some) {
            redirection.keep(&page.path)?;
            let new = redirect(step, page, &renamed)?;
            let pairs = missing.iter().zip(renamed).filter_map(|(old, new)| old.as_ref().zip(new));
            for (old, source) in pairs {
                let (content, as_made) = ledger.digests(old);
                let is_unedited = as_made == Some(pages::digest(&[page]));
                let pages = is_unedited.then(|| pages::digest(&[&new]));
                ledger.set(&source.name, Record::Done { source: content, pages });
            }
        } else if is_known_gone || was_never_seen || missing.iter().any(Option::is_none) {
            staying.push(&page.name);
        } else {
            gone.extend(missing.iter().flatten().map(String::as_str));
            // An undo of the whole job also reverts the registry, so the journal is asked
            // whether the user has brought this page back.
            if removal.was_removed_by(COMMAND, &page.path)? {
                staying.push(&page.name);
            } else {
                removal.keep(&page.path)?;
                orphans.push(*page);
            }
        }
    }
    if !renames.is_empty() {
        redirection.record_as_it_is_now(COMMAND)?;
    }
    if !staying.is_empty() {
        (step.say)(Remark::Note(format!("kept, though a source is gone: {}", listed(&staying))));
    }
    remove(step, &orphans, removal)?;
    // A new file under one of these names is a new source.
    gone.into_iter().chain(renames.into_keys()).for_each(|name| ledger.set(name, Record::Gone));
    Ok(ledger.save()?)
}

/// The name of the file in `raw/` that a citation meant, if that file is no longer there.
fn missing_source(
    vault: &Path,
    sources: &Sources,
    ledger: &Ledger,
    citation: &Citation,
) -> Option<String> {
    let name = in_vault(citation);
    if !sources.meant_by(citation).is_empty() || vault.join(name).symlink_metadata().is_ok() {
        return None;
    }
    let forms = [
        name.to_owned(),
        format!("{name}.md"),
        format!("{RAW}/{name}"),
        format!("{RAW}/{name}.md"),
    ];
    let known = forms.into_iter().find(|form| ledger.get(form).is_some());
    // Any other source, such as a web address, is not ours to check.
    known.or_else(|| name.strip_prefix(RAW)?.starts_with('/').then(|| name.to_owned()))
}

/// The source without a page that has the old one's content, or else the only new one with its
/// last name.
fn new_name<'a>(old: &str, unclaimed: &[&'a Source], ledger: &Ledger) -> Option<&'a Source> {
    let content = ledger.digests(old).0;
    let old = folded(old);
    let same_content =
        unclaimed.iter().find(|source| content.is_some() && source.content == content);
    let mut namesakes = unclaimed
        .iter()
        .filter(|source| source.folded.rsplit('/').next() == old.rsplit('/').next());
    same_content.or_else(|| namesakes.next().filter(|_| namesakes.next().is_none())).copied()
}

/// Points each of a page's citations that has a new name at that name.
fn redirect(step: Step, page: &Page, renamed: &[Option<&Source>]) -> Result<Page, Error> {
    let (encoding, mut note) = (Encoding::of(&page.bytes), text::decode(&page.bytes).into_owned());
    let is_text = encoding.encode(&note) == page.bytes;
    for (index, source) in
        renamed.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)))
    {
        if let Some(citation) = citations(&note).get(index) {
            note = citation.redirect(&note, &source.name);
            (step.say)(Remark::Note(format!("the source of {} is now {}", page.name, source.name)));
        }
    }
    let bytes = encoding.encode(&note);
    let rewrite = || match file::read(&page.path)? {
        _ if !is_text => Err(std::io::Error::other("it is not UTF-8")),
        found if found == page.bytes => file::rewrite(&page.path, &found, &bytes),
        _ => Err(std::io::Error::other("another program changed it just now")),
    };
    rewrite().doing("write", &page.path)?;
    Ok(Page {
        path: page.path.clone(),
        name: page.name.clone(),
        citations: citations(&note),
        bytes,
    })
}

fn remove(step: Step, orphans: &[&Page], removal: Undoable) -> Result<(), Error> {
    if orphans.is_empty() {
        return Ok(());
    }
    let id = removal.record_removal(COMMAND)?;
    let names: Vec<_> = orphans.iter().map(|page| &page.name).collect();
    let names = listed(&names);
    (step.say)(Remark::Warning(format!(
        "removed {names}, whose source is gone; `unclobber undo {id}` brings it back for good"
    )));
    Ok(orphans.iter().try_for_each(|page| files::remove(&page.path))?)
}
