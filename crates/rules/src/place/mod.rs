//! The rules about where a session may write.

pub mod one_writer;
mod orders;
mod outside;
mod self_protection;
pub mod user_rules;
mod zones;

use std::path::Path;

use unclobber_config::{Level, Rule};
use unclobber_model::{Foreseen, Manner};

use crate::examined::{Case, Examined};
use crate::{Facts, Finding, Intent};

/// Gathers the limits that a change set breaks.
pub struct Places<'a> {
    case: &'a Case<'a>,
    findings: Vec<Finding>,
    outside_paths: Vec<&'a Path>,
}

impl<'a> Places<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        Self { case, findings: Vec::new(), outside_paths: Vec::new() }
    }

    pub fn visit(&mut self, file: &Examined<'a>) {
        let transition = file.transition;
        // Even for a path that was judged before the call, when its content may have been unknown.
        let on_self = self_protection::judge(file);
        // The user is asked about the guards' own files, though these lie outside.
        let is_ours = on_self.as_ref().is_some_and(|finding| finding.paths[0] == file.path);
        let on_zone = (transition.foreseen == Foreseen::Nothing).then(|| zones::judge(file));
        // A cache that a test run leaves behind needs nobody's approval.
        let on_zone = on_zone.flatten().filter(|finding| {
            let is_question = finding.rule == Rule::Zone && finding.level < Level::Deny;
            !(self.case.is_measured() && transition.is_ignored() && is_question)
        });
        on_self.into_iter().chain(on_zone).for_each(|finding| self.add(finding));
        // One finding says all that there is to say about a checkout.
        let is_told = self.findings.iter().any(|finding| finding.rule == Rule::OneWriter);
        if !is_told && transition.foreseen == Foreseen::Nothing {
            self.findings.extend(one_writer::judge(file));
        }
        if let Some(finding) = orders::judge_new_file(file) {
            return self.add(finding);
        }
        // After the call, `drift` reports such changes, a repository at a time.
        if !is_ours && !self.case.is_measured() && outside::applies_to(file) {
            self.outside_paths.push(file.path);
        }
    }

    /// A call may touch thousands of files in one zone, which are then one finding.
    fn add(&mut self, finding: Finding) {
        const MAX_APART: usize = 3;
        if self.findings.contains(&finding) {
            return;
        }
        let mut alike = (self.findings.iter_mut())
            .filter(|known| (known.rule, known.level) == (finding.rule, finding.level));
        match alike.nth(MAX_APART - 1) {
            Some(last) => last.paths.extend(finding.paths),
            None => self.findings.push(finding),
        }
    }

    pub fn findings(mut self) -> Vec<Finding> {
        let files = self.case.changes.files.iter();
        for worktree in files.filter(|file| file.manner == Manner::NewWorktree) {
            self.outside_paths.retain(|path| !path.starts_with(&worktree.path));
        }
        self.findings.extend(outside::judge(&self.outside_paths, self.case.facts));
        self.findings
    }
}

/// What a call asks for besides changes to files.
pub fn judge_intent(Intent { call, prediction }: Intent, facts: &dyn Facts) -> Vec<Finding> {
    let requests = prediction.requests.iter();
    let on_self = requests.filter_map(|request| self_protection::judge_request(request, facts));
    on_self.chain(user_rules::judge(call, facts)).collect()
}
