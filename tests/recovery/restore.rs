//! `unclobber restore`.

use unclobber_testkit::{Sandbox, lines};

use crate::support::{lose, restore_id, tree};

#[test]
fn a_deleted_tree_returns_whole_and_the_restore_can_be_undone_and_redone() {
    let sandbox = Sandbox::new();
    sandbox.commit("work/committed.md", lines(30));
    sandbox.write("work/a b/é.bin", b"\0\xff\r\n");
    sandbox.sh("cd work; mkdir -p empty/too private; echo s > private/key; echo 'exit' > run.sh; : > blank
        chmod 600 private/key; chmod 700 private; chmod 755 run.sh; ln -s run.sh link; ln -s gone dangling");
    let whole = tree(&sandbox.project);
    let id = lose(&sandbox, &sandbox.session("s"), "rm -rf work");
    let damaged = tree(&sandbox.project);

    let restored = sandbox.unclobber(&["restore", &id]);
    assert_eq!(tree(&sandbox.project), whole, "{restored:#?}");
    let undone = sandbox.unclobber(&["restore", &restore_id(restored.assert_success())]);
    assert_eq!(tree(&sandbox.project), damaged, "{undone:#?}");
    sandbox.unclobber(&["restore", &restore_id(undone.assert_success())]).assert_success();
    assert_eq!(tree(&sandbox.project), whole);
}
