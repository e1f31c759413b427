//! Two sessions in one checkout: what one does to the other's work is told to both.

use unclobber_base::{Digest, quote};
use unclobber_model::{RefMove, Target};
use unclobber_observe::Repo;
use unclobber_rules::listed;

use crate::Situation;
use crate::situation::Peer;

/// Leaves a message for each live session that these moves concern, and returns the same for this one.
pub fn tell_of(moves: &[RefMove], situation: &Situation) -> Vec<String> {
    let here: Vec<_> = moves
        .iter()
        .filter(|it| it.is_branch_or_head() && *it.repository == *situation.project)
        .collect();
    let peers = if here.is_empty() { Vec::new() } else { situation.live_peers() };
    let mut remarks = Vec::new();
    for peer in &peers {
        for what in here.iter().filter_map(|moved| describe(moved, peer)) {
            // The other session finds out from git itself if this cannot be written.
            let _ = peer
                .session
                .leave_message(&format!("Another session in this checkout {}.", what("this")));
            remarks.push(format!("This call {}.", what("another live")));
        }
    }
    remarks.dedup();
    remarks
}

/// What a move means to a peer, given the words that stand before "session".
fn describe(moved: &RefMove, peer: &Peer) -> Option<impl Fn(&str) -> String + use<>> {
    let repo = Repo::at(&moved.repository)?;
    let (start, end) = match (moved.old.as_ref()?, moved.new.as_ref()?) {
        (Target::Object(old), Target::Object(new)) if repo.last_moved_by_commit() => {
            let mut swept = repo.files_between(old, new).ok()?;
            swept.retain(|path| {
                let owned = peer.ownership.files.get(path);
                owned.is_some_and(|owned| Digest::of_entry(path).ok() == Some(owned.content))
            });
            swept.first()?;
            ("committed the work of".to_owned(), format!(": {}", listed(&swept, 5)))
        }
        (_, now) if moved.name == RefMove::HEAD && !peer.ownership.files.is_empty() => {
            let name = match now {
                Target::Branch(name) => name.trim_start_matches("refs/heads/"),
                _ => "a detached HEAD",
            };
            (format!("switched to {} under", quote::printable(name)), String::new())
        }
        _ => return None,
    };
    Some(move |which: &str| format!("{start} {which} session{end}"))
}
