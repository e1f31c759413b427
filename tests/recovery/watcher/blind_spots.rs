//! Changes that have no event, or none in the folder where they happen.

use serde_json::Value;
use unclobber_testkit::lines;

use super::{settle, trusting, watched_sandbox};

#[test]
fn a_write_through_a_hard_link_from_outside_is_noticed() {
    for (before, during) in [("ln deep/a.md ../../link", ""), ("", "ln deep/a.md ../../link")] {
        let sandbox = watched_sandbox();
        sandbox.write("deep/a.md", lines(30));
        sandbox.sh(before);
        let [_, after] =
            trusting(&sandbox).run(&format!("{during}\n: > ../../link; rm ../../link"));
        after.assert_notice("loss").assert_says("a.md");
    }
}

#[test]
fn the_end_of_a_turn_finds_what_had_no_event() {
    let sandbox = watched_sandbox();
    sandbox.commit("raw/a.md", lines(30));
    sandbox.project_config("[paths]\nread_only = [\"raw/\"]\n");
    let host = trusting(&sandbox);
    host.run("ln raw/a.md \"$TMPDIR/link\"; : > \"$TMPDIR/link\"; rm \"$TMPDIR/link\"");
    host.send("Stop", &Value::Null).assert_says("a.md");
}

#[test]
fn a_write_through_a_memory_map_is_noticed() {
    let sandbox = watched_sandbox();
    sandbox.write("deep/a.md", lines(30));
    let script = "import mmap; f = open('deep/a.md', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[:] = b' ' * len(m)";
    let [_, after] = trusting(&sandbox).run(&format!("python3 -c \"{script}\""));
    after.assert_notice("loss");
}

#[test]
fn a_folder_above_the_project_may_be_replaced() {
    let sandbox = watched_sandbox();
    sandbox.write("deep/a.md", lines(30));
    let host = trusting(&sandbox);
    sandbox.sh("cd ~ && mv code old && cp -a old code");
    settle(&host);
    let [_, after] = host.run(": > deep/a.md");
    after.assert_notice("loss");
}

#[test]
fn refs_that_move_alone_are_noticed_in_a_neighbour_and_in_its_worktree() {
    let sandbox = watched_sandbox();
    let other = sandbox.repo("other");
    sandbox.sh_in(&other, "git branch a/b/c && git worktree add -q ../linked");
    let host = trusting(&sandbox);
    let [_, after] = host.run("rm ../other/.git/refs/heads/a/b/c");
    after.assert_says("a/b/c");
    settle(&host);
    let [_, after] =
        host.run("git rev-parse HEAD > /dev/null; git -C ../linked checkout -q --detach");
    after.assert_says("linked");
}

#[test]
fn a_snapshot_that_vanishes_is_taken_again_before_the_next_call() {
    let sandbox = watched_sandbox();
    sandbox.write("a.md", lines(30));
    let host = trusting(&sandbox);
    sandbox.sh_in(&sandbox.state_dir(), "rm -r seeds sessions/*/snapshots");
    let [_, after] = host.run(": > a.md");
    after.assert_notice("loss");
}

#[test]
fn work_that_is_put_among_build_output_is_kept_at_once() {
    let sandbox = watched_sandbox();
    sandbox.commit(".gitignore", "dist/\n");
    sandbox.commit("package.json", "{}\n");
    sandbox.write("dist/app.js", "made\n");
    let host = trusting(&sandbox);
    sandbox.write("dist/run/best.pt", "weights\n");
    host.run("rm -r dist");
    sandbox.unclobber(&["undo"]).assert_success();
    assert_eq!(sandbox.read("dist/run/best.pt"), "weights\n");
}
