//! What a session hears of an undo, and undos that an agent runs.

use unclobber_testkit::{Sandbox, lines};

use super::{id, ok, picture, prompt, prompts, work};

#[test]
fn a_session_hears_once_at_its_next_prompt_what_was_taken_back() {
    let sandbox = Sandbox::new();
    let (mut author, mut bystander) = (sandbox.session("author"), sandbox.session("bystander"));
    work(&sandbox, &mut author, "Work", &["echo x >> README.md; echo y > new.md"]);
    ok(&sandbox, "undo");
    for session in [&mut author, &mut bystander] {
        let answer = session.prompt("Go on").assert_success().json();
        let told = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
        assert!(told.contains("restored README.md") && told.contains("removed new.md"), "{told}");
        session.prompt("And on").assert_silent();
    }
    author.run("true && ./nothing").assert_silent();
    author.stop().assert_silent();
}

#[test]
fn a_prompt_is_never_held_up_by_a_broken_state_or_configuration() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("s");
    sandbox.user_config("[bro");
    std::fs::remove_dir_all(sandbox.state_dir()).unwrap();
    sandbox.write(sandbox.state_dir(), "not a folder");
    assert!(session.prompt("Hello").assert_success().reason().is_empty());
}

#[test]
fn an_agents_undo_and_redo_pass_in_silence_and_are_no_work_of_their_prompt() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.md", lines(30));
    let start = picture(&sandbox);
    let (mut session, mut other) = (sandbox.session("s"), sandbox.session("other"));
    work(&sandbox, &mut session, "One", &["seq 200 >> mine.md"]);
    work(&sandbox, &mut session, "Two", &["seq 300 > new.md; git add new.md; git commit -qm new"]);
    work(&sandbox, &mut other, "Not yours", &["echo x > theirs"]);
    let present = picture(&sandbox);

    session.prompt("Take that back");
    session.run("unclobber undo").assert_silent();
    session.prompt("And the one before");
    session.run("cd . && unclobber undo").assert_silent();
    assert_eq!(sandbox.sh("ls; git log --format=%s"), "README.md\nmine.md\ntheirs\nstart\n");
    assert_eq!(
        picture(&sandbox).files[std::path::Path::new("mine.md")],
        start.files[std::path::Path::new("mine.md")]
    );
    session.prompt("Bring both back");
    (0..2).for_each(|_| session.run("unclobber redo").assert_silent());
    assert_eq!(picture(&sandbox), present);
    assert_eq!(prompts(&sandbox, "").iter().filter(|it| it["text"].is_string()).count(), 3);
}

#[test]
fn an_undo_is_no_way_round_the_boundary() {
    let sandbox = Sandbox::new();
    work(&sandbox, &mut sandbox.session("s"), "Work", &["echo x > a", "git tag v1"]);
    let (work, other) = (prompt(&sandbox, "Work"), sandbox.repo("other"));
    let outsider = unclobber_testkit::Session::start(&sandbox, "outsider", &other);
    for command in [
        format!("unclobber undo {}", id(&work["calls"][0])),
        format!("unclobber undo --force {}", id(&work["calls"][1])),
        "unclobber undo --session s".into(),
        "cd ../project && unclobber undo --to 1h".into(),
    ] {
        outsider.bash(&command).assert_denied("outside");
    }
    outsider
        .bash("cd ../project && unclobber undo --dry-run && unclobber timeline")
        .assert_silent();
    outsider.run("cd ../project && echo 1 | unclobber undo -i");
    assert!(sandbox.path("a").exists());
}
