//! Data of which no copy can be kept. None of these commands is run, but for a push to a folder.

use unclobber_testkit::Sandbox;

#[test]
fn the_user_is_asked_and_can_allow_a_kind_for_one_project() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let question = session.bash("cd . && docker compose down -v");
    question.assert_asked("irreversible").assert_says("`docker compose down -v`");

    let allow = question.advice("unclobber allow");
    session.bash(&format!("{allow}; ls")).assert_denied("allow");
    session.run(&allow).assert_asked("allow").assert_says("volumes");
    session.bash("docker volume rm data").assert_asked("irreversible");
    session.run_approved(&allow).assert_says("for good");

    sandbox.session("later").bash("docker volume rm data").assert_silent();
    session.bash("supabase db reset").assert_asked("irreversible");
    session.bash("rm -rf \"$PWD\"").assert_denied("discard");
    let elsewhere = unclobber_testkit::Session::start(&sandbox, "other", &sandbox.repo("other"));
    elsewhere.bash("docker volume rm data").assert_asked("irreversible");

    sandbox.unclobber(&["allow", "--list"]).assert_says("kind volumes for good");
    assert_ne!(sandbox.unclobber(&["allow", "--revoke", "."]).code, 0);
    sandbox.unclobber(&["allow", "--revoke", "--kind", "volumes"]).assert_success();
    session.bash("docker volume rm data").assert_asked("irreversible");
    sandbox.unclobber(&["allow", "--kind", "tapes"]).assert_says("volumes");
}

#[test]
fn a_question_names_the_statement_and_logs_no_password() {
    let sandbox = Sandbox::new();
    let command = "psql postgres://app:hunter2@db/shop <<E\nselect 1;\nDROP TABLE users;\nE";
    let session = sandbox.session("s");
    session.bash(command).assert_asked("irreversible").assert_says("`DROP TABLE users`");
    for command in ["mysql -uroot -phunter2 -e 'truncate users'", "redis-cli -a hunter2 flushall"] {
        session.bash(command).assert_asked("irreversible");
    }
    for entry in sandbox.log() {
        assert!(!entry["reason"].to_string().contains("hunter2"), "{entry}");
    }
}

#[test]
fn a_forced_push_is_denied_and_the_advised_one_spares_commits_not_yet_seen() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q --bare $TMPDIR/r && git remote add origin $TMPDIR/r && git push -qu origin HEAD:main");
    sandbox.sh("git commit -q --amend --allow-empty -m reworded");
    let session = sandbox.session("s");
    let denial = session.bash("git push -qf origin HEAD:main");
    let lease = denial.assert_denied("irreversible").advice("git push --force-with-lease");
    session.bash(&lease).assert_silent();
    sandbox.sh(&lease);

    sandbox.sh("git clone -qb main $TMPDIR/r $TMPDIR/c && cd $TMPDIR/c && git commit -q --allow-empty -m theirs && git push -q");
    sandbox.sh(&format!("! {lease}"));

    sandbox.user_config("levels.irreversible = \"ask\"");
    session.bash("git push --force").assert_asked("irreversible");
    sandbox.user_config("levels.irreversible = \"off\"");
    session.bash("git push --force; dropdb shop").assert_silent();
}
