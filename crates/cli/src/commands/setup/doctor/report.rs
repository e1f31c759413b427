//! What doctor found.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::{Value, json};
use unclobber_base::text::count;
use unclobber_base::{Env, quote};

use crate::commands::setup::short;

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
    /// What a guard said when it blocked.
    block: Option<String>,
    fix: Option<String>,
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
        self.add(Finding { check, status: Status::Ok, text, block: None, fix: None });
    }

    pub fn proof(&mut self, text: String, block: String) {
        let block = Some(block);
        self.add(Finding { check: "guards", status: Status::Ok, text, block, fix: None });
    }

    pub fn note(&mut self, check: &'static str, text: String) {
        self.add(Finding { check, status: Status::Note, text, block: None, fix: None });
    }

    pub fn warn(&mut self, check: &'static str, text: String, fix: &str) {
        self.problem(Status::Warn, check, text, fix);
    }

    pub fn fail(&mut self, check: &'static str, text: String, fix: &str) {
        self.problem(Status::Fail, check, text, fix);
    }

    pub fn problem(&mut self, status: Status, check: &'static str, text: String, fix: &str) {
        self.add(Finding { check, status, text, block: None, fix: Some(fix.into()) });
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

    pub fn print(&self, env: &Env, out: &mut impl Write) -> io::Result<()> {
        for Finding { check, status, text, block, fix } in &self.findings {
            let (label, style) = status.look();
            writeln!(out, "{style}{label:4}{style:#}  {check:9} {}", quote::printable(text))?;
            if let Some(block) = block {
                let dim = Style::new().dimmed();
                writeln!(out, "{:16}{dim}{}{dim:#}", "", quote::printable(block))?;
            }
            if let Some(fix) = fix {
                writeln!(out, "{:16}{style}fix:{style:#} {}", "", quote::printable(fix))?;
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
        let style = status.look().1.bold();
        writeln!(out, "\n{style}{verdict}{style:#}")?;
        writeln!(out, "Blocks are logged in {}; `unclobber log` shows them.", short(&self.log, env))
    }
}

impl Status {
    fn look(self) -> (&'static str, Style) {
        match self {
            Self::Ok => ("ok", AnsiColor::Green.on_default()),
            Self::Note => ("note", Style::new().dimmed()),
            Self::Warn => ("warn", AnsiColor::Yellow.on_default()),
            Self::Fail => ("FAIL", AnsiColor::Red.on_default().bold()),
        }
    }
}
