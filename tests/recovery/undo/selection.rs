//! Which calls an undo is about.

use unclobber_testkit::Sandbox;

use super::{id, ok, prompt, refused, work};

/// Session `first` made the files 1a, 1b and 3, and between those session `second` made 2.
fn three_prompts() -> Sandbox {
    let sandbox = Sandbox::new();
    let (mut first, mut second) = (sandbox.session("first"), sandbox.session("second"));
    work(&sandbox, &mut first, "One", &["echo a > 1a", "echo b > 1b"]);
    work(&sandbox, &mut second, "Two", &["echo > 2"]);
    work(&sandbox, &mut first, "Three", &["echo 3 > 3"]);
    work(&sandbox, &mut first, "Only look", &["ls"]);
    sandbox
}

fn files(sandbox: &Sandbox) -> String {
    Vec::from_iter(sandbox.sh("ls | grep -v README; true").split_whitespace()).join(" ")
}

#[test]
fn undo_and_redo_walk_back_and_forth_a_prompt_at_a_time() {
    let sandbox = three_prompts();
    refused(&sandbox, "redo").assert_says("no undo to reverse");
    for (command, left) in [("undo", "1a 1b 2"), ("undo last", "1a 1b"), ("undo", "")] {
        ok(&sandbox, command);
        assert_eq!(files(&sandbox), left);
    }
    refused(&sandbox, "undo").assert_says("nothing is left to take back");
    for (command, left) in [
        ("redo", "1a 1b"),
        ("redo", "1a 1b 2"),
        ("undo", "1a 1b"),
        ("redo last", "1a 1b 2"),
        ("redo", "1a 1b 2 3"),
    ] {
        ok(&sandbox, command);
        assert_eq!(files(&sandbox), left);
    }
    refused(&sandbox, "redo");
}

#[test]
fn ids_sessions_times_and_paths_each_pick_their_part() {
    let sandbox = three_prompts();
    let (one, two) = (prompt(&sandbox, "One"), prompt(&sandbox, "Two"));
    let time = two["time"].as_str().unwrap();
    for (words, left) in [
        (id(&one).to_owned(), "2 3"),
        (id(&one)[..7].to_uppercase(), "2 3"),
        (id(&one["calls"][0]).to_owned(), "1b 2 3"),
        (format!("{} 1b", id(&one)), "1a 2 3"),
        ("1a".into(), "1b 2 3"),
        ("second".into(), "1a 1b 3"),
        ("--session second".into(), "1a 1b 3"),
        ("--session last".into(), "2"),
        ("--to 20m".into(), ""),
        ("--to 20m ./3 2".into(), "1a 1b"),
        (format!("--to {time}"), "1a 1b"),
        (format!("--to {time} --session first"), "1a 1b 2"),
        (format!("--to {}", id(&one["calls"][1])), "1a 2"),
    ] {
        ok(&sandbox, &format!("undo {words}"));
        assert_eq!(files(&sandbox), left, "{words}");
        ok(&sandbox, "redo");
        assert_eq!(files(&sandbox), "1a 1b 2 3", "{words}");
    }
}

#[test]
fn redo_takes_the_id_of_what_was_taken_back_and_never_undoes_it() {
    let sandbox = three_prompts();
    let redo_three = format!("redo {}", id(&prompt(&sandbox, "Three")));
    refused(&sandbox, &redo_three).assert_says("no undo to reverse");
    (0..2).for_each(|_| drop(ok(&sandbox, "undo")));
    ok(&sandbox, &redo_three);
    assert_eq!(files(&sandbox), "1a 1b 3");
}

#[test]
fn an_edit_is_taken_back_where_a_later_call_has_moved_the_file() {
    let sandbox = Sandbox::new();
    sandbox.commit("a", "old\n");
    work(&sandbox, &mut sandbox.session("first"), "Edit", &["echo new >> a"]);
    work(&sandbox, &mut sandbox.session("second"), "Move", &["mv a b", "mv b c"]);
    ok(&sandbox, "undo --session first");
    assert_eq!((files(&sandbox), sandbox.read("c")), ("c".into(), "old\n".into()));
    ok(&sandbox, "undo");
    assert_eq!((files(&sandbox), sandbox.read("a")), ("a".into(), "old\n".into()));
}

#[test]
fn the_rest_of_a_prompt_follows_a_part_of_it_and_nothing_is_taken_twice() {
    let sandbox = three_prompts();
    let one = prompt(&sandbox, "One");
    ok(&sandbox, "undo 1a");
    assert_eq!(prompt(&sandbox, "One")["undone"], "partly");
    sandbox.write("1a", "mine\n");
    ok(&sandbox, &format!("undo {}", id(&one)));
    ok(&sandbox, &format!("undo {}", id(&one))).assert_says("taken back already");
    assert_eq!(files(&sandbox), "1a 2 3");
}

#[test]
fn a_prompt_that_was_reverted_by_hand_does_not_block_the_one_before() {
    let sandbox = three_prompts();
    sandbox.sh("rm 3");
    ok(&sandbox, "undo").assert_says("Nothing to change");
    assert_eq!(files(&sandbox), "1a 1b 2");
    ok(&sandbox, "undo");
    assert_eq!(files(&sandbox), "1a 1b");
}

#[test]
fn an_id_works_from_any_folder_and_nothing_else_does() {
    let sandbox = three_prompts();
    let other = sandbox.repo("other");
    sandbox.sh_in(&other, "! unclobber undo && ! unclobber undo --to 1h");
    sandbox.sh_in(&other, &format!("unclobber undo {}", id(&prompt(&sandbox, "Two"))));
    assert_eq!(files(&sandbox), "1a 1b 3");
}

#[test]
fn bad_arguments_are_named_and_change_nothing() {
    let sandbox = three_prompts();
    for (words, said) in [
        ("undo 0123456789", "no call, prompt or session has the id 0123456789"),
        ("undo --session nobody", "has the id nobody"),
        ("undo --to soon", "--to soon: expected a length of time"),
        ("undo --to 20", "--to 20: expected"),
        ("undo no/such/file", "no call in"),
    ] {
        refused(&sandbox, words).assert_says(said);
    }
}

#[test]
fn a_prompt_is_picked_from_the_numbered_timeline() {
    let sandbox = three_prompts();
    for (answer, left) in
        [("\n", "1a 1b 2 3"), ("9\n", "1a 1b 2 3"), ("3\n", "1a 1b 3"), ("to 2\n", "")]
    {
        sandbox
            .unclobber_with_input(&["undo", "-i"], answer)
            .assert_says(" 1) ")
            .assert_says("Three");
        assert_eq!(files(&sandbox), left, "{answer}");
    }
}

#[test]
fn a_named_path_does_not_take_along_anothers_file_that_once_had_its_content() {
    // A change is doubted only where someone was seen at work.
    for is_busy in [true, false] {
        let sandbox = Sandbox::new();
        let theirs = sandbox.repo("other").join("settings.json");
        sandbox.write("mine.json", "[1]\n");
        sandbox.write(&theirs, if is_busy { "[2]\n" } else { "{}\n" });
        let session = sandbox.session("s");
        if is_busy {
            sandbox.write(&theirs, "{}\n");
        }
        session.call("Bash", serde_json::json!({ "command": "make" }), || {
            sandbox.write("mine.json", "{}\n");
            sandbox.write(&theirs, "{ \"typed\": true }\n");
            Ok(String::new())
        });
        ok(&sandbox, "undo mine.json");
        assert_eq!(
            [sandbox.read("mine.json"), sandbox.read(theirs)],
            ["[1]\n", "{ \"typed\": true }\n"]
        );
    }
}
