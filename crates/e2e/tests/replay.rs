//! A replay of the real client's transcript says what the live guards said in that session.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use serde_json::Value;
use unclobber_e2e::{
    Client, bash, edit, meanwhile, prompt, read, read_head, subagent, together, write,
};
use unclobber_testkit::{DRIFT, Sandbox, lines};

#[test]
fn a_replay_gives_the_live_guards_reasons_word_for_word() {
    let sandbox = Sandbox::new();
    // A call that is only warned about still runs, so the transcript is as if there were no guards.
    let rules = ["shrink", "unseen", "placeholder", "append-only", "outside", "discard"];
    sandbox.user_config(&rules.map(|rule| format!("levels.{rule} = 'warn'\n")).concat());
    let other = sandbox.repo("other").join("new.md");
    let names = ["short", "partly", "lost", "edited", "shell", "sub", "turn", "at", "old", "lazy"];
    let [short, partly, lost, edited, shell, sub, turn, at, old, lazy] =
        names.map(|name| sandbox.commit(format!("{name}.md"), text(name, 30)));
    let large = sandbox.commit("large.go", text("\tlarge", 900));
    let record = sandbox.commit("memory/2026-01-01.md", text("record", 5));
    let (mine, longer) = (sandbox.path("mine.md"), text("replacement", 60));

    Client::guarded(&sandbox).run([
        read(&short),
        write(&short, &text("short", 10)),
        read_head(&partly, 10),
        write(&partly, &longer),
        read(&lost),
        meanwhile(|| sandbox.sh("echo theirs >> lost.md")),
        read_head(&lost, 1),
        write(&lost, &text("lost", 40)),
        write(&large, &text("\tlarge", 20)),
        read(&edited),
        edit(&edited, "edited 3 ", "changed 3 "),
        read(&lazy),
        edit(&lazy, &text("lazy", 10), "<!-- ... rest unchanged -->\n"),
        edit(&record, "record 2 ", "other 2 "),
        write(&mine, &lines(30)),
        write(&mine, "x\n"),
        bash("rm mine.md"),
        read(&shell),
        bash("echo x > shell.md"),
        write(&other, "x\n"),
        bash("echo more >> ../other/README.md"),
        subagent([read(&sub), write(&sub, "x\n")]),
        together([read(&turn), write(&turn, &longer)]),
        read(&old),
        prompt("/compact"),
        prompt(&format!("Rewrite @{}", at.display())),
        write(&at, &longer),
        write(&old, &longer),
    ]);

    let log = sandbox.log();
    let live: Vec<_> = log.iter().filter(|entry| entry["guard"] != DRIFT).collect();
    let live: Vec<_> = live.iter().map(|entry| entry["reason"].as_str().unwrap()).collect();
    let report = sandbox.unclobber(&["replay", "--json", "--unjudged"]).json();
    let replayed: Vec<_> = report["objections"].as_array().unwrap().iter().map(reason).collect();
    assert_eq!(replayed, live, "{:#}", report["unjudged_calls"]);
    assert!(live.len() >= 11, "{live:#?}");
}

fn text(word: &str, count: usize) -> String {
    lines(count).replace("entry", word)
}

fn reason(call: &Value) -> String {
    let line = |it: &Value| {
        format!("[{}] {}", it["rule"].as_str().unwrap(), it["problem"].as_str().unwrap())
    };
    Vec::from_iter(call["findings"].as_array().unwrap().iter().map(line)).join("\n")
}
