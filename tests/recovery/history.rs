//! `unclobber history`.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines, opaque};

use crate::support::{copy_path, lose, restore_id, versions};

/// `a.md` was committed with 10 lines, edited, added to by a script and by hand, and deleted.
fn with_four_versions() -> (Sandbox, [String; 4]) {
    let sandbox = Sandbox::new();
    sandbox.commit("a.md", lines(10));
    let session = sandbox.session("s");
    session.edit("a.md", "entry 1 ", "first ").assert_silent();
    let edited = sandbox.read("a.md");
    session.run(&opaque(&sandbox, "echo more >> a.md")).assert_silent();
    sandbox.sh("echo typed >> a.md");
    lose(&sandbox, &session, "rm a.md");
    (sandbox, [format!("{edited}more\ntyped\n"), edited.clone(), lines(10), edited + "more\n"])
}

#[test]
fn each_version_is_listed_with_the_call_that_replaced_it_and_can_be_shown() {
    let (sandbox, contents) = with_four_versions();
    let ids = versions(&sandbox, "a.md");
    let shown: Vec<_> =
        ids.iter().map(|id| sandbox.unclobber(&["history", "a.md", "--show", id]).stdout).collect();
    assert_eq!(shown, contents);

    let table = sandbox.unclobber(&["history", "a.md"]).stdout;
    let rows: Vec<_> = table.lines().skip(1).collect();
    for ((row, id), by) in
        rows.iter().zip(&ids).zip(["Bash: bash ", "Bash: bash ", "Edit", "no call"])
    {
        assert!(row.starts_with(id) && row.contains(by), "{table}");
    }
    assert_eq!(rows.len(), 4);
    let oldest = &sandbox.unclobber(&["history", "a.md", "--json"]).json()[2];
    assert_eq!(
        json!([oldest["tool"], oldest["session"], oldest["size"], oldest["kind"]]),
        json!(["Edit", "s", lines(10).len(), "file"])
    );
}

#[test]
fn any_version_can_be_restored_over_later_work_which_is_kept() {
    let (sandbox, contents) = with_four_versions();
    sandbox.write("a.md", "later\n");
    let id = &versions(&sandbox, "a.md")[1];
    let restored = sandbox.unclobber(&["history", "a.md", "--restore", id]);
    assert_eq!(sandbox.read("a.md"), contents[1]);
    sandbox.unclobber(&["restore", &restore_id(&restored)]).assert_success();
    assert_eq!(sandbox.read("a.md"), "later\n");
}

#[test]
fn one_file_of_a_deleted_folder_returns_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("d/a.md", lines(5));
    sandbox.write("d/b.md", lines(6));
    sandbox.sh("chmod 700 d");
    let id = lose(&sandbox, &sandbox.session("s"), "rm -r d");
    sandbox.unclobber(&["history", "d/a.md", "--restore", &id]).assert_success();
    assert_eq!(sandbox.sh("find d -type f"), "d/a.md\n");
}

#[test]
fn a_link_shows_the_history_of_its_file() {
    let (sandbox, _) = with_four_versions();
    sandbox.sh("ln -s a.md link");
    assert_eq!(versions(&sandbox, "link"), versions(&sandbox, "./x/../a.md"));
    assert_eq!(versions(&sandbox, "link").len(), 4);
}

#[test]
fn what_is_not_there_is_said() {
    let (sandbox, contents) = with_four_versions();
    sandbox.unclobber(&["history", "other.md"]).assert_success().assert_says("No version");
    let unknown = sandbox.unclobber(&["history", "a.md", "--show", "7"]);
    unknown.assert_says("has no version 7").assert().code(1);
    sandbox.unclobber(&["history", "a.md", "--show", "7", "--restore", "7"]).assert().code(2);

    std::fs::remove_file(copy_path(&sandbox, &contents[0])).unwrap();
    assert!(sandbox.unclobber(&["history", "a.md", "--json"]).json()[0]["kept"].is_null());
    let expired = sandbox.unclobber(&["history", "a.md", "--show", &versions(&sandbox, "a.md")[0]]);
    expired.assert_says("expired").assert().code(1).stdout("");
}
