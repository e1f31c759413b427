//! `unclobber section` in a git repository.

use std::path::PathBuf;

use unclobber_testkit::{Outcome, Sandbox};

use crate::NOTE;

fn inject(sandbox: &Sandbox, note: &str, text: &str) -> Outcome {
    sandbox.unclobber(&["section", "inject", note, "--heading", "Key Decisions", "--text", text])
}

fn with_committed_note() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let note = sandbox.commit("Atlas.md", NOTE);
    (sandbox, note)
}

fn commits(sandbox: &Sandbox) -> usize {
    sandbox.sh("git rev-list --count HEAD").trim().parse().unwrap()
}

/// Runs 50 injects at once, each into the note that `name` gives for its number.
fn fifty_writers(sandbox: &Sandbox, name: impl Fn(usize) -> String + Sync) {
    let before = commits(sandbox);
    std::thread::scope(|scope| {
        for number in 0..50 {
            let name = name(number);
            scope.spawn(move || {
                inject(sandbox, &name, &format!("- entry {number}")).assert_says("Committed.");
            });
        }
    });
    assert_eq!(commits(sandbox), before + 50);
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    let changes = sandbox.sh("git log -50 --format= --numstat | cut -f1,2");
    assert_eq!(changes, "1\t0\n".repeat(50), "each commit adds one line to one note");
}

#[test]
fn fifty_writers_of_one_note_leave_fifty_entries_and_one_heading() {
    let (sandbox, note) = with_committed_note();
    fifty_writers(&sandbox, |_| "Atlas.md".into());
    let text = sandbox.read(note);
    assert!(
        (0..50).all(|number| text.matches(&format!("- entry {number}\n")).count() == 1),
        "{text}"
    );
    assert_eq!(text.matches("Key Decisions").count(), 1);
}

#[test]
fn fifty_writers_of_different_notes_all_commit() {
    let sandbox = Sandbox::new();
    (0..50).for_each(|number| drop(sandbox.write(format!("{number}.md"), NOTE)));
    sandbox.sh("git add . && git commit -qm notes");
    fifty_writers(&sandbox, |number| format!("{number}.md"));
}

#[test]
fn only_the_note_is_committed() {
    let (sandbox, _) = with_committed_note();
    sandbox.write("[a] 회의*.md", NOTE);
    sandbox.sh("echo x > staged && git add staged && echo y >> staged && echo z >> README.md && echo n > 'a 회의.md'");
    for name in ["Atlas.md", "[a] 회의*.md"] {
        inject(&sandbox, name, "- second").assert_success();
        let last = sandbox.sh("git -c core.quotePath=off show --name-only --format=%s");
        assert_eq!(last, format!("Add to \"Key Decisions\" in {name}\n\n{name}\n"));
    }
    let status = sandbox.sh("git -c core.quotePath=off status --porcelain");
    assert_eq!(status, " M README.md\nAM staged\n?? \"a 회의.md\"\n");
}

#[test]
fn a_failed_commit_keeps_the_text_and_says_so() {
    let (sandbox, _) = with_committed_note();
    sandbox.write("New.md", NOTE);
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\necho the hook says no >&2\nexit 1\n");
    sandbox.sh("chmod +x .git/hooks/pre-commit");
    for name in ["Atlas.md", "New.md"] {
        let failed = inject(&sandbox, name, "- second");
        assert_eq!(
            failed.assert_says("The change is saved").assert_says("the hook says no").code,
            1
        );
        assert!(sandbox.read(name).contains("- second"));
    }
    assert_eq!(sandbox.sh("git status --porcelain"), " M Atlas.md\n?? New.md\n");
}

#[test]
fn an_index_that_another_program_holds_for_a_moment_is_waited_for() {
    let (sandbox, _) = with_committed_note();
    // The other program lets go once git has failed on its lock.
    let git = r#"PATH=${PATH#*:} git "$@" && exit; code=$?; [ $code = 1 ] || rm -f .git/index.lock; exit $code"#;
    let output = sandbox.sh(&format!(
        "mkdir ~/bin; printf '#!/bin/sh\\n%s' '{git}' > ~/bin/git; chmod +x ~/bin/git; touch .git/index.lock
         PATH=~/bin:$PATH unclobber section inject Atlas.md --heading Log --text more"
    ));
    assert!(output.contains("Committed."), "{output}");
}

#[test]
fn some_notes_are_written_but_not_committed() {
    let (sandbox, _) = with_committed_note();
    sandbox.commit(".gitignore", "Private.md\n");
    sandbox.write("Private.md", NOTE);
    let before = commits(&sandbox);
    inject(&sandbox, "Private.md", "- second").assert_success().assert_says("git ignores the note");
    sandbox.sh("unclobber section inject Atlas.md --heading Log --text more --no-commit");
    assert_eq!(
        (commits(&sandbox), &*sandbox.sh("git status --porcelain")),
        (before, " M Atlas.md\n")
    );
}

#[test]
fn a_repository_of_dotfiles_around_a_vault_gets_none_of_its_notes() {
    let (sandbox, _) = crate::with_note();
    sandbox.sh_in(&sandbox.home, "git init -q && git add .gitconfig && git commit -qm dotfiles");
    inject(&sandbox, "Atlas", "- second").assert_success().assert_says("Not committed");
    assert_eq!(sandbox.sh_in(&sandbox.home, "git ls-files"), ".gitconfig\n");
}

#[test]
fn a_merge_that_brings_back_the_committed_note_is_no_failure() {
    let (sandbox, note) = with_committed_note();
    sandbox.write(&note, format!("{NOTE}\n## Log\n"));
    sandbox.unclobber(&["section", "consolidate", "Atlas.md", "--heading", "Log"]).assert_success();
    assert_eq!(sandbox.sh("git status --porcelain"), "");
}
