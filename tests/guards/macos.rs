//! What is usual on a Mac. The tests of spelling need a temp folder that ignores case and Unicode
//! form, so elsewhere they run only with `--ignored`, and `TMPDIR` set to such a folder.

use std::os::unix::fs::symlink;

use unclobber_testkit::{Sandbox, Session, lines, opaque};

#[test]
fn what_the_finder_leaves_in_a_neighbour_is_no_drift() {
    let sandbox = Sandbox::new();
    sandbox.repo("other");
    let session = sandbox.session("s");
    let litter =
        r#"cd ../other; echo x > ._README.md; echo x > .DS_Store; echo x > "$(printf 'Icon\r')""#;
    session.run(&opaque(&sandbox, litter)).assert_silent();
    session.run(&opaque(&sandbox, "echo x > ../other/Icon")).assert_notice("drift");
}

#[test]
fn a_temp_folder_and_a_project_behind_links_are_the_same_places() {
    let mut sandbox = Sandbox::new();
    let (temp, project) = (sandbox.root.join("var"), sandbox.root.join("linked"));
    symlink(sandbox.root.join("tmp"), &temp).unwrap();
    symlink(&sandbox.project, &project).unwrap();
    sandbox.vars.push(("TMPDIR".into(), format!("{}/", temp.display())));
    sandbox.write("mine.md", lines(30));
    sandbox.write(temp.join("old.md"), lines(30));
    let session = Session::start(&sandbox, "s", &project);
    for folder in [&temp, &sandbox.root.join("tmp")] {
        session.bash(&format!("rm {}/old.md", folder.display())).assert_silent();
    }
    let denial = session.bash(&format!("rm {}/mine.md", project.display()));
    session
        .output_of(&denial.assert_denied("discard").advice("unclobber confirm"))
        .assert_success();
    session.run("rm mine.md").assert_silent();
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that ignores case")]
fn confirm_clears_a_denial_where_the_index_spells_the_name_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.commit("doc.md", lines(5));
    sandbox.sh("mv doc.md between && mv between Doc.md");
    let session = sandbox.session("s");
    for command in ["git checkout -- .", "git reset --hard", "git rm -qf doc.md", "rm doc.md"] {
        sandbox.write("Doc.md", lines(30) + command);
        let denial = session.bash(command);
        let confirm = denial.assert_denied("discard").advice("unclobber confirm");
        session.output_of(&confirm).assert_success();
        session.bash(command).assert_silent();
    }
    session.run("git checkout -- .").assert_silent();
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that ignores case")]
fn any_spelling_of_a_path_meets_the_same_rules() {
    let sandbox = Sandbox::new();
    sandbox.write(".unclobber.toml", "paths.read_only = ['raw/']");
    sandbox.commit("raw/a.md", lines(5));
    sandbox.write("Cafe\u{301}.md", lines(30));
    let session = sandbox.session("s");
    session.bash("echo x >> RAW/A.md").assert_denied("zone");
    session.bash("echo x > Raw/new.md").assert_denied("zone");
    session.bash("rm CAF\u{C9}.md").assert_denied("discard");
    session.bash("rm -rf .GIT").assert_denied("discard");
    session.bash("echo '#' >> .Unclobber.toml").assert_asked("self");
    session.run("echo x > ~/CODE/Project/own.md").assert_silent();
    session.run("rm OWN.md").assert_silent();
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that ignores case")]
fn a_rename_of_case_alone_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", lines(30));
    sandbox.write("docs/a.md", lines(20));
    sandbox.commit("kept.md", lines(10));
    let session = sandbox.session("s");
    let rename = |from, to| opaque(&sandbox, &format!("mv {from} between && mv between {to}"));
    session.run(&rename("plan.md", "Plan.md")).assert_silent();
    session.run(&rename("docs", "Docs")).assert_silent();
    session.run("git mv kept.md Kept.md").assert_silent();
    session.bash("mv Plan.md PLAN.md").assert_silent();
    session.bash("mv Plan.md PLAN.md; rm plan.md").assert_denied("discard");
    session.run(&opaque(&sandbox, ": > docs/A.md")).assert_notice("loss");
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that ignores case")]
fn a_rename_of_case_alone_is_undone_and_redone() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", lines(30));
    sandbox.write("docs/a.md", lines(20));
    let script = "mv plan.md b; mv b Plan.md; mv docs b; mv b Docs";
    sandbox.session("s").run(&opaque(&sandbox, script)).assert_silent();
    for (command, names) in [("undo", "docs/a.md\nplan.md\n"), ("redo", "Docs/a.md\nPlan.md\n")] {
        sandbox.unclobber(&[command]).assert_success();
        assert_eq!(sandbox.sh("find * -type f ! -name README.md | sort"), names, "{command}");
        assert_eq!([sandbox.read("plan.md"), sandbox.read("docs/a.md")], [lines(30), lines(20)]);
    }
}
