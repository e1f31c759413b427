//! A `[[rule]]` that speaks after a call or runs a check, as `examples/rules` has them.

use serde_json::json;
use unclobber_testkit::{Outcome, Sandbox, Session, repository_root};

fn with_the_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["config.toml", "verified-figures.sh"] {
        let example = sandbox.read(repository_root().join("examples/rules").join(name));
        sandbox.write(sandbox.home.join(".config/unclobber").join(name), example);
    }
    sandbox
}

fn send(session: &Session, body: &str) -> Outcome {
    let mail = json!({ "to": "me@example.com", "body": body });
    session.call("mcp__mail__send_email", mail, || Ok("sent".into()))
}

#[test]
fn the_agent_is_reminded_after_a_pull_request_was_really_opened() {
    let sandbox = with_the_examples();
    let session = sandbox.session("s");
    let run = |command: &str, result: Result<String, String>| {
        session.call("Bash", json!({ "command": command }), || result)
    };
    session.bash("gh pr create --fill").assert_silent();
    run("gh pr create --fill", Err("no commits".into())).assert_silent();
    run("grep -r 'gh pr create' docs", Ok(String::new())).assert_silent();
    let told = run("git push && gh pr create --fill", Ok("opened".into())).assert_success().json();
    let context = told["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(context.contains("save this session's decisions") && told["decision"].is_null());
}

#[test]
fn a_mail_is_refused_for_a_figure_that_is_not_verified() {
    let sandbox = with_the_examples();
    let session = sandbox.session("s");
    send(&session, "Hello").assert_denied("rule").assert_says("verified-figures.md");
    sandbox.write(
        sandbox.home.join("notes/verified-figures.md"),
        "\u{FEFF}- 1,200 users\r\n- 12 % growth\r\n",
    );
    send(&session, "Hello").assert_silent();
    send(&session, "We have 1,200, and grew 12%. $(touch ~/hit)").assert_silent();
    send(&session, "We have 200, and grew 12.5%.").assert_denied("rule").assert_says("12.5% 200");
    assert!(!sandbox.home.join("hit").exists());
}

#[test]
fn a_check_runs_once_and_only_for_what_its_pattern_matches() {
    let sandbox = Sandbox::new();
    sandbox.user_config(
        "[[rule]]\ntool = 'Bash'\nfield = 'command'\nmatches = 'deploy'\nreason = 'Not today.'\n\
         check = 'cat >> ~/checked; test -e ok'\ndecision = 'ask'",
    );
    let session = sandbox.session("s");
    session.run("echo build").assert_silent();
    session.run("touch deploy").assert_asked("rule");
    sandbox.write("ok", "");
    session.run("echo deploy").assert_silent();
    assert_eq!(sandbox.read(sandbox.home.join("checked")), "touch deployecho deploy");
}

#[test]
fn a_projects_file_cannot_have_a_command_run() {
    let sandbox = Sandbox::new();
    let rule = "[[rule]]\ntool = '*'\nfield = 'command'\nreason = 'x'\n";
    sandbox.write(".unclobber.toml", format!("{rule}check = 'touch ~/hit'"));
    sandbox.session("s").bash("touch a").assert_says("`check` can only be set in the user's");
    assert!(!sandbox.home.join("hit").exists());
    sandbox.write(".unclobber.toml", rule);
    sandbox.unclobber(&["config"]).assert_says("needs `matches` or `check`");
}
