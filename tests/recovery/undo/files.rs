//! Taking back changes to files, and keeping what others did since.

use unclobber_testkit::{Sandbox, Session, lines, opaque};

use super::{assert_round_trip, ok, picture, picture_of, refused, work};
use crate::support::copy_path;

const FILES: &str = "mkdir -p src/deep; seq 30 > src/a; seq 40 > src/deep/b; ln -s src/a link
    git add .; git commit -qm files; seq 50 > mine; echo dirty >> src/a";

#[test]
fn every_kind_of_change_goes_back_and_forth() {
    for script in [
        "mkdir -p new/empty new/er; echo x > new/er/file; ln -s file new/er/link",
        "rm -r src mine link",
        "mv src lib; mv mine 'with space é'",
        "chmod 755 mine src/deep/b; ln -sfn mine link",
        "chmod -R go-rx src; chmod 500 src/deep",
        "rm -r src; echo file > src; rm mine; mkdir mine; echo x > mine/x",
        "mv mine t; mv src/a mine; mv t src/a",
        "printf '\\0\\377' > mine; : > src/deep/b; rm link; echo was a link > link",
        "echo x > \"$(printf 'line\\nbreak \\351')\"",
    ] {
        assert_round_trip(FILES, &[script]);
    }
    assert_round_trip(FILES, &["mv mine a", "echo x >> a", "mkdir d; mv a d/b", "rm -r d"]);
    assert_round_trip("rm -rf .git; seq 9 > a", &["echo x > a; mkdir d; echo y > d/b"]);
}

#[test]
fn the_folders_that_a_write_made_go_with_its_file() {
    let sandbox = Sandbox::new();
    let (before, mut session) = (picture(&sandbox), sandbox.session("s"));
    session.prompt("Write");
    session.write("a/b/c.md", "new\n");
    session.write("a/d.md", "new\n");
    session.edit("README.md", "Read me", "Read this");
    ok(&sandbox, "undo").assert_says("removed   a/");
    assert_eq!(picture(&sandbox), before);
}

#[test]
fn edits_made_between_and_after_the_calls_stay() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 30 > a; echo x > other");
    let mut session = sandbox.session("s");
    work(
        &sandbox,
        &mut session,
        "Edit",
        &["sed -i.b 's/^5$/agent/' a; rm a.b; mkdir d; echo x > d/new"],
    );
    sandbox.sh("sed -i.b 's/^15$/between/' a; rm a.b");
    session.edit("a", "\n25\n", "\nagent again\n");
    sandbox.sh("echo after >> a; chmod 700 a; echo mine > d/mine; echo more >> other");
    let present = picture(&sandbox);

    ok(&sandbox, "undo").assert_says("merged    a (later changes stay)");
    assert_eq!(sandbox.read("a"), sandbox.sh("seq 30 | sed s/^15$/between/; echo after"));
    assert_eq!(sandbox.sh("ls d; cat other; test -x a"), "mine\nx\nmore\n");
    ok(&sandbox, "redo");
    assert_eq!(picture(&sandbox), present);
}

#[test]
fn a_moved_file_takes_later_edits_back_to_its_old_place() {
    let sandbox = Sandbox::new();
    sandbox.commit("old/a", lines(30));
    work(&sandbox, &mut sandbox.session("s"), "Move", &["mv old new"]);
    sandbox.sh("echo mine >> new/a");
    ok(&sandbox, "undo").assert_says("new/a → old/a");
    assert_eq!(sandbox.read("old/a"), lines(30) + "mine\n");
    assert!(!sandbox.path("new").exists());
    sandbox.sh("echo again >> old/a");
    ok(&sandbox, "redo");
    assert_eq!(sandbox.read("new/a"), lines(30) + "mine\nagain\n");
}

#[test]
fn a_conflict_writes_nothing_and_both_choices_work_as_printed() {
    for (agent, person, why) in [
        ("echo agent > a", "echo mine > a", "a: has changed since, in the same lines"),
        ("echo agent > a", "rm a", "a: has been deleted or moved since"),
        ("rm a", "echo mine > a", "a: was deleted, and has been made anew since"),
        ("echo agent > b", "echo mine >> b", "b: was created, and has changed since"),
        (
            "printf '\\0a' > a",
            "printf b >> a",
            "a: has changed since, and cannot be merged: it is not text",
        ),
        ("mv a b", "echo mine > a", "a: was deleted, and has been made anew since"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a", "old\n");
        let before = picture(&sandbox);
        work(&sandbox, &mut sandbox.session("s"), "Work", &[agent, "echo x > junk"]);
        sandbox.sh(person);
        let mut present = picture(&sandbox);
        refused(&sandbox, "undo --dry-run").assert_says(why);
        let stopped = refused(&sandbox, "undo");
        let choices: Vec<_> =
            stopped.assert_says(why).stderr.split('`').skip(1).step_by(2).collect();

        sandbox.sh(choices[1]);
        assert_eq!(picture(&sandbox), before, "{agent}");
        ok(&sandbox, "redo");
        assert_eq!(picture(&sandbox), present, "{agent}");
        assert!(sandbox.sh(choices[0]).contains("Left alone"));
        present.files.remove(std::path::Path::new("junk"));
        assert_eq!(picture(&sandbox).files, present.files, "{agent}");
    }
}

#[test]
fn a_dry_run_prints_the_plan_and_changes_nothing() {
    let sandbox = Sandbox::new();
    work(
        &sandbox,
        &mut sandbox.session("s"),
        "Make files",
        &["for n in $(seq 30); do echo $n > f$n; done"],
    );
    let everything = crate::support::tree(&sandbox.home);
    let plan = ok(&sandbox, "undo --dry-run");
    plan.assert_says("Would take back \"Make files\"")
        .assert_says("30 removed")
        .assert_says("and 10 more");
    assert_eq!(crate::support::tree(&sandbox.home), everything);
}

#[test]
fn what_has_no_copy_is_named_and_the_rest_returns() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 30 > gone; seq 40 > fine; seq 50 > moved");
    let [gone, moved] = ["gone", "moved"].map(|name| copy_path(&sandbox, sandbox.read(name)));
    work(
        &sandbox,
        &mut sandbox.session("s"),
        "Work",
        &["echo x > gone; echo y > fine; mkdir d; mv moved d"],
    );
    [gone, moved].iter().for_each(|copy| std::fs::remove_file(copy).unwrap());
    let partly = sandbox.unclobber(&["undo"]);
    partly.assert_says("1 file cannot be restored").assert_says("gone: no copy").assert().code(1);
    assert_eq!(
        sandbox.sh("cat gone fine moved; ls -d d* 2>&-; true"),
        sandbox.sh("echo x; seq 40; seq 50")
    );
}

#[test]
fn history_and_undo_follow_a_renamed_project_with_git_or_without() {
    for setup in ["git add .; git commit -qm a", "rm -rf .git"] {
        let mut sandbox = Sandbox::new();
        sandbox.write("docs/a.md", lines(30));
        sandbox.sh(setup);
        let before = picture(&sandbox);
        let script = "echo x > docs/a.md; echo y > b; test ! -e .git || git commit -qam work";
        work(&sandbox, &mut sandbox.session("s"), "Work", &[script]);
        let (old, new) = (sandbox.project.clone(), sandbox.home.join("elsewhere/renamed"));
        sandbox.sh_in(&sandbox.home, "mkdir elsewhere; mv code/project elsewhere/renamed");
        sandbox.project = new;

        assert_eq!(ok(&sandbox, "history docs/a.md --show last").stdout, lines(30));
        assert!(sandbox.sh("cd docs; unclobber timeline").contains("Work"));
        ok(&sandbox, "undo");
        assert_eq!(picture(&sandbox), before);
        ok(&sandbox, "redo");
        ok(&sandbox, "restore last");
        assert_eq!(sandbox.read("docs/a.md"), lines(30));
        assert!(!old.exists());
    }
}

#[test]
fn a_new_folder_under_a_renamed_projects_name_has_no_history() {
    let sandbox = Sandbox::new();
    work(&sandbox, &mut sandbox.session("s"), "Work", &["echo x > README.md"]);
    sandbox.sh_in(&sandbox.home, "mv code/project code/old");
    sandbox.repo("project");
    refused(&sandbox, "undo").assert_says("no call in");
}

#[test]
fn one_undo_reaches_every_folder_that_the_prompt_touched() {
    let mut sandbox = Sandbox::new();
    let vault = sandbox.vault();
    sandbox.write(vault.join("Note.md"), lines(20));
    sandbox.sh("git init -q inner; cd inner; seq 9 > a; git add .; git commit -qm a");
    let roots = [vault, sandbox.path("inner"), sandbox.project.clone()];
    let pictures = || roots.each_ref().map(|root| picture_of(&sandbox, root));
    let before = pictures();
    let script = "echo x >> ~/vault/Note.md; echo y > b; cd inner; echo z > a; git commit -qam z";
    work(&sandbox, &mut Session::start(&sandbox, "s", &sandbox.project), "Work", &[script]);
    ok(&sandbox, "undo").assert_says("in inner");
    assert_eq!(pictures(), before);
}

const INSTALL: &str = "echo '{\"n\":1}' > package.json; mkdir -p node_modules/$$/lib; seq 9 > node_modules/$$/lib/a.js";

#[test]
fn my_later_file_in_the_agents_output_folder_stays() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo {} > package.json; echo dist > .gitignore");
    work(&sandbox, &mut sandbox.session("s"), "Build", &["mkdir dist; echo 1 > dist/a.js"]);
    let mine = std::fs::File::open(sandbox.write("dist/notes.md", "mine\n")).unwrap();
    mine.set_modified(std::time::SystemTime::now()).unwrap();
    ok(&sandbox, "undo").assert_says("dist/notes.md");
    assert_eq!(sandbox.sh("ls dist"), "notes.md\n");
}

#[test]
fn an_undo_that_found_nothing_to_do_does_not_use_up_the_id() {
    let sandbox = Sandbox::new();
    work(&sandbox, &mut sandbox.session("s"), "Add", &["echo 1 > made.md"]);
    let id = super::prompts(&sandbox, "")[0]["id"].as_str().unwrap().to_owned();
    sandbox.sh("git stash -qu");
    ok(&sandbox, "undo");
    sandbox.sh("git stash pop -q");
    ok(&sandbox, &format!("undo {id}"));
    assert!(!sandbox.path("made.md").exists());
}

#[test]
fn a_deleted_project_is_found_by_its_path() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.md", "mine\n");
    let (session, project) = (sandbox.session("s"), sandbox.project.display());
    session.run(&opaque(&sandbox, &format!("rm -rf {project}")));
    sandbox.sh_in(&sandbox.home, &format!("unclobber undo {project}"));
    assert_eq!(sandbox.read("mine.md"), "mine\n");
}

#[test]
fn packages_that_the_agent_installed_go_and_ones_that_it_changed_are_named() {
    let setup = "echo {} > package.json; echo node_modules > .gitignore";
    assert_round_trip(setup, &[INSTALL, INSTALL]);

    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{setup}; mkdir -p node_modules/old"));
    let mut session = sandbox.session("s");
    work(&sandbox, &mut session, "Install", &[INSTALL]);
    work(&sandbox, &mut session, "Describe", &["echo '{\"n\":2}' > package.json"]);
    assert!(!ok(&sandbox, "undo").stdout.contains("node_modules"));
    ok(&sandbox, "undo").assert_says("node_modules: is installed or built");
    assert_eq!(sandbox.sh("cat package.json; ls -d node_modules/old"), "{}\nnode_modules/old\n");
}

#[test]
fn a_file_that_was_saved_beside_a_background_command_goes_back_only_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.md", lines(20));
    let mut session = sandbox.session("s");
    session.prompt("Serve");
    session.write("server.js", "serve()\n");
    let input = serde_json::json!({ "command": "node server.js &" });
    session.call("Bash", input, || Ok(String::new()));
    sandbox.write("mine.md", lines(21));
    session.stop();

    ok(&sandbox, "timeline").assert_says("may be someone else's doing");
    assert!(!ok(&sandbox, "diff").stdout.contains("+entry 21"));
    ok(&sandbox, "undo").assert_says("mine.md: may have been changed by someone else");
    assert_eq!(sandbox.read("mine.md"), lines(21));
    let call = super::prompt(&sandbox, "Serve")["calls"][1].clone();
    for name in ["mine.md", super::id(&call)] {
        ok(&sandbox, &format!("undo {name}"));
        assert_eq!(sandbox.read("mine.md"), lines(20));
        ok(&sandbox, "redo");
    }
}

#[test]
fn a_database_returns_without_the_journal_of_its_later_self() {
    let sandbox = Sandbox::new();
    let sql = |statements: &str| {
        format!(
            "python3 -c \"import os, sqlite3; db = sqlite3.connect('dev.db', isolation_level=None); {statements}\""
        )
    };
    sandbox.sh(&sql("db.executescript('pragma journal_mode=wal; create table t(n); insert into t values (1)'); db.close()"));
    work(
        &sandbox,
        &mut sandbox.session("s"),
        "Reset",
        &[&sql("db.execute('delete from t'); db.close()")],
    );
    sandbox.sh(&sql("db.execute('insert into t values (7)'); os._exit(0)"));
    refused(&sandbox, "undo").assert_says("dev.db: has changed since, in its -wal file");
    ok(&sandbox, "undo --force");
    assert_eq!(sandbox.sh(&sql("print(db.execute('select * from t').fetchall())")), "[(1,)]\n");
}
