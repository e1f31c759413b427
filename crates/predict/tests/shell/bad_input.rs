use std::fs;

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unclobber_model::Dialect;
use unclobber_predict::Change;

use crate::generator::Generator;
use crate::scene::Scene;

/// Runs on a stack the size of a main thread's.
fn on_main_stack(body: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(body).unwrap().join().unwrap();
}

fn nest(open: &str, close: &str, depth: usize) -> String {
    format!("{}rm a{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn what_does_not_parse_is_opaque() {
    Scene::new().expect(&[
        ("rm a; if", "?"),
        ("rm a\nrm b; fi\nrm la", "delete a, ?"),
        ("if ls; then\nrm a\nfor", "?"),
        ("echo 'open", "?"),
        ("rm a )", "?"),
        ("rm a\0", "?"),
        ("cat =(rm a)", "?"),
        ("", ""),
    ]);
}

#[test]
fn absurd_commands_are_opaque() {
    on_main_stack(|| {
        let scenes = [Dialect::Bash, Dialect::Zsh].map(Scene::of);
        let pairs = [
            ("( ", " )"),
            ("{ ", "; }"),
            ("echo $(", ")"),
            ("echo \"$(", ")\""),
            ("cat <(", ")"),
            ("if ls; then ", "; fi"),
            ("while ls; do ", "; done"),
            ("echo ${a:-$(", ")}"),
            ("eval ", ""),
            ("sudo ", ""),
            ("xargs ", ""),
            ("time ", ""),
            ("coproc ", ""),
            ("repeat 1 ", ""),
            ("for f (a) ", ""),
            ("noglob ", ""),
            ("$((", "))"),
            ("\"${a#", "}\""),
            ("f() { ", "; }; f"),
        ];
        let mut commands: Vec<_> = [60, 5000]
            .into_iter()
            .flat_map(|depth| pairs.map(|(open, close)| nest(open, close, depth)))
            .collect();
        commands.extend([
            "ls && ".repeat(30_000) + "rm a",
            "ls | ".repeat(30_000) + "rm a",
            "rm a; ".repeat(1 << 20),
            "rm a; ".repeat(1 << 20) + "cat <<E\nE",
            format!("rm {} <<E\nE", "a ".repeat(1 << 20)),
            format!("[[ {}$(make) ]]", "! ".repeat(20_000)),
            format!("[[ {}$(make) ]]", "a && ".repeat(20_000)),
            format!("echo $(({}$(make)))", "1+".repeat(50_000)),
            format!("rm {}", "{a,b}".repeat(40)),
            format!("find . {} -delete", "! ".repeat(20_000)),
            format!("v=ab; {} rm $v", "v=$v$v; ".repeat(60)),
            "f() { f; f; }; f".to_owned(),
            "{".repeat(200_000),
            "$(ls)".repeat(40_000),
            "v='eval $v'; eval $v".to_owned(),
            "touch n{1..999999999}".to_owned(),
            "for a in {1..999}; do for b in {1..999}; do :; done; done; rm a".to_owned(),
        ]);
        for command in commands {
            let is_opaque = scenes.iter().all(|scene| scene.predict(&command).opaque);
            assert!(is_opaque, "{}", &command[..command.len().min(60)]);
        }
    });
}

#[test]
fn a_writer_past_the_limits_is_said_to_be_unread() {
    on_main_stack(|| {
        let scene = Scene::new();
        for start in [
            format!("echo '{}'", "[x]".repeat(4100)),
            ":; ".repeat(25_000) + ":",
            nest("( ", " )", 60).replace("rm a", "ls"),
            nest("if ls; then ", "; fi", 200).replace("rm a", "ls"),
        ] {
            assert!(scene.predict(&format!("{start}; rm -rf .git")).is_unread, "{start:.40}");
            assert!(scene.predict(&format!("{start} > a")).is_unread, "{start:.40}");
            assert!(!scene.predict(&format!("{start}; make >/dev/null 2>&1")).is_unread);
        }
        assert!(!scene.predict("rm a; if").is_unread);
    });
}

#[test]
fn what_follows_a_long_loop_is_still_read() {
    let command = "for a in {1..999}; do for b in {1..999}; do :; done; done; rm a";
    let prediction = Scene::new().predict(command);
    assert!(!prediction.is_unread && prediction.effects[0].change == Change::Delete);
}

#[test]
fn a_long_chain_is_still_followed() {
    on_main_stack(|| Scene::new().expect(&[(&("true && ".repeat(900) + "rm a"), "delete a")]));
}

#[test]
fn content_that_keeps_doubling_becomes_unknown() {
    let command = "cat a a > b; cat b b > a; ".repeat(40) + "sh -c 'rm $HOME/h'";
    let changes = Scene::new().predict(&command).effects.into_iter().map(|effect| effect.change);
    assert_eq!(changes.skip(79).collect::<Vec<_>>(), [Change::Replace(None), Change::Delete]);
}

#[test]
fn a_here_document_of_megabytes_is_judged() {
    let text = "a line of the document, with 'quotes' (and more)\n".repeat(60_000);
    for delimiter in ["'E'", "E"] {
        let prediction = Scene::new().predict(&format!("cat > a <<{delimiter}\n{text}E"));
        assert!(prediction.effects[0].change == Change::Replace(Some(text.clone().into())));
    }
}

#[test]
fn a_huge_folder_gives_the_effects_found_and_is_opaque() {
    let scene = Scene::new();
    for number in 0..21_000 {
        fs::hard_link(scene.cwd.join("a"), scene.cwd.join(format!("empty/{number}"))).unwrap();
    }
    for command in ["rm empty/*", "find empty -type f -delete"] {
        let prediction = scene.predict(command);
        assert!(prediction.opaque && prediction.effects.len() > 1000, "{command}");
    }
    assert!(scene.predict("cat empty/* | wc; find . -name x").is_read_only());
}

const FRAGMENTS: &[&str] = &[
    "'",
    "\"",
    "`",
    "\\",
    "$",
    "$(",
    "${",
    "$((",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "[[ ",
    "<<E\n",
    "\nE\n",
    "\n",
    "<",
    ">",
    "&",
    "|",
    ";",
    "#",
    "~",
    "*",
    "é",
    "\u{1f600}",
    "-",
    "--",
    "=",
    " ",
    ",",
    "..",
    "/",
    "%",
    "!",
    ":",
    "0",
    "99999999999999999999",
    " git ",
    " sed ",
    " tar ",
    " -i",
];

#[test]
fn a_continued_line_with_non_ascii_text_and_a_backtick_is_opaque() {
    for text in ["a\\\né`date`", "\\\n한글 `date`", "\\\n한`date`"] {
        assert!(Scene::of(Dialect::Bash).predict(&format!("make \"{text}\"")).opaque);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// These are only translated, and never run.
    #[test]
    fn damaged_commands_never_panic(seed: u64) {
        let dialect = if seed.is_multiple_of(2) { Dialect::Bash } else { Dialect::Zsh };
        let (scene, mut rng) = (Scene::of(dialect), Rng::with_seed(seed));
        for _ in 0..100 {
            let mut command = Generator(rng.fork()).script();
            for _ in 0..rng.usize(1..5) {
                let start = command.floor_char_boundary(rng.usize(..=command.len()));
                let end = command.floor_char_boundary(start + rng.usize(..3));
                command.replace_range(start..end, FRAGMENTS[rng.usize(..FRAGMENTS.len())]);
            }
            let prediction = std::panic::catch_unwind(|| scene.predict(&command));
            prop_assert!(prediction.is_ok(), "{command:?}");
            prop_assert!(prediction.unwrap().effects.iter().all(|it| it.path.is_absolute()));
        }
    }
}
