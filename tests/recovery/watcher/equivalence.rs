//! Random changes, seen by two installations at once: one with a watcher, and one that scans.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use unclobber_base::Env;
use unclobber_journal::Store;
use unclobber_testkit::{DRIFT, Outcome, Sandbox, binary};

use super::{kill, summary, watched_sandbox};
use crate::host::script_call;
use crate::support::tree;

struct Twins {
    sandbox: Sandbox,
    random: fastrand::Rng,
}

impl Twins {
    fn new(seed: u64) -> Self {
        let sandbox = watched_sandbox();
        sandbox.write(sandbox.root.join("scan/unclobber/config.toml"), "watcher.enabled = false");
        let files = "mkdir -p {a,b}/{a,b}/{a,b}; for d in . * */* */*/*; do [ -d $d ] && echo $d > $d/x.md; done";
        let fill = format!("{files}; echo '*.log' > .gitignore; git add .; git commit -qm all");
        sandbox.sh(&fill);
        sandbox.sh_in(&sandbox.repo("other"), &fill);
        Self { sandbox, random: fastrand::Rng::with_seed(seed) }
    }

    fn scanners_state(&self) -> PathBuf {
        self.sandbox.root.join("scan-state")
    }

    fn send(&self, event: &str, mut payload: Value) {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!("s");
        payload["cwd"] = json!(self.sandbox.project);
        let [mut watching, mut scanning] = [(); 2].map(|()| self.sandbox.command(binary(DRIFT)));
        scanning.env("UNCLOBBER_STATE_DIR", self.scanners_state());
        scanning.env("XDG_CONFIG_HOME", self.sandbox.root.join("scan"));
        for guard in [&mut watching, &mut scanning] {
            let outcome = Outcome::of(guard, payload.to_string());
            assert!(!outcome.stdout.contains(" failed: "), "{outcome:#?}");
        }
    }

    /// What the journal says that a call changed.
    fn changes(&self, state: &Path, call: &str) -> BTreeSet<String> {
        let mut env = Env::under(&self.sandbox.home);
        env.state_dir = state.into();
        let operations = Store::new(&env).session_operations(&self.sandbox.project, "s").unwrap();
        let of_call = operations.into_iter().filter(|it| it.call.as_deref() == Some(call));
        let described = of_call.flat_map(|operation| {
            // A repository's copy is named by a digest that differs from store to store.
            let files = operation.files.iter().filter(|it| !it.path.ends_with(".git"));
            let files = files.map(|it| format!("{:?}", (&it.path, &it.before, &it.after)));
            Vec::from_iter(files.chain(operation.refs.iter().map(|it| format!("{it:?}"))))
        });
        described.collect()
    }

    fn existing(&mut self, top: &Path, is_folder: bool) -> String {
        let is_wanted = |path: &PathBuf| {
            let kind = path.symlink_metadata().unwrap().file_type();
            if is_folder { kind.is_dir() } else { kind.is_file() }
        };
        let found: Vec<_> =
            tree(top).into_keys().filter(is_wanted).filter(|it| it != top).collect();
        self.random.choice(found).unwrap_or(top.join("none")).display().to_string()
    }

    /// Names are few, so that the paths of what has gone come back.
    fn command(&mut self) -> String {
        let top =
            self.sandbox.home.join(["code/project", "code/other"][self.random.usize(..4) / 3]);
        let [file, folder, other] =
            [false, true, true].map(|is_folder| self.existing(&top, is_folder));
        let parent = if self.random.u8(..4) == 0 { top.display().to_string() } else { other };
        let name = self.random.choice(["a", "b", "c", "x.md", "y.md", "z.log"]).unwrap();
        let (new, n) = (format!("{parent}/{name}"), self.random.u32(100_000..999_999));
        let (git, away) = (format!("git -C {}", top.display()), "$TMPDIR/away");
        match self.random.u8(..26) {
            0..=2 => format!("echo {n} >> {file}"),
            3 | 4 => format!("echo {n} > {file}"),
            5 | 6 => format!("echo {n} > {new}"),
            7 => format!("rm {file}"),
            8 => format!("mv {file} {new}"),
            9 | 10 => format!("mv {folder} {new}"),
            11 => format!("mv -T {folder} {away}; mv -T {parent} {folder}; mv -T {away} {parent}"),
            12 => format!("mv -T {folder} {away}; echo {n} > {away}/x.md; mv -T {away} {folder}"),
            13 => format!("rm -r {folder}"),
            14 => format!("rm -r {folder}; mkdir -p {folder}/a; echo {n} > {folder}/a/x.md"),
            15 | 16 => format!("mkdir -p {new}/a/b/c/a; echo {n} | tee {new}/a/{{,b/c/a/}}x.md"),
            17 => format!("ln -s {folder} {new}"),
            18 => format!("ln {file} {new} && echo {n} >> {file}"),
            19 => format!("mv -T {folder} $TMPDIR/{n}; ln -s $TMPDIR/{n} {folder}"),
            20 => format!("for i in {{1..120}}; do echo {n} > {folder}/$i; done; rm {folder}/??"),
            21 => format!("chmod +x {file}; chmod 750 {folder}"),
            22 => format!("{git} add -A; {git} commit -qm {n}"),
            23 => format!("{git} branch topic/{n}"),
            24 => format!("echo {name} > {folder}/.gitignore"),
            _ => format!("{git} stash -q"),
        }
    }

    /// Returns how many changes were compared, and how many scans were saved.
    fn play(mut self, calls: usize) -> (usize, u64) {
        self.send("SessionStart", json!({ "source": "startup" }));
        let (mut compared, mut saved, mut history) = (0, 0, String::new());
        for id in (0..calls).map(|number| number.to_string()) {
            let commands: Vec<_> = (0..self.random.u8(1..4)).map(|_| self.command()).collect();
            let script = format!("{}\ntrue\n", commands.join("\n"));
            let mut call = script_call(&self.sandbox, &id, &script);
            self.send("PreToolUse", call.clone());
            self.sandbox.sh(&script);
            history += &script;
            if self.random.u8(..15) == 0 {
                saved += summary(&self.sandbox).map_or(0, |it| it.scans_saved);
                kill(&self.sandbox);
            }
            // All the time since the first hook counts as the call's, for both alike.
            call["duration_ms"] = json!(3_600_000);
            self.send("PostToolUse", call);
            let scanned = self.changes(&self.scanners_state(), &id);
            let watched = self.changes(&self.sandbox.state_dir(), &id);
            let differing: Vec<_> = watched.symmetric_difference(&scanned).collect();
            assert!(differing.is_empty(), "{differing:#?} in call {id}, after\n{history}");
            compared += scanned.len();
        }
        (compared, saved + summary(&self.sandbox).map_or(0, |it| it.scans_saved))
    }
}

#[test]
fn the_watcher_and_the_scan_find_the_same_changes() {
    for seed in 0..2 {
        let (compared, saved) = Twins::new(seed).play(50);
        assert!(
            compared > 50 && saved > 100,
            "seed {seed}: {compared} changes, {saved} scans saved"
        );
    }
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn they_do_for_many_more_seeds() {
    (2..40).for_each(|seed| _ = Twins::new(seed).play(100));
}
