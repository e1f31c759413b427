//! Secrets are kept, and are masked in what is logged or printed.

use unclobber_testkit::{Sandbox, lines, opaque};

#[test]
fn a_secret_that_a_command_replaces_is_masked_in_the_journal() {
    let sandbox = Sandbox::new();
    sandbox.write("api/.env", "MODE=1\nDB_PASSWORD=hunter2hunter2\n");
    sandbox.session("s").run("sed -i.bak s/hunter2hunter2/swordfish987/ api/.env");
    let timeline = sandbox.unclobber(&["timeline", "--json"]);
    timeline.assert_says("s/***/***/");
}

#[test]
fn known_values_are_masked_wherever_they_stand() {
    let mut sandbox = Sandbox::new();
    sandbox.vars.push(("DEPLOY_TOKEN".into(), "from-the-variable".into()));
    sandbox.user_config("paths.scratch = ['.env*']");
    sandbox.write(".env.local", "\u{FEFF}export STRIPE='hunter2 ünd'\r\nDB=postgres://me:swordfish@db/x\r\nMODE=development # a note\r\n");
    sandbox.write("mine.md", lines(30));
    let command = "rm mine.md; tool -x 'hunter2 ünd' swordfish from-the-variable development";
    sandbox.session("s").bash(command).assert_denied("discard");
    assert_eq!(sandbox.log()[0]["command"], "rm mine.md; tool -x '***' *** *** development");
}

#[test]
fn an_env_file_anywhere_in_the_project_counts() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", ".env\n");
    sandbox.write("services/api/.env", "STRIPE=hunter2hunter2\n");
    sandbox.commit("web/site.env", "KEY=swordfish987\n");
    sandbox.write(".envs/.production/.django", "KEY=correcthorse1\n");
    sandbox.write("mine.md", lines(30));
    let session = sandbox.session("s");
    let tool = "tool hunter2hunter2 swordfish987 correcthorse1";
    session.bash(&format!("rm mine.md; {tool}")).assert_denied("discard");
    assert_eq!(sandbox.log()[0]["command"], "rm mine.md; tool *** *** ***");
    sandbox.unclobber(&["explain", "--command", tool]).assert_says("tool *** *** ***");
    let confirm = format!("unclobber confirm mine.md --reason '{tool}'");
    session.bash(&confirm).assert_says("tool *** *** ***");
}

#[test]
fn a_quoted_value_may_hold_quotes_and_span_lines() {
    let sandbox = Sandbox::new();
    let env =
        "# it's a=' comment\nPASS=\"ab\\\"hunter2\"\nKEY='one\r\nswordfish'\nLAST=\"a1B2a1B2\n";
    sandbox.session("s").write(".env", env);
    let diff = sandbox.unclobber(&["diff"]);
    assert!(!has_a_secret(&diff.assert_says("PASS=\"***\"").stdout), "{diff:#?}");
}

/// One call replaces a secret in an env file, puts a token into a script, and edits a note.
fn with_secrets_changed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("api/.env", "MODE=1\nDB_PASSWORD=hunter2hunter2\n");
    sandbox.commit("note.md", "first\n");
    let script = format!(
        "perl -pi -e s/hunter2hunter2/swordfish987/ api/.env; echo second >> note.md
        echo 'deploy ghp_{}' > deploy.txt",
        "a1B2".repeat(9)
    );
    sandbox.session("s").run(&opaque(&sandbox, &script));
    sandbox
}

fn has_a_secret(text: &str) -> bool {
    ["hunter2", "swordfish", "a1B2"].iter().any(|secret| text.contains(secret))
}

#[test]
fn a_diff_that_is_shown_has_no_secret_and_writes_no_mask_into_a_file() {
    let sandbox = with_secrets_changed();
    let diff = sandbox.unclobber(&["diff"]);
    diff.assert_success().assert_says("# -DB_PASSWORD=***").assert_says("# +deploy ***");
    assert!(!has_a_secret(&diff.stdout) && diff.stderr.contains("masked"), "{diff:#?}");
    // A host may catch a command's output and errors in one file.
    assert!(!has_a_secret(&sandbox.sh("unclobber diff > ../caught 2>&1; cat ../caught")));

    sandbox.sh("unclobber diff | git apply --reverse");
    assert_eq!(sandbox.read("note.md"), "first\n");
    assert_eq!(sandbox.read("api/.env"), "MODE=1\nDB_PASSWORD=swordfish987\n");
}

#[test]
fn a_diff_that_is_saved_is_whole() {
    let sandbox = with_secrets_changed();
    sandbox.sh("unclobber diff > ../saved.patch && git apply --reverse ../saved.patch");
    assert_eq!(sandbox.read("api/.env"), "MODE=1\nDB_PASSWORD=hunter2hunter2\n");
    assert!(!sandbox.path("deploy.txt").exists());
}

#[test]
fn an_old_version_is_masked_where_an_agent_or_a_person_reads_it() {
    let sandbox = with_secrets_changed();
    let (session, show) = (sandbox.session("next"), "unclobber history api/.env --show last");
    assert_eq!(session.output_of(show).stdout, "MODE=1\nDB_PASSWORD=***\n");
    let in_terminal = format!("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' {show}");
    let seen = sandbox.sh(&in_terminal);
    assert!(seen.contains("DB_PASSWORD=***") && !has_a_secret(&seen), "{seen}");

    session.output_of(&format!("{show} > old.txt"));
    for whole in [sandbox.read("old.txt"), sandbox.sh(&format!("{show} | cat"))] {
        assert_eq!(whole.trim_end(), "MODE=1\nDB_PASSWORD=hunter2hunter2");
    }
}

#[test]
fn a_dry_run_shows_no_secret() {
    let sandbox = with_secrets_changed();
    let saved = sandbox.unclobber(&["history", "api/.env", "--json"]).json();
    let planned =
        sandbox.unclobber(&["restore", saved[0]["version"].as_str().unwrap(), "--dry-run"]);
    assert!(!has_a_secret(&planned.assert_says("+DB_PASSWORD=***").stdout), "{planned:#?}");
}

#[test]
fn a_secret_that_has_been_replaced_since_stays_masked() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "DB_PASSWORD=hunter2hunter2\n");
    sandbox.session("s").run(&opaque(&sandbox, "cut -d= -f2 .env > notes.txt"));
    sandbox.write(".env", "DB_PASSWORD=swordfish987\n");
    let diff = sandbox.unclobber(&["diff"]);
    assert!(!has_a_secret(&diff.assert_says("# +***").stdout), "{diff:#?}");
}
