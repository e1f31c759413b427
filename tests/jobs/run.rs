//! `unclobber run`.

use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};
use unclobber_testkit::{Outcome, lines};

use crate::machine::Machine;

/// Waits for about a minute, in short commands: a shell runs its traps only between two of them.
const IDLE: &str = "n=0; while [ $((n += 1)) -lt 1200 ]; do sleep 0.05; done";

fn run(machine: &Machine, flags: &[&str], script: &str) -> Outcome {
    machine.unclobber(&[&["run"], flags, &["--", "sh", "-c", script]].concat())
}

#[test]
fn streams_and_the_exit_code_pass_through() {
    let machine = Machine::new();
    let script = "cat; echo new > new.md; exit 7";
    let outcome = machine.unclobber_with_input(&["run", "--", "sh", "-c", script], "in\n");
    assert_eq!((outcome.code, &*outcome.stdout), (7, "in\n"));
    assert_eq!(
        outcome.stderr,
        "unclobber: the command exited with 7; no drift or loss; 0 calls blocked\n"
    );
    assert_eq!(run(&machine, &[], "kill -9 $$").code, 137);
    assert_eq!(machine.unclobber(&["run", "--", "no-such-agent"]).code, 127);
    assert_eq!(machine.unclobber(&["run", "--", "./README.md"]).code, 126);
}

#[test]
fn a_rollout_into_other_repositories_is_drift_whatever_the_command_claims() {
    let machine = Machine::new();
    for name in ["one", "two", "untouched"] {
        machine.repo(name);
    }
    let outcome = run(&machine, &[], "for r in one two; do echo x > ../$r/CLAUDE.md; done");
    outcome.assert_says("[drift]").assert_says("code/one").assert_says("code/two");
    assert!(outcome.code == 90 && !outcome.stderr.contains("untouched"), "{outcome:#?}");
    assert!(machine.log().iter().any(|entry| entry["rule"] == "drift"));
}

#[test]
fn lost_work_comes_back_with_the_printed_command() {
    let machine = Machine::new();
    machine.write("draft.md", lines(40));
    let outcome = run(&machine, &[], ": > draft.md");
    assert_eq!(outcome.assert_says("[loss]").code, 90);
    machine.sh(outcome
        .stderr
        .split('`')
        .find(|part| part.starts_with("unclobber restore"))
        .unwrap());
    assert_eq!(machine.read("draft.md"), lines(40));
}

#[test]
fn a_repository_that_git_cannot_read_is_still_watched() {
    let machine = Machine::new();
    machine.write("draft.md", lines(40));
    machine.sh("echo garbage > .git/index");
    assert_eq!(run(&machine, &[], ": > draft.md").assert_says("[loss]").code, 90);
}

#[test]
fn ordinary_work_is_no_finding() {
    let machine = Machine::new();
    machine.repo("sibling");
    machine.commit("old.md", lines(40));
    machine.write("draft.md", lines(40));
    let work = "echo more >> draft.md; git mv old.md new.md; git checkout -qb topic
        seq 100 > scratch; rm scratch; git add -A; git commit -qm work";
    run(&machine, &[], work).assert_success();
}

#[test]
fn a_script_can_confirm_a_deliberate_loss() {
    let machine = Machine::new();
    machine.write("inbox.md", lines(40));
    run(&machine, &[], "unclobber confirm inbox.md --reason filed; rm inbox.md").assert_success();
}

#[test]
fn runs_side_by_side_do_not_blame_each_other() {
    let agent = "touch ~/$0.up; await 1.up 2.up
        echo $0 >> README.md; git commit -qam work; echo $0 >> README.md; touch ~/$0.done
        await 1.done 2.done";
    for (second_home, flags) in [("../sibling", ""), (".", "--worktree")] {
        let machine = Machine::new();
        machine.repo("sibling");
        machine.sh(&format!(
            "set -e; unclobber run {flags} -- sh -c '{agent}' 1 &
            await 1.up
            cd {second_home}; unclobber run {flags} -- sh -c '{agent}' 2; wait $!"
        ));
    }
}

#[test]
fn it_does_not_start_what_it_cannot_check() {
    let breakages = [
        "echo draft > draft.md; mkdir -p ~/.local/state/unclobber; touch ~/.local/state/unclobber/copies",
        "echo 'paths = 1' > .unclobber.toml",
        "mkdir -p ~/.local/state && touch ~/.local/state/unclobber",
        "mkdir -p ~/.local/state/unclobber/audit.jsonl",
    ];
    for breakage in breakages {
        let machine = Machine::new();
        machine.sh(breakage);
        let outcome = run(&machine, &[], "echo ran > ~/ran");
        assert_eq!((outcome.code, &*machine.trace("ran")), (125, ""), "{breakage}: {outcome:#?}");
        outcome.assert_says("not started");
    }
}

#[test]
fn evidence_that_is_gone_afterwards_is_a_mismatch() {
    for removal in ["rm -r ~/.local/state/unclobber", "rm ~/.local/state/unclobber/audit.jsonl"] {
        assert_eq!(run(&Machine::new(), &[], removal).assert_says("[no-baseline]").code, 90);
    }
}

#[test]
fn the_calls_that_were_blocked_in_this_run_are_listed() {
    let machine = Machine::new();
    let note = machine.commit("notes.md", lines(30));
    let payload = json!({"tool_name": "Write", "tool_input": {"file_path": note, "content": "x"}});
    machine.write(machine.home.join("payload"), payload.to_string());
    let agent = "guard-shrinking-write < ~/payload > /dev/null 2>&1; echo 'All done!'";
    machine.sh(agent);

    let outcome =
        run(&machine, &["--json", "report.json"], &format!("unclobber run -- sh -c \"{agent}\""));
    outcome.assert_success().assert_says("blocked: [shrink] Write").assert_says("1 call blocked");
    let report: Value = serde_json::from_str(&machine.read("report.json")).unwrap();
    assert_eq!(report["blocked"].as_array().unwrap().len(), 1);
    assert_eq!(report["blocked"][0]["paths"], json!([note]));
}

#[test]
fn a_signal_reaches_the_command_and_the_comparison_still_follows() {
    for name in ["TERM", "INT", "HUP"] {
        let machine = Machine::new();
        let script = format!("trap 'exit 42' {name}; echo > ~/ready; {IDLE}");
        let mut runner = machine.start(&["run", "--", "sh", "-c", &script]);
        machine.wait_for("ready");
        runner.signal(name);
        assert_eq!(runner.wait().code(), Some(42), "{name}");
        assert!(runner.stderr().contains("no drift or loss"));
    }
}

#[test]
fn an_interrupt_that_ends_the_command_ends_the_run_likewise() {
    let machine = Machine::new();
    let mut runner = machine.start(&["run", "--", "sh", "-c", "echo > ~/ready; exec sleep 300"]);
    machine.wait_for("ready");
    runner.signal("INT");
    assert_eq!(runner.wait().signal(), Some(2));
}

#[test]
fn nohup_keeps_its_meaning() {
    // That the run still passes a later signal on shows that it outlived the first.
    let agent =
        format!(r#"trap "exec echo lived" USR1; kill -HUP $PPID $$; kill -USR1 $PPID; {IDLE}"#);
    let script = format!("nohup unclobber run -- sh -c '{agent}' | cat");
    assert_eq!(Machine::new().sh(&script), "lived\n");
}

#[test]
fn a_worktree_keeps_the_checkout_as_it_was_and_the_branch_unmerged() {
    let machine = Machine::new();
    machine.write("draft.md", "mine\n");
    let before = machine.sh("git rev-parse HEAD; git status --short");
    let commit = "test ! -e draft.md && echo a > a.md && git add a.md && git commit -qm agent";
    run(&machine, &["--worktree"], commit).assert_success().assert_says("unmerged");
    assert_eq!(machine.sh("git rev-parse HEAD; git status --short"), before);
    assert_eq!(machine.sh("git log --format=%s --branches='unclobber/*' ^HEAD"), "agent\n");
    assert_eq!(machine.sh("git worktree list").lines().count(), 1);

    let unfinished = run(&machine, &["--worktree"], "echo b > b.md; pwd");
    let worktree = unfinished.assert_success().assert_says("not all is committed").stdout.trim();
    assert!(!worktree.starts_with(machine.project.to_str().unwrap()));
    assert_eq!(machine.read(format!("{worktree}/b.md")), "b\n");

    let escape = run(&machine, &["--worktree"], "echo x >> ~/code/project/README.md");
    assert_eq!(escape.assert_says("[drift]").code, 90);
}

#[test]
fn a_worktree_in_which_nothing_was_made_leaves_no_branch() {
    let machine = Machine::new();
    for command in ["true", "no-such-agent"] {
        machine.unclobber(&["run", "--worktree", "--", command]).assert_says("nothing was made");
        assert_eq!(machine.sh("git branch --list 'unclobber/*'"), "");
    }
}

#[test]
fn the_log_says_which_command_each_entry_is_about() {
    let machine = Machine::with_job(&crate::machine::step("s", "exit 3"));
    machine.unclobber(&["run", "--", "no-such-agent", "-p"]);
    machine.run_job();
    let log = machine.unclobber(&["log"]);
    log.assert_says("no-such-agent -p: started").assert_says("job nightly, step s: started");
    log.assert_says("job nightly failed: step s: exited with 3");
    machine.unclobber(&["log", "--summary"]).assert_says("\nrun ");
}

#[test]
fn an_agent_without_the_guards_is_warned_of_before_it_starts() {
    let machine = Machine::new();
    machine.stand_in("claude", "echo working >&2");
    let agent = |command: &[&str]| machine.unclobber(&[&["run", "--"], command].concat()).stderr;
    for command in [&["claude", "-p", "codex"][..], &["sh", "-c", "cd . && A=b ~/bin/claude -p x"]]
    {
        let said = agent(command);
        let (before, after) = said.split_once("working").unwrap();
        assert!(
            before.contains("not registered with Claude Code") && !after.contains("registered"),
            "{said}"
        );
    }
    machine.unclobber(&["install"]).assert_success();
    assert!(agent(&["claude", "-p", "codex"]).starts_with("working"));
}
