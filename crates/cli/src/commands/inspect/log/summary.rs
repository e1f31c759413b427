//! What the guards said, counted by rule and by day.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::rc::Rc;

use jiff::civil::Date;
use serde::Serialize;
use unclobber_journal::audit::{Entry, Kind};

use super::answers::OpenBlocks;
use super::view::kind_name;
use crate::commands::inspect::screen::{BOLD, DIM, PLAIN, Screen, YELLOW, bar, counted};

#[derive(Default, Clone, Copy, Serialize)]
struct Counts {
    deny: usize,
    ask: usize,
    notice: usize,
    warn: usize,
    error: usize,
    /// Of the denials.
    confirmed: usize,
    allowed: usize,
}

impl Counts {
    /// A confirmation or an allowance counts for each block that it answers.
    fn of(&mut self, kind: Kind) -> Option<&mut usize> {
        Some(match kind {
            Kind::Deny => &mut self.deny,
            Kind::Ask => &mut self.ask,
            Kind::Notice => &mut self.notice,
            Kind::Warn => &mut self.warn,
            Kind::Error => &mut self.error,
            Kind::Confirm => &mut self.confirmed,
            Kind::Allow => &mut self.allowed,
            _ => return None,
        })
    }

    fn said(&self) -> [usize; 5] {
        [self.deny, self.ask, self.notice, self.warn, self.error]
    }

    fn sum(&self) -> usize {
        self.said().iter().sum()
    }

    fn lifted(&self) -> usize {
        self.confirmed + self.allowed
    }

    fn lifted_percent(&self) -> usize {
        (self.lifted() * 100 + self.deny / 2) / self.deny.max(1)
    }
}

#[derive(Serialize)]
pub struct Summary {
    entries: usize,
    total: Counts,
    by_rule: BTreeMap<String, Counts>,
    by_day: BTreeMap<Date, Counts>,
    #[serde(skip)]
    open: OpenBlocks<(Rc<str>, Date)>,
    /// One copy of each name, for all the open blocks to share.
    #[serde(skip)]
    rules: HashSet<Rc<str>>,
}

impl Summary {
    pub fn new() -> Self {
        Self {
            entries: 0,
            total: Counts::default(),
            by_rule: BTreeMap::new(),
            by_day: BTreeMap::new(),
            open: OpenBlocks::new(),
            rules: HashSet::new(),
        }
    }

    /// An entry that the filters reject can still answer a block that they accept.
    pub fn add(&mut self, entry: Entry, day: Date, is_accepted: bool) {
        for (rule, day) in self.open.answered_by(&entry) {
            self.count(entry.decision, &rule, day);
        }
        if !is_accepted {
            return;
        }
        self.entries += 1;
        if !matches!(entry.decision, Kind::Confirm | Kind::Allow) {
            let name = if entry.rule.is_empty() { kind_name(entry.decision) } else { &entry.rule };
            let rule = self.rules.get(name).cloned().unwrap_or_else(|| name.into());
            self.rules.insert(rule.clone());
            self.open.add(&entry, (rule, day));
            self.count(entry.decision, name, day);
        }
    }

    fn count(&mut self, kind: Kind, rule: &str, day: Date) {
        let Some(total) = self.total.of(kind) else { return };
        *total += 1;
        let rows =
            [self.by_rule.entry(rule.into()).or_default(), self.by_day.entry(day).or_default()];
        rows.into_iter().filter_map(|row| row.of(kind)).for_each(|count| *count += 1);
    }

    pub fn write(&self, screen: &mut Screen) -> io::Result<()> {
        let (entries, total) = (counted(self.entries, "entry", "entries"), self.total);
        if total.sum() == 0 {
            return writeln!(screen, "{entries}, and no objection from a guard.");
        }
        let mut rules: Vec<_> =
            self.by_rule.iter().map(|(rule, counts)| (rule.clone(), *counts)).collect();
        rules.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.sum()));
        let days: Vec<_> = self
            .by_day
            .iter()
            .map(|(day, counts)| (day.strftime("%Y-%m-%d %a").to_string(), *counts))
            .collect();
        let width = rules.iter().chain(&days).map(|row| row.0.len()).max().unwrap_or(0).min(20);
        self.write_table(screen, "By rule", width, &rules)?;
        self.write_table(screen, "By day", width, &days)?;
        let mut ending = format!("{entries}, {}.", counted(total.deny, "block", "blocks"));
        if total.deny > 0 {
            let Counts { confirmed, allowed, .. } = total;
            let percent = total.lifted_percent();
            ending +=
                &format!(" Then lifted: {confirmed} confirmed, {allowed} allowed ({percent}%).");
        }
        screen.paragraph(0, PLAIN, &ending)
    }

    /// Columns that would hold only zeros are left out.
    fn write_table(
        &self,
        screen: &mut Screen,
        title: &str,
        width: usize,
        rows: &[(String, Counts)],
    ) -> io::Result<()> {
        let line = |cells: [String; 5], lifted: String| {
            let used = cells.iter().zip(self.total.said()).filter(|(_, total)| *total > 0);
            let cells: String = used.map(|(cell, _)| format!(" {cell:>6}")).collect();
            if self.total.deny > 0 { format!("{cells} {lifted:>12}") } else { cells }
        };
        let names = ["deny", "ask", "notice", "warn", "error"].map(String::from);
        let names = line(names, "then lifted".into());
        let (title, names) = (screen.paint(BOLD, title), screen.paint(DIM, &names));
        writeln!(screen, "{title:width$}{names}")?;
        let most = rows.iter().map(|row| row.1.sum()).max().unwrap_or(0);
        for (name, counts) in rows {
            let cell = |count: usize| if count == 0 { "·".into() } else { count.to_string() };
            let lifted = match counts.lifted() {
                0 => cell(0),
                lifted => format!("{lifted} ({}%)", counts.lifted_percent()),
            };
            let (cells, bar) = (line(counts.said().map(cell), lifted), bar(counts.sum(), most));
            let (name, bar) = (screen.paint(PLAIN, name), screen.paint(YELLOW, &bar));
            writeln!(screen, "{name:width$}{cells}  {bar}")?;
        }
        writeln!(screen)
    }
}
