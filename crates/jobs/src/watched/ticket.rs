//! A file for each run that has not been compared yet. It is locked while the run or its watchdog
//! lives, and its time is the last moment at which the command may have been alive.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unclobber_base::{Env, StoredPath, file};
use unclobber_engine::{JobTry, Watch};
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::{SECOND, new_id};

use super::COMMAND_NAME;
use crate::files::{self, Doing, FileError};
use crate::format::Format;

#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    #[serde(default)]
    pub format: Format,
    pub id: String,
    pub folder: StoredPath,
    /// Masked, as for the log.
    pub label: String,
    pub produces: Option<StoredPath>,
    /// `None` for a run that is no job's step.
    pub step: Option<StepScope>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StepScope {
    pub job_try: JobTry,
    /// The only places that the step says it writes.
    pub writes: Option<Vec<StoredPath>>,
}

impl StepScope {
    fn places(&self) -> Option<Vec<PathBuf>> {
        Some(self.writes.as_ref()?.iter().map(|place| place.to_path_buf()).collect())
    }
}

impl Run {
    pub fn watch(&self, env: &Env) -> Watch {
        let watch =
            Watch::of_run(env.clone(), &self.folder, &self.id).producing(self.produces.as_deref());
        match &self.step {
            Some(step) => watch.of_step(step.job_try.clone(), step.places()),
            None => watch,
        }
    }

    pub fn entry(&self, kind: Kind, reason: &str) -> Entry {
        Entry {
            command: Some(self.label.clone()),
            cwd: Some(self.folder.to_string_lossy().into_owned()),
            run: Some(self.id.clone()),
            ..Entry::new(kind, COMMAND_NAME, reason)
        }
    }
}

pub struct Ticket {
    pub(super) run: Run,
    pub(super) file: File,
    path: PathBuf,
}

impl Ticket {
    pub(super) fn issue(folder: &Path, run: Run) -> Result<Self, FileError> {
        let path = folder.join(new_id()).with_extension("json");
        let create = || -> io::Result<File> {
            file::create_private_dir(folder)?;
            // It is locked before it has its name, or it could pass for that of a killed run.
            let staged = tempfile::NamedTempFile::new_in(folder)?;
            staged.as_file().lock()?;
            serde_json::to_writer(staged.as_file(), &run)?;
            Ok(staged.persist(&path)?)
        };
        Ok(Self { file: create().doing("create", &path)?, run, path })
    }

    /// Those that killed runs left in this folder. Tickets that are still held are passed over.
    pub fn abandoned(folder: &Path) -> Vec<Self> {
        Self::take_all(folder, |file| file.try_lock().is_ok())
    }

    /// For a folder whose runs have all ended. Only a watchdog can still hold a ticket there, and it
    /// is about to end, so this waits for it.
    pub fn wait_for_abandoned(folder: &Path) -> Vec<Self> {
        Self::take_all(folder, |file| file.lock().is_ok())
    }

    fn take_all(folder: &Path, lock: impl Fn(&File) -> bool) -> Vec<Self> {
        let take = |path: PathBuf| {
            path.extension().filter(|&ending| ending == "json")?;
            let (file, _) = file::open_regular(&path).ok()?;
            // Its holder may have handed it in since it was opened.
            (lock(&file) && file.metadata().ok()?.nlink() > 0).then_some(())?;
            let run = serde_json::from_reader(io::BufReader::new(&file)).ok()?;
            Some(Self { run, file, path })
        };
        files::list(folder).into_iter().flatten().filter_map(take).collect()
    }

    /// In nanoseconds since 1970, like a file's change time.
    pub(crate) fn last_alive(&self) -> i64 {
        let time = |file: fs::Metadata| file.mtime().saturating_mul(SECOND) + file.mtime_nsec();
        self.file.metadata().map_or(i64::MAX, time)
    }

    pub(super) fn hand_in(self, watch: &Watch) {
        // If this fails, the next start checks the run once more, which does no harm.
        let _ = fs::remove_file(&self.path);
        watch.discard();
    }
}
