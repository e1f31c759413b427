//! What becomes of an order whose dispatcher is killed.

use unclobber_testkit::{Outcome, binary, eventually};

use crate::office::{AGENT, Office};

/// Every stage of a dispatch starts git, so a git that kills its caller reaches each in turn.
const KILLING_GIT: &str = r#"#!/bin/sh
echo >> ~/calls
if [ "$(wc -l < ~/calls)" -ge "$KILL_AT" ] && mkdir ~/killed 2>/dev/null; then
    kill -9 "$(cat ~/dispatcher)"
    exit 1
fi
PATH=${PATH#*:} exec git "$@"
"#;

#[test]
fn killed_at_any_stage_an_order_runs_at_most_once_and_its_work_is_kept() {
    let mut endings = Vec::new();
    for call in 1..200 {
        let office = Office::new();
        office.write(office.home.join("bin/git"), KILLING_GIT);
        let id = office.approved(&["Once"]);
        let script =
            "chmod +x ~/bin/git; echo $$ > ~/dispatcher; PATH=~/bin:$PATH exec $0 order dispatch";
        let mut dispatcher = office.command("bash");
        dispatcher.args(["-c", script]).arg(binary("unclobber")).env("KILL_AT", call.to_string());
        if Outcome::of(&mut dispatcher, "").code >= 0 {
            break;
        }
        let next = office.dispatch();
        office.dispatch().assert_success();
        let (order, ran) = (office.show(&id), office.trace("ran"));
        assert_eq!(order["reports"].as_array().unwrap().len(), 1, "call {call}: {next:#?}");
        if !ran.is_empty() {
            let branch = order["branch"].as_str().unwrap();
            assert_eq!(office.sh(&format!("git show {branch}:work.txt")), ran, "call {call}");
        }
        endings.push(format!("{} {}", office.status(&id), ran.lines().count()));
    }
    endings.dedup();
    assert_eq!(endings, ["review 1", "interrupted 0", "interrupted 1"]);
}

#[test]
fn the_agent_ends_with_its_dispatcher_and_its_damage_is_reported() {
    let agent = format!("{AGENT}; echo x > ~/code/shop/README.md; echo $$ > ~/agent; sleep 600");
    let office = Office::with(&agent, "");
    let (id, later) = (office.approved(&["First"]), office.approved(&["Second"]));
    let mut dispatcher = office.start(&["order", "dispatch"]);
    eventually(|| office.trace("agent").ends_with('\n'));
    dispatcher.kill();
    assert_eq!(office.status(&id), "interrupted");
    office.as_user("approve", &id).assert_says("not checked yet").assert().code(1);

    office.configure(
        &format!("if ps -o stat= -p $(cat ~/agent) | grep -v Z; then exit 1; fi; {AGENT}"),
        "",
    );
    office.dispatch().assert_says("was killed").assert_says("[drift]").assert().code(90);
    assert_eq!([office.status(&id), office.status(&later)], ["interrupted", "review"]);
    assert_eq!(office.trace("ran"), "First\nSecond\n");
}

#[test]
fn a_dispatcher_that_is_asked_to_stop_starts_no_more_orders() {
    let office =
        Office::with(&format!("trap 'exit 0' TERM; {AGENT}; kill $PPID; sleep 600 & wait"), "");
    office.approved(&["First"]);
    office.approved(&["Second"]);
    office.dispatch().assert_says("stopped by signal 15").assert().code(1);
    assert_eq!(office.all("status"), ["interrupted", "approved"]);
}
