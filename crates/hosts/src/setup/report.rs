//! What doctor found.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing, with nothing to mend.
    Note,
    Warn,
    /// A session is unprotected or cannot work.
    Fail,
}

#[derive(PartialEq, Serialize)]
pub struct Finding {
    /// `None` for what concerns every host.
    pub host: Option<&'static str>,
    pub check: &'static str,
    pub status: Status,
    pub text: String,
    pub details: Vec<String>,
    /// What a guard said when it blocked.
    pub block: Option<String>,
    pub fix: Option<String>,
}

impl Finding {
    fn new(status: Status, check: &'static str, text: String) -> Self {
        Self { host: None, check, status, text, details: Vec::new(), block: None, fix: None }
    }
}

#[derive(Default)]
pub struct Report {
    /// The host that further findings are about.
    pub host: Option<&'static str>,
    pub findings: Vec<Finding>,
}

impl Report {
    pub fn ok(&mut self, check: &'static str, text: String) {
        self.add(Finding::new(Status::Ok, check, text));
    }

    pub fn proof(&mut self, text: String, block: String) {
        self.add(Finding { block: Some(block), ..Finding::new(Status::Ok, "guards", text) });
    }

    pub fn note(&mut self, check: &'static str, text: String) {
        self.add(Finding::new(Status::Note, check, text));
    }

    pub fn warn(&mut self, check: &'static str, text: String, fix: &str) {
        self.problem(Status::Warn, check, text, fix);
    }

    pub fn warn_of(&mut self, check: &'static str, text: String, details: Vec<String>, fix: &str) {
        self.add(Finding {
            details,
            fix: Some(fix.into()),
            ..Finding::new(Status::Warn, check, text)
        });
    }

    pub fn fail(&mut self, check: &'static str, text: String, fix: &str) {
        self.problem(Status::Fail, check, text, fix);
    }

    pub fn problem(&mut self, status: Status, check: &'static str, text: String, fix: &str) {
        self.add(Finding { fix: Some(fix.into()), ..Finding::new(status, check, text) });
    }

    fn add(&mut self, finding: Finding) {
        let finding = Finding { host: self.host, ..finding };
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    pub fn is_protected(&self) -> bool {
        self.count(Status::Fail) == 0
    }

    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }
}
