//! The patch format of OpenAI's models, which Codex, Copilot and OpenCode apply.
//!
//! ```text
//! *** Begin Patch
//! *** Add File: new.md
//! +a line
//! *** Delete File: old.md
//! *** Update File: notes.md
//! *** Move to: archive/notes.md
//! @@ ## A line to search from
//!  kept
//! -removed
//! +added
//! *** End Patch
//! ```
//!
//! Where the old lines are not in the file exactly, each host has its own looser ways to match
//! them. The result of such an update is left unknown, and is measured after the call.

mod parse;
mod update;

pub use parse::{Chunk, Hunk, Line, Operation, parse};
pub use update::updated;

use crate::{Change, Context, Prediction, shell};

/// What a host's patch tool does.
pub fn translate(text: &str, may_add_over: bool, context: &Context) -> Prediction {
    let mut prediction = shell::translate_patch(text, context);
    let mut touched = std::collections::HashSet::new();
    for effect in prediction.effects.iter_mut().filter(|_| !may_add_over) {
        let is_first = touched.insert(effect.path.clone());
        match &effect.change {
            Change::Move { from } => drop(touched.insert(from.clone())),
            // The host is expected to refuse this, which is no reason to leave the file unwatched.
            Change::Replace(_) if is_first && context.disk.kind(&effect.path).is_some() => {
                effect.change = Change::Edit(None);
            }
            _ => {}
        }
    }
    prediction
}
