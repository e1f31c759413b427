//! Pinned npm packages, installed once under `target/npm`.
//!
//! The pins are the `name@version` lines of `crates/e2e/npm/*.txt`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use unclobber_testkit::{Outcome, repository_root};

/// The `node_modules` folder that holds the pinned package of this name. Its programs are in `.bin`.
pub fn modules(name: &str) -> PathBuf {
    let is_it = |pin: &String| pin.rsplit_once('@').is_some_and(|(pinned, _)| pinned == name);
    let pin = pins().into_iter().find(is_it);
    install(&pin.unwrap_or_else(|| panic!("pin {name} in a file under crates/e2e/npm")))
}

pub fn install_all() {
    for pin in pins() {
        install(&pin);
    }
}

fn pins() -> Vec<String> {
    let lists = fs::read_dir(repository_root().join("crates/e2e/npm")).unwrap();
    let texts: Vec<_> =
        lists.map(|list| fs::read_to_string(list.unwrap().path()).unwrap()).collect();
    let lines = texts.iter().flat_map(|text| text.lines());
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Into::into).collect()
}

fn install(pin: &str) -> PathBuf {
    let prefix = repository_root().join("target/npm").join(pin.replace('/', "+"));
    fs::create_dir_all(&prefix).unwrap();
    // Tests run in parallel, and an interrupted install must not pass for a whole one.
    let lock = File::create(prefix.join("lock")).unwrap();
    lock.lock().unwrap();
    let finished = prefix.join("finished");
    if !finished.exists() {
        eprintln!("installing {pin}");
        let mut npm = Command::new("npm");
        npm.args(["install", "--no-audit", "--no-fund", "--prefix"]).arg(&prefix).arg(pin);
        Outcome::of(&mut npm, "").assert_success();
        File::create(finished).unwrap();
    }
    prefix.join("node_modules")
}
