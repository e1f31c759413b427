use super::Console;
use crate::commands::inspect::screen::{PLAIN, YELLOW};

pub(super) fn run(console: &mut Console) -> anyhow::Result<()> {
    let (sorted, screen) = (console.queue.sort()?, &mut console.screen);
    if console.json {
        return Ok(screen.json(&sorted)?);
    }
    for listed in &sorted.filed {
        let (id, title) = (&listed.order.id, &listed.order.title);
        let (style, line) = match listed.project {
            Some(project) => (PLAIN, format!("Filed {id} for {}: {title}", project.name)),
            None => (YELLOW, format!("Filed {id}, which needs a project: {title}")),
        };
        screen.paragraph(0, style, &line)?;
    }
    for left in &sorted.left {
        let line = format!("Left {} in the drop box: {}", screen.path(&left.path), left.reason);
        screen.paragraph(0, YELLOW, &line)?;
    }
    if sorted.filed.is_empty() && sorted.left.is_empty() {
        screen.paragraph(0, PLAIN, "Nothing new is in the drop box.")?;
    }
    Ok(())
}
