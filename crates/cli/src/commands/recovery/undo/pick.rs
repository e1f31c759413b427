//! `unclobber undo -i`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use unclobber_journal::history::Undone;
use unclobber_model::Selection;

use super::super::State;
use super::super::timeline::{Filter, Listing};
use crate::commands::inspect::screen::Screen;

/// Shows the latest prompts, and narrows the selection to the one that is picked. Returns whether
/// one was.
pub fn ask(selection: &mut Selection, state: &State) -> Result<bool> {
    // The guards have to know beforehand what an agent's undo will write.
    ensure!(
        state.session.is_none() || io::stdin().is_terminal(),
        "-i needs a terminal; give an id from `unclobber timeline` instead"
    );
    let filter = Filter::of(selection.session.clone(), selection.operands.clone());
    let mut listing = Listing::read(&filter, state)?;
    listing.retain(|prompt| prompt.undone() != Undone::Wholly && prompt.is_an_agents());
    let ids = listing.prompt_ids();
    ensure!(!ids.is_empty(), "there is nothing to take back here");
    let mut screen = Screen::new(state.env);
    listing.write(&mut screen, true)?;
    write!(screen, "\nTake back which? A number, `to` and a number for all since it, or an id: ")?;
    screen.flush()?;

    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    let (goes_back_to, word) = match answer.trim().strip_prefix("to") {
        Some(rest) => (true, rest.trim()),
        None => (false, answer.trim()),
    };
    if matches!(word, "" | "q") {
        writeln!(screen, "Nothing was changed.")?;
        return Ok(false);
    }
    let numbered = word.parse::<usize>().ok().and_then(|number| ids.get(number.checked_sub(1)?));
    let id =
        numbered.map(String::as_str).or(Some(word).filter(|word| unclobber_journal::is_id(word)));
    let id = id.with_context(|| format!("{word} is neither a number from the list nor an id"))?;
    match goes_back_to {
        true => selection.to = Some(id.to_owned()),
        false => selection.operands.insert(0, id.into()),
    }
    Ok(true)
}
