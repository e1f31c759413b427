//! The morning view, and orders that people write themselves.

use serde_json::json;

use crate::office::{AGENT, Office};

#[test]
fn the_list_starts_with_what_needs_the_user_and_ends_with_the_figures() {
    let office = Office::new();
    office.repo("blog");
    office.sh("cd ../blog; GIT_COMMITTER_DATE=2020-01-01T00:00Z git commit -q --amend --no-edit");
    office.approved(&["--project", "blog", "Finished"]);
    office.dispatch().assert_success();
    office.approved(&["Queued"]);
    office.add(&["Idea"]);
    office.sh("CLAUDECODE=1 unclobber order add --trigger blocker Urgent");
    office.order(&["reject", &office.add(&["Dropped"])]).assert_success();

    assert_eq!(office.all("title"), ["Urgent", "Idea", "Finished", "Queued", "Dropped"]);
    let text = office.order(&["list"]).stdout;
    let unindented: Vec<_> =
        text.lines().filter(|line| line.starts_with(char::is_alphanumeric)).collect();
    let figures = "4 open orders (25% by agents). In the last 7 days, 5 came in (20% by agents) and 1 went out.";
    assert_eq!(
        unindented[..4],
        ["Waiting for you (2)", "Ready to review (1)", "Queued (1)", figures]
    );
    assert!(unindented[4].starts_with("Gone quiet, by the last commit: blog ("), "{text}");
    let summary = office.order(&["list", "--summary", "--json"]).json();
    assert_eq!(
        summary["quiet"],
        json!([{ "project": "blog", "last_commit": "2020-01-01T00:00:00Z" }])
    );
    assert_eq!(
        office.order(&["list", "--json", "--project", "blog"]).json()[0]["title"],
        "Finished"
    );
}

#[test]
fn a_file_that_a_person_wrote_is_an_order_and_a_broken_one_says_why() {
    let office = Office::with(AGENT, "folder = '~/orders'");
    let write =
        |name: &str, bytes: &[u8]| office.write(office.home.join("orders").join(name), bytes);
    write("Mine.md", b"---\nProject: \"Shop\"\nid: ../../x\ncreated: 2020-01-01\n---\n# By hand\n");
    let id = office.all("id").remove(0);
    office.as_user("approve", &id).assert_success();
    office.dispatch().assert_success();
    assert_eq!((&*office.status(&id), &*office.trace("ran")), ("review", "# By hand\n"));

    for (bytes, cause) in [
        (&b"---\nproject: shop\ndialogue: please\n---\nx"[..], "not `true` or `false`"),
        (b"---\nproject: shop\ntrigger: soon\n---\nx", "`soon` is not"),
        (b"---\nproject: shop\nx", "no closing `---`"),
        (b"---\nproject: shop\n---\n", "no text"),
        (b"---\nproject: shop\n---\nGr\xF6\xDFe", "not UTF-8"),
    ] {
        write("Broken.md", bytes);
        office.order(&["list"]).assert_success().assert_says("invalid").assert_says(cause);
        office.as_user("approve", &office.all("id")[0]).assert_says(cause).assert().code(1);
    }
}

#[test]
fn a_wrong_name_or_id_is_answered_with_the_right_ones() {
    let office = Office::new();
    office
        .order(&["add", "--project", "shpo", "x"])
        .assert_says("are: project, shop")
        .assert()
        .code(1);
    office.order(&["add", " "]).assert_says("needs a text").assert().code(1);
    office.order(&["show", "../x"]).assert_says("no order has the id").assert().code(1);
    assert_eq!(office.order(&["list", "--json"]).stdout, "[]\n");
    assert_eq!(office.show(&office.add(&["--project", "../shop/src", "x"]))["project"], "shop");
    assert_eq!(office.show(&office.add(&["shop: not this project"]))["project"], "shop");
}
