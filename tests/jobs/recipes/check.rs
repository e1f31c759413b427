//! The recipe `vault-check`.

use super::{DECOMPOSED, Vault};

const DOUBLED: &str = "\u{FEFF}# 계획\r\n## 주요 결정\r\n- a\r\n## 링크\r\n- b\r\n## 주요 결정\r\n- c\r\n## 링크\r\n- d\r\n";

#[test]
fn damage_fails_the_job_and_is_reported_and_pushed_untouched() {
    let vault = Vault::with("vault-check");
    vault.run("vault-check").assert_success();
    vault.write("계획.md", DOUBLED);
    assert_eq!(vault.run("vault-check").assert_says("duplicate sections in 계획.md").code, 1);
    assert_eq!([vault.read("계획.md"), vault.pushed("계획.md")], [DOUBLED; 2]);
    for command in vault.pushed("Vault check.md").lines().filter(|it| it.contains("consolidate")) {
        vault.sh(command);
    }
    let mended = vault.run("vault-check");
    assert!(!mended.assert_success().stderr.contains("warning"), "{mended:#?}");
}

#[test]
fn a_note_that_could_hide_a_duplicate_is_warned_of_by_name() {
    let vault = Vault::with("vault-check");
    vault.write("old.md", b"## \xB8\xB5\xC5\xA9\n## \xB8\xB5\xC5\xA9\n");
    vault.write("fence.md", "## A\n```\n## A\n");
    vault.run("vault-check").assert_success();
    let warning = vault.status()["warnings"][0].to_string();
    assert!(
        warning.contains("fence.md (the code fence") && warning.contains("old.md (line 1"),
        "{warning}"
    );
}

#[test]
fn a_vault_that_has_lost_its_notes_is_not_healthy() {
    let vault = Vault::with("vault-check");
    vault.run("vault-check").assert_success();
    vault.sh("rm README.md");
    assert_eq!(vault.run("vault-check").assert_says("holds no note").code, 1);
}

#[test]
fn headings_are_required_only_where_the_user_says() {
    let vault = Vault::new();
    vault.write(format!("{DECOMPOSED}/a.md"), "# A\n");
    vault.init(&["vault-check", "--require", "링크", "--require-in", "회의"]).assert_success();
    let outcome = vault.run("vault-check");
    assert_eq!(outcome.assert_says(&format!("is missing in {DECOMPOSED}/a.md\n")).code, 1);
    vault.write(format!("{DECOMPOSED}/a.md"), "# A\n## 링크:\n");
    vault.run("vault-check").assert_success();
}

#[test]
fn the_canonical_note_must_name_each_work_folder_with_output() {
    let vault = Vault::new();
    for name in ["Atlas", "Atlas 2", "app", "app-v2", DECOMPOSED, "linked it", ".cache"] {
        vault.write(vault.home.join("work").join(name).join("out/report.md"), "done\n");
    }
    vault.sh("mkdir ~/work/idle; touch ~/work/idle/.DS_Store ~/work/idle/empty.md ~/work/file");
    vault.write("Index.md", "- [[atlas 2]]\r\n- _app-v2_, 회의\r\n- [x](work/linked%20it/)\r\n");
    vault.init(&["vault-check", "--canonical", "Index", "--work", "~/work"]).assert_success();
    let work = vault.home.join("work").display().to_string();
    let outcome = vault.run("vault-check");
    assert_eq!(outcome.assert_says(&format!("does not name {work}/Atlas, {work}/app\n")).code, 1);
    assert!(vault.pushed("Vault check.md").contains(&format!("{work}/Atlas\n")));
    vault.sh("echo 'Atlas and app.' >> Index.md");
    vault.run("vault-check").assert_success();
    vault.sh("rm -r ~/work");
    assert_eq!(vault.run("vault-check").assert_says("cannot find ~/work").code, 1);
}
