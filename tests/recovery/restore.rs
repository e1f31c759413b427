//! `unclobber restore`.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines};

use crate::support::{copy_path, lose, restore_id, tree};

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

fn emptied(names: &[&str]) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    names.iter().for_each(|name| drop(sandbox.write(name, lines(30) + name)));
    let id = lose(&sandbox, &sandbox.session("s"), &format!("truncate -s0 {}", names.join(" ")));
    (sandbox, id)
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let (sandbox, id) = emptied(&["a.md"]);
    let before = tree(&sandbox.home);
    sandbox.unclobber(&["restore", &id, "--dry-run"]).assert_success().assert_says("+entry 30 ");
    assert_eq!(tree(&sandbox.home), before);
}

#[test]
fn restoring_twice_is_harmless_and_is_logged_once() {
    let (sandbox, id) = emptied(&["a.md"]);
    let undo = restore_id(sandbox.unclobber(&["restore", &id]).assert_success());
    sandbox.unclobber(&["restore", &id]).assert_success().assert_says("Nothing to restore");
    assert_eq!(sandbox.read("a.md"), lines(30) + "a.md");
    let log = sandbox.log();
    let [_, entry] = &log[..] else { panic!("{log:#?}") };
    assert_eq!(
        json!([entry["decision"], entry["id"], entry["answers"], entry["paths"]]),
        json!(["restore", undo, id, [sandbox.path("a.md")]])
    );
}

#[test]
fn one_later_change_stops_all_of_it_until_forced_and_even_then_is_kept() {
    let (sandbox, id) = emptied(&["a.md", "z.md"]);
    sandbox.write("z.md", "later work\n");
    let later = tree(&sandbox.project);
    for args in [&["restore", &id][..], &["restore", &id, "--dry-run"]] {
        let stopped = sandbox.unclobber(args);
        stopped.assert_says("z.md: has changed since").assert_says("--force").assert().code(1);
        assert_eq!(tree(&sandbox.project), later);
    }
    let undo = restore_id(sandbox.unclobber(&["restore", &id, "--force"]).assert_success());
    assert_eq!(sandbox.read("z.md"), lines(30) + "z.md");
    sandbox.unclobber(&["restore", &undo]).assert_success();
    assert_eq!(tree(&sandbox.project), later);
}

#[test]
fn nothing_is_written_through_a_link_that_has_appeared() {
    for link in ["ln -s $E d", "mkdir d; ln -s $E/a.md d/a.md", "mkdir d; ln $E/a.md d/a.md"] {
        let sandbox = Sandbox::new();
        let elsewhere = sandbox.root.join("elsewhere");
        sandbox.write(elsewhere.join("a.md"), "someone else's\n");
        sandbox.write("d/a.md", lines(30));
        sandbox.write("d/deep/b.md", lines(20));
        let (whole, untouched) = (tree(&sandbox.project), tree(&elsewhere));
        let id = lose(&sandbox, &sandbox.session("s"), "rm -rf d");
        sandbox.sh(&format!("E={}; {link}", elsewhere.display()));
        let linked = tree(&sandbox.project);

        sandbox.unclobber(&["restore", &id]).assert_says("Nothing was changed").assert().code(1);
        assert_eq!(tree(&sandbox.project), linked);
        let undo = restore_id(sandbox.unclobber(&["restore", &id, "--force"]).assert_success());
        assert_eq!((tree(&sandbox.project), tree(&elsewhere)), (whole, untouched.clone()));
        sandbox.unclobber(&["restore", &undo]).assert_success();
        assert_eq!((tree(&sandbox.project), tree(&elsewhere)), (linked, untouched));
    }
}

#[test]
fn what_the_call_put_in_the_way_gives_way() {
    for script in [
        "rm -r d; echo x > d",
        "rm -r d; ln -s README.md d",
        "rm d/a.md; mkdir d/a.md",
        "ln -sf ../README.md d/a.md",
        ": > d/a.md; chmod 400 d/a.md",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("d/a.md", lines(30));
        let whole = tree(&sandbox.project);
        let id = lose(&sandbox, &sandbox.session("s"), script);
        let restored = sandbox.unclobber(&["restore", &id]);
        assert_eq!(tree(&sandbox.project), whole, "{script}: {restored:#?}");
    }
}

#[test]
fn a_folder_with_later_files_is_replaced_only_by_force_and_returns_with_the_undo() {
    let (sandbox, id) = emptied(&["a.md"]);
    sandbox.sh("rm a.md; mkdir -p a.md/in; echo later > a.md/in/x");
    let later = tree(&sandbox.project);
    sandbox.unclobber(&["restore", &id]).assert_says("is a folder now").assert().code(1);
    let undo = restore_id(sandbox.unclobber(&["restore", &id, "--force"]).assert_success());
    assert_eq!(sandbox.read("a.md"), lines(30) + "a.md");
    sandbox.unclobber(&["restore", &undo]).assert_success();
    assert_eq!(tree(&sandbox.project), later);
}

#[test]
fn an_undo_leaves_a_folder_that_has_gained_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("d/e/a.md", lines(30));
    let id = lose(&sandbox, &sandbox.session("s"), "rm -r d");
    let undo = restore_id(sandbox.unclobber(&["restore", &id]).assert_success());
    sandbox.write("d/e/later.md", "later\n");
    sandbox.unclobber(&["restore", &undo]).assert_success();
    assert_eq!(sandbox.sh("find d -type f"), "d/e/later.md\n");
}

#[test]
fn files_without_a_sound_copy_are_named_and_the_others_return() {
    let (sandbox, id) = emptied(&["damaged.md", "gone.md", "fine.md"]);
    let copy_of = |name| copy_path(&sandbox, lines(30) + name);
    std::fs::write(copy_of("damaged.md"), "rot").unwrap();
    std::fs::remove_file(copy_of("gone.md")).unwrap();
    let partly = sandbox.unclobber(&["restore", &id]);
    partly.assert_says("2 files cannot be restored").assert_says("gone.md: no copy");
    partly.assert_says("is damaged").assert().code(1);
    let contents = ["damaged.md", "gone.md", "fine.md"].map(|name| sandbox.read(name));
    assert_eq!(contents, [String::new(), String::new(), lines(30) + "fine.md"]);
}

#[test]
fn what_cannot_be_saved_is_not_replaced_even_by_force() {
    let (sandbox, id) = emptied(&["a.md", "z.md"]);
    sandbox.user_config("[copies]\nmax_file_mb = 1\n");
    sandbox.write("z.md", vec![b'x'; 2 << 20]);
    let later = tree(&sandbox.project);
    let refused = sandbox.unclobber(&["restore", &id, "--force"]);
    refused.assert_says("copies.max_file_mb").assert_says("Move it away").assert().code(1);
    assert_eq!(tree(&sandbox.project), later);
    sandbox.sh("mv z.md z.large");
    sandbox.unclobber(&["restore", &id]).assert_success();
    assert_eq!(sandbox.read("z.md"), lines(30) + "z.md");
}

#[test]
fn a_broken_configuration_does_not_stand_in_the_way() {
    let (sandbox, id) = emptied(&["a.md"]);
    sandbox.user_config("[copi");
    sandbox.unclobber(&["restore", &id]).assert_success().assert_says("config.toml");
    assert_eq!(sandbox.read("a.md"), lines(30) + "a.md");
}

#[test]
fn an_unknown_id_points_to_the_history() {
    let sandbox = Sandbox::new();
    for id in ["0123456789", "notes.md"] {
        sandbox.unclobber(&["restore", id]).assert_says("unclobber history PATH").assert().code(1);
    }
}

#[test]
fn hundreds_of_committed_files_return_from_git() {
    let sandbox = Sandbox::new();
    (0..600).for_each(|n| drop(sandbox.write(format!("d/{}/{n}.md", n % 7), lines(n % 40))));
    sandbox.sh("git add . && git commit -qm many && echo mine > d/loose.md");
    let whole = tree(&sandbox.project);
    let id = lose(&sandbox, &sandbox.session("s"), "rm -r d");
    sandbox.unclobber(&["restore", &id]).assert_success().assert_says("and 589 more");
    assert_eq!(tree(&sandbox.project), whole);
}

#[test]
fn a_confirmed_loss_returns_unless_work_has_followed_it() {
    for (later, code) in [("true", 0), ("echo later >> a.md", 1)] {
        let sandbox = Sandbox::new();
        sandbox.write("a.md", lines(30));
        let session = sandbox.session("s");
        let id = restore_id(&sandbox.unclobber(&["confirm", "a.md", "--reason", "starting over"]));
        sandbox.unclobber(&["restore", &id]).assert_success().assert_says("Nothing to restore");
        session.write("a.md", "short\n").assert_silent();
        sandbox.sh(later);
        sandbox.unclobber(&["restore", &id]).assert().code(code);
        assert_eq!(sandbox.read("a.md") == lines(30), code == 0);
    }
}

#[test]
fn a_confirmed_loss_that_no_guard_saw_returns_too() {
    let sandbox = Sandbox::new();
    sandbox.write("d/a.md", lines(30));
    sandbox.write("d/b.md", lines(20));
    let whole = tree(&sandbox.project);
    let id = restore_id(&sandbox.unclobber(&["confirm", "d", "--reason", "starting over"]));
    sandbox.sh("echo short > d/a.md; rm d/b.md");
    sandbox.unclobber(&["restore", &id]).assert_success();
    assert_eq!(tree(&sandbox.project), whole);
}
