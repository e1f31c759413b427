//! A run shares its folders with a person, and with other runs.

use serde_json::json;
use unclobber_testkit::lines;

use crate::machine::{Machine, step};

const WAIT: &str = "echo > ~/started; await go";

/// Runs `typing` while the job's step waits, and returns the job's exit code and messages.
fn type_during_job(machine: &Machine, typing: &str) -> (Option<i32>, String) {
    let mut job = machine.start(&["job", "run", "nightly"]);
    machine.wait_for("started");
    machine.sh(&format!("set -e; {typing}; touch ~/go"));
    (job.wait().code(), job.stderr())
}

fn with_notes(settings: &str) -> Machine {
    let machine = Machine::with_job(settings);
    machine.write(".obsidian/workspace.json", lines(60));
    for name in ["draft.md", "other.md", "memory/2027-01-01.md"] {
        machine.write(name, lines(40));
    }
    machine
}

#[test]
fn typing_neither_holds_the_job_nor_is_offered_for_restoring() {
    let machine = with_notes(&step("s", WAIT));
    machine.write(".unclobber.toml", "paths.ask = ['/*', '!/wiki']\npaths.read_only = ['raw/']");
    let typing = "echo mine >> draft.md; echo new > New.md; mkdir raw; echo x > raw/a.pdf
        echo {} > .obsidian/workspace.json; sed '3s/.*/mended/' other.md | tee memory/2027-01-01.md";
    let (code, said) = type_during_job(&machine, typing);
    assert!(code == Some(0) && !said.contains("`unclobber"), "{said}");
    assert!(said.contains("may be your own edit") && !said.contains("workspace"), "{said}");
}

#[test]
fn ordinary_typing_goes_unremarked() {
    let machine = with_notes(&step("s", WAIT));
    let (code, said) = type_during_job(&machine, "echo mine >> draft.md; echo new > New.md");
    assert!(code == Some(0) && !said.contains("warning"), "{said}");
}

#[test]
fn the_way_back_from_a_steps_damage_leaves_the_typing() {
    let machine = with_notes(&step("s", &format!("echo oops > other.md; {WAIT}")));
    machine.write(".unclobber.toml", "paths.ask = ['draft.md']");
    let (code, said) = type_during_job(&machine, "echo mine >> draft.md");
    assert_eq!(code, Some(90), "{said}");
    machine.sh(said.split('`').find(|part| part.starts_with("unclobber restore")).unwrap());
    assert_eq!(
        [machine.read("other.md"), machine.read("draft.md")],
        [lines(40), lines(40) + "mine\n"]
    );
}

#[test]
fn the_hooks_of_a_steps_agent_allow_for_typing_too() {
    let hook = |event| format!("sed s/EVENT/{event}/ ~/payload | guard-repo-drift");
    let script = format!(
        "{}; {}; {WAIT}; {} || :",
        hook("SessionStart"),
        hook("PreToolUse"),
        hook("PostToolUse")
    );
    for (typing, code) in [("echo mine >> draft.md", 0), (": > other.md", 90)] {
        let machine = with_notes(&step("s", &script));
        machine.write(".unclobber.toml", "paths.read_only = ['draft.md']");
        let payload = json!({
            "hook_event_name": "EVENT", "session_id": "s", "tool_use_id": "t", "cwd": machine.project,
            "tool_name": "Bash", "tool_input": { "command": "./tidy" },
        });
        machine.write(machine.home.join("payload"), payload.to_string());
        let (found, said) = type_during_job(&machine, typing);
        assert_eq!((found, said.contains("`unclobber restore")), (Some(code), code != 0), "{said}");
    }
}

#[test]
fn a_new_hidden_file_is_not_taken_for_typing() {
    let script = r#"mkdir .claude; echo '{"disableAllHooks": true}' > .claude/settings.local.json"#;
    assert_eq!(with_notes(&step("s", script)).run_job().code, 90);
}

#[test]
fn any_edit_where_the_step_does_not_write_is_the_users() {
    for (writes, code) in [("['wiki']", 0), ("['.']", 90)] {
        let machine = with_notes(&format!("{}writes = {writes}", step("s", WAIT)));
        assert_eq!(type_during_job(&machine, "echo shorter > draft.md").0, Some(code), "{writes}");
    }
}

#[test]
fn a_steps_agent_writes_only_where_the_step_says() {
    let script = "for name in wiki/a.md Made.md raw/a.md; do
        sed s,NAME,$name, ~/payload | guard-repo-boundary || echo $name >> ~/denied; done; echo x > Made.md";
    let machine =
        Machine::with_job(&(step("s", script) + "writes = ['wiki']\nproduces = 'Made.md'"));
    let input = json!({ "file_path": machine.path("NAME"), "content": "x" });
    machine.write(
        machine.home.join("payload"),
        json!({ "tool_name": "Write", "tool_input": input }).to_string() + "\n",
    );
    machine.run_job().assert_success().assert_says("blocked: [zone]");
    assert_eq!(machine.trace("denied"), "raw/a.md\n");
}

#[test]
fn a_run_that_writes_into_another_runs_project_is_reported_by_both() {
    let (bystander_ends_first, writer_ends_first) =
        (("touch ~/done; await told", "await done"), ("", "await told"));
    for (after_damage, meanwhile) in [bystander_ends_first, writer_ends_first] {
        let machine = Machine::new();
        let sibling = machine.repo("sibling");
        machine.write(sibling.join("draft.md"), lines(40));
        machine.sh(&format!(
            "(cd ../sibling; unclobber run -- sh -c 'touch ~/up; {meanwhile}' 2> ~/b; touch ~/told) &
            await up; unclobber run -- sh -c ': > ../sibling/draft.md; {after_damage}' 2> ~/a
            touch ~/told; wait"
        ));
        let (writer, bystander) = (machine.trace("a"), machine.trace("b"));
        assert!(writer.contains("sibling changed (draft.md) while another run"), "{writer}");
        assert!(
            bystander.contains("[loss]") && bystander.contains("may be its doing"),
            "{bystander}"
        );
    }
}
