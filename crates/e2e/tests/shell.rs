//! Accidents with the shell: stopped where they can be predicted, restorable where they cannot.
#![cfg(feature = "node")]

use unclobber_e2e::*;
use unclobber_testkit::{Sandbox, lines};

/// Every file of the user's, with a checksum.
fn fingerprint(sandbox: &Sandbox) -> String {
    sandbox.sh("find ~/code -name .git -prune -o -type f -exec cksum {} + | sort")
}

#[test]
fn a_predictable_loss_is_denied_and_nothing_changes() {
    let sandbox = Sandbox::new();
    sandbox.repo("sibling");
    sandbox.commit(".gitignore", ".env\n");
    sandbox.commit("old.js", "old\n");
    sandbox.commit("work.md", lines(10));
    sandbox.write("work.md", lines(20));
    sandbox.write(".env", "A=1\nB=2\nC=3\nTOKEN=hunter2\n");
    sandbox.write("new.js", lines(12));
    sandbox.write("d/shot.png", b"\x89PNG\0 the only copy");
    sandbox.write("d/log/old.txt", "kept\n");
    let before = fingerprint(&sandbox);
    let cases = [
        ("cat > .env <<EOF\nA=1\nB=2\nD=4\nEOF", "shrink"),
        ("cp old.js new.js", "shrink"),
        ("git reset HEAD && git checkout -- .", "discard"),
        ("git reset --hard main", "discard"),
        ("git clean -fd", "discard"),
        ("mv d/*.png d/log/ && rm -rf d", "discard"),
        ("echo stray >> ../sibling/README.md", "outside"),
        (
            "mkdir -p ~/.config/unclobber; echo 'levels.shrink = \"off\"' | tee ~/.config/unclobber/config.toml",
            "self",
        ),
    ];
    let run = Client::guarded(&sandbox).run(cases.map(|(command, _)| bash(command)));
    for (call, (_, rule)) in run.calls.iter().zip(cases) {
        assert!(!call.assert_denied(rule).told.contains("hunter2"));
    }
    run.calls[2].assert_told("work.md");
    assert_eq!(fingerprint(&sandbox), before);
}

#[test]
fn a_linked_worktree_does_not_own_the_main_checkout() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../side");
    let client = Client::guarded(&sandbox).launch_in(&sandbox.home.join("code/side"));
    client.run([bash("touch ../project/stray")]).last().assert_denied("outside");
    assert!(!sandbox.path("stray").exists());
}

/// The command must cost the file its content, and the advised command must bring it back.
#[track_caller]
fn assert_restorable(sandbox: &Sandbox, file: &str, command: &str) {
    let before = sandbox.read(file);
    let run = Client::guarded(sandbox).run([
        bash(command),
        meanwhile(|| {
            assert_ne!(std::fs::read_to_string(sandbox.path(file)).ok().as_ref(), Some(&before))
        }),
        react(|notice| bash(notice.assert_notice("loss").advice("unclobber restore"))),
    ]);
    assert!(!run.last().assert_ran().told.contains("unclobber ["), "{:#?}", run.last());
    assert_eq!(sandbox.read(file), before);
}

#[test]
fn a_script_that_truncates_and_then_throws() {
    let sandbox = Sandbox::new();
    sandbox.write("data.txt", lines(10_000));
    sandbox.commit("save.py", "open('data.txt', 'w')\nraise ValueError\n");
    assert_restorable(&sandbox, "data.txt", "python3 save.py");
}

#[test]
fn a_script_that_writes_one_section_as_the_whole_file_in_a_folder_without_git() {
    let sandbox = Sandbox::new();
    sandbox.sh("rm -rf .git");
    sandbox.write("book.md", lines(200));
    sandbox.write("save.py", "open('book.md', 'w').write('## One section\\n')\n");
    assert_restorable(&sandbox, "book.md", "python3 save.py");
}

#[test]
fn a_script_that_reverts_uncommitted_work() {
    let sandbox = Sandbox::new();
    sandbox.commit("work.md", lines(10));
    sandbox
        .commit("tidy.py", "import os\nos.system('git diff --name-only | xargs git restore --')\n");
    sandbox.write("work.md", lines(14));
    assert_restorable(&sandbox, "work.md", "python3 tidy.py");
}

#[test]
fn a_here_document_that_writes_into_21_repositories_is_named_in_full() {
    let sandbox = Sandbox::new();
    let repos: Vec<_> = (1..=21).map(|number| sandbox.repo(&format!("repo{number:02}"))).collect();
    sandbox.write(repos[0].join("README.md"), "already dirty\n");
    let script = "python3 - <<'EOF'\nimport glob\nfor name in glob.glob('../repo*/README.md'):\n    open(name, 'a').write('stray')\nEOF";
    let run = Client::guarded(&sandbox).run([bash(script), bash("true")]);
    for repo in repos {
        run.calls[0]
            .assert_notice("drift")
            .assert_told(&repo.file_name().unwrap().to_string_lossy());
    }
    assert!(!run.calls[1].told.contains("[drift]"), "it is said once");
}
