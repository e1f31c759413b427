use unclobber_config::Rule::Placeholder;
use unclobber_model::Manner::Edit;

use crate::lines;
use crate::world::World;

#[test]
fn a_doubtful_comment_needs_a_file_that_is_three_lines_shorter() {
    for (dropped, comment, is_denied) in [
        (2, "// ... rest unchanged", true),
        (1, "// ... rest unchanged", false),
        (4, "// other methods unchanged", true),
        (3, "// other methods unchanged", false),
        (9, "// other handlers", false),
        (9, "// rest of the queue", false),
    ] {
        let after = lines(40).replace(&lines(dropped), &format!("{comment}\n"));
        let rules = World::with("a.js", lines(40)).rules(Edit, after);
        assert_eq!(rules == [Placeholder], is_denied, "{dropped} for {comment}");
    }
}

#[test]
fn a_documents_new_code_example_may_leave_things_out() {
    let example = "```js\nstart()\n// ... existing code ...\n```\n";
    let world = World::with("guide.md", lines(40));
    assert_eq!(world.rules(Edit, lines(40).replace(&lines(9), example)), []);
    let elided = lines(40).replace(&lines(9), "<!-- rest of the document unchanged -->\n");
    assert_eq!(world.rules(Edit, elided), [Placeholder]);
}

#[test]
fn code_that_a_document_held_is_not_to_be_elided() {
    let document = |code: &str| format!("{}```js\n{code}```\n", crate::other_lines(40));
    let world = World::with("guide.md", document(&lines(9)));
    assert_eq!(world.rules(Edit, document("// ... existing code ...\n")), [Placeholder]);
}

#[test]
fn an_example_ends_at_its_closing_fence() {
    let example = "```js\nstart()\n```\n<!-- rest of the document unchanged -->\n";
    let world = World::with("guide.md", lines(40));
    assert_eq!(world.rules(Edit, lines(40).replace(&lines(9), example)), [Placeholder]);
}

#[test]
fn only_the_lines_inside_a_fence_were_code() {
    let document = |middle: &str| format!("{}{middle}", crate::other_lines(40));
    let fenced = document("```\none\ntwo\n```\n");
    let elided = document("```\n// ... existing code ...\n```\n");
    assert_eq!(World::with("guide.md", fenced).rules(Edit, elided), [Placeholder]);
}

#[test]
fn a_stand_in_has_fourteen_words_at_most() {
    for (comment, is_denied) in [
        (format!("// ... rest unchanged{}", " x".repeat(12)), true),
        (format!("// ... rest unchanged{}", " x".repeat(13)), false),
        (format!("// ... rest unchanged{}", " x".repeat(20)), false),
        ("// other widgets unchanged".into(), true),
        ("// other parts of this file are unchanged".into(), true),
        ("// other parts of this queue are unchanged".into(), false),
    ] {
        let after = lines(40).replace(&lines(9), &format!("{comment}\n"));
        let rules = World::with("a.js", lines(40)).rules(Edit, after);
        assert_eq!(rules == [Placeholder], is_denied, "{comment}");
    }
}

#[test]
fn a_stand_in_is_found_behind_thousands_of_examples() {
    let examples = "```js\n// ... existing code ...\n```\n".repeat(20_000);
    let after = examples + "<!-- rest of the document unchanged -->\n";
    World::with("guide.md", lines(9)).verdict(Edit, after).assert_says("new line 60001");
}
