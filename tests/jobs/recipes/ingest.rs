//! The recipe `ingest`.

use super::{DECOMPOSED, Vault};

/// A page for each source, named after the source's first line.
const MODEL: &str = r#"echo "$input" | while IFS= read -r source; do
    title=$(head -n 1 "$source")
    [ "$title" = unreadable ] || { printf '%s\n' --- "source: $source" ---; cat "$source"; } > "wiki/$title.md"
done"#;

fn ingested(sources: &[(&str, &str)]) -> Vault {
    let vault = Vault::with("ingest");
    vault.model(MODEL);
    sources.iter().for_each(|(name, text)| _ = vault.write(format!("raw/{name}"), text));
    vault.run("ingest").assert_success();
    vault.sh(": > ~/asked");
    vault
}

fn pages(vault: &Vault) -> String {
    vault.sh("ls wiki")
}

#[test]
fn sources_go_three_at_a_time_and_one_without_a_page_comes_back_the_next_day() {
    let vault = ingested(&[]);
    for (name, title) in [("a", "A"), ("b", "B"), ("c d", "unreadable"), ("e", "E")] {
        vault.write(format!("raw/{name}.txt"), title);
    }
    let first = vault.run("ingest");
    assert_eq!(first.assert_says("[4/4] raw/e.txt").assert_says("raw/c d.txt got no page").code, 1);
    assert_eq!(vault.trace("claude.calls").matches("--no-session-persistence").count(), 2);
    assert!(vault.pushed("wiki/E.md").contains("source: raw/e.txt"));
    vault.run("ingest").assert_success().assert_says("raw/c d.txt still has no page");
    vault
        .sh(r"sed -i.old 's/^2[0-9]*-/2020-/' wiki/.ingested; echo C > 'raw/c d.txt'; : > ~/asked");
    vault.run("ingest").assert_success();
    assert_eq!(vault.trace("asked"), "raw/c d.txt\n");
}

#[test]
fn a_page_that_names_its_source_in_any_way_is_left_alone() {
    let vault = ingested(&[]);
    let cases = [
        ("a.md", "---\nSource: raw/a.md\n---\n"),
        ("b.md", "\u{FEFF}---\r\nsources:\r\n  - \"[[raw/b]]\"\r\n---\r\n"),
        ("sub/c.pdf", "---\nsource: \"[[c.pdf]]\"\n---\n"),
        ("d.pdf", "Source: raw/d.pdf, page 3\n"),
        (&format!("{DECOMPOSED}.md"), "---\nsource: raw/회의.md\n---\n"),
        (".e.pdf.icloud", "---\nsource: raw/e.pdf\n---\n"),
        (".DS_Store", "---\nsource: https://example.com/raw/a\n---\n"),
    ];
    for (index, (source, page)) in cases.iter().enumerate() {
        vault.write(format!("raw/{source}"), index.to_string());
        vault.write(format!("wiki/{index}.md"), page);
    }
    vault.run("ingest").assert_success();
    assert_eq!(vault.trace("asked"), "");
    for (index, (_, page)) in cases.iter().enumerate() {
        assert_eq!(vault.pushed(&format!("wiki/{index}.md")), *page);
    }
}

#[test]
fn a_registry_from_the_copied_scripts_still_counts() {
    let vault = ingested(&[]);
    vault.write("wiki/.ingested", "# unclobber registry, format 1\nseen\traw/a.txt\n");
    vault.write("raw/a.txt", "A");
    vault.run("ingest").assert_success();
    assert_eq!(vault.trace("asked"), "");
}

#[test]
fn a_page_goes_with_its_source_and_stays_once_that_is_undone() {
    for follows_the_advice in [true, false] {
        let vault = ingested(&[("a.txt", "A\n"), ("b.txt", "B\n")]);
        vault.write("wiki/Both.md", "---\nsources: [raw/a.txt, raw/b.txt]\n---\n");
        vault.sh("echo mine >> wiki/A.md; rm raw/a.txt");
        let edited = vault.read("wiki/A.md");
        let outcome = vault.run("ingest");
        outcome.assert_success().assert_says("removed wiki/A.md");
        assert_eq!(pages(&vault), "B.md\nBoth.md\n");
        assert!(!vault.pushed_files().contains(&"wiki/A.md".into()));

        if follows_the_advice {
            vault.follow(&outcome, "unclobber undo");
        } else {
            vault.unclobber(&["undo"]).assert_success();
        }
        vault
            .run("ingest")
            .assert_success()
            .assert_says("kept, though a source is gone: wiki/A.md");
        assert_eq!(vault.pushed("wiki/A.md"), edited);
    }
}

#[test]
fn a_renamed_source_keeps_its_page() {
    let vault = ingested(&[("a.txt", "A\n"), ("b.txt", "B\n")]);
    vault.sh("echo mine >> wiki/A.md; mkdir raw/old; mv raw/a.txt 'raw/회의 1.txt'; mv raw/b.txt raw/old");
    for _ in 0..2 {
        vault.run("ingest").assert_success();
        assert_eq!(vault.pushed("wiki/A.md"), "---\nsource: raw/회의 1.txt\n---\nA\nmine\n");
        assert_eq!(vault.pushed("wiki/B.md"), "---\nsource: raw/old/b.txt\n---\nB\n");
    }
    assert_eq!(vault.trace("asked"), "");
}

#[test]
fn a_page_that_cites_a_source_which_was_never_there_stays() {
    let vault = ingested(&[("a.txt", "A\n")]);
    for cited in ["raw/*.txt", "raw/typo.pdf"] {
        vault.sh(&format!("echo 'Source: {cited}' > wiki/Mine.md"));
        vault.run("ingest").assert_success();
        assert!(vault.path("wiki/Mine.md").exists(), "{cited}");
    }
}

#[test]
fn an_empty_or_unreadable_folder_of_sources_removes_nothing() {
    let vault = ingested(&[("a.txt", "A\n")]);
    for breakage in [
        "rm raw/a.txt; touch raw/.keep",
        "echo B > raw/b; ln -s /absent raw/disk",
        "rm -r raw",
        "touch raw",
    ] {
        vault.sh(breakage);
        assert_eq!(vault.run("ingest").assert_says("no page was removed").code, 1, "{breakage}");
        assert!(vault.path("wiki/A.md").exists());
    }
}

#[test]
fn a_changed_source_renews_its_page_unless_the_user_has_edited_that() {
    let vault = ingested(&[("a.txt", "A\n"), ("b.txt", "B\n")]);
    vault.sh("echo mine >> wiki/B.md; echo news | tee -a raw/*");
    vault
        .run("ingest")
        .assert_success()
        .assert_says("raw/b.txt changed, but its page has your edits");
    vault.run("ingest").assert_success();
    assert_eq!(vault.trace("asked"), "raw/a.txt\n");
    assert!(
        vault.read("wiki/A.md").ends_with("news\n") && vault.read("wiki/B.md").ends_with("mine\n")
    );
}

#[test]
fn a_new_page_does_not_take_the_place_of_one_with_its_name() {
    let vault = ingested(&[]);
    vault.write("wiki/A.md", "My own page\n");
    vault.write("raw/a.txt", "A\n");
    vault.run("ingest").assert_success();
    assert_eq!(vault.pushed("wiki/A.md"), "My own page\n");
    assert!(vault.pushed("wiki/A 2.md").contains("source: raw/a.txt"));
}

#[test]
fn a_page_from_a_call_that_then_failed_is_not_taken_for_the_users() {
    let vault = ingested(&[]);
    vault.model(&format!("{MODEL}; exit 1"));
    vault.write("raw/a.txt", "A\n");
    assert_eq!(vault.run("ingest").code, 1);
    vault.model(MODEL);
    vault.run("ingest").assert_success();
    vault.write("raw/a.txt", "A\nnews\n");
    vault.run("ingest").assert_success();
    assert!(vault.read("wiki/A.md").ends_with("news\n"));
}

#[test]
fn a_page_that_does_not_follow_its_changed_source_is_named() {
    let vault = ingested(&[("a.txt", "A\n")]);
    vault.write("raw/a.txt", "unreadable\n");
    vault.run("ingest").assert_success().assert_says("raw/a.txt changed, but the model left");
}
