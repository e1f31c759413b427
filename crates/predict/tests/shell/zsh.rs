use unclobber_model::Dialect;

use crate::scene::Scene;

#[test]
fn words_and_patterns_are_read_as_zsh_reads_them() {
    Scene::of(Dialect::Zsh).expect(&[
        ("f='two words'; rm $f", "delete two words"),
        ("f='a b'; rm $f", ""),
        ("l=(a b); rm $l", "delete a, delete b"),
        ("rm **/*.txt", "delete d/sub/z.txt, delete d/x.txt"),
        ("rm d/*(.)", "delete d/x.txt, delete d/y.png, ?"),
        ("rm a none*; rm b", "delete b"),
        ("echo hi >! a", "replace a [hi\n]"),
        ("echo hi > a > b", "replace a [hi\n], replace b [hi\n]"),
        ("> a", "replace a []"),
        ("bash -c \"f='a b'; rm \\$f\"", "delete a, delete b"),
    ]);
    Scene::new().expect(&[("zsh -c \"f='two words'; rm \\$f\"", "delete two words")]);
}

#[test]
fn what_is_not_followed_is_opaque() {
    Scene::of(Dialect::Zsh).expect(&[
        ("f=d/x.txt; rm -r $f:h", "?"),
        ("f=ab; rm $f[1] ${f[2]}", "?"),
        ("f='a*'; rm ${~f} $~f ${(f)f}", "?"),
        ("rm -r d/(sub|none)", "fill d, ?"),
        ("rm *(m-1) ***/z.txt", "?"),
        ("rm ~/*(m+30)", "fill ../home, ?"),
        ("rm ~/**/*.(md|txt)", "fill ../home, ?"),
        ("rm <1-5> a", "?"),
        ("ls *(e:'rm a':)", "?"),
        ("setopt extendedglob; rm ^a*", "?"),
    ]);
}

#[test]
fn a_pattern_without_a_match_leaves_a_writer_measured() {
    let scene = Scene::of(Dialect::Zsh);
    for command in ["rm a none*", "echo none*; rm a", "for f in none*; do rm a; done"] {
        assert!(!scene.predict(command).is_read_only(), "{command}");
    }
    for command in ["cat none* | wc", "grep -r x --include=*.rs .", "echo ===; ls *(.)"] {
        assert!(scene.predict(command).is_read_only(), "{command}");
    }
}
