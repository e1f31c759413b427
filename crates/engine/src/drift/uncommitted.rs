//! Tells the user at the end of a turn that much is uncommitted. The agent hears nothing of it, since
//! it would take that for a request to commit.

use unclobber_base::quote;
use unclobber_base::text::count;
use unclobber_model::Answer;
use unclobber_observe::{Repo, Status};
use unclobber_rules::Facts;

use crate::Situation;

/// How many files were uncommitted at the end of the last turn.
const LAST_COUNT: &str = "uncommitted";

pub fn remark(situation: &Situation) -> Answer {
    let threshold = situation.config(&situation.project).thresholds().uncommitted_files;
    let Some((threshold, repo)) =
        threshold.and_then(|it| Some((it, Repo::at(&situation.project)?)))
    else {
        return Answer::pass();
    };
    let files = match Status::of(&repo, Vec::new()) {
        Ok(status) => status.count_uncommitted(),
        Err(error) => {
            return Answer::tell_user(format!(
                "unclobber: cannot count what is uncommitted: {error}"
            ));
        }
    };
    // A line that comes after every turn is soon not read, so it comes only when there is more.
    let has_grown = files > situation.session.swap_count(LAST_COUNT, files);
    if files < threshold || !has_grown {
        return Answer::pass();
    }
    let (files, project) = (count(files, "file"), quote::shown(&situation.project));
    Answer::tell_user(format!("unclobber: {project} has uncommitted work in {files}."))
}
