//! An SQLite database is whole only with the journal that it had, and any other corrupts it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use unclobber_journal::history::{Operation, Version};
use unclobber_observe::sqlite;

use super::steps::Wishes;
use super::{Expected, Goal, Plan, Source, Subject, Wanted};
use crate::Result;
use crate::disk::Survey;

/// The index of the write-ahead log, which SQLite makes again.
const INDEX_ENDING: &str = "-shm";

impl Plan<'_> {
    /// Gives each database that returns the journals of that time, and no others.
    pub(super) fn add_database_journals(
        &mut self,
        wishes: &mut Wishes,
        sources: &[Operation],
        survey: &mut Survey,
    ) -> Result<()> {
        let returning = wishes.iter().filter(|(_, (wanted, _))| match wanted {
            Wanted::Content(version, source) => {
                *source != Source::InPlace && self.is_database(version)
            }
            _ => false,
        });
        let databases: Vec<PathBuf> = returning.map(|(path, _)| path.clone()).collect();
        let (mut goals, mut by_path) = (Vec::new(), HashMap::<&Path, Vec<_>>::new());
        for source in sources.iter().filter(|_| !databases.is_empty()) {
            for file in &source.files {
                by_path.entry(&file.path).or_default().push((file, source));
            }
        }
        for database in databases {
            for ending in sqlite::JOURNAL_ENDINGS.into_iter().chain([INDEX_ENDING]) {
                let path = sqlite::with_ending(&database, ending);
                if wishes.contains_key(&path) {
                    continue;
                }
                survey.add([&*path])?;
                let changes = by_path.remove(&*path).unwrap_or_default();
                let left = changes
                    .last()
                    .map_or(Expected::Nothing, |(file, it)| Expected::after(file, it));
                let is_newer = survey.get(&path).is_some_and(|it| it.size > 0 && !left.admits(&it));
                if is_newer && ending != INDEX_ENDING {
                    let why = format!("has changed since, in its {ending} file");
                    self.conflicts.insert(Subject::Path(database.clone()), why);
                }
                let old = changes.first().and_then(|(file, _)| file.before.clone());
                goals.push(Goal::new(
                    path,
                    old.filter(|_| ending != INDEX_ENDING),
                    Expected::Anything,
                ));
            }
        }
        wishes.extend(self.find_contents(&goals, survey)?);
        Ok(())
    }

    /// A program that has a database open goes on from its own idea of the log, and writes that over
    /// the rows that returned. If the plan is forced, it gets a file to itself to do so in.
    pub(super) fn spare_open_databases(&mut self, wishes: &mut Wishes, survey: &Survey) {
        let is_in_place = |wanted: &Wanted| matches!(wanted, Wanted::Content(_, Source::InPlace));
        let changing = wishes.iter().filter(|(_, (wanted, _))| !is_in_place(wanted));
        let databases = changing.map(|(path, _)| sqlite::database_of(path).unwrap_or(path));
        let has_whole_pages = |it: &&Path| {
            survey.get(it).is_some_and(|it| it.size.is_multiple_of(sqlite::SMALLEST_PAGE))
        };
        let open: BTreeSet<PathBuf> = databases
            .filter(has_whole_pages)
            .filter(|it| sqlite::is_in_use(it))
            .map(Into::into)
            .collect();
        for database in open {
            let why = "is open in a running program, which would overwrite it; stop that, then force this";
            let files = ["", INDEX_ENDING].into_iter().chain(sqlite::JOURNAL_ENDINGS);
            let files = files.map(|ending| sqlite::with_ending(&database, ending));
            for path in files.filter(|path| wishes.contains_key(path)) {
                self.conflicts.insert(Subject::Path(path), why.into());
            }
            if let Some((Wanted::Content(_, source @ Source::InPlace), _)) =
                wishes.get_mut(&database)
            {
                *source = Source::Saved;
            }
        }
    }

    fn is_database(&self, version: &Version) -> bool {
        version.size.is_multiple_of(sqlite::SMALLEST_PAGE)
            && self.contents.starts_with(version, sqlite::MAGIC)
    }
}
