//! A disk without room: a small tmpfs, in a mount namespace that only the test sees.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use unclobber_testkit::{Outcome, Sandbox, lines};

use crate::host::{Host, script_call};
use crate::support::{lose, restore_id, tree};

const INSIDE_VAR: &str = "UNCLOBBER_TEST_OWN_MOUNTS";

/// Runs the calling test again in a namespace of its own, where `test` is then called.
fn with_own_mounts(test: impl FnOnce()) {
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount"]);
        command
    };
    let can_mount =
        || unshare().args(["mount", "-t", "tmpfs", "tmpfs"]).arg(std::env::temp_dir()).output();
    if std::env::var_os(INSIDE_VAR).is_some() {
        test();
    } else if can_mount().is_ok_and(|output| output.status.success()) {
        let mut again = unshare();
        again.arg(std::env::current_exe().unwrap()).env(INSIDE_VAR, "1");
        let outcome =
            Outcome::of(again.args(["--exact", std::thread::current().name().unwrap()]), "");
        assert!(outcome.stdout.contains("ok. 1 passed"), "{}{}", outcome.stdout, outcome.stderr);
    } else {
        eprintln!("skipped: this system gives no private mount namespace");
    }
}

struct SmallDisk(PathBuf);

impl SmallDisk {
    fn at(folder: &Path) -> Self {
        fs::create_dir_all(folder).unwrap();
        let mut mount = Command::new("mount");
        Outcome::of(mount.args(["-t", "tmpfs", "-o", "size=1m", "tmpfs"]).arg(folder), "")
            .assert_success();
        Self(folder.into())
    }

    /// Leaves room for so many blocks.
    fn fill(&self, blocks: u64) {
        let filler = self.0.join("filler.tmp");
        fs::write(&filler, vec![1; 2 << 20]).unwrap_err();
        let file = fs::File::options().write(true).open(filler).unwrap();
        file.set_len(file.metadata().unwrap().len() - blocks * 4096).unwrap();
    }

    fn free(&self) {
        fs::remove_file(self.0.join("filler.tmp")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(&self.0).status();
    }
}

#[test]
fn no_room_for_state_blocks_no_call_hides_no_loss_and_heals() {
    with_own_mounts(|| {
        for (fills_during_call, blocks) in
            [false, true].into_iter().flat_map(|when| (0..6).map(move |n| (when, n)))
        {
            let sandbox = Sandbox::new();
            let disk = SmallDisk::at(sandbox.state_dir().parent().unwrap());
            let case = format!("{blocks} blocks free, filled during the call: {fills_during_call}");
            sandbox.write("earlier.md", lines(20));
            let earlier = lose(&sandbox, &sandbox.session("s"), "rm earlier.md");
            let host = Host::new(&sandbox, "s", &sandbox.project);
            sandbox.write("a.md", lines(300));
            let mut call = script_call(&sandbox, "call", ": > a.md");
            (!fills_during_call).then(|| disk.fill(blocks));
            let before = host.send("PreToolUse", &call);
            before.assert_success();
            fills_during_call.then(|| disk.fill(blocks));
            host.execute(&mut call);
            let after = host.send("PostToolUse", &call);
            assert_eq!(after.code, 2, "{case}: {before:#?} {after:#?}");

            disk.free();
            host.send("Stop", &Value::Null);
            sandbox.write("b.md", lines(40));
            let [_, after] = host.run(": > b.md");
            for id in [earlier, restore_id(&after)] {
                sandbox.unclobber(&["restore", &id]).assert_success();
            }
            assert_eq!([sandbox.read("earlier.md"), sandbox.read("b.md")], [lines(20), lines(40)]);
            if fills_during_call {
                let version = crate::support::versions(&sandbox, "a.md").pop().expect(&case);
                sandbox.unclobber(&["history", "a.md", "--restore", &version]).assert_success();
                assert_eq!(sandbox.read("a.md"), lines(300), "{case}");
            }
            assert!(sandbox.log().len() >= 4);
        }
    });
}

#[test]
fn no_room_for_the_file_leaves_it_as_it_is() {
    with_own_mounts(|| {
        let sandbox = Sandbox::new();
        let disk = SmallDisk::at(&sandbox.path("small"));
        sandbox.write("small/a.md", lines(1000));
        let id = lose(&sandbox, &sandbox.session("s"), "echo left > small/a.md");
        disk.fill(1);
        let before = tree(&sandbox.project);
        for args in [
            &["restore", &id][..],
            &["recover", "small/a.md", "--from", &id],
            &["append", "small/a.md"],
        ] {
            let input = if args[0] == "append" { lines(1000) } else { String::new() };
            sandbox.unclobber_with_input(args, input).assert_says("No space left").assert().code(1);
            assert_eq!(tree(&sandbox.project), before, "{args:?}");
        }
        disk.free();
        sandbox.unclobber(&["restore", &id]).assert_success();
        assert_eq!(sandbox.read("small/a.md"), lines(1000));
    });
}
