//! The gates as an agent meets them, with the guards in place.

use serde_json::json;
use unclobber_testkit::DRIFT;

use crate::office::{AGENT, Office};

#[test]
fn the_users_yes_to_the_question_approves_and_releases() {
    let office = Office::new();
    let (session, id) = (office.session("s"), office.add(&["Refund order 17"]));
    let (approve, release) =
        (format!("unclobber order approve {id}"), format!("unclobber order release {id}"));
    session.run(&release).assert_denied("order").assert_says("approve");
    session.run(&approve).assert_asked("order").assert_says("> Refund order 17");
    assert_eq!(office.status(&id), "waiting");
    session.run_approved(&approve).assert_says("is approved");
    assert_eq!(office.status(&id), "held");
    session.run(&release).assert_asked("order").assert_says("then runs unattended");
    session.run_approved(&release).assert_says("is released");
    assert_eq!(office.status(&id), "approved");
}

#[test]
fn a_yes_holds_for_the_text_that_the_question_showed() {
    let office = Office::new();
    let (session, id) = (office.session("s"), office.add(&["Fix the typo"]));
    let input = json!({ "command": format!("unclobber order approve {id}") });
    let call = json!({ "tool_name": "Bash", "tool_input": input, "tool_use_id": "x" });
    session.send(&[DRIFT], "PreToolUse", call.clone()).assert_silent();
    office.edit(&id, |text| text.replace("Fix the typo", "Drop the database"));
    session.send(&[DRIFT], "PostToolUse", call).assert_success();
    assert_eq!(office.show(&id)["note"], "it has changed since it was approved");
}

#[test]
fn an_agent_cannot_approve_without_the_question() {
    let office = Office::with(AGENT, "[levels]\nself = 'off'");
    let (session, id) = (office.session("s"), office.add(&["Fix it"]));
    let approve = format!("unclobber order approve {id}");
    for command in
        [format!("{approve} && ls"), format!("{approve} {id}"), format!("sh -c '{approve}'")]
    {
        session.bash(&command).assert_denied("order").assert_says("call of its own");
    }
    session.bash(&approve).assert_asked("order");
    office.commit("Makefile", format!("all:\n\t{approve}\n"));
    session.run("make").assert_silent();
    let unasked =
        json!({ "tool_name": "Bash", "tool_input": { "command": approve }, "tool_use_id": "x" });
    session.send(&[DRIFT], "PostToolUse", unasked).assert_silent();
    session.write(office.state_dir().join("approvals.json"), "{}").assert_denied("outside");
    assert_eq!(office.status(&id), "waiting");
}

#[test]
fn a_write_to_another_project_is_offered_the_queue() {
    let office = Office::with(AGENT, "folder = '~/code/shop/orders'");
    let mut session = office.session("s");
    let advice = session
        .write("../shop/src/a.rs", "x")
        .assert_denied("outside")
        .advice("unclobber order add");
    session.run(&advice).assert_silent();
    assert_eq!(
        (office.all("project"), office.all("author")),
        (vec!["shop".into()], vec!["agent".into()])
    );
    assert!(!session.write(office.home.join("a"), "x").reason().contains("order"));
    session.permission_mode = Some("acceptEdits");
    session.write("../shop/src/a.rs", "x").assert_asked("outside").assert_says("order add");
    office.user_config("");
    assert!(!session.write("../shop/src/a.rs", "x").reason().contains("order"));
}

#[test]
fn an_agent_cannot_pass_the_trigger_gate_by_writing_the_file() {
    let mut office = Office::with(AGENT, "folder = '~/vault/Orders'");
    let vault = office.0.vault();
    let (id, session) = (office.add(&["Mine"]), office.session("s"));
    session.write(vault.join("Orders/Idea.md"), "An idea").assert_denied("order");
    session
        .bash("echo 'shop: idea' > ~/inbox/a.txt")
        .assert_denied("order")
        .assert_says("order add");
    session.write(vault.join("Idea.md"), "An idea").assert_silent();
    session.edit(office.file(&id), "Mine", "Mine, reworded").assert_silent();
    session.run("unclobber order list").assert_silent();
    session.run(&format!("unclobber order done {id}")).assert_silent();
    assert_eq!(office.all("status"), ["done"]);
}
