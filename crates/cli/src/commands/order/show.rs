use std::io::{self, Write};

use anstyle::Style;
use unclobber_orders::{Listed, Status};

use super::Console;
use crate::commands::inspect::screen::{DIM, GREEN, PLAIN, RED, Screen, YELLOW};

pub(super) fn run(listed: &Listed, console: &mut Console) -> io::Result<()> {
    let (screen, order) = (&mut console.screen, &listed.order);
    if console.json {
        return screen.json(listed);
    }
    screen.heading(&format!("Order {} is {}", order.id, phrase(listed.status)))?;
    let from = order.from.as_ref().map(|from| format!(", from {from}")).unwrap_or_default();
    let fields = [
        ("note", listed.note.clone()),
        ("project", listed.project.map(|it| format!("{} ({})", it.name, screen.path(&it.path)))),
        ("trigger", order.trigger.map(|trigger| trigger.name().into())),
        ("dialogue", order.dialogue.then(|| "it never runs unattended".into())),
        ("hold", listed.hold.clone()),
        ("author", Some(format!("{}{from}", order.author.name()))),
        ("created", Some(screen.time(order.created))),
        ("branch", order.branch.clone()),
        ("file", Some(screen.path(&order.path))),
        ("next", listed.next_step()),
    ];
    for (label, value) in fields {
        screen.field(label, &value.unwrap_or_default())?;
    }
    for part in std::iter::once(&order.text).chain(&order.reports) {
        writeln!(screen)?;
        lines(part, screen)?;
    }
    Ok(())
}

pub(super) fn lines(text: &str, screen: &mut Screen) -> io::Result<()> {
    text.lines().try_for_each(|line| screen.paragraph(2, PLAIN, &line.replace('\t', "    ")))
}

/// Completes "the order is".
pub(super) fn phrase(status: Status) -> &'static str {
    match status {
        Status::Waiting => "waiting for approval",
        Status::Dialogue => "approved as a dialogue",
        Status::Held => "approved, but held",
        Status::Review => "ready to review",
        Status::Failed => "marked as failed",
        other => other.name(),
    }
}

pub(super) fn style(status: Status) -> Style {
    match status {
        Status::Invalid | Status::Failed | Status::Interrupted => RED,
        Status::Unsorted | Status::Waiting | Status::Held | Status::Dialogue => YELLOW,
        Status::Review => GREEN,
        Status::Approved | Status::Running => PLAIN,
        Status::Done | Status::Rejected => DIM,
    }
}
