//! What the agent and the user are told, word for word. `INSTA_UPDATE=always cargo test` renews
//! the snapshots.

use unclobber_testkit::{Outcome, Sandbox, lines, opaque};

#[track_caller]
fn pin(name: &str, sandbox: &Sandbox, outcome: &Outcome) {
    let message = outcome.json()["systemMessage"].as_str().unwrap_or_default().to_owned();
    let said = format!("To the agent:\n{}\n\nTo the user:\n{message}", outcome.reason());
    let said = said.replace(sandbox.home.to_str().unwrap(), "/home/me");
    let settings = [(r"\b[0-9a-f]{10}\b", "ID")];
    insta::with_settings!({ filters => settings, omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, said);
    });
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", ".env\n");
    sandbox.commit("docs/guide.md", lines(30));
    sandbox.write("draft.md", lines(12).replace("fact", "idea"));
    sandbox.write(".env", "KEY=1\nOTHER=2\n");
    sandbox
}

#[test]
fn before_a_call() {
    let sandbox = project();
    let mut session = sandbox.session("s");
    pin("unseen", &sandbox, &session.write("docs/guide.md", &lines(3)));
    pin("unseen_secrets", &sandbox, &session.bash("echo KEY=a-longer-value > .env"));
    pin("discard", &sandbox, &session.bash("git clean -f"));
    pin("two_guards", &sandbox, &session.bash("rm draft.md; touch ~/x"));
    pin("self", &sandbox, &session.write(".unclobber.toml", ""));
    session.read("docs/guide.md");
    pin("shrink", &sandbox, &session.write("docs/guide.md", &lines(3)));
    pin("outside_denied", &sandbox, &session.bash("touch ~/.bashrc"));
    session.permission_mode = Some("default");
    pin("outside_asked", &sandbox, &session.bash("touch ~/.bashrc"));
}

#[test]
fn after_a_call() {
    let sandbox = project();
    sandbox.repo("other");
    let mut session = sandbox.session("s");
    pin("loss", &sandbox, &session.run(&opaque(&sandbox, "rm draft.md")));
    pin("drift", &sandbox, &session.run(&opaque(&sandbox, "echo x > ../other/README.md")));
    session.prompt("write it");
    session.write("made.py", &lines(3)).assert_silent();
    session.prompt("start over");
    pin("receipt", &sandbox, &session.run("rm made.py"));
}

#[test]
fn the_terminal_interface_says_each_thing_once() {
    let mut sandbox = project();
    sandbox.vars.push(("CLAUDE_CODE_ENTRYPOINT".into(), "cli".into()));
    let mut session = sandbox.session("s");
    session.permission_mode = Some("default");
    let line = |outcome: &Outcome| outcome.json()["systemMessage"].as_str().map(str::to_owned);

    let question = session.bash("unclobber allow ~/notes");
    assert_eq!(
        (question.reason().as_str(), line(&question)),
        (
            "unclobber: [allow] The agent asks to change ~/notes for 12 hours. \
             That opens its whole repository or folder to this project.",
            None
        )
    );
    assert_eq!(line(session.write("docs/guide.md", "x\n").assert_says("[unseen]")), None);
    assert!(line(&session.bash("rm draft.md")).unwrap().contains("draft.md"));
    assert_eq!(line(session.run(&opaque(&sandbox, ": > draft.md")).assert_says("[loss]")), None);
}
