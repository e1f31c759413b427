//! The rules against lost content.

mod append_only;
mod discard;
mod encoding;
mod notebook;
mod placeholder;
mod shrink;
mod unseen;
mod vital;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::Path;

use unclobber_base::{Digest, quote, text};
use unclobber_config::{Config, PathList, Rule};
use unclobber_effects::{Effect, FileKind};

pub use discard::judge as judge_doomed;

use crate::finding::ask_to_allow;
use crate::lines::{LineDiff, Multiset};
use crate::net::{How, Net};
use crate::{Facts, Finding, Owner, Place};

/// One file's content before and after.
pub struct Rewrite<'a> {
    pub path: &'a Path,
    pub how: How,
    pub before: &'a [u8],
    pub after: &'a [u8],
    /// Whether the same call put the line with this hash into another file.
    pub is_elsewhere: &'a dyn Fn(u64) -> bool,
}

/// A rewrite as text, with what several rules ask of it worked out once.
struct Compared<'a> {
    rewrite: &'a Rewrite<'a>,
    config: &'a Config,
    before: &'a str,
    after: &'a str,
    diff: OnceCell<LineDiff<'a>>,
}

impl<'a> Compared<'a> {
    fn diff(&self) -> &LineDiff<'a> {
        self.diff.get_or_init(|| LineDiff::new(self.before, self.after))
    }

    fn is_whole(&self) -> bool {
        matches!(self.rewrite.how, How::Whole | How::Restart | How::Displaced)
    }

    fn finding(&self, rule: Rule, problem: &str, advice: impl Into<String>) -> Option<Finding> {
        let path = self.rewrite.path;
        Finding::new(rule, self.config, path, format!("{}: {problem}.", quote::shown(path)), advice)
    }
}

/// Everything that these effects would lose.
pub fn judge(effects: &[Effect], facts: &dyn Facts) -> Vec<Finding> {
    if let Some(finding) = vital::judge(effects, facts) {
        return vec![finding];
    }
    let disk = facts.context().disk;
    let net = Net::of(effects, disk);
    let mut findings = Vec::new();
    for (path, write) in
        net.writes.iter().filter(|(path, write)| write.how != How::Append && net.overwrites(path))
    {
        if disk.kind(path) != Some(FileKind::File) || !is_worth_protecting(path, facts) {
            continue;
        }
        match (write.after(disk), write.how) {
            (None, How::Edit) => {}
            (None, _) => findings.extend(append_only::judge_overwrite(path, facts)),
            (Some(after), how) => match disk.read(path) {
                Ok(before) => {
                    let pool = OnceCell::new();
                    let others = net
                        .writes
                        .iter()
                        .filter(|(other, _)| *other != path && facts.place(other) != Place::Temp);
                    let pooled =
                        || line_pool(others.clone().filter_map(|(_, write)| write.after(disk)));
                    let is_elsewhere = |line| pool.get_or_init(pooled).contains(line);
                    let before = before.unwrap_or_default();
                    findings.extend(judge_rewrite(
                        &Rewrite {
                            path,
                            how,
                            before: &before,
                            after: &after,
                            is_elsewhere: &is_elsewhere,
                        },
                        facts,
                    ));
                }
                Err(error) => findings.extend(unreadable(path, &error, facts)),
            },
        }
    }
    findings.extend(effects.iter().filter_map(|effect| append_only::judge_trashed(effect, facts)));
    findings.extend(judge_doomed(&facts.doomed(effects), facts));
    findings
}

/// The lines of some contents, for telling moved lines from lost ones.
pub fn line_pool(contents: impl Iterator<Item = impl AsRef<[u8]>>) -> Multiset {
    let mut room: usize = 16 << 20;
    let fitting = contents.map_while(|content| {
        room = room.checked_sub(content.as_ref().len())?;
        Some(crate::lines::hashes(&text::decode(content.as_ref())).collect::<Vec<_>>())
    });
    fitting.flatten().collect()
}

/// Whether the rules apply to a path at all.
pub fn is_worth_protecting(path: &Path, facts: &dyn Facts) -> bool {
    let mut in_git_dir = path.iter().skip_while(|part| *part != ".git").skip(1);
    let is_tool_state = in_git_dir.next().is_some_and(|name| name != "hooks" && name != "config");
    !is_tool_state
        && facts.place(path) != Place::Scratch
        && facts.config(path).listed(PathList::Scratch, path, false).is_none()
}

pub fn judge_rewrite(rewrite: &Rewrite, facts: &dyn Facts) -> Vec<Finding> {
    let (path, size) = (rewrite.path, rewrite.before.len() as u64);
    let mut findings = objections(rewrite, facts);
    if findings.is_empty() || facts.is_output(path) {
        return Vec::new();
    }
    let digest = Digest::of(rewrite.before);
    let is_record = |finding: &Finding| finding.rule == Rule::AppendOnly.name();
    if facts.place(path) == Place::Temp {
        findings.retain(|finding| {
            finding.rule == Rule::Shrink.name() && !facts.was_made_by_an_agent(path, digest)
        });
    }
    if facts.is_confirmed(path, digest) {
        findings.retain(is_record);
    }
    // A placeholder is an accident whoever wrote the lines that it stands for.
    let holds_anyway =
        |finding: &Finding| is_record(finding) || finding.rule == Rule::Placeholder.name();
    match facts.owner(path, size, &|| Some(digest)) {
        Owner::Session => findings.retain(holds_anyway),
        Owner::SessionChanges => {
            if let Some(committed) = facts.committed(path) {
                let against_commit = objections(&Rewrite { before: &committed, ..*rewrite }, facts);
                let remains = |finding: &Finding| {
                    finding.rule != Rule::Discard.name()
                        && against_commit.iter().any(|other| other.rule == finding.rule)
                };
                findings.retain(|finding| holds_anyway(finding) || remains(finding));
            }
        }
        Owner::Other => {}
    }
    findings
        .into_iter()
        .filter_map(|finding| discard::within_copy_limits(finding, size, facts))
        .collect()
}

/// In the order in which their advice is best followed.
fn objections(rewrite: &Rewrite, facts: &dyn Facts) -> Vec<Finding> {
    if rewrite.before.is_empty() || rewrite.before == rewrite.after {
        return Vec::new();
    }
    let config = facts.config(rewrite.path);
    let (before, after) = as_text(rewrite);
    let compared = Compared {
        rewrite,
        config: &config,
        before: &before,
        after: &after,
        diff: OnceCell::new(),
    };
    let findings = if text::is_binary(rewrite.before) {
        let is_still_binary = text::is_binary(rewrite.after);
        let shrunk = (!is_still_binary).then(|| shrink::judge_binary(&compared)).flatten();
        vec![shrunk, encoding::judge(&compared), discard::judge_overwritten(&compared, facts)]
    } else {
        vec![
            append_only::judge(&compared, facts),
            unseen::judge(&compared, facts),
            placeholder::judge(&compared),
            encoding::judge(&compared),
            shrink::judge(&compared, facts),
            discard::judge_overwritten(&compared, facts),
        ]
    };
    findings.into_iter().flatten().collect()
}

fn as_text<'a>(rewrite: &Rewrite<'a>) -> (Cow<'a, str>, Cow<'a, str>) {
    let (before, after) = (text::decode(rewrite.before), text::decode(rewrite.after));
    if rewrite.path.extension().is_some_and(|extension| extension == "ipynb")
        && let Some((before, after)) = notebook::sources(&before).zip(notebook::sources(&after))
    {
        return (before.into(), after.into());
    }
    (before, after)
}

/// A write that cannot be judged is not passed as safe.
fn unreadable(path: &Path, error: &std::io::Error, facts: &dyn Facts) -> Option<Finding> {
    let size = path.metadata().map_or(0, |metadata| metadata.len());
    if facts.is_allowed(path)
        || facts.is_output(path)
        || facts.owner(path, size, &|| None) == Owner::Session
    {
        return None;
    }
    let problem = format!(
        "{} cannot be read to see what would be lost, nor copied: {error}.",
        quote::shown(path)
    );
    Finding::new(
        Rule::Shrink,
        &facts.config(path),
        path,
        problem,
        format!("Write to a new file, or {}.", ask_to_allow(path)),
    )
}
