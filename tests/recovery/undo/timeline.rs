//! `unclobber timeline`, and `history` of a folder.

use serde_json::{Value, json};
use unclobber_testkit::{DRIFT, Sandbox, lines};

use super::{id, ok, prompt, prompts, work};

fn texts(sandbox: &Sandbox, options: &str) -> Vec<String> {
    prompts(sandbox, options)
        .iter()
        .map(|it| it["text"].as_str().unwrap_or("?").to_owned())
        .collect()
}

#[test]
fn each_call_that_changed_something_is_listed_under_its_prompt() {
    let sandbox = Sandbox::new();
    sandbox.commit("a.md", lines(30));
    let mut session = sandbox.session("s");
    session.prompt("\n  Tidy up, with TOKEN=hunter2\nand more");
    session.run("ls");
    session.edit("a.md", "entry 3 ", "entry three ");
    session.subagent("helper").run("mv a.md b.md && git add -A && git commit -qm move");

    let [listed] = &prompts(&sandbox, "")[..] else { panic!() };
    assert_eq!(listed["text"], "Tidy up, with TOKEN=***");
    let [edit, command] = &listed["calls"].as_array().unwrap()[..] else { panic!("{listed:#}") };
    let (a, b) = (sandbox.path("a.md"), sandbox.path("b.md"));
    assert_eq!(
        edit["files"],
        json!([{ "path": a, "change": "modified", "from": null, "doubtful": false, "added": 1, "removed": 1 }])
    );
    assert_eq!(
        command["files"],
        json!([{ "path": b, "change": "moved", "from": a, "doubtful": false, "added": 0, "removed": 0 }])
    );
    assert_eq!(
        json!([command["agent"], command["refs"][0]["new"]]),
        json!(["helper", sandbox.sh("git rev-parse HEAD").trim()])
    );
}

#[test]
fn filters_narrow_it_by_session_time_path_and_removed_text() {
    let sandbox = Sandbox::new();
    sandbox.commit("src/a", "keep\r\nretry_limit = 3\r\ncafe\u{301}\r\n");
    let (mut first, mut second) = (sandbox.session("first"), sandbox.session("second"));
    work(&sandbox, &mut first, "Add", &["echo retry_limit > b"]);
    work(&sandbox, &mut second, "Cut", &["echo c > c", "echo keep > src/a; echo d > d"]);
    work(&sandbox, &mut first, "Move", &["mv b e"]);
    let time = prompt(&sandbox, "Cut")["time"].as_str().unwrap().to_owned();
    for (options, expected) in [
        ("", &["Move", "Add", "Cut"][..]),
        ("-n 2", &["Move", "Cut"]),
        ("--session sec", &["Cut"]),
        ("--session last", &["Move", "Add"]),
        (&format!("--since {time}"), &["Move", "Cut"]),
        (&format!("--until {time}"), &["Add"]),
        ("src", &["Cut"]),
        ("--path b", &["Move", "Add"]),
        ("--grep retry_limit", &["Cut"]),
        ("--grep café", &["Cut"]),
        ("--grep keep", &[]),
    ] {
        assert_eq!(texts(&sandbox, options), expected, "{options}");
    }
    let found = &prompts(&sandbox, "--grep retry_limit")[0]["calls"];
    assert_eq!(
        json!([found[0]["files"][0]["path"], found[0]["files"][1], found[1]]),
        json!([sandbox.path("src/a"), null, null])
    );
}

#[test]
fn the_news_of_a_finished_task_carries_on_the_persons_prompt() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("s");
    work(&sandbox, &mut session, "Build", &["echo > a"]);
    work(&sandbox, &mut session, "<task-notification>\n<task-id>b</task-id>", &["echo > b"]);
    assert_eq!(texts(&sandbox, ""), ["Build"]);
    ok(&sandbox, "undo").assert_says("2 removed");
}

#[test]
fn without_the_prompt_event_calls_group_by_their_id_and_the_transcript_has_the_text() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("s");
    let line = |id: &str, content: Value| json!({ "type": "user", "promptId": id, "message": { "content": content } });
    let transcript =
        [line("p1", json!("First")), line("p2", json!([{ "type": "text", "text": "Second" }]))];
    sandbox.write(session.transcript(), format!("{}\n{}\n", transcript[0], transcript[1]));
    for (at, id) in ["p1", "p1", "p2", "p3", "p3"].into_iter().enumerate() {
        session.prompt_id = Some(id.into());
        session.write(format!("{at}.md"), "x\n");
    }
    assert_eq!(texts(&sandbox, ""), ["?", "Second", "First"]);
}

#[test]
fn a_host_that_gives_prompts_no_id_has_them_counted() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for text in ["One", "Two"] {
        session.send(&[DRIFT], "UserPromptSubmit", json!({ "prompt": text })).assert_silent();
        ["a", "b"].iter().for_each(|name| drop(session.write(format!("{text}-{name}"), "x\n")));
    }
    assert_eq!(texts(&sandbox, ""), ["Two", "One"]);
}

#[test]
fn text_from_outside_cannot_act_on_the_terminal() {
    let sandbox = Sandbox::new();
    work(
        &sandbox,
        &mut sandbox.session("s"),
        "Red \x1b[31m",
        &["echo x > \"$(printf 'a\\033[2J')\""],
    );
    for command in ["timeline", "timeline --json", "diff --stat", "undo"] {
        assert!(!ok(&sandbox, command).stdout.contains('\x1b'), "{command}");
    }
}

#[test]
fn a_project_without_calls_says_so() {
    let sandbox = Sandbox::new();
    ok(&sandbox, "timeline").assert_says("No call has changed anything in");
    assert_eq!(prompts(&sandbox, ""), Vec::<Value>::new());
}

#[test]
fn a_deleted_project_is_found_by_its_path() {
    let sandbox = Sandbox::new();
    work(&sandbox, &mut sandbox.session("s"), "Start over", &["cd ..; rm -rf project"]);
    let outcome = sandbox.sh_in(&sandbox.home, "unclobber timeline code/project");
    assert!(outcome.contains("Start over"), "{outcome}");
}

#[test]
fn history_lists_a_folder_and_puts_back_what_one_call_replaced_in_it() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p d/e; seq 5 > d/a; seq 6 > d/e/b; seq 7 > outside");
    work(&sandbox, &mut sandbox.session("s"), "Work", &["echo x >> d/a", "rm -r d outside"]);
    let rows = ok(&sandbox, "history d").stdout;
    let names = rows.lines().skip(1).map(|row| row.split_whitespace().nth(5).unwrap());
    assert_eq!(names.filter(|name| !name.starts_with('/')).collect::<Vec<_>>(), ["a", "e/b", "a"]);
    let removal = prompt(&sandbox, "Work")["calls"][1].clone();
    ok(&sandbox, &format!("history d --restore {}", id(&removal)));
    assert_eq!(sandbox.sh("cat d/a d/e/b; ! ls outside 2>&-"), sandbox.sh("seq 5; echo x; seq 6"));
}
