//! Prints what doctor found.

use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use serde_json::{Value, json};
use unclobber_base::text::count;
use unclobber_hosts::setup::{self, Finding, Report, Status};

use crate::commands::inspect::screen::{DIM, GREEN, PLAIN, RED, Screen, YELLOW};

/// Where a finding's text starts.
const INDENT: usize = 16;

pub fn json(report: &Report, log: &Path) -> Value {
    let log = log.to_string_lossy();
    json!({ "protected": report.is_protected(), "log": log, "findings": report.findings })
}

pub fn print(report: &Report, log: &Path, screen: &mut Screen) -> io::Result<()> {
    let mut section = None;
    for Finding { host, check, status, text, details, block, fix } in &report.findings {
        if section.replace(host) != Some(host) {
            let title = host.and_then(setup::named).map_or("All agents", |host| host.title());
            screen.paragraph(0, PLAIN.bold(), title)?;
        }
        let (label, style) = look(*status);
        let label = format!("{:4}  {check:9} ", screen.paint(style, label));
        screen.labelled(label, INDENT, PLAIN, text)?;
        for detail in details {
            let label = format!("{:INDENT$}- ", "");
            screen.labelled(label, INDENT + 2, PLAIN, &screen.short(detail))?;
        }
        if let Some(block) = block {
            screen.paragraph(INDENT, DIM, block)?;
        }
        if let Some(fix) = fix {
            let label = format!("{:INDENT$}{} ", "", screen.paint(style, "fix:"));
            screen.labelled(label, INDENT + 5, PLAIN, fix)?;
        }
    }
    let (status, verdict) = match (report.count(Status::Fail), report.count(Status::Warn)) {
        (0, 0) => (Status::Ok, "Protected.".into()),
        (0, warnings) => (Status::Warn, format!("Protected, with {}.", count(warnings, "warning"))),
        (failures, _) => (Status::Fail, format!("Not protected: {}.", count(failures, "problem"))),
    };
    writeln!(screen)?;
    screen.paragraph(0, look(status).1.bold(), &verdict)?;
    let log = screen.path(log);
    screen.paragraph(0, PLAIN, &format!("Blocks are logged in {log}; `unclobber log` shows them."))
}

fn look(status: Status) -> (&'static str, Style) {
    match status {
        Status::Ok => ("ok", GREEN),
        Status::Note => ("note", DIM),
        Status::Warn => ("warn", YELLOW),
        Status::Fail => ("FAIL", RED),
    }
}
