//! A git that fails stops only the calls that it alone could have vouched for.

use unclobber_testkit::{Sandbox, lines};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "build/\nnode_modules/\n");
    sandbox.commit("old.md", lines(10));
    sandbox.write("node_modules/x/index.js", lines(10));
    sandbox.write("build/app.js", lines(10));
    sandbox.write("mine.md", lines(20));
    sandbox
}

#[test]
fn with_a_corrupt_index_harmless_deletes_and_the_advised_repair_pass() {
    let sandbox = project();
    let session = sandbox.session("s");
    sandbox.write(".git/index", "torn");
    session.bash("rm -rf node_modules build old.md").assert_silent();
    session.bash("rm mine.md").assert_denied("discard");
    assert_eq!(session.bash("git reset --hard").code, 2);

    let doctor = sandbox.unclobber(&["doctor", "--json"]).json().to_string();
    assert!(doctor.contains("index file smaller than expected"), "{doctor}");
    let repair = doctor.split_once("what is staged: ").unwrap().1.split('"').next().unwrap();
    session.output_of(repair).assert_success();
    assert_eq!(sandbox.sh("git status --short"), "?? mine.md\n");
}

#[test]
fn in_a_repository_that_git_distrusts_a_denial_and_doctor_name_the_cause() {
    let mut sandbox = project();
    sandbox.vars.push(("GIT_TEST_ASSUME_DIFFERENT_OWNER".into(), "1".into()));
    let session = sandbox.session("s");
    session.write("new.md", &lines(5));
    session.bash("rm -rf node_modules build new.md").assert_silent();
    let denial = session.bash("rm old.md");
    denial.assert_denied("discard").assert_says("dubious ownership");
    session.output_of(&denial.advice("unclobber confirm")).assert_success();
    session.bash("rm old.md").assert_silent();

    let repair = format!("git config --global --add safe.directory {}", sandbox.project.display());
    sandbox.unclobber(&["doctor", "--json"]).assert_says("dubious ownership").assert_says(&repair);
    session.bash(&repair).assert_silent();
}
