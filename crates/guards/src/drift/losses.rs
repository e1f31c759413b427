//! `loss`: puts what a call really did in home and the vaults to the same rules as a prediction.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use unclobber_base::path::resolve;
use unclobber_base::{Digest, file, quote, text};
use unclobber_config::{Level, Rule};
use unclobber_effects::{Change, Effect};
use unclobber_protocol::Payload;
use unclobber_repo::snapshot::{FileChange, FileState};
use unclobber_repo::{Repo, Standing, disposable};
use unclobber_rules::content::{self, Rewrite};
use unclobber_rules::lines::{self, LineDiff, Multiset};
use unclobber_rules::net::How;
use unclobber_rules::{Doomed, Facts, Finding, Place, Worth, place};
use unclobber_store::history::{After, Committed, Record, Replaced, Version};
use unclobber_store::{Property, mask};

use super::baseline::Observed;
use super::blame::{Blame, Timeline};
use super::call::Call;
use super::mismatch;
use crate::keeping::{Archive, version};
use crate::{GuardError, Situation};

/// How much old content is in memory at a time.
const BATCH_BYTES: u64 = 16 << 20;
const MAX_COMPARED_BYTES: u64 = 128 << 20;
const ADVICE: &str = "If the loss was not intended, restore first and then make the change another way. If it was, tell the user.";

/// A change that may be this session's.
pub struct Changed<'a> {
    pub change: &'a FileChange,
    pub blame: Blame,
    /// `None` for a file that was compared by itself.
    pub observed: Option<&'a Observed>,
    /// Committed files that changed were written here, and not brought by a switch or a pull.
    pub is_written: bool,
}

#[derive(Default)]
pub struct Judged {
    pub findings: Vec<(Blame, Finding)>,
    /// Each path that a deleted file's content turned up at, with where it came from.
    pub moves: HashMap<PathBuf, PathBuf>,
}

pub fn is_written_here(observed: &Observed) -> bool {
    !observed.difference.has_moved
        || Repo::at(&observed.root).is_some_and(|repo| repo.last_moved_by_commit())
}

fn is_committed(state: Option<FileState>) -> bool {
    state.is_some_and(|state| state.standing == Standing::Committed)
}

impl Changed<'_> {
    fn old_file(&self) -> Option<FileState> {
        self.change.old.filter(|old| old.is_regular() && old.size > 0 && !old.is_program)
    }

    /// git swapped one committed content for another, or for none.
    pub fn is_checkout(&self) -> bool {
        !self.is_written
            && [self.change.old, self.change.new]
                .into_iter()
                .all(|state| state.is_none_or(|state| state.is_folder()) || is_committed(state))
    }

    fn old_version(&self) -> Option<Version> {
        let commit = self.observed.filter(|_| is_committed(self.change.old)).and_then(|observed| {
            let (id, git_dir) = observed.commit.clone()?;
            Some(Committed {
                git_dir,
                id,
                path: self.change.path.strip_prefix(&observed.root).ok()?.into(),
            })
        });
        Some(version(&self.change.old?, commit))
    }

    fn new_content(&self, archive: &Archive) -> Option<Vec<u8>> {
        let new =
            self.change.new.filter(|new| new.is_regular() && new.size <= MAX_COMPARED_BYTES)?;
        let copied = new
            .digest
            .filter(|_| new.is_copied)
            .and_then(|digest| archive.copies.get(digest).ok()?);
        copied.or_else(|| file::read(&self.change.path).ok())
    }
}

pub fn judge(changed: &[Changed], call: &Call, situation: &Situation, archive: &Archive) -> Judged {
    let mut judged = Judged::default();
    let changed: Vec<_> = changed.iter().filter(|file| !file.is_checkout()).collect();
    let arrivals: HashMap<Digest, &Path> =
        changed.iter().filter_map(|file| Some((new_digest(file)?, &*file.change.path))).collect();
    let arrived_sizes: HashSet<u64> =
        changed.iter().filter_map(|file| Some(file.change.new?.size)).collect();
    let pool = OnceCell::new();
    let pooled = || {
        content::line_pool(
            changed
                .iter()
                .filter(|file| {
                    file.change.new.map(|new| new.size) > file.change.old.map(|old| old.size)
                })
                .filter_map(|file| file.new_content(archive)),
        )
    };
    let is_elsewhere = |line| pool.get_or_init(pooled).contains(line);
    let mut doomed: Vec<(Blame, Doomed)> = Vec::new();
    let mut scripts_left = mismatch::MAX_SCRIPTS;

    let needs_old = |file: &Changed| {
        file.old_file().is_some_and(|old| {
            file.change.new.is_some()
                || file.change.path.extension().is_some_and(|kind| kind == "json")
                || (old.digest.is_none() && arrived_sizes.contains(&old.size))
        })
    };
    for_each_with_old(&changed, archive, needs_old, |file, before| {
        let (path, new) = (&*file.change.path, file.change.new.filter(FileState::is_regular));
        let after = file.new_content(archive);
        let mut found = Vec::new();
        if !call.predicts(path) {
            found.extend(judge_place(file, before.as_deref(), after.as_deref(), call, situation));
        }
        if let Some(after) = &after {
            found.extend(mismatch::of_content(
                path,
                before.as_deref(),
                after,
                call,
                situation,
                &mut scripts_left,
            ));
        }
        let digest =
            file.old_file().and_then(|old| old.digest).or(before.as_deref().map(Digest::of));
        let moved_to =
            digest.and_then(|digest| arrivals.get(&digest)).filter(|arrival| **arrival != path);
        judged.moves.extend(moved_to.map(|arrival| (arrival.to_path_buf(), path.to_owned())));
        let is_foreseen = moved_to.is_some()
            || call.has_cleared(file.change)
            || !content::is_worth_protecting(path, situation);
        if let Some(old) =
            file.old_file().filter(|old| !is_foreseen && old.standing != Standing::Conflicted)
        {
            let worth = if old.standing == Standing::Committed {
                Worth::Replaceable
            } else {
                Worth::Unique
            };
            let gone = Doomed {
                digest: digest.or(Some(Property::size_mark(old.size))),
                index_survives: true,
                ..Doomed::new(path.into(), old.size, worth)
            };
            match (new, &before, &after) {
                (None, ..) if is_output(file, old, situation) => {}
                (None, ..) => doomed.push((file.blame, gone)),
                (Some(_), ..) if call.brings_content && old.standing == Standing::Committed => {}
                (Some(new), ..)
                    if is_reverted(file, old, new, before.as_deref(), after.as_deref()) =>
                {
                    doomed.push((file.blame, Doomed { is_revert: true, ..gone }))
                }
                (Some(new), ..) if call.brings_content && new.standing == Standing::Conflicted => {}
                (Some(_), Some(before), Some(after)) => {
                    found.extend(
                        content::judge_rewrite(
                            &Rewrite {
                                path,
                                how: How::Measured,
                                before,
                                after,
                                is_elsewhere: &is_elsewhere,
                            },
                            situation,
                        )
                        .into_iter()
                        .take(1),
                    );
                }
                // Too large to have been copied, so its size is all there is to go by.
                (Some(new), ..) if new.size < old.size / 2 && !is_output(file, old, situation) => {
                    doomed.push((file.blame, gone))
                }
                (Some(_), ..) => {}
            }
        }
        judged.findings.extend(
            found
                .into_iter()
                .filter_map(|finding| Some((file.blame, as_loss(finding, call, situation)?))),
        );
    });
    if let Some(before) = &call.user_settings {
        let (path, after) = super::call::user_settings(situation);
        let weakened = place::judge_settings(&path, before, &after, situation)
            .filter(|_| !call.predicts(&resolve(&path)));
        judged.findings.extend(
            weakened.and_then(|finding| Some((Blame::Ours, as_loss(finding, call, situation)?))),
        );
    }
    for blame in [Blame::Ours, Blame::Doubtful, Blame::Unlikely] {
        let files: Vec<_> = doomed
            .iter()
            .filter(|(known, _)| *known == blame)
            .map(|(_, file)| file.clone())
            .collect();
        let found = content::judge_doomed(&files, situation).into_iter();
        judged
            .findings
            .extend(found.filter_map(|finding| Some((blame, as_loss(finding, call, situation)?))));
    }
    judged
}

/// A committed file that was moved has no digest in the snapshot, so it is read.
fn new_digest(file: &Changed) -> Option<Digest> {
    let new = file.change.new.filter(|new| new.is_regular() && new.size > 0)?;
    new.digest.or_else(|| {
        (file.change.old.is_none() && new.size <= BATCH_BYTES)
            .then(|| Digest::of_entry(&file.change.path).ok())?
    })
}

/// Visits each change with the file's old content, which git is asked for a batch at a time.
fn for_each_with_old(
    changed: &[&Changed],
    archive: &Archive,
    needs_old: impl Fn(&Changed) -> bool,
    mut visit: impl FnMut(&Changed, Option<Vec<u8>>),
) {
    let size = |file: &Changed| file.change.old.map_or(0, |old| old.size);
    let is_wanted = |file: &Changed| needs_old(file) && size(file) <= MAX_COMPARED_BYTES;
    let mut bytes = 0;
    let fits = |a: &&Changed, b: &&Changed| {
        let is_same_batch = a.observed.map(std::ptr::from_ref)
            == b.observed.map(std::ptr::from_ref)
            && bytes + size(b) < BATCH_BYTES;
        bytes = if is_same_batch { bytes + size(b) } else { 0 };
        is_same_batch
    };
    for batch in changed.chunk_by(fits) {
        let in_git = batch.iter().filter(|file| {
            is_wanted(file)
                && file
                    .change
                    .old
                    .is_some_and(|old| old.standing == Standing::Committed && !old.is_copied)
        });
        let paths: Vec<&Path> = in_git.map(|file| &*file.change.path).collect();
        let stored = batch[0].observed.and_then(|observed| {
            Repo::at(&observed.root)?.files_at(&observed.commit.as_ref()?.0, &paths).ok()
        });
        let mut stored: HashMap<_, _> =
            paths.iter().copied().zip(stored.unwrap_or_default()).collect();
        for file in batch {
            let as_on_disk = stored
                .remove(&*file.change.path)
                .flatten()
                .filter(|bytes| bytes.len() as u64 == size(file));
            visit(
                file,
                as_on_disk.or_else(|| {
                    archive.content(&file.old_version().filter(|_| is_wanted(file))?).ok()
                }),
            );
        }
    }
}

fn is_output(file: &Changed, old: FileState, situation: &Situation) -> bool {
    let top = file.observed.map_or(&*situation.home, |observed| &observed.root);
    matches!(old.standing, Standing::Untracked | Standing::Ignored)
        && disposable::is_output(&file.change.path, top, old.standing == Standing::Ignored)
}

/// Whether uncommitted changes gave way to what git has, as opposed to being committed.
fn is_reverted(
    file: &Changed,
    old: FileState,
    new: FileState,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
) -> bool {
    let Some(observed) = file
        .observed
        .filter(|_| old.standing != Standing::Committed && new.standing == Standing::Committed)
    else {
        return false;
    };
    if !observed.difference.has_moved {
        return true;
    }
    let base = observed
        .commit
        .as_ref()
        .and_then(|(id, _)| Repo::at(&observed.root)?.show(id, &file.change.path).ok())
        .unwrap_or_default();
    let (Some(before), Some(after)) = (before, after) else { return !file.is_written };
    let (base_text, before_text) = (text::decode(&base), text::decode(before));
    let kept: Multiset = lines::words(&text::decode(after)).collect();
    let known: Multiset = lines::words(&base_text).collect();
    let added = LineDiff::new(&base_text, &before_text).added;
    let (survived, gone): (Vec<_>, Vec<_>) = added
        .iter()
        .flat_map(|line| lines::words(line.text))
        .filter(|word| !known.contains(*word))
        .partition(|word| kept.contains(*word));
    before != after && (after == base || gone.len() > survived.len())
}

/// Zones, locks and the guards' own files, for a change that no prediction named.
fn judge_place(
    file: &Changed,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
    call: &Call,
    situation: &Situation,
) -> Vec<Finding> {
    let (path, is_folder) = (
        &*file.change.path,
        file.change.new.or(file.change.old).is_some_and(|state| state.is_folder()),
    );
    let is_ignored = file
        .change
        .new
        .or(file.change.old)
        .is_some_and(|state| state.standing == Standing::Ignored);
    if is_folder
        || (call.brings_content && (is_committed(file.change.old) || is_committed(file.change.new)))
        || file
            .change
            .old
            .zip(file.change.new)
            .is_some_and(|(old, new)| old.digest.is_some() && old.digest == new.digest)
    {
        return Vec::new();
    }
    let locks = call.locks.iter().map(|lock| lock.to_path_buf()).collect();
    let effect = Effect {
        path: path.into(),
        change: if file.change.new.is_some() { Change::Edit(None) } else { Change::Delete },
        locks,
    };
    let mut findings = place::judge_measured(&effect, before, after, situation);
    // A cache that a test run leaves behind needs nobody's approval.
    findings.retain(|finding| {
        !(is_ignored && finding.rule == Rule::Zone.name() && finding.level < Level::Deny)
    });
    findings
}

/// Restates a rule's finding as what it is after the fact.
fn as_loss(finding: Finding, call: &Call, situation: &Situation) -> Option<Finding> {
    let path = finding.paths.first()?;
    if finding.rule == Rule::Mismatch.name() {
        return Some(finding);
    }
    // Whoever was asked or warned before the call has already decided.
    if finding.level < Level::Deny && call.asked.iter().any(|asked| **asked == **path) {
        return None;
    }
    let loss = Finding::new(
        Rule::Loss,
        &situation.config(path),
        path,
        format!("({}) {}", finding.rule, finding.problem),
        ADVICE,
    )?;
    Some(Finding { level: loss.level.min(finding.level), paths: finding.paths, ..loss })
}

pub fn deleted_repository(
    observed: &Observed,
    timeline: &Timeline,
    call: &Call,
    situation: &Situation,
) -> Option<Finding> {
    let root = &observed.root;
    let removal = observed.difference.repository.iter().find(|change| change.is_removal)?;
    let git_dir = root.join(".git");
    let is_foreseen = call.cleared.iter().any(|cleared| git_dir.starts_with(cleared));
    let is_linked = observed.commit.as_ref().is_none_or(|(_, common)| common.exists());
    if is_foreseen
        || is_linked
        || situation.property().repositories.contains(root)
        || timeline.blame(root, root, removal.time, true) != Blame::Ours
    {
        return None;
    }
    let problem = format!(
        "The repository at {} was deleted, with its history, of which no copy is kept.",
        quote::shown(root)
    );
    Finding::new(
        Rule::Loss,
        &situation.config(root),
        root,
        problem,
        "Tell the user at once. Only a remote or a backup has those commits.",
    )
}

/// Writes the history of the call, and returns its id if there is a loss that it can undo.
pub fn record(
    changed: &[Changed],
    judged: &Judged,
    payload: Option<&Payload>,
    situation: &Situation,
    archive: &Archive,
) -> Result<Option<String>, GuardError> {
    let flagged: HashSet<&Path> = judged
        .findings
        .iter()
        .flat_map(|(_, finding)| &finding.paths)
        .map(PathBuf::as_path)
        .collect();
    let moved: HashSet<&Path> = judged.moves.values().map(PathBuf::as_path).collect();
    let replaced = |file: &Changed| {
        let (path, before) = (&*file.change.path, file.old_version()?);
        before.digest.into_iter().for_each(|digest| archive.copies.renew(digest));
        let after = match file.change.new {
            None => After::Absent,
            Some(new) => new
                .digest
                .or_else(|| flagged.contains(path).then(|| Digest::of_entry(path).ok())?)
                .map_or(After::Unknown, After::Content),
        };
        let lost = flagged.contains(path)
            || (!flagged.is_empty() && after == After::Absent && !moved.contains(path));
        Some(Replaced { path: path.into(), before: Some(before), after, lost })
    };
    let is_worth_history =
        |file: &&Changed| !file.is_checkout() && situation.place(&file.change.path) != Place::Temp;
    let files: Vec<_> = changed.iter().filter(is_worth_history).filter_map(replaced).collect();
    if files.is_empty() {
        return Ok(None);
    }
    let can_return = |version: &Version| {
        version.commit.is_some() || version.digest.is_some_and(|digest| archive.copies.has(digest))
    };
    let pinned = files
        .iter()
        .any(|file| flagged.contains(&*file.path) && file.before.as_ref().is_some_and(can_return));
    let record = Record {
        pinned,
        session: situation.session_id.clone(),
        tool: payload.map_or("a command", Payload::tool).to_owned(),
        command: payload
            .and_then(|payload| payload.tool_input["command"].as_str())
            .map(mask::command),
        ..Record::of_command("", files)
    };
    situation.store.record(&record)?;
    Ok(pinned.then_some(record.id))
}
