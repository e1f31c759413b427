//! What doctor found.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::Style;
use serde::Serialize;
use serde_json::{Value, json};
use unclobber_base::text::count;

use crate::commands::inspect::screen::{DIM, GREEN, PLAIN, RED, Screen, YELLOW};

/// Where a finding's text starts.
const INDENT: usize = 16;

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
struct Finding {
    check: &'static str,
    status: Status,
    text: String,
    details: Vec<String>,
    /// What a guard said when it blocked.
    block: Option<String>,
    fix: Option<String>,
}

impl Finding {
    fn new(status: Status, check: &'static str, text: String) -> Self {
        Self { check, status, text, details: Vec::new(), block: None, fix: None }
    }
}

pub struct Report {
    findings: Vec<Finding>,
    log: PathBuf,
}

impl Report {
    pub fn new(log: PathBuf) -> Self {
        Self { findings: Vec::new(), log }
    }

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
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    pub fn is_protected(&self) -> bool {
        self.count(Status::Fail) == 0
    }

    fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }

    pub fn json(&self) -> Value {
        let log = self.log.to_string_lossy();
        json!({ "protected": self.is_protected(), "log": log, "findings": self.findings })
    }

    pub fn print(&self, screen: &mut Screen) -> io::Result<()> {
        for Finding { check, status, text, details, block, fix } in &self.findings {
            let (label, style) = status.look();
            let label = format!("{:4}  {check:9} ", screen.paint(style, label));
            screen.labelled(label, INDENT, PLAIN, text)?;
            for detail in details {
                screen.labelled(
                    format!("{:INDENT$}- ", ""),
                    INDENT + 2,
                    PLAIN,
                    &screen.short(detail),
                )?;
            }
            if let Some(block) = block {
                screen.paragraph(INDENT, DIM, block)?;
            }
            if let Some(fix) = fix {
                let label = format!("{:INDENT$}{} ", "", screen.paint(style, "fix:"));
                screen.labelled(label, INDENT + 5, PLAIN, fix)?;
            }
        }
        let (status, verdict) = match (self.count(Status::Fail), self.count(Status::Warn)) {
            (0, 0) => (Status::Ok, "Protected.".into()),
            (0, warnings) => {
                (Status::Warn, format!("Protected, with {}.", count(warnings, "warning")))
            }
            (failures, _) => {
                (Status::Fail, format!("Not protected: {}.", count(failures, "problem")))
            }
        };
        writeln!(screen)?;
        screen.paragraph(0, status.look().1.bold(), &verdict)?;
        let log = screen.path(&self.log);
        screen.paragraph(
            0,
            PLAIN,
            &format!("Blocks are logged in {log}; `unclobber log` shows them."),
        )
    }
}

impl Status {
    fn look(self) -> (&'static str, Style) {
        match self {
            Self::Ok => ("ok", GREEN),
            Self::Note => ("note", DIM),
            Self::Warn => ("warn", YELLOW),
            Self::Fail => ("FAIL", RED),
        }
    }
}
