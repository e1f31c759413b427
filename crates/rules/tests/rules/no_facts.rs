//! A replay knows less than a guard. What it leaves to the defaults of `Facts` must excuse nothing.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::rc::Rc;

use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_config::Rule::{Discard, Irreversible, Outside, Shrink};
use unclobber_model::Manner::{Replace, Unknown};
use unclobber_model::{Basis, Call, Transition, Version};
use unclobber_predict::{Loss, Prediction};
use unclobber_rules::{Facts, Intent, Place, Scope, judge};

use crate::changes::{delete, write};
use crate::lines;
use crate::verdict::Verdict;
use crate::world::World;

/// Answers only what every implementation must.
struct Bare<'w>(&'w World);

impl Facts for Bare<'_> {
    fn env(&self) -> &Env {
        self.0.env()
    }

    fn project(&self) -> &Path {
        self.0.project()
    }

    fn user_config(&self) -> &Config {
        self.0.user_config()
    }

    fn config(&self, path: &Path) -> Rc<Config> {
        self.0.config(path)
    }

    fn place(&self, path: &Path) -> Place {
        self.0.place(path)
    }

    fn read<'v>(&self, path: &Path, version: &'v Version) -> io::Result<Option<Cow<'v, [u8]>>> {
        Facts::read(self.0, path, version)
    }
}

fn verdict(basis: Basis, file: Transition<'static>) -> Verdict {
    let world = World::with("a.py", lines(40)).and("run.sh", "true\n").and("lib/.git/HEAD", "x");
    Verdict(judge(&world.changes(basis, [file]), None, Scope::All, &Bare(&world)))
}

#[test]
fn nothing_is_seen_owned_committed_or_allowed() {
    verdict(Basis::Predicted, write("a.py", Replace, lines(39))).assert_denied(Shrink);
    verdict(Basis::Predicted, delete("a.py")).assert_denied(Discard);
    verdict(Basis::Predicted, delete("lib/.git/HEAD")).assert_denied(Discard);
    verdict(Basis::Predicted, write("/opt/a", Replace, "x"))
        .assert_denied(Outside)
        .assert_says("which asks the user");

    let command = unclobber_predict::Irreversible {
        kind: "data",
        command: "drop".into(),
        loss: Loss::Database,
    };
    let prediction = &Prediction { irreversible: vec![command], ..Prediction::default() };
    let intent = Some(Intent { call: &Call::default(), prediction });
    let findings = judge(&Default::default(), intent, Scope::All, &Bare(&World::new()));
    assert_eq!(Verdict(findings).rules(), [Irreversible]);
}

#[test]
fn ordinary_work_raises_no_alarm() {
    verdict(Basis::Predicted, write("a.py", Replace, lines(41))).assert_passes();
    verdict(Basis::Measured, write("run.sh", Unknown, "false\n")).assert_passes();
}
