//! `unclobber diff`.

use unclobber_testkit::{Sandbox, lines};

use super::{id, ok, picture, prompt, work};

#[test]
fn git_applies_the_patch_in_both_directions() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 30 > a; seq 40 > 'old name'; printf '\\0\\1' > bin; printf 'a\\r\\nb' > crlf; ln -s a link
        echo x > run; echo y > gone; : > empty; seq 5 > swap; git add .; git commit -qm files; seq 9 > mine");
    let before = picture(&sandbox).files;
    let scripts = [
        "echo top | cat - a > t; mv t a; mv 'old name' 'new \"name\" é'; printf '\\0\\2\\377' > bin; printf 'a\\r\\nc' > crlf",
        "ln -sfn mine link; chmod +x run; rm gone empty; : > blank; rm swap; ln -s a swap; echo more >> new*",
        "mkdir d; printf '\\0' > d/bin; printf 'caf\\351\\n' > \"d/$(printf 'tab\\t\\351')\"; echo 10 >> mine; echo z > 'd/a b'",
    ];
    work(&sandbox, &mut sandbox.session("s"), "Work", &scripts);
    let after = picture(&sandbox).files;
    sandbox.sh("unclobber diff > $TMPDIR/patch; git apply -R $TMPDIR/patch");
    assert_eq!(picture(&sandbox).files, before);
    sandbox.sh("git apply $TMPDIR/patch");
    assert_eq!(picture(&sandbox).files, after);
}

#[test]
fn a_persons_edit_between_two_calls_is_no_part_of_the_patch() {
    let sandbox = Sandbox::new();
    sandbox.write("a", lines(40));
    let mut session = sandbox.session("s");
    session.prompt("Edit");
    session.edit("a", "entry 2 ", "first ");
    sandbox.write("a", sandbox.read("a").replace("entry 20 ", "mine "));
    session.edit("a", "entry 38 ", "second ");
    let patch = ok(&sandbox, "diff").stdout;
    assert!(
        patch.contains("+first") && patch.contains("+second") && !patch.contains("mine"),
        "{patch}"
    );
}

#[test]
fn the_stat_is_of_a_call_a_prompt_or_a_session() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session("701c0630-dc97-4fd6-8f4d-644b9b711d06");
    work(&sandbox, &mut session, "One", &["seq 3 > a", "echo x > README.md; printf '\\0' > bin"]);
    work(&sandbox, &mut session, "Two", &["seq 2 > a"]);
    let one = prompt(&sandbox, "One");
    let stat = |id: &str| ok(&sandbox, &format!("diff --stat {id}")).stdout;
    assert_eq!(stat("last"), " a | 1 -\n 1 file changed, 0 insertions(+), 1 deletion(-)\n");
    assert_eq!(
        stat(id(&one["calls"][0])),
        " a | 3 +++\n 1 file changed, 3 insertions(+), 0 deletions(-)\n"
    );
    assert!(stat(id(&one)).contains(" a         | 3 +++\n bin       | 0 → 1 bytes\n"));
    assert!(stat("701c0630").ends_with(" 3 files changed, 3 insertions(+), 1 deletion(-)\n"));
}

#[test]
fn refs_and_files_outside_the_project_are_comments_that_git_passes_over() {
    let mut sandbox = Sandbox::new();
    let note = sandbox.vault().join("Note.md");
    sandbox.write(&note, "old\n");
    work(
        &sandbox,
        &mut sandbox.session("s"),
        "Work",
        &["echo new >> ~/vault/Note.md; echo x > a; git tag v1"],
    );
    ok(&sandbox, "diff").assert_says("# tag v1 created").assert_says("# +new\n");
    sandbox.sh("unclobber diff | git apply -R; test ! -e a");
}
