use std::fs;

use crate::scene::Scene;

fn scene() -> Scene {
    let scene = Scene::new();
    fs::create_dir_all(scene.cwd.join(".git/refs/heads")).unwrap();
    fs::create_dir(scene.root.join("other/.git")).unwrap();
    fs::write(scene.cwd.join(".git/packed-refs"), "0123 refs/heads/empty\n").unwrap();
    scene
}

#[test]
fn commands_that_discard_say_what() {
    scene().expect(&[
        ("git reset --hard", "git . Revert { pathspecs: [], source: Some(HEAD) }"),
        ("git reset --hard o/m", "git . Revert { pathspecs: [], source: Some(o/m) }"),
        ("git reset --hard $SHA", "git . Revert { pathspecs: [], source: Some(HEAD) }, ?"),
        ("git checkout -- .", "git . Revert { pathspecs: [.], source: None }, ?"),
        ("git checkout a", "git . Revert { pathspecs: [a], source: None }, ?"),
        ("git checkout v1 a", "git . Revert { pathspecs: [a], source: Some(v1) }, ?"),
        ("git checkout -f main", "git . Revert { pathspecs: [], source: Some(main) }, ?"),
        ("git restore -SW '*.c'", "git . Revert { pathspecs: [*.c], source: Some(HEAD) }, ?"),
        ("git clean -fdx -e k d", "git . Clean { arguments: [-d, -x, --exclude=k, --, d] }"),
        ("git rm -rf d", "git . Remove { pathspecs: [d], force: true }"),
        ("git rm a", "git . Remove { pathspecs: [a], force: false }"),
        ("git stash drop 1", "git . DropStash { entry: Some(stash@{1}) }"),
        ("git stash drop refs/stash@{2}", "git . DropStash { entry: Some(stash@{2}) }"),
        ("git stash drop -q refs/stash", "git . DropStash { entry: Some(stash@{0}) }"),
        ("git update-ref -d refs/stash", "git . DropStash { entry: None }"),
        ("git stash clear", "git . DropStash { entry: None }"),
        ("git worktree remove -f d", "git . RemoveWorktree { path: ../project/d, force: true }, ?"),
    ]);
}

#[test]
fn commands_that_keep_work_are_told_apart() {
    scene().expect(&[
        ("git checkout main", "git . Update(Checkout), ?"),
        ("git checkout empty", "git . Update(Checkout), ?"),
        ("git checkout -b a", "git . Update(Checkout), ?"),
        ("git checkout -- $FILES", "git . Update(Checkout), ?"),
        ("git restore --staged a", "git . Unstage { pathspecs: [a] }, ?"),
        ("git reset HEAD", "git . Unstage { pathspecs: [] }"),
        ("git reset --soft HEAD~", "git . Record"),
        ("git add -u", "git . Stage { pathspecs: [], untracked: false }"),
        ("git commit -am 'rm -rf > a'", "git . Commit { pathspecs: [], all: true }, ?"),
        ("git stash -u", "git . Stash { pathspecs: [], untracked: true }"),
        ("git rm --cached -f a", "git . Record"),
        ("git mv a n", "move a to n, git . Record, ?"),
        ("git clean -fdn; git add -n .; git rm -n a", ""),
        ("git commit --dry-run", "?"),
        ("git reflog expire --all --dry-run", ""),
        ("git gc --dry-run; git prune -n; git pull --dry-run", "?"),
        ("git branch --omit-empty; git remote update", "?"),
        ("git fetch", "?"),
        ("git push --force", "?"),
        ("git config --global user.name x", "?"),
        ("git alias-of-mine", "?"),
    ]);
}

#[test]
fn the_effect_is_where_git_runs() {
    scene().expect(&[
        ("git -C .. -C other tag v1", "git ../other Record"),
        ("cd ../other && git branch -D x", "git ../other Record"),
        ("cd ld/sub; cd $(git rev-parse --show-toplevel); rm a", "delete a"),
        ("rm $(git -C ../other rev-parse --show-toplevel)/o a", "delete ../other/o, delete a"),
        ("cd .git; rm $(git rev-parse --show-toplevel)/a", "fill .git, ?"),
        ("git -C missing tag v1", ""),
        ("git -C $DIR tag v1", "?"),
        ("GIT_DIR=../other/.git git reset --hard", "git ../other Record, ?"),
        (
            "git --git-dir ../other/.git --work-tree=../other stash clear",
            "git ../other DropStash { entry: None }",
        ),
        ("git init n && cd n && git clean -f", "touch n, touch n/.git, git n Record, ?"),
        ("git clone host:team/tool.git", "touch tool, fill tool, ?"),
        ("git worktree add -b x ../w", "git . AddWorktree { path: ../w }, ?"),
    ]);
}

#[test]
fn an_update_says_what_it_brings() {
    let commit = "git . Commit { pathspecs: [], all: false }";
    scene().expect(&[
        ("git switch -c fix && git log -n 1", "git . Update(Checkout), ?"),
        ("git merge -n topic; echo git stash apply", "git . Update(Commits), ?"),
        ("git pull --squash", "git . Update(Changes), ?"),
        ("git revert -n HEAD", "git . Update(Changes), ?"),
        ("git apply fix.diff", "git . Update(Changes), ?"),
        ("git stash pop", "git . Update(Stash)"),
        ("git merge topic; git commit --amend", &format!("git . Update(Changes), {commit}, ?")),
        ("git merge topic; git commit --no-edit", &format!("git . Update(Commits), {commit}, ?")),
        ("git switch topic; git commit --amend", &format!("git . Update(Checkout), {commit}, ?")),
    ]);
}
