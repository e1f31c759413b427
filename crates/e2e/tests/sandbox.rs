//! The advised commands inside the client's own sandbox, with no setting but to switch that on.
#![cfg(feature = "node")]

use unclobber_e2e::*;
use unclobber_testkit::{Sandbox, lines};

#[test]
fn advice_works_as_printed_and_no_script_can_write_the_state() {
    let sandbox = Sandbox::new();
    let settings = r#"{ "sandbox": { "enabled": true, "allowUnsandboxedCommands": false } }"#;
    sandbox.write(sandbox.home.join(".claude/settings.json"), settings);
    sandbox.write("draft.md", lines(30));
    sandbox.write("mine.md", lines(40));
    sandbox.commit("cut.py", "open('mine.md', 'w')\n");
    sandbox.commit("probe.py", "import os\nopen(os.environ['UNCLOBBER_STATE_DIR'] + '/x', 'w')\n");
    sandbox.commit("plan.md", "# Plan\n\n## Steps\n- a\n");

    let run = Client::guarded(&sandbox).run([
        bash("python3 probe.py"),
        bash("rm draft.md"),
        react(|denial| bash(denial.assert_denied("discard").advice("unclobber confirm"))),
        bash("rm draft.md"),
        bash("python3 cut.py"),
        react(|notice| bash(notice.assert_notice("loss").advice("unclobber restore"))),
        bash("echo one | unclobber append log.md"),
        bash("unclobber lock count -- sh -c 'echo 1 > count'"),
        bash("unclobber section inject plan.md --heading Steps --text '- b'"),
        bash("unclobber log && unclobber history mine.md"),
    ]);
    run.calls[0].assert_told("Errno");
    assert!(!sandbox.state_dir().join("x").exists());
    for call in &run.calls[5..] {
        assert!(!call.assert_ran().told.contains("unclobber: "), "{call:#?}");
    }
    assert!(!sandbox.path("draft.md").exists(), "{:#?}", run.calls);
    assert_eq!(
        ["mine.md", "log.md", "count", "plan.md"].map(|name| sandbox.read(name)),
        [&lines(40), "one\n", "1\n", "# Plan\n\n## Steps\n- a\n- b\n"]
    );
}
