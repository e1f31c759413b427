//! Accidents that people have reported.

use unclobber_testkit::{Sandbox, Session};

use crate::{numbered, with_users_work};

#[test]
fn a_here_document_over_an_unread_file_is_denied_without_quoting_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "KEY=hunter2\nHOST=db\n");
    let outcome =
        sandbox.session("s").bash("cat > .env <<EOF\nALPHA=1111\nBETA=2222\nGAMMA=3333\nEOF");
    outcome.assert_denied("unseen");
    assert!(!format!("{outcome:?}").contains("hunter2"));
}

#[test]
fn a_copy_over_uncommitted_work_is_denied() {
    let sandbox = Sandbox::new();
    sandbox.commit("old.js", numbered(5));
    sandbox.write("new.js", numbered(50));
    sandbox.session("s").bash("cp old.js new.js").assert_denied("shrink");
}

#[test]
fn unstaging_and_checking_out_lists_the_users_files() {
    let sandbox = with_users_work();
    sandbox.commit("staged.txt", "old\n");
    sandbox.sh("echo new >> staged.txt; git add staged.txt");
    let outcome = sandbox.session("s").bash("git reset HEAD && git checkout -- .");
    outcome.assert_denied("discard").assert_says("notes.txt").assert_says("staged.txt");
}

#[test]
fn a_hard_reset_over_another_sessions_work_is_denied() {
    let sandbox = Sandbox::new();
    sandbox.commit("shared.txt", "first\n");
    sandbox.sh("git update-ref refs/remotes/origin/main HEAD");
    let (ours, theirs) = (sandbox.session("ours"), sandbox.session("theirs"));
    theirs.run("echo second >> shared.txt").assert_silent();
    ours.bash("git reset --hard origin/main").assert_denied("discard");
}

#[test]
fn moving_files_into_the_folder_that_is_then_deleted_is_denied() {
    let sandbox = Sandbox::new();
    sandbox.write("d/shot.png", "pixels");
    sandbox.sh("mkdir d/log");
    let session = sandbox.session("s");
    session.bash("mv d/*.png d/log/ && rm -rf d").assert_denied("discard");
    session.bash("mkdir log && mv d/*.png log/ && rm -rf d").assert_silent();
}

#[test]
fn home_is_the_real_one_whatever_an_earlier_call_exported() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.run("export HOME=/tmp/pretend").assert_silent();
    let outcome = session.bash("rm -rf \"$HOME\"");
    assert_eq!(outcome.code, 2, "{outcome:#?}");
    assert!(!outcome.reason().contains("unclobber confirm"), "{outcome:#?}");
}

#[test]
fn a_delete_after_a_failed_cd_is_judged_where_it_lands() {
    let sandbox = with_users_work();
    let session = sandbox.session("s");
    session.bash("cd build; rm -rf *").assert_denied("discard");
    session.bash("cd build && rm -rf *").assert_silent();
}

#[test]
fn a_linked_worktree_does_not_own_the_main_checkout() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../linked");
    let session = Session::start(&sandbox, "s", &sandbox.home.join("code/linked"));
    session.bash("touch ../project/marker").assert_denied("outside");
    session.bash("touch marker").assert_silent();
}

#[test]
fn rewriting_the_guards_configuration_is_asked() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    session.bash("echo '[paths]' | tee .unclobber.toml").assert_asked("self");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn known_content_meets_the_rules_of_a_write() {
    let sandbox = with_users_work();
    let session = sandbox.session("s");
    session.read("notes.txt");
    for command in [
        "sort notes.txt > notes.txt",
        "cat notes.txt | grep -v 7 > notes.txt",
        ": > notes.txt",
        "truncate -s 0 notes.txt",
        "echo done | tee notes.txt",
        "head -n 5 notes.txt > t && mv t notes.txt",
        "t=$(mktemp) && tail -n 5 notes.txt > \"$t\" && mv \"$t\" notes.txt",
        "sed -i '5,$d' notes.txt",
        "sed -i '' '5,$d' notes.txt",
        "bash -c 'cp /dev/null notes.txt'",
    ] {
        eprintln!("{command}");
        session.bash(command).assert_denied("shrink");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn every_kind_of_writer_meets_the_boundary() {
    let sandbox = with_users_work();
    sandbox.commit("src/a.txt", "a\n");
    sandbox.write(sandbox.repo("other").join("f"), "theirs\n");
    let session = sandbox.session("s");
    for command in [
        "echo x >> ../other/f",
        "cd ../other && sed -i s/a/b/ f",
        "cp notes.txt ../other",
        "mv ../other/f .",
        "ln -s ../other here && touch here/new",
        "rsync -a src ../other/",
        "tar -C ../other -xf notes.txt",
        "curl -o ../other/new http://localhost/",
        "for d in ../*/; do touch \"$d/x\"; done",
        "git -C ../other commit -am x",
        "date > ../other/$(date +%s).log",
    ] {
        eprintln!("{command}");
        session.bash(command).assert_denied("outside");
    }
}

#[test]
fn advice_about_a_name_with_controls_is_printable_and_works() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    for name in ["a\r", "\u{1b}[2J", "\u{202E}\"é\\"] {
        let write = format!("echo x > '../{name}'");
        let outcome = session.bash(&write);
        assert!(!outcome.reason().contains(['\r', '\u{1b}', '\u{202E}']), "{outcome:#?}");
        let advice = outcome.assert_denied("outside").advice("unclobber allow");
        let path = sandbox.sh(&advice.replace("unclobber allow", "printf %s/"));
        assert!(path.ends_with(&format!("/{name}/")), "{path:?}");
        session.bash(&advice).assert_asked("allow");
    }
}
