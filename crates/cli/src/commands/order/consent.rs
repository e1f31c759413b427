//! `order approve` and `order release`.

use anyhow::{bail, ensure};
use unclobber_journal::Store;
use unclobber_journal::audit::{Entry, Kind};
use unclobber_model::Consent;

use super::{Console, Ids, show};
use crate::commands::inspect::screen::PLAIN;
use crate::commands::permit::caller::Caller;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    orders: Ids,
    /// Only show what you would agree to
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(consent: Consent, args: Args, console: &mut Console) -> anyhow::Result<()> {
    let (queue, store) = (console.queue, Store::new(console.env));
    let (verb, done) = (consent.verb(), consent.participle());
    let (ids, mut chosen) = (&args.orders.ids, Vec::new());
    for id in ids {
        let listed = queue.find(id)?;
        chosen.push((listed.open_to(consent)?, listed));
    }
    if args.dry_run {
        return Ok(chosen.iter().try_for_each(|(_, listed)| show::run(listed, console))?);
    }
    match Caller::of(&store) {
        Caller::Terminal => {}
        Caller::Session => {
            ensure!(ids.len() == 1, "nothing was {done}: in a session, name one order a call");
            let line = format!(
                "This command does nothing inside a session. If it was the whole call and the user said yes to it, the order is {done} as the call ends."
            );
            if console.json {
                console.screen.remark(&line)?;
                return Ok(console.report(&chosen[0].1)?);
            }
            return Ok(console.screen.paragraph(0, PLAIN, &line)?);
        }
        Caller::StartedByAgent => bail!("nothing was {done}: this process was started by an agent"),
        Caller::Script => bail!(
            "nothing was {done}: only the user can, in a terminal or by saying yes to `unclobber order {verb}` in a session"
        ),
    }
    for (content, listed) in chosen {
        let id = &listed.order.id;
        store.consent(consent, id, content, Entry::new(Kind::Approve, "unclobber", ""))?;
        console.report(&queue.find(id)?)?;
        if !console.json {
            // The file may have changed since the user read it, so they see what they agreed to.
            show::lines(&listed.order.text, &mut console.screen)?;
        }
    }
    Ok(())
}
