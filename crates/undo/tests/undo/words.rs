use std::path::Path;

use unclobber_model::{Index, IndexEntry, RefMove, Target};
use unclobber_undo::{Subject, describe_ref_move};

#[test]
fn a_move_is_told_in_a_few_words() {
    let id = |digit: &str| Some(Target::Object(digit.repeat(40)));
    let on = |name: &str| Some(Target::Branch(format!("refs/heads/{name}")));
    let stash = || Some(Target::Stash { id: "3".repeat(40), height: 0 });
    let entry = IndexEntry { path: Path::new("a").into(), stage: 0, mode: 0, id: String::new() };
    let index =
        |commit: &str, staged| Some(Target::Index(Index { commit: Some(commit.into()), staged }));
    for (name, old, new, words) in [
        ("refs/heads/a", id("1"), id("2"), "branch a 1111111 → 2222222"),
        ("refs/tags/v1", None, id("2"), "tag v1 created at 2222222"),
        ("refs/heads/a", id("1"), None, "branch a deleted at 1111111"),
        ("HEAD", on("a"), id("2"), "HEAD a → 2222222"),
        ("HEAD", None, on("a"), "repository created"),
        ("HEAD", on("a"), None, "repository deleted"),
        (RefMove::STASH, None, stash(), "stash 3333333 added"),
        (RefMove::STASH, stash(), None, "stash 3333333 dropped"),
        ("CHERRY_PICK_HEAD", None, id("1"), "cherry-pick left unfinished"),
        ("rebase-merge/orig-head", id("1"), None, "rebase ended"),
        (RefMove::INDEX, index("1", vec![]), index("1", vec![entry]), "staged changes"),
        (RefMove::INDEX, index("1", vec![]), index("2", vec![]), ""),
    ] {
        let moved = RefMove { repository: Path::new("/").into(), name: name.into(), old, new };
        assert_eq!(describe_ref_move(&moved).unwrap_or_default(), words);
    }
}

#[test]
fn what_is_no_branch_or_tag_has_a_name_too() {
    let names = [RefMove::STASH, RefMove::INDEX, "rebase-apply/orig-head"];
    assert_eq!(names.map(Subject::ref_in_words), ["the stash", "the index", "the rebase"]);
}
