//! `loss` and `mismatch`: what a call really did in home.

use serde_json::json;
use unclobber_testkit::{Sandbox, lines, opaque};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", ".env\ndata/\nout/\n");
    sandbox.commit("clean.txt", lines(30));
    sandbox.commit("dirty.txt", lines(12).replace("entry", "base"));
    sandbox.commit("run.sh", "#!/bin/sh\nif true; then\n  echo hi\nfi\n");
    sandbox.commit("memory/2027-01-01.md", lines(3));
    sandbox.commit("Cargo.lock", lines(40));
    sandbox.write("loose.txt", lines(20).replace("entry", "loose"));
    sandbox.write("small.md", lines(4));
    sandbox.sh("echo typed by a person >> dirty.txt; echo A=1 > .env; mkdir data out; echo rows > data/a.csv; echo x > out/a.js");
    sandbox
}

#[test]
fn each_kind_of_loss_is_noticed_with_its_way_back() {
    for (script, rule, file) in [
        (": > clean.txt", "shrink", "clean.txt"),
        ("sed -i.tmp 10q clean.txt; exit 1", "shrink", "clean.txt"),
        (": > clean.txt; git commit -qm x clean.txt", "shrink", "clean.txt"),
        ("rm loose.txt", "discard", "loose.txt"),
        ("seq 1000 > loose.txt", "discard", "loose.txt"),
        ("git checkout -q -- .", "discard", "dirty.txt"),
        ("git add dirty.txt; git reset -q --hard", "discard", "dirty.txt"),
        ("git reset -q --hard HEAD~1", "discard", "dirty.txt"),
        ("tr ' ' '\\n' < loose.txt | sort > words.txt; rm loose.txt", "discard", "loose.txt"),
        ("rm .env", "discard", ".env"),
        ("echo B=$RANDOM$RANDOM$RANDOM > .env", "discard", ".env"),
        ("echo x > small.md", "shrink", "small.md"),
        ("rm -r data", "discard", "data/a.csv"),
        ("perl -pi -e 's/\\n/\\r\\n/' clean.txt", "encoding", "clean.txt"),
        ("perl -pi -e s/fact2/fixed/ memory/*", "append-only", "memory/2027-01-01.md"),
    ] {
        let sandbox = project();
        let before = sandbox.read(file);
        let notice = sandbox.session("s").run(&opaque(&sandbox, script));
        assert!(!notice.is_silent(), "{script}");
        notice.assert_notice("loss").assert_says(&format!("({rule})")).assert_says(file);
        sandbox.sh(&notice.advice("unclobber restore"));
        assert_eq!(sandbox.read(file), before, "{script}");
    }
}

#[test]
fn ordinary_work_by_script_passes() {
    for script in [
        "touch * .env",
        "rm clean.txt; rm -r out",
        "mkdir d; mv loose.txt dirty.txt clean.txt d/",
        "git stash -qu",
        "git commit -qam x; git switch -qc side HEAD~5",
        "perl -pi -e s/holds/keeps/ *.txt; git commit -qam x",
        "perl -pi -e 's/\\n/ /' clean.txt loose.txt",
        "tail -n 25 clean.txt > part.txt; sed -i.tmp 5q clean.txt",
        "sed -i.tmp 5q Cargo.lock",
        "fmt -w 20 loose.txt > wrapped.txt; rm loose.txt",
        "echo more >> memory/2027-01-01.md",
        "seq 1000 > clean.txt",
    ] {
        let sandbox = project();
        let outcome = sandbox.session("s").run(&opaque(&sandbox, script));
        assert!(outcome.is_silent(), "{script}: {outcome:#?}");
    }
}

#[test]
fn a_command_that_names_a_file_may_convert_it_if_all_the_text_stays() {
    let through = |filter: &str| format!("{filter} < old.txt > t && mv t old.txt");
    for (content, command, is_whole) in [
        (&b"one\r\ntwo\r\n"[..], "perl -pi -e 's/\\r//' old.txt".to_owned(), true),
        (b"one\r\ntwo\r\n", "perl -pi -e 's/\\r//; s/two/2/' old.txt".to_owned(), false),
        (b"\xFF\xFEa\0\n\0", through("iconv -f UTF-16 -t UTF-8"), true),
        (b"caf\xE9\n", through("iconv -f ISO-8859-1 -t UTF-8"), true),
        (b"caf\xE9\n", through("perl -pe 's/\\xE9//'"), false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("old.txt", content);
        let outcome = sandbox.session("s").run(&command);
        assert_eq!(outcome.is_silent(), is_whole, "{command}: {outcome:#?}");
    }
}

#[test]
fn what_a_person_did_between_calls_is_not_a_loss_but_is_copied() {
    let sandbox = project();
    let session = sandbox.session("s");
    sandbox.sh("rm loose.txt; : > clean.txt; echo just typed > fresh.txt");
    let notice = session.run(&opaque(&sandbox, "rm fresh.txt"));
    assert!(!notice.assert_notice("loss").reason().contains("loose.txt"));
    sandbox.sh(&notice.advice("unclobber restore"));
    assert_eq!(sandbox.sh("cat fresh.txt clean.txt"), "just typed\n");
}

#[test]
fn a_subagents_look_does_not_hide_what_its_parents_call_does() {
    let sandbox = project();
    let session = sandbox.session("s");
    let overlapping = || {
        sandbox.sh("rm loose.txt");
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_use_id": "inner" });
        session
            .subagent("sub")
            .send(&[unclobber_testkit::DRIFT], "PreToolUse", call)
            .assert_silent();
        Ok(String::new())
    };
    session
        .call("Bash", json!({ "command": "make" }), overlapping)
        .assert_notice("loss")
        .assert_says("loose.txt");
}

#[test]
fn another_sessions_write_in_the_same_home_is_not_our_loss() {
    let sandbox = project();
    let (ours, theirs) = (sandbox.session("ours"), sandbox.session("theirs"));
    theirs.write("draft.md", &lines(30)).assert_silent();
    let meanwhile = || {
        theirs.write("draft.md", "x\n").assert_silent();
        Ok(String::new())
    };
    ours.call("Bash", json!({ "command": "make" }), meanwhile).assert_silent();
}

#[test]
fn a_write_that_leaves_something_else_is_a_mismatch_but_a_formatter_is_not() {
    let sandbox = project();
    let session = sandbox.session("s");
    let edit = |lands: String| {
        sandbox.write("clean.txt", lines(30));
        let input = json!({ "file_path": sandbox.path("clean.txt"), "old_string": "fact30", "new_string": "changed" });
        session.call("Edit", input, || {
            Ok(format!("The file {}", sandbox.write("clean.txt", lands).display()))
        })
    };
    let meant = lines(30).replace("fact30", "changed");
    edit(meant.replace(" holds", ",\n  holds")).assert_silent();
    edit(lines(29)).assert_notice("mismatch");
    edit(meant.replace('\n', "\r\n")).assert_notice("mismatch");
    edit(String::new()).assert_notice("mismatch").assert_says("unclobber restore");
}

#[test]
fn a_shell_script_that_stops_parsing_is_noticed_once() {
    let sandbox = project();
    let session = sandbox.session("s");
    session.edit("run.sh", "echo hi", "echo there").assert_silent();
    let notice = session.edit("run.sh", "fi\n", "echo secret\n");
    assert!(!notice.assert_notice("mismatch").assert_says("bash -n").stdout.contains("secret"));
    session.edit("run.sh", "echo there", "echo again").assert_silent();
}

#[test]
fn deleting_the_repository_itself_is_noticed() {
    let sandbox = project();
    sandbox
        .session("s")
        .run(&opaque(&sandbox, "rm -rf .git"))
        .assert_notice("loss")
        .assert_says("with its history");
}

#[test]
fn a_write_that_never_lands_is_a_mismatch_but_a_command_may_have_failed() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let input = json!({ "file_path": sandbox.path("new.txt"), "content": lines(3) });
    session.call("Write", input, || Ok("File created".into())).assert_notice("mismatch");
    let command = json!({ "command": "echo some words > new.txt" });
    session.call("Bash", command, || Ok(String::new())).assert_silent();
}

#[test]
fn a_file_too_large_to_compare_is_judged_by_its_size() {
    for (left, is_lost) in [(21, false), (20, true)] {
        let sandbox = Sandbox::new();
        sandbox.user_config("copies.max_file_mb = 1");
        sandbox.write("data.csv", "x".repeat(42 << 16));
        let script = opaque(&sandbox, &format!("perl -e 'truncate q(data.csv), {left} << 16'"));
        assert_eq!(
            sandbox.session("s").run(&script).reason().contains("[loss]"),
            is_lost,
            "{left}"
        );
    }
}

#[test]
fn a_script_may_delete_what_is_staged_or_scratch_and_rename_what_is_committed() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.scratch = ['generated/']");
    sandbox.commit("old.txt", lines(20));
    sandbox.sh("seq 30 > staged.txt; git add staged.txt; mkdir generated; seq 50 > generated/a");
    let script = opaque(&sandbox, "rm staged.txt; : > generated/a; mv old.txt new.txt");
    sandbox.session("s").run(&script).assert_silent();
}

#[test]
fn a_loss_keeps_the_level_and_the_paths_of_the_rule_behind_it() {
    let sandbox = Sandbox::new();
    sandbox.user_config("levels.discard = 'warn'");
    sandbox.sh("seq 30 > a.txt; seq 40 > b.txt");
    let warning = sandbox.session("s").run(&opaque(&sandbox, "rm a.txt b.txt"));
    assert!(warning.assert_success().assert_says("[loss]").reason().is_empty());
    assert_eq!(sandbox.log()[0]["paths"].as_array().unwrap().len(), 2);
}

#[test]
fn an_ignored_file_needs_no_approval_but_may_not_enter_a_read_only_zone() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[paths]\nask = ['docs/']\nread_only = ['raw/']");
    sandbox.commit(".gitignore", "*.local\n");
    sandbox.sh("mkdir docs raw");
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "echo x > docs/a.local")).assert_silent();
    session.run(&opaque(&sandbox, "echo x > docs/a.txt")).assert_notice("loss");
    session.run(&opaque(&sandbox, "echo x > raw/a.local")).assert_notice("loss");
}

#[test]
fn a_record_that_is_copied_and_then_cut_is_noticed() {
    let script = "cp memory/2027-01-01.md backup.md; head -1 backup.md > memory/2027-01-01.md";
    let sandbox = project();
    let notice = sandbox.session("s").run(&opaque(&sandbox, script));
    notice.assert_notice("loss").assert_says("(append-only)");
}

#[test]
fn writing_back_an_older_text_over_anothers_append_is_noticed() {
    let mut sandbox = Sandbox::new();
    let note = sandbox.vault().join("Daily.md");
    let older = lines(80);
    for (appended, is_read) in [(31, false), (1, true)] {
        sandbox.write(&note, &older);
        let session = sandbox.session(&appended.to_string());
        is_read.then(|| session.read(&note));
        let theirs: String =
            (0..appended).map(|n| format!("- met person{n} at place{n}\n")).collect();
        sandbox.write(&note, format!("{older}{theirs}"));
        let stale = sandbox.write(sandbox.root.join("tmp/stale"), format!("{older}- mine\n"));
        let script = format!("cat {} > {}", stale.display(), note.display());
        let notice = session.run(&opaque(&sandbox, &script));
        notice.assert_notice("loss").assert_says("(unseen)");
        sandbox.sh(&notice.advice("unclobber restore"));
        assert!(sandbox.read(&note).ends_with(&theirs));
    }
}

#[test]
fn a_file_that_is_renamed_and_edited_is_not_lost_but_one_that_is_renamed_and_emptied_is() {
    for (edit, is_silent) in [("sed -i.tmp 1d final.txt", true), (": > final.txt", false)] {
        let sandbox = project();
        let command = format!("mv loose.txt final.txt && {}", opaque(&sandbox, edit));
        assert_eq!(sandbox.session("s").run(&command).is_silent(), is_silent, "{edit}");
    }
}

#[test]
fn a_journal_that_cannot_be_written_is_said_even_where_nothing_is_lost() {
    let sandbox = project();
    let session = sandbox.session("s");
    sandbox.write(sandbox.state_dir().join("history"), "a file where the folder should be");
    session.write("new.md", "x\n").assert_notice("no-baseline").assert_says("cannot be undone");
}
