//! `thresholds.uncommitted_files`.

use serde_json::json;
use unclobber_testkit::Sandbox;

#[test]
fn only_the_user_hears_that_much_is_uncommitted_and_only_when_it_grows() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "*.log\n");
    let session = sandbox.session("s");
    session.run("touch a b c d.log").assert_silent();
    session.stop().assert_silent();

    sandbox.user_config("thresholds.uncommitted_files = 4");
    session.stop().assert_silent();
    session.run("echo more >> README.md").assert_silent();
    let told = session.stop();
    let line = format!("unclobber: {} has uncommitted work in 4 files.", sandbox.project.display());
    assert_eq!((told.code, told.json()), (0, json!({ "systemMessage": line })));
    session.stop().assert_silent();
    session.run("touch e").assert_silent();
    session.stop().assert_says("5 files");
}
