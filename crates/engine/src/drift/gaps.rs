//! Tells the user what cannot be kept: once for each project, as soon as it appears.

use std::ffi::OsString;
use std::path::Path;

use unclobber_base::{StoredPath, quote};
use unclobber_journal::audit::Kind;
use unclobber_model::Answer;
use unclobber_model::keeping::Gap;
use unclobber_observe::snapshot::{Coverage, Uncovered};
use unclobber_rules::listed;

use super::DriftGuard;
use super::baseline::Role;
use super::tracker::Tracker;
use crate::{Guard, report};

/// More files than this with one reason are told of by folder, so that a growing dataset is no news.
const FEW: usize = 5;

/// Whether the user would want to hear of this gap in a folder with this role.
pub fn matters(gap: Gap, role: Role) -> bool {
    match gap {
        Gap::Withheld | Gap::Scratch | Gap::Pending => false,
        Gap::Failed | Gap::Slow | Gap::NoRoom => true,
        _ => role.is_workplace(),
    }
}

impl Tracker<'_> {
    fn is_news(&self, topic: &str, path: &Path) -> bool {
        let mut subject = OsString::from(topic);
        subject.push(path);
        self.situation.store.is_news(&self.situation.project, &subject)
    }

    /// Turns the gaps that this event's scans found into what is still to be said.
    pub(super) fn note_gaps(&mut self) {
        for ((root, _), (tree, Coverage { gaps, git_failure, .. })) in
            std::mem::take(&mut self.coverage)
        {
            for (gap, uncovered) in gaps.iter().filter(|(gap, _)| matters(**gap, tree.role)) {
                self.note_gap(*gap, uncovered);
            }
            // Where the session works, this is worth saying to every session.
            let session = if tree.role.is_workplace() { &*self.situation.session_id } else { "" };
            if let Some(failure) =
                git_failure.filter(|_| self.is_news(&format!("git {session}"), &root))
            {
                let problem = format!(
                    "in {}, {failure}. Until that is mended all its files are copied, but its branches are not watched",
                    quote::shown(&root)
                );
                self.baseline.untold.push((problem, vec![root]));
            }
        }
    }

    /// For a call that goes ahead although the copier has not finished.
    pub(super) fn note_backlog(&mut self, root: &Path) {
        if self.is_news(&format!("backlog {}", self.situation.session_id), root) {
            let problem = format!(
                "the largest and most numerous files in {} are still being copied, so not all that this call destroys could come back",
                quote::shown(root)
            );
            self.baseline.untold.push((problem, vec![root.into()]));
        }
    }

    fn note_gap(&mut self, gap: Gap, Uncovered { count, paths }: &Uncovered) {
        let topic = format!("{gap:?}");
        let is_news = |path: &&StoredPath| {
            self.is_news(&topic, path.parent().filter(|_| *count > FEW).unwrap_or(path))
        };
        let news: Vec<_> = paths.iter().filter(is_news).cloned().collect();
        if news.is_empty() {
            return;
        }
        let what = match *count > FEW {
            true => format!(
                "{count} files and folders, such as {}",
                listed(&news[..news.len().min(3)], 3)
            ),
            false => listed(&news, FEW),
        };
        let failure = self.archive.failure().filter(|_| gap == Gap::Failed);
        let why = failure.map_or(gap.to_string(), |it| quote::printable(&it.to_string()).into());
        self.baseline.untold.push((format!("no copy is kept of {what}: {why}"), news));
    }

    /// What the user has not heard yet. It counts as said from here on.
    pub fn warning(&mut self) -> Answer {
        self.note_gaps();
        if self.baseline.untold.is_empty() {
            return Answer::pass();
        }
        let (mut problems, paths): (Vec<_>, Vec<_>) = self.baseline.untold.drain(..).unzip();
        if problems.len() > FEW {
            problems.splice(FEW.., ["and more".to_owned()]);
        }
        let (situation, problem) = (self.situation, problems.join("; "));
        let mut entry = report::entry(Kind::Warn, DriftGuard::NAME, &situation.caller, None)
            .with_paths(paths.concat());
        (entry.session, entry.rule, entry.reason) =
            (situation.session_id.clone(), "copies".into(), problem.clone());
        let _ = situation.store.log(&entry);
        let said = format!("unclobber: {problem}. `unclobber status` shows what is covered.");
        report::within(situation, Answer::tell_user(said))
    }
}
