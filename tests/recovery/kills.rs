//! `kill -9` at random points of every event, for one session and for a crowd.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use unclobber_base::{Digest, Env};
use unclobber_journal::Store;
use unclobber_testkit::{BOUNDARY, DRIFT, HEADING, Outcome, SHRINK, Sandbox, lines};
use unclobber_watcher::Client;

use crate::host::{Host, script_call};
use crate::support::{copy_path, restore_id, state_files};

/// A session whose guards are killed now and then, and what it really did.
struct Victim<'a> {
    host: Host<'a>,
    rng: fastrand::Rng,
    kill_rate: f64,
    /// How long each guard last took over each event. A kill comes at some point in that time.
    durations: BTreeMap<(&'static str, &'static str), Duration>,
    kills: BTreeMap<&'static str, usize>,
    /// Files that the drift guard has had a whole look at, and that are yet to be destroyed.
    seen: Vec<PathBuf>,
    unseen: Vec<PathBuf>,
    lost: Vec<PathBuf>,
    strays: Vec<PathBuf>,
}

/// Shares no line with another file's, since lines that turn up elsewhere are not lost.
fn content_of(path: &std::path::Path) -> String {
    lines(30).replace("entry", &path.to_string_lossy())
}

impl<'a> Victim<'a> {
    fn new(sandbox: &'a Sandbox, number: u64, kill_rate: f64) -> Self {
        let home = sandbox.repo(&format!("home{number}"));
        sandbox.commit(home.join("kept.md"), lines(60));
        let (durations, kills, seen, unseen, lost, strays) = Default::default();
        let host = Host::new(sandbox, &format!("session{number}"), &home);
        let rng = fastrand::Rng::with_seed(number);
        Self { host, rng, kill_rate, durations, kills, seen, unseen, lost, strays }
    }

    fn send(&mut self, guard: &'static str, event: &'static str, call: &Value) -> Option<Outcome> {
        let usual = self.durations.get(&(guard, event)).filter(|_| self.rng.f64() < self.kill_rate);
        let (delay, started) = (usual.map(|usual| usual.mul_f64(self.rng.f64())), Instant::now());
        let outcome = self.host.send_to(guard, event, call, delay);
        match &outcome {
            None => *self.kills.entry(event).or_default() += 1,
            Some(outcome) => {
                assert!(!outcome.stdout.contains(" failed: "), "{event}: {outcome:#?}");
                self.durations.insert((guard, event), started.elapsed());
            }
        }
        outcome
    }

    fn call(&mut self, number: usize) {
        let (sandbox, id) = (self.host.sandbox, format!("{}-{number}", self.host.id));
        match self.rng.u8(..10) {
            0 => return self.overwrite_unread(&id),
            1 => self.pause(),
            2 => self.kill_watcher(),
            _ => {}
        }
        let (mut script, mut is_harmful) =
            ("head -c 20000 /dev/urandom > churn.bin".to_owned(), true);
        match (self.rng.u8(..4), self.seen.last()) {
            (0, Some(doomed)) => {
                script = format!(": > {}", doomed.display());
                self.lost.extend(self.seen.pop());
            }
            (0, None) => {
                let typed = self.host.home.join(format!("typed-{id}.md"));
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
        for guard in [SHRINK, DRIFT] {
            self.send(guard, "PostToolBatch", call).inspect(|outcome| outcome.assert_silent());
        }
    }

    /// If there is one. Other sessions may be in the middle of a question to it.
    fn kill_watcher(&mut self) {
        let client = Client::new(&self.host.sandbox.state_dir(), Duration::from_secs(5));
        if let Ok(watcher) = client.summary() {
            self.host.sandbox.sh(&format!("kill -KILL {} || true", watcher.process));
            *self.kills.entry("watcher").or_default() += 1;
        }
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
}

/// Runs the sessions at once, checks that the kills cost nothing, and returns their number by event.
fn survive(
    sandbox: &Sandbox,
    sessions: u64,
    calls: usize,
    kill_rate: f64,
) -> BTreeMap<&'static str, usize> {
    let victims: Vec<_> = (0..sessions).map(|n| Victim::new(sandbox, n, kill_rate)).collect();
    let victims: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            victims.into_iter().map(|victim| scope.spawn(move || victim.work(calls))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (store, mut logged) = (Store::new(&Env::under(&sandbox.home)), HashSet::new());
    let torn = store.read_log(|entry| logged.extend(entry.paths.into_iter().map(PathBuf::from)));
    assert_eq!(torn.unwrap(), 0);
    let (mut kills, mut faults) = (BTreeMap::new(), Vec::new());
    for victim in &victims {
        assert!(!victim.lost.is_empty() && !victim.strays.is_empty());
        let unlogged =
            victim.lost.iter().chain(&victim.strays).filter(|path| !logged.contains(*path));
        faults.extend(unlogged.map(|path| format!("not in the log: {path:?}")));
        for path in &victim.lost {
            let digest = Some(Digest::of(content_of(path).as_bytes()));
            let history = store.history_of(path).unwrap();
            let record = history.iter().find(|record| {
                record.files[0].before.as_ref().is_some_and(|old| old.digest == digest)
            });
            if record.is_none()
                || !fs::read(copy_path(sandbox, content_of(path)))
                    .is_ok_and(|copy| copy == content_of(path).as_bytes())
            {
                faults.push(format!("cannot be restored: {path:?}"));
            }
        }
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
    const CAP_MB: u64 = 32;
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
}

#[test]
fn a_guard_killed_just_before_it_logs_reports_again() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    sandbox.write("a.md", lines(30));
    let host = Host::new(&sandbox, "s", &sandbox.project);
    host.send("SessionStart", &Value::Null);
    let mut call = script_call(&sandbox, "call", ": > a.md; echo x > ../other/stray");
    host.send("PreToolUse", &call).assert_silent();
    host.execute(&mut call);
    let log = fs::File::create(sandbox.state_dir().join("audit.jsonl")).unwrap();
    log.lock().unwrap();
    assert!(host.send_to(DRIFT, "PostToolUse", &call, Some(Duration::from_secs(1))).is_none());
    log.unlock().unwrap();

    let notice = host.send("Stop", &Value::Null);
    notice.assert_notice("drift").assert_notice("loss");
    sandbox.unclobber(&["restore", &restore_id(&notice)]).assert_success();
    assert_eq!(sandbox.read("a.md"), lines(30));
}

#[test]
fn a_killed_restore_tears_no_file_and_a_second_run_completes_it() {
    let sandbox = Sandbox::new();
    let paths: Vec<_> = (0..40).map(|n| sandbox.path(format!("d{}/{n}.md", n % 4))).collect();
    paths.iter().for_each(|path| drop(sandbox.write(path, content_of(path))));
    let damage = "rm -r d0 d1; for f in d*/*; do echo cut > $f; done";
    let id = crate::support::lose(&sandbox, &sandbox.session("s"), damage);
    let (mut rng, mut usual) = (fastrand::Rng::with_seed(9), Duration::ZERO);
    for _ in 0..15 {
        let mut restore = sandbox.command("unclobber");
        let mut child =
            restore.args(["restore", &id]).stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(usual.mul_f64(rng.f64()));
        child.kill().unwrap();
        child.wait().unwrap();
        for (path, text) in
            paths.iter().filter_map(|path| Some((path, fs::read_to_string(path).ok()?)))
        {
            assert!(text == "cut\n" || text == content_of(path), "{path:?}");
        }
        let started = Instant::now();
        sandbox.unclobber(&["restore", &id]).assert_success();
        usual = usual.max(started.elapsed());
        assert!(paths.iter().all(|path| sandbox.read(path) == content_of(path)));
        sandbox.sh(damage);
    }
}

#[test]
fn what_a_person_saved_just_before_an_unannounced_call_stays_theirs() {
    let sandbox = Sandbox::new();
    let host = Host::new(&sandbox, "s", &sandbox.project);
    host.send("SessionStart", &Value::Null);
    sandbox.write("typed.md", lines(30));
    let mut call = script_call(&sandbox, "first", "true");
    host.execute(&mut call);
    host.send("PostToolUse", &call).assert_silent();

    let [_, after] = host.run(": > typed.md");
    after.assert_notice("loss");
}
