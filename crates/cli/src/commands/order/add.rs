use std::io::{self, Read};

use anyhow::{Context, bail};
use unclobber_base::text;
use unclobber_journal::Store;
use unclobber_orders::{Author, Draft, OrderError};

use super::{Console, here};
use crate::commands::inspect::screen::PLAIN;
use crate::commands::permit::caller::Caller;

/// File an order. Nothing runs until the user approves it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  unclobber order add --project shop 'Retry the upload on a timeout'
  unclobber order add --project lib --trigger defect 'parse() panics on an empty file'
  unclobber order add --dialogue - < idea.md")]
pub struct Args {
    /// The project's name or folder. The default is the project that you are in
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Why it is needed: blocker, defect, risk or asked, from the most urgent. An agent must give one
    #[arg(long, value_name = "T")]
    trigger: Option<String>,
    /// It needs the user in a session, and never runs unattended
    #[arg(long)]
    dialogue: bool,
    /// What is to be done, or `-` to read that from stdin
    #[arg(required = true)]
    text: Vec<String>,
}

pub(super) fn run(args: Args, console: &mut Console) -> anyhow::Result<()> {
    let (here, is_agent) = (here()?, Caller::of(&Store::new(console.env)).is_agent());
    let trigger = match args.trigger.map(|word| word.parse()).transpose() {
        Ok(trigger) => trigger,
        Err(_) if is_agent => bail!(OrderError::NoTrigger),
        Err(problem) => bail!("no order was filed: the trigger {problem}"),
    };
    let draft = Draft {
        text: if args.text == ["-"] { read_stdin()? } else { args.text.join(" ") },
        project: args.project,
        trigger,
        dialogue: args.dialogue,
        author: if is_agent { Author::Agent } else { Author::User },
        from: is_agent.then(|| console.screen.path(&here)),
    };
    let listed = console.queue.add(draft, &here)?;
    if is_agent && !console.json {
        // The user's next step is not the agent's, which would otherwise take it for advice.
        let project = listed.project.map_or("no project", |project| &project.name);
        let line = format!(
            "Order {} is filed for {project}, and waits for the user. Name it in your summary.",
            listed.order.id
        );
        return Ok(console.screen.paragraph(0, PLAIN, &line)?);
    }
    Ok(console.report(&listed)?)
}

fn read_stdin() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).context("cannot read stdin")?;
    if text::Encoding::of(&bytes) != text::Encoding::Utf16Le && str::from_utf8(&bytes).is_err() {
        bail!("no order was filed: the text on stdin is not UTF-8");
    }
    Ok(text::decode(&bytes).into_owned())
}
