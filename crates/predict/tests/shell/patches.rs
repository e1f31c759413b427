//! `apply_patch`. The end-to-end tests compare the same predictions with the real Codex.

use unclobber_predict::patch::{Chunk, Line, updated};

use crate::scene::Scene;

#[track_caller]
fn expect(scene: &Scene, cases: &[(&str, &str)]) {
    for (hunks, effects) in cases {
        let command = format!("apply_patch <<'EOF'\n*** Begin Patch\n{hunks}\n*** End Patch\nEOF");
        scene.expect(&[(&command, effects)]);
    }
}

#[test]
fn each_hunk_becomes_its_effects() {
    expect(
        &Scene::new(),
        &[
            ("*** Add File: a\n+new", "replace a [new\n]"),
            ("*** Add File: n/../m/x\n+new\n+\n", "touch m, replace m/x [new\n\n]"),
            ("*** Add File: la", "replace a []"),
            ("*** Delete File: la\n*** Delete File: two words", "delete la, delete two words"),
            ("*** Update File: a\n*** Move to: b", "move a to b, edit b [one\ntwo\nthree\n]"),
            (
                "*** Update File: b\n*** Move to: d/x.txt\n@@\n-bee\n+b",
                "move b to d/x.txt, edit d/x.txt [b\n]",
            ),
            ("*** Add File: n\n+1\n*** Update File: n\n-1\n+2", "replace n [1\n], edit n [2\n]"),
            (
                "*** Delete File: missing\n*** Delete File: d\n*** Delete File: a",
                "touch missing, touch d, delete a",
            ),
        ],
    );
}

#[test]
fn an_update_is_placed_as_the_hosts_place_it() {
    let scene = Scene::new();
    std::fs::write(scene.cwd.join("p"), "x\n  def f\nx\n\nx").unwrap();
    std::fs::write(scene.cwd.join("w"), "\u{FEFF}one\r\ntwo\r\n").unwrap();
    expect(
        &scene,
        &[
            ("*** Update File: p\n@@\n-x\n+1\n@@\n-x\n+2", "edit p [1\n  def f\n2\n\nx\n]"),
            ("*** Update File: p\n@@ def f\n-x\n+1\n", "edit p [x\n  def f\n1\n\nx\n]"),
            ("*** Update File: p\n@@\n-x\n+1\n*** End of File", "edit p [x\n  def f\nx\n\n1\n]"),
            ("*** Update File: a\n@@\n-three\n+3\n", "edit a [one\ntwo\n3\n]"),
            ("*** Update File: a\n@@ one\n+last\n@@\n-two", "edit a [one\nthree\nlast\n]"),
            ("*** Update File: w\n@@\n one\n+é", "edit w [\u{FEFF}one\r\né\r\ntwo\r\n]"),
        ],
    );
}

#[test]
fn what_the_hosts_may_read_differently_is_left_unknown() {
    expect(
        &Scene::new(),
        &[
            ("*** Update File: a\n@@\n-  two\n+2", "edit a"),
            ("*** Update File: a\n@@ absent\n-two", "edit a"),
            ("*** Update File: a\n@@\né\n-two", "edit a"),
            ("stray\n*** Add File: a\nno plus", "replace a"),
        ],
    );
}

#[test]
fn the_patch_comes_from_an_argument_or_the_input() {
    Scene::new().expect(&[
        (
            "cd d && apply_patch '*** Begin Patch\n*** Delete File: x.txt\n*** End Patch'",
            "delete d/x.txt",
        ),
        ("printf '*** Begin Patch\\r\\n*** Delete File: a\\r\\n' | apply_patch", "delete a"),
        ("make_patch | apply_patch", "?"),
        ("apply_patch < a", "?"),
    ]);
}

/// A search that starts again at each line would take twenty billion steps.
#[test]
fn a_long_context_is_found_among_lines_that_repeat() {
    let same = |count| "x\n".repeat(count);
    let mut lines = vec![Line::Kept("x".into()); 100_000];
    lines.extend([Line::Removed("y".into()), Line::Added("z".into())]);
    let new = updated((same(300_000) + "y\n").as_bytes(), &[Chunk { lines, ..Chunk::default() }]);
    assert!(new == Some((same(300_000) + "z\n").into_bytes()));
}
