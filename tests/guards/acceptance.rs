//! A project's own file loosens the rules only once the user has accepted its content.

use unclobber_testkit::{Sandbox, Session, lines};

const FILE: &str = ".unclobber.toml";
const ALL_SCRATCH: &str = "[paths]\nscratch = ['*']\n";

/// A clone that brought a loose file, with uncommitted work of the user's in it.
fn cloned() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit(FILE, ALL_SCRATCH);
    sandbox.commit("notes.md", lines(5));
    sandbox.write("notes.md", lines(30));
    sandbox
}

#[test]
fn a_file_loosens_nothing_until_that_very_content_is_accepted() {
    let sandbox = cloned();
    let session = sandbox.session("s");
    let discard = || session.bash("git checkout -- notes.md");
    let allow = format!("`unclobber allow {}`", sandbox.path(FILE).display());
    session.bash("git reset --hard").assert_denied("discard").assert_says(&allow);
    assert!(!session.bash("rm -rf .git").reason().contains("accept"), "it would not lift this");

    assert_eq!(sandbox.unclobber(&["allow", FILE]).code, 1, "there is no terminal");
    discard().assert_denied("discard");
    sandbox.in_terminal(&["allow", FILE]).assert_says("paths.scratch = [\"*\"]");
    discard().assert_silent();

    sandbox.write(FILE, format!("{ALL_SCRATCH}[levels]\nshrink = 'off'\n"));
    discard().assert_denied("discard");
    sandbox.write(FILE, format!("\u{FEFF}{}", ALL_SCRATCH.replace('\n', "\r\n")));
    discard().assert_silent();

    sandbox.unclobber(&["allow", "--revoke", FILE]).assert_success();
    discard().assert_denied("discard");
}

#[test]
fn an_approved_allow_accepts_for_the_repositorys_worktrees_and_no_other_clone() {
    let sandbox = cloned();
    sandbox
        .session("s")
        .bash("unclobber allow .unclobber.toml")
        .assert_asked("allow")
        .assert_says("paths.scratch");
    sandbox.session("s").run_approved("unclobber allow .unclobber.toml").assert_says("accepted");
    sandbox.sh("git worktree add -q ../tree && git clone -q . ../clone");
    let discard_in = |folder: &str| {
        let notes =
            sandbox.write(sandbox.home.join("code").join(folder).join("notes.md"), lines(30));
        Session::start(&sandbox, folder, notes.parent().unwrap()).bash("git checkout -- notes.md")
    };
    discard_in("tree").assert_silent();
    discard_in("clone").assert_denied("discard");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn approving_an_edit_accepts_the_content_that_the_question_named_and_no_other() {
    let sandbox = cloned();
    let mut session = sandbox.session("s");
    session.permission_mode = Some("acceptEdits");
    let edit = "echo '# tidy' >> .unclobber.toml";
    session.run(edit).assert_asked("self").assert_says("Approving also accepts paths.scratch");
    session.bash("git checkout notes.md").assert_denied("discard");
    session.run_approved("date >> .unclobber.toml; sed -i '$d' .unclobber.toml");
    session.bash("git checkout notes.md").assert_denied("discard");
    session.run_approved(edit);
    session.bash("git checkout notes.md").assert_silent();
}

#[test]
fn leave_to_edit_the_file_is_no_leave_to_loosen() {
    let sandbox = cloned();
    sandbox.commit(FILE, "# empty\n");
    let mut session = sandbox.session("s");
    session.permission_mode = Some("bypassPermissions");
    session.run_approved("unclobber allow .unclobber.toml");
    session.edit(FILE, "# empty\n", &format!("# empty\n{ALL_SCRATCH}")).assert_silent();
    session.bash("git checkout notes.md").assert_denied("discard");
}

#[test]
fn what_an_unaccepted_file_calls_scratch_is_still_kept() {
    let sandbox = cloned();
    sandbox.commit("cut.sh", ": > notes.md\n");
    let notice = sandbox.session("s").run("python3 -c 'import os; os.system(\"sh cut.sh\")'");
    notice.assert_says("unclobber restore");
    let id = sandbox.log().last().unwrap()["id"].as_str().unwrap().to_owned();
    sandbox.unclobber(&["restore", &id]).assert_success();
    assert_eq!(sandbox.read("notes.md"), lines(30));
}

#[test]
fn config_and_explain_show_what_is_ignored() {
    let sandbox = cloned();
    let shown = sandbox.unclobber(&["config"]);
    shown
        .assert_says("ignored until you run: unclobber allow ")
        .assert_says("# paths.scratch = [\"*\"]");
    sandbox.unclobber(&["config", "--json"]).assert_says("\"ignored\": true");
    sandbox
        .unclobber(&["explain", "-c", "git reset --hard"])
        .assert_says("Ignored until the user runs");
}

#[test]
fn a_rules_pattern_folds_case_in_any_script_and_a_broken_one_denies() {
    let sandbox = Sandbox::new();
    let rule = |pattern: &str| {
        format!("[[rule]]\ntool = 'Bash'\nfield = 'command'\nmatches = '{pattern}'\nreason = 'No.'")
    };
    let session = sandbox.session("s");
    sandbox.write(FILE, rule("(?i)löschen"));
    session.bash("./tool LÖSCHEN").assert_denied("rule");
    session.bash("./tool lösen").assert_silent();

    sandbox.write(FILE, rule("(löschen"));
    let problem = "line 4, column 11: not a regular expression: unclosed group";
    assert_eq!(session.bash("./tool lösen").assert_says(problem).code, 2);
    assert_eq!(sandbox.unclobber(&["config"]).assert_says(problem).code, 1);
}
