//! Readies a session: its ledger, its commands' environment, and a note where one helps.

use unclobber_base::env::STATE_DIR_VAR;
use unclobber_base::quote;
use unclobber_config::{Origin, PathList};
use unclobber_model::{Answer, Start};
use unclobber_rules::Facts;

use crate::{GuardError, Situation};

pub fn answer(situation: &Situation, start: Start) -> Result<Answer, GuardError> {
    export_environment(situation)?;
    let ledger = situation.session.ledger(situation.caller.agent.as_deref());
    match start {
        Start::Compacted => ledger.forget()?,
        _ => ledger.add(&[])?,
    }
    let news = if matches!(start, Start::Compacted) {
        Answer::pass()
    } else {
        super::jobs::news(situation)
    };
    situation.checked(Answer::tell_model(note(situation)).and(news))
}

/// Advised commands must work as printed, and find the same state as the hooks.
fn export_environment(situation: &Situation) -> Result<(), GuardError> {
    let mut script = format!("export {STATE_DIR_VAR}={}\n", quote::path(&situation.env.state_dir));
    if let Some(folder) = std::env::current_exe().ok().as_deref().and_then(std::path::Path::parent)
    {
        script += &format!(
            "command -v unclobber >/dev/null 2>&1 || export PATH=\"$PATH\":{}\n",
            quote::path(folder)
        );
    }
    situation.host.prepare_commands(&script).map_err(GuardError::Commands)
}

fn note(situation: &Situation) -> String {
    let config = situation.config(&situation.project);
    let has_own_records = config
        .layers()
        .iter()
        .any(|layer| layer.origin != Origin::Default && !layer.file.paths.append_only.0.is_empty());
    let lines = [
        (
            !situation.vaults().is_empty()
                || situation.launch_dir.ancestors().any(|folder| folder.join(".obsidian").is_dir()),
            "To add to an existing section of a vault note, run `unclobber section inject NOTE --heading H --text T`; appending the heading again is blocked.",
        ),
        (
            has_own_records || situation.project.join("memory").is_dir(),
            "Records here are append-only: pipe new lines to `unclobber append FILE`.",
        ),
        (
            config.has_any(PathList::Locked),
            "Some files are shared between sessions: write them inside `unclobber lock PATH -- COMMAND`.",
        ),
    ];
    let useful: Vec<_> =
        lines.iter().filter(|(applies, _)| *applies).map(|(_, line)| *line).collect();
    if useful.is_empty() {
        String::new()
    } else {
        format!("unclobber guards this session. {}", useful.join(" "))
    }
}
