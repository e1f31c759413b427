//! `kill -9` at random points of every event, of an undo and of the watcher, for one session and
//! for a crowd.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use unclobber_base::{Digest, Env};
use unclobber_journal::Store;
use unclobber_testkit::{
    BOUNDARY, DRIFT, HEADING, Outcome, Running, SHRINK, Sandbox, binary, lines,
};
use unclobber_watcher::Client;

use crate::host::{Host, script_call};
use crate::support::{content_of, state_files};

/// How many files an undo has to write.
const UNDONE_FILES: usize = 12;

/// A session whose guards are killed now and then, and what it really did.
struct Victim<'a> {
    host: Host<'a>,
    rng: fastrand::Rng,
    kill_rate: f64,
    sessions: u64,
    /// How long each program last took over each task. A kill comes at some point in that time.
    durations: BTreeMap<(&'static str, &'static str), Duration>,
    kills: BTreeMap<&'static str, usize>,
    /// Files that the drift guard has had a whole look at, and that are yet to be destroyed.
    seen: Vec<PathBuf>,
    unseen: Vec<PathBuf>,
    lost: Vec<PathBuf>,
    strays: Vec<PathBuf>,
}

impl<'a> Victim<'a> {
    fn new(sandbox: &'a Sandbox, number: u64, sessions: u64, kill_rate: f64) -> Self {
        let home = sandbox.repo(&format!("home{number}"));
        sandbox.commit(home.join("kept.md"), lines(60));
        let (durations, kills, seen, unseen, lost, strays) = Default::default();
        let host = Host::new(sandbox, &format!("session{number}"), &home);
        let rng = fastrand::Rng::with_seed(number);
        Self { host, rng, kill_rate, sessions, durations, kills, seen, unseen, lost, strays }
    }

    fn send(&mut self, guard: &'static str, event: &'static str, call: &Value) -> Option<Outcome> {
        let is_large = |path: &PathBuf| path.extension().is_some_and(|kind| kind == "log");
        let is_chunking =
            (guard, event) == (DRIFT, "PreToolUse") && self.unseen.iter().any(is_large);
        let (task, rate) = if is_chunking { ("chunking", 0.5) } else { (event, self.kill_rate) };
        let usual = self.durations.get(&(guard, task)).filter(|_| self.rng.f64() < rate);
        let (delay, started) = (usual.map(|usual| usual.mul_f64(self.rng.f64())), Instant::now());
        let outcome =
            self.host.send_to(guard, event, call, delay.map(|it| move || std::thread::sleep(it)));
        match &outcome {
            None => *self.kills.entry(task).or_default() += 1,
            Some(outcome) => {
                assert!(!outcome.stdout.contains(" failed: "), "{event}: {outcome:#?}");
                self.durations.insert((guard, task), started.elapsed());
            }
        }
        outcome
    }

    fn call(&mut self, number: usize) {
        let (sandbox, id) = (self.host.sandbox, format!("{}-{number}", self.host.id));
        match self.rng.u8(..20) {
            0 | 1 => return self.overwrite_unread(&id),
            2 | 3 => self.pause(),
            // All share one watcher, which must also get to do some work.
            4 | 5 if self.rng.u64(..self.sessions) < 2 => self.kill_watcher(),
            6 => return self.change_and_undo(&id),
            _ => {}
        }
        let (mut script, mut is_harmful) =
            (format!("rm -f churn-*; head -c 20000 /dev/urandom > churn-{number}"), true);
        match (self.rng.u8(..4), self.seen.last()) {
            (0, Some(doomed)) => {
                script = format!(": > {}", doomed.display());
                self.lost.extend(self.seen.pop());
            }
            (0, None) => {
                let kind = if self.rng.u8(..4) == 0 { "log" } else { "md" };
                let typed = self.host.home.join(format!("typed-{id}.{kind}"));
                self.unseen.push(sandbox.write(&typed, content_of(&typed)));
                is_harmful = false;
            }
            (1, _) => {
                let stray = sandbox.path(format!("stray-{id}.md"));
                script = format!("echo x > {}", stray.display());
                self.strays.push(stray);
            }
            _ => is_harmful = false,
        }
        let mut call = script_call(sandbox, &id, &script);
        for guard in [HEADING, BOUNDARY, SHRINK] {
            self.send(guard, "PreToolUse", &call).inspect(|outcome| outcome.assert_silent());
        }
        let before = self.send(DRIFT, "PreToolUse", &call);
        if let Some(outcome) = &before {
            outcome.assert_success();
            self.seen.append(&mut self.unseen);
        }
        self.host.execute(&mut call);
        // A call of which the guard hears nothing at all cannot be told from a person's work.
        let after = match before {
            Some(_) => self.send(DRIFT, "PostToolUse", &call),
            None => Some(self.host.send("PostToolUse", &call)),
        };
        if let Some(after) = after.filter(|_| is_harmful && script.starts_with(':')) {
            after.assert_notice("loss");
        }
        self.end_turn(&call);
    }

    fn end_turn(&mut self, call: &Value) {
        self.send(SHRINK, "PostToolBatch", call).inspect(|outcome| outcome.assert_silent());
    }

    /// If there is one. Other sessions may be in the middle of a question to it.
    fn kill_watcher(&mut self) {
        let client = Client::new(&self.host.sandbox.state_dir(), Duration::from_secs(5));
        if let Ok(watcher) = client.summary() {
            self.host.sandbox.sh(&format!("kill -KILL {} || true", watcher.process));
            *self.kills.entry("watcher").or_default() += 1;
        }
    }

    /// A call rewrites someone's files. Its undo is killed, and then run again.
    fn change_and_undo(&mut self, id: &str) {
        let (sandbox, home) = (self.host.sandbox, self.host.home.clone());
        let files: Vec<_> = (0..UNDONE_FILES).map(|n| home.join(format!("work/{n}.md"))).collect();
        let typed = |path: &Path| format!("{}{id}\n", content_of(path));
        files.iter().for_each(|path| _ = sandbox.write(path, typed(path)));
        self.host.run("for file in work/*; do echo cut > $file; done");
        let operations = store(sandbox).session_operations(&home, &self.host.id).unwrap();
        let undo = || {
            let mut command = sandbox.command(binary("unclobber"));
            command.args(["undo", &operations[operations.len() - 1].id, "work"]).current_dir(&home);
            command
        };

        let usual = self.durations.get(&("unclobber", "undo")).copied();
        let (started, mut first) = (Instant::now(), Running::start(undo().stdout(Stdio::null())));
        if let Some(usual) = usual.filter(|_| self.rng.u8(..4) > 0) {
            std::thread::sleep(usual.mul_f64(self.rng.f64()));
            first.kill();
        }
        let texts = || files.iter().map(|path| (sandbox.read(path), typed(path)));
        let undone = || texts().filter(|(text, typed)| text == typed).count();
        let said = if first.wait().code().is_some() {
            self.durations.insert(("unclobber", "undo"), started.elapsed());
            first.stderr()
        } else {
            assert!(texts().all(|(text, typed)| text == typed || text == "cut\n"), "{id}");
            let is_halfway = (1..UNDONE_FILES).contains(&undone());
            *self.kills.entry(if is_halfway { "undo, halfway" } else { "undo" }).or_default() += 1;
            format!("{:#?}", Outcome::of(&mut undo(), ""))
        };
        assert_eq!(undone(), UNDONE_FILES, "{id}: {said}");
        assert_eq!(fs::read_dir(home.join("work")).unwrap().count(), UNDONE_FILES, "{id}");
    }

    /// Stops, and is resumed.
    fn pause(&mut self) {
        for (guard, event) in [(DRIFT, "Stop"), (SHRINK, "SessionStart"), (DRIFT, "SessionStart")] {
            self.send(guard, event, &Value::Null);
        }
    }

    /// A Write that must be denied, whatever earlier kills have left behind.
    fn overwrite_unread(&mut self, id: &str) {
        let input = json!({ "file_path": self.host.home.join("kept.md"), "content": "x\n" });
        let call = json!({ "tool_name": "Write", "tool_input": input, "tool_use_id": id });
        self.send(SHRINK, "PreToolUse", &call).inspect(|denial| _ = denial.assert_denied("shrink"));
        self.send(DRIFT, "PreToolUse", &call);
        self.end_turn(&call);
    }

    fn work(mut self, calls: usize) -> Self {
        self.send(SHRINK, "SessionStart", &Value::Null);
        self.send(DRIFT, "SessionStart", &Value::Null);
        (0..calls).for_each(|number| self.call(number));
        self.host.run("true");
        self.host.send("Stop", &Value::Null);
        self
    }

    /// Has `unclobber restore` bring back a file that a call destroyed.
    fn restore(&self, path: &Path) -> Result<(), String> {
        let (sandbox, content) = (self.host.sandbox, content_of(path));
        let digest = Some(Digest::of(content.as_bytes()));
        let history = store(sandbox).history_of(path).unwrap();
        let loss = history.iter().find(|operation| {
            operation.files[0].before.as_ref().is_some_and(|old| old.digest == digest)
        });
        let loss = loss.ok_or_else(|| format!("not in the journal: {path:?}"))?;
        // After a kill, the operation may also hold a file that has been rewritten since.
        let outcome = sandbox.unclobber(&["restore", &loss.id, "--force"]);
        let is_back = outcome.code == 0 && sandbox.read(path) == content;
        if is_back { Ok(()) } else { Err(format!("not restored: {path:?}: {outcome:?}")) }
    }
}

fn store(sandbox: &Sandbox) -> Store {
    Store::new(&Env::under(&sandbox.home))
}

/// Runs the sessions at once, checks that the kills cost nothing, and returns their number by event.
fn survive(
    sandbox: &Sandbox,
    sessions: u64,
    calls: usize,
    kill_rate: f64,
) -> BTreeMap<&'static str, usize> {
    let victims: Vec<_> =
        (0..sessions).map(|n| Victim::new(sandbox, n, sessions, kill_rate)).collect();
    let victims: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            victims.into_iter().map(|victim| scope.spawn(move || victim.work(calls))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let mut logged = HashSet::new();
    let torn =
        store(sandbox).read_log(|entry| logged.extend(entry.paths.into_iter().map(PathBuf::from)));
    assert_eq!(torn.unwrap(), 0);
    let (mut kills, mut faults) = (BTreeMap::new(), Vec::new());
    for victim in &victims {
        assert!(!victim.lost.is_empty() && !victim.strays.is_empty());
        let unlogged =
            victim.lost.iter().chain(&victim.strays).filter(|path| !logged.contains(*path));
        faults.extend(unlogged.map(|path| format!("not in the log: {path:?}")));
        faults.extend(victim.lost.iter().filter_map(|path| victim.restore(path).err()));
        victim.kills.iter().for_each(|(event, count)| *kills.entry(*event).or_default() += count);
    }
    assert!(faults.is_empty(), "{faults:#?} after {kills:?}");
    kills
}

#[test]
fn kills_at_any_point_of_any_event_lose_nothing_and_hide_nothing() {
    let kills = survive(&Sandbox::new(), 1, 150, 0.5);
    assert!(kills.len() >= 4, "{kills:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn nor_do_they_with_a_watcher_that_is_killed_too() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[watcher]\nmin_files = 0\n");
    let kills = survive(&sandbox, 2, 50, 0.3);
    assert!(kills.contains_key("watcher"), "{kills:?}");
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn sixteen_sessions_survive_ten_thousand_calls_with_kills() {
    // Room for what the reported losses pin, and hardly for all that is copied.
    const CAP_MB: u64 = 128;
    let sandbox = Sandbox::new();
    sandbox.user_config(&format!("[copies]\nmax_total_mb = {CAP_MB}\n[watcher]\nmin_files = 0\n"));
    let kills = survive(&sandbox, 16, 625, 0.1);
    let (copies, rest): (Vec<_>, Vec<_>) = state_files(&sandbox)
        .into_iter()
        .partition(|path| path.iter().any(|part| part == "copies"));
    let [copies, rest] = [copies, rest]
        .map(|files| files.iter().map(|path| path.metadata().unwrap().len()).sum::<u64>());
    println!("kills: {kills:?}; copies: {copies} bytes; other state: {rest} bytes");
    assert!(copies <= CAP_MB << 20);
    for task in ["PostToolUse", "chunking", "undo, halfway", "watcher"] {
        assert!(kills.contains_key(task), "nothing was killed in {task}");
    }
}
