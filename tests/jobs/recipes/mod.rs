//! The built-in jobs, with a real remote and a script in place of the model.

mod check;
mod distil;
mod ingest;
mod init;
mod push;
mod together;

use std::ops::Deref;

use unclobber_testkit::Outcome;

use crate::machine::Machine;

/// `회의` as macOS spells it.
const DECOMPOSED: &str = "\u{1112}\u{116C}\u{110B}\u{1174}";

/// A machine whose project is a vault with the remote `~/remote.git`.
struct Vault(Machine);

impl Deref for Vault {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.0
    }
}

impl Vault {
    fn new() -> Self {
        let vault = Self(Machine::new());
        vault.commit(".obsidian/app.json", "{}");
        vault.sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git
            git push -qu origin main");
        vault.model("exit 1");
        vault
    }

    fn with(recipe: &str) -> Self {
        let vault = Self::new();
        vault.init(&[recipe]).assert_success();
        vault
    }

    fn init(&self, args: &[&str]) -> Outcome {
        self.unclobber(
            &[&["job", "init"], args, &["--dir", self.project.to_str().unwrap()]].concat(),
        )
    }

    /// The script finds its stdin in `$input`, which is also added to `~/asked`.
    fn model(&self, script: &str) {
        self.stand_in("claude", &format!("input=$(tee -a ~/asked)\n{script}"));
    }

    fn run(&self, job: &str) -> Outcome {
        self.unclobber(&["job", "run", job, "--force"])
    }

    fn pushed(&self, file: &str) -> String {
        self.sh(&format!("git -C ~/remote.git show 'main:{file}'"))
    }

    fn pushed_files(&self) -> Vec<String> {
        let names = self.sh("git -C ~/remote.git ls-tree -rz --name-only main");
        names.split_terminator('\0').map(str::to_owned).collect()
    }
}
