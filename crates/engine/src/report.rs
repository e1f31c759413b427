//! Turns findings into an answer and an entry in the log.

use std::fmt::Write;
use std::path::Path;

use unclobber_base::quote;
use unclobber_config::{Level, Rule};
use unclobber_journal::audit::{Entry, Kind};
use unclobber_journal::confirmations::Block;
use unclobber_journal::{Store, mask};
use unclobber_model::{Answer, Asking, Call, Caller, Decision};
use unclobber_rules::{Finding, Intent};

use crate::{Situation, denied_write};

/// The host cuts a long reason, and a model acts on a short one.
const MAX_SHOWN: usize = 6;
const MAX_MESSAGE_BYTES: usize = 400;

/// A log entry that says which call it is about.
pub fn entry(kind: Kind, guard: &str, caller: &Caller, call: Option<&Call>) -> Entry {
    Entry {
        session: caller.session.clone().unwrap_or_default(),
        tool: call.map(|call| call.tool.clone()).unwrap_or_default(),
        command: call.and_then(Call::command).map(mask::command),
        cwd: caller.cwd.as_ref().map(|cwd| cwd.to_string_lossy().into_owned()),
        ..Entry::new(kind, guard, "")
    }
}

/// One line a finding.
pub fn problems(findings: &[Finding]) -> String {
    let mut text = String::new();
    for finding in findings.iter().take(MAX_SHOWN) {
        let _ = writeln!(text, "[{}] {}", finding.rule, finding.problem);
    }
    if findings.len() > MAX_SHOWN {
        let _ = writeln!(text, "… and {} more like these.", findings.len() - MAX_SHOWN);
    }
    text
}

fn paths(findings: &[Finding]) -> Vec<&Path> {
    let mut known = std::collections::HashSet::new();
    // Each finding's first path comes first, since the log keeps only so many.
    let firsts = findings.iter().filter_map(|finding| finding.paths.first());
    let all = firsts.chain(findings.iter().flat_map(|finding| &finding.paths));
    all.map(|path| path.as_path()).filter(|path| known.insert(*path)).collect()
}

/// Writes the entry for some findings. A log that cannot be written changes no verdict.
pub fn log(store: &Store, entry: Entry, findings: &[Finding]) {
    let mut entry = entry.with_paths(paths(findings));
    for finding in findings {
        if entry.rule.is_empty() {
            entry.rule = finding.rule.name().into();
        } else if entry.rule != finding.rule.name()
            && !entry.also.iter().any(|rule| rule == finding.rule.name())
        {
            entry.also.push(finding.rule.name().into());
        }
    }
    entry.reason = problems(findings).trim_end().into();
    let _ = store.log(&entry);
}

/// The line for the user.
pub fn message(verb: &str, finding: &Finding, endings: &[&str]) -> String {
    let ending = Vec::from_iter(endings.iter().copied().filter(|part| !part.is_empty())).join(" ");
    let problem = finding.problem.lines().next().unwrap_or_default();
    let cut = problem.floor_char_boundary(MAX_MESSAGE_BYTES);
    format!(
        "unclobber {verb} [{}]: {}{} {ending}",
        finding.rule,
        &problem[..cut],
        if cut < problem.len() { "…" } else { "" }
    )
}

/// Something that the model and the user should both know, though it stops nothing.
pub fn remark(text: &str) -> Answer {
    let said = format!("unclobber: {text}");
    Answer { reason: said.clone(), ..Answer::tell_user(said) }
}

/// The answer with paths given from the project's folder, and on a person's screen also from `~`.
/// Commands, which stand in backticks, keep whole paths, so that they work from any folder.
pub fn within(situation: &Situation, answer: Answer) -> Answer {
    let shorten = |text: &str, folder: &Path, short: &str| {
        let start = format!(" {}/", quote::shown(folder));
        let parts = text.split('`').enumerate();
        let short = parts
            .map(|(at, part)| if at % 2 == 0 { part.replace(&start, short) } else { part.into() });
        short.collect::<Vec<_>>().join("`")
    };
    let for_agent = |text: &str| shorten(text, &situation.project, " ");
    let for_user = |text: &str| match situation.caller.sees_reasons {
        true => shorten(&for_agent(text), &situation.env.user_home, " ~/"),
        false => for_agent(text),
    };
    let is_dialog = answer.decision == Decision::Ask;
    let reason = if is_dialog { for_user(&answer.reason) } else { for_agent(&answer.reason) };
    Answer { reason, message: for_user(&answer.message), ..answer }
}

/// The strictest findings first.
pub fn by_strictness(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    findings
}

/// The answer before a call. `others` are other guards' denials, which they log themselves.
pub fn before_call(
    situation: &Situation,
    guard: &str,
    intent: Intent,
    findings: Vec<Finding>,
    others: &[Finding],
) -> Answer {
    let Situation { store, caller, .. } = situation;
    let findings = by_strictness(findings);
    let Some(first) = findings.first() else { return Answer::pass() };
    let (kind, decision, verb) = match first.level {
        Level::Deny => (Kind::Deny, Decision::Block, "blocked a call"),
        Level::Ask => (Kind::Ask, Decision::Ask, "asks"),
        Level::Warn | Level::Off => (Kind::Warn, Decision::Pass, "warns"),
    };
    let entry = entry(kind, guard, caller, Some(intent.call));
    let id = entry.id.clone();
    log(store, entry, &findings);
    let reason = match decision {
        Decision::Pass => String::new(),
        // Only the user reads this, and most advice is for the agent.
        Decision::Ask if caller.sees_reasons && !has_advice_for_user(first) => {
            format!("unclobber: {}", problems(&findings).trim_end())
        }
        Decision::Ask => format!("unclobber: {}{}", problems(&findings), first.advice),
        Decision::Block => format!(
            "unclobber blocked this call ({id}). Nothing was changed, and another tool would meet the same objection.\n{}{}{}",
            problems(&findings) + &problems(others),
            first.advice,
            offer_to_confirm(situation, &id, intent, &findings)
        ),
    };
    let is_shown_whole = match decision {
        Decision::Pass => false,
        Decision::Ask => true,
        // Of a command's denial, the interface shows only the first line.
        Decision::Block => intent.call.action.written_file().is_some(),
    };
    let message = match caller.sees_reasons && is_shown_whole {
        true => String::new(),
        false => message(verb, first, &[&format!("(unclobber log {id})")]),
    };
    within(situation, Answer { decision, reason, message })
}

fn has_advice_for_user(question: &Finding) -> bool {
    matches!(question.rule, Rule::Outside | Rule::Irreversible | Rule::Order)
}

/// Keeps what `unclobber confirm` needs of a denied call, and says how to use it where that helps.
fn offer_to_confirm(
    situation: &Situation,
    id: &str,
    intent: Intent,
    findings: &[Finding],
) -> String {
    /// Sending a shorter write again costs no more than a command does.
    const WORTH_KEEPING_BYTES: usize = 4 << 10;
    let writes = denied_write::of(intent.call, intent.prediction);
    let block = Block {
        paths: match writes.is_empty() {
            true => paths(findings).into_iter().map(Into::into).collect(),
            false => writes.iter().map(|write| write.path.clone()).collect(),
        },
        writes,
        host: situation.host.name().into(),
        session: situation.caller.session.clone(),
        launch_dir: situation.launch_dir.as_path().into(),
        could_ask: situation.caller.asking == Asking::Always,
    };
    let can_be_lifted = |finding: &Finding| finding.is_confirmable || finding.rule == Rule::Unseen;
    let is_saved = (!block.writes.is_empty() || findings.iter().any(can_be_lifted))
        && situation.store.save_block(id, &block).is_ok();
    let apply = format!("`unclobber confirm {id} --apply --reason 'why'`");
    let is_long =
        block.writes.iter().any(|it| it.is_whole && it.content.len() > WORTH_KEEPING_BYTES);
    let target = match &block.paths[..] {
        _ if is_saved
            && is_long
            && matches!(findings[0].rule, Rule::Unseen | Rule::Outside)
            && !findings[0].is_confirmable =>
        {
            return format!(
                "\nIf after that this very write is still what you want, {apply} carries it out."
            );
        }
        _ if !findings[0].is_confirmable => return String::new(),
        _ if is_saved && !block.writes.is_empty() => {
            return format!(
                "\nIf this is intended, run {apply} as a call of its own. It makes this very change, keeps a copy and tells the user."
            );
        }
        [only] if only.to_str().is_some() && only.exists() => quote::path(only),
        _ if is_saved => id.to_owned(),
        _ => return String::new(),
    };
    format!(
        "\nIf this is intended, run `unclobber confirm {target} --reason 'why'` as a call of its own, then retry. It keeps a copy and tells the user."
    )
}
