//! What keeps an order from running.

use std::fs;

use unclobber_testkit::Outcome;

use crate::office::{AGENT, Office};

fn as_agent(office: &Office, args: &[&str]) -> Outcome {
    let mut command = office.command("unclobber");
    Outcome::of(command.arg("order").args(args).env("CLAUDECODE", "1"), "")
}

#[test]
fn an_agents_order_needs_a_trigger() {
    let office = Office::new();
    for trigger in [&[][..], &["--trigger", "idea"]] {
        let refused = as_agent(&office, &[&["add", "Tidy up"], trigger].concat());
        refused.assert_says("put the remark in your summary").assert().code(1);
    }
    assert!(office.all("id").is_empty());
    as_agent(&office, &["add", "--trigger", "defect", "It crashes"])
        .assert_says("waits for the user");
    office.add(&["Tidy up"]);
    assert_eq!(office.all("author"), ["agent", "user"]);
    assert_eq!(office.all("project"), ["project", "project"]);
}

#[test]
fn nothing_runs_until_the_user_approves_it_in_a_terminal() {
    let office = Office::new();
    let id = office.add(&["Mine"]);
    office.order(&["approve", &id]).assert_says("only the user can").assert().code(1);
    as_agent(&office, &["approve", &id]).assert_says("does nothing inside a session");
    let under_a_run = office.in_terminal(&["run", "--", "unclobber", "order", "approve", &id]);
    under_a_run.assert_says("started by an agent");
    office.edit(&id, |text| text.replace("author:", "status: approved\napproved: true\nauthor:"));
    office.dispatch().assert_success();
    assert_eq!((&*office.status(&id), &*office.trace("ran")), ("waiting", ""));

    let before = office.read(office.file(&id));
    office.as_user("approve", &id[..5]).assert_success().assert_says("Mine");
    assert_eq!(office.read(office.file(&id)), before);
    assert_eq!(office.log().last().unwrap()["reason"], format!("order {id} is approved"));
    office.dispatch().assert_success();
    assert_eq!(office.trace("ran"), "Mine\n");
}

#[test]
fn a_change_of_what_would_run_voids_the_approval() {
    let office = Office::new();
    for (old, new) in [
        ("Fix it", "Fix it all"),
        ("project: project", "project: shop"),
        ("trigger: risk", "trigger: blocker"),
        ("dialogue: true", "dialogue: false"),
    ] {
        let dialogue = old.starts_with("dialogue").then_some("--dialogue");
        let args: Vec<_> = ["--trigger", "risk", "Fix it"].into_iter().chain(dialogue).collect();
        let id = office.approved(&args);
        office.edit(&id, |text| text.replace(old, new));
        assert_eq!(office.show(&id)["note"], "it has changed since it was approved", "{new}");
    }
    office.dispatch().assert_success();
    assert_eq!(office.trace("ran"), "");
}

#[test]
fn how_an_order_is_saved_and_named_leaves_the_approval_alone() {
    let office = Office::new();
    let id = office.approved(&["Café\n\nmenu"]);
    office.edit(&id, |text| {
        let text = text.replace('é', "e\u{301}").replace("author:", "tags:\n  - x\nauthor:");
        format!("\u{FEFF}{}\r\n", text.replace('\n', "\r\n"))
    });
    let renamed = office.file(&id).with_file_name("가게.md");
    fs::rename(office.file(&id), &renamed).unwrap();
    office.dispatch().assert_success();
    assert_eq!((&*office.status(&id), &*office.trace("ran")), ("review", "menu\n"));
    let saved = office.read(renamed);
    assert!(
        saved.starts_with('\u{FEFF}') && !saved.replace("\r\n", "").contains('\n'),
        "{saved:?}"
    );
}

#[test]
fn a_dialogue_never_runs_unattended() {
    let office = Office::new();
    let id = office.approved(&["--dialogue", "Choose a name"]);
    office.as_user("release", &id).assert_says("never runs unattended").assert().code(1);
    office.dispatch().assert_success();
    assert_eq!((&*office.status(&id), &*office.trace("ran")), ("dialogue", ""));
}

#[test]
fn a_held_order_needs_the_users_release_of_that_very_text() {
    let office = Office::new();
    let refund = office.add(&["Refund order 17"]);
    office.as_user("release", &refund).assert_says("order approve").assert().code(1);
    office.as_user("approve", &refund).assert_says("held");
    let korean = office.approved(&["17번 주문을 환불해"]);
    office.configure(AGENT, "hold = ['환불']");
    office.order(&["release", &refund]).assert_says("only the user can").assert().code(1);
    office.dispatch().assert_success();
    assert_eq!(office.all("status"), ["held", "held"]);

    office.in_terminal(&["order", "release", &refund, &korean]).assert_success();
    office.edit(&refund, |text| text.replace("order 17", "every order"));
    office.as_user("approve", &refund).assert_says("held");
    office.dispatch().assert_success();
    assert_eq!(office.trace("ran"), "17번 주문을 환불해\n");
}

#[test]
fn what_a_sync_program_brings_back_does_not_run() {
    let office = Office::new();
    let ids = ["Ran", "Rejected", "Closed by hand"].map(|text| office.approved(&[text]));
    let saved = ids.clone().map(|id| (office.file(&id), office.read(office.file(&id))));
    office.order(&["reject", &ids[1]]).assert_success();
    office.edit(&ids[2], |text| text.replace("author:", "status: done\nauthor:"));
    office.write(saved[0].0.with_extension("sync-conflict-1.md"), &saved[0].1);
    office.dispatch().assert_success();
    saved.iter().for_each(|(path, text)| _ = office.write(path, text));
    office.dispatch().assert_success();
    assert_eq!(office.trace("ran"), "Ran\n");
    assert_eq!(office.all("status"), ["waiting", "waiting", "waiting", "review"]);
}

#[test]
fn a_project_cannot_set_up_orders() {
    let office = Office::new();
    office.write(".unclobber.toml", "[orders]\nprojects = ['~/code/*']\nagent = 'true'");
    office.unclobber(&["config"]).assert_says("[orders] can only be set in the user's");
    office.user_config("");
    office.order(&["list"]).assert_says("orders are not set up").assert().code(1);
}
