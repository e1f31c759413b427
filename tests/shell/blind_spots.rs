//! Losses that a command does not spell out file by file.

use unclobber_testkit::{Sandbox, Session};

use crate::{numbered, with_users_work};

#[track_caller]
fn assert_denied(session: &Session, rule: &str, commands: &[&str]) {
    for command in commands {
        eprintln!("{command:.200}");
        session.bash(command).assert_denied(rule);
    }
}

#[track_caller]
fn assert_silent(session: &Session, commands: &[&str]) {
    for command in commands {
        eprintln!("{command:.200}");
        session.bash(command).assert_silent();
    }
}

#[test]
fn a_delete_of_unknown_files_is_judged_by_its_root() {
    let sandbox = with_users_work();
    sandbox.write(sandbox.home.join("Documents/thesis.md"), numbered(9));
    sandbox.write("logs/old.log", numbered(9));
    let session = sandbox.session("s");
    assert_denied(
        &session,
        "outside",
        &[
            "find ~/Documents -type f -mtime +30 -delete",
            "find ~/Documents -type f -mtime +30 | xargs rm",
            "find ~/Documents -mtime +30 | while read -r f; do rm \"$f\"; done",
            "find ~ -size +1G -exec rm {} +",
            "yes | rm -ri ~/Documents",
            "X=~/Documents/$(pick); cd \"$X\" && rm -rf *",
        ],
    );
    assert_denied(&session, "discard", &["cd \"$X\" && rm -rf *", "yes | rm -i notes.txt"]);
    assert_silent(
        &session,
        &[
            "find . -name '*.log' -mtime +30 -delete",
            "find logs -type f -mtime +30 | xargs rm",
            "make; find logs $TMPDIR -name '*.o' -delete",
            "find ~/Documents -mtime +30 | xargs wc -l",
            "find ~/Documents -name '*.none' -delete",
        ],
    );
}

#[test]
fn a_command_too_large_to_read_is_not_passed_as_safe() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let text = "[x] ".repeat(4100);
    session
        .bash(&format!("echo '{text}'; rm -rf .git"))
        .assert_denied("discard")
        .assert_says("Split it");
    assert_silent(
        &session,
        &[&format!("echo '{text}' | wc"), &format!("cat > new <<'E'\n{text}\nE")],
    );
}

#[test]
fn the_inside_of_git_is_protected_but_can_be_mended() {
    let sandbox = Sandbox::new();
    sandbox.sh("git gc -q; git commit -q --allow-empty -m two; git worktree add -q ../live
         git worktree add -q ../gone; rm -rf ../gone
         cd .git; mkdir -p lfs/objects reftable hooks rebase-merge objects/00 tool refs/remotes/o
         for f in lfs/objects/a reftable/t index.lock refs/heads/x.lock objects/pack/tmp_pack_1 \
             rebase-merge/todo tool/state; do echo x > $f; done
         git rev-parse HEAD > refs/remotes/o/main; : > objects/00/torn");
    let session = sandbox.session("s");
    assert_denied(
        &session,
        "discard",
        &[
            "rm -rf .git/objects/*",
            "find . -name '*.pack' -delete",
            "find .git/objects -mtime +30 -delete",
            "find .git -type f -size +1k | xargs rm",
            "rm -rf .git/lfs",
            "rm -rf .git/reftable",
            "rm -rf .git/hooks",
            "rm -rf .git/worktrees/live",
            "rm -rf .git/logs .git/config",
            "cd .git && rm refs/heads/*",
            "truncate -s 0 .git/objects/pack/*.pack",
        ],
    );
    assert_silent(
        &session,
        &[
            "rm -f .git/index.lock .git/refs/heads/x.lock",
            "rm .git/index && git reset",
            "git status; make; find .git -name '*.lock' -mmin +10 -delete",
            "find .git/objects -size 0 -delete; rm -f .git/objects/pack/tmp_*",
            "rm -rf .git/rebase-merge .git/tool .git/worktrees/gone .git/refs/remotes/o",
            "echo 'ref: refs/heads/other' > .git/HEAD",
        ],
    );
    session.run_approved("unclobber allow .git/objects");
    assert_silent(&session, &["rm -rf .git/objects/*"]);
}

#[test]
fn a_nested_repository_that_goes_as_a_whole_is_judged_by_its_commits() {
    let sandbox = Sandbox::new();
    sandbox.repo("lib");
    sandbox.sh("git clone -q ../lib pushed; git clone -q ../lib ahead; git -C ahead commit -q --allow-empty -m x");
    let session = sandbox.session("s");
    assert_silent(&session, &["rm -rf pushed", "rm -rf pushed/.git"]);
    session.bash("rm -rf ahead").assert_denied("discard").assert_says("unclobber confirm");
    assert_denied(&session, "discard", &["rm -rf ahead/.git/objects"]);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn a_clean_takes_what_is_no_longer_ignored_by_then() {
    let sandbox = Sandbox::new();
    sandbox.commit("code.txt", "code\n");
    sandbox.commit(".gitignore", "data/\nnode_modules/\n");
    sandbox.write("data/measured.csv", numbered(9));
    let session = sandbox.session("s");
    assert_denied(
        &session,
        "discard",
        &[
            "git rm -rf . && git clean -fd",
            "git checkout --orphan pages && git rm -rf . && git clean -fd",
            "rm .gitignore; git clean -fd",
            "sed -i /data/d .gitignore && git clean -fd",
            "git reset --hard HEAD~ && git clean -fd",
        ],
    );
    assert_silent(
        &session,
        &[
            "git clean -fd && git rm -rf .",
            "git rm -rf . && git clean -fd -e data",
            "git rm code.txt && git reset --hard && git clean -fd",
            "sed -i /node_modules/d .gitignore && git clean -fd",
        ],
    );
}

#[test]
fn other_spellings_of_a_discard_are_judged_as_the_plain_one() {
    let sandbox = with_users_work();
    sandbox.commit(".gitignore", ".env\nnode_modules/\n");
    sandbox.sh(
        "git stash -q; for w in dirty secret clean; do git worktree add -q ../trees/$w; done
         cd ../trees; echo work > dirty/new.txt; echo KEY=1 > secret/.env
         echo {} > clean/package.json; git -C clean add .; git -C clean commit -qm package
         mkdir clean/node_modules; echo x > clean/node_modules/x.js",
    );
    let session = sandbox.session("s");
    assert_denied(
        &session,
        "discard",
        &[
            "git worktree remove --force dirty",
            "git worktree remove -f trees/secret",
            "git worktree remove ../trees/secret",
            "git stash drop refs/stash@{0}",
            "git pull && git stash drop",
        ],
    );
    assert_silent(
        &session,
        &["git worktree remove clean", "git worktree remove -f clean", "git reset --hard"],
    );

    sandbox.sh("git update-index --assume-unchanged notes.txt");
    assert_silent(&session, &["git reset --hard"]);
    sandbox.write("notes.txt", numbered(50));
    assert_denied(&session, "discard", &["git reset --hard", "git stash; git checkout -- ."]);
    sandbox.sh("git reset -q --hard");
    assert_eq!(sandbox.read("notes.txt"), numbered(30));
}

#[test]
fn a_discard_that_reaches_into_submodules_is_judged_there() {
    let sandbox = Sandbox::new();
    sandbox.repo("lib");
    sandbox.sh("cd ../lib; seq 9 > code.txt; git add .; git commit -qm code; cd -
         git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib
         echo mine >> lib/code.txt");
    let session = sandbox.session("s");
    assert_denied(
        &session,
        "discard",
        &[
            "git reset --hard --recurse-submodules",
            "git restore --recurse-submodules .",
            "git submodule foreach --recursive git reset --hard",
            "git submodule foreach 'git checkout .'",
            "git submodule update --init --force",
            "rm -rf .git/modules/lib",
        ],
    );
    assert_silent(
        &session,
        &["git reset --hard", "git submodule update --init", "git submodule foreach git status"],
    );
    sandbox.sh("git config submodule.recurse true");
    assert_denied(&session, "discard", &["git reset --hard"]);
    assert_silent(&session, &["git reset --hard --no-recurse-submodules"]);
    sandbox.sh("git reset -q --hard");
    assert!(!sandbox.read("lib/code.txt").contains("mine"));
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn a_filter_through_a_temporary_file_is_judged_like_sed() {
    let sandbox = Sandbox::new();
    sandbox.commit("requirements.txt", "flask\npkg\nrequests\n");
    sandbox.commit("list.md", numbered(30));
    let session = sandbox.session("s");
    session.run("grep -v pkg requirements.txt > t && mv t requirements.txt").assert_silent();
    assert_eq!(sandbox.read("requirements.txt"), "flask\nrequests\n");
    assert_denied(
        &session,
        "shrink",
        &["sed -i '3,$d' list.md", "sed '3,$d' list.md > t && mv t list.md"],
    );
}
