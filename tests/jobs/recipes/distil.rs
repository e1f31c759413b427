//! The recipe `distil`.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unclobber_testkit::repository_root;

use super::Vault;

/// A brief that lists the notes that there are, and notes that repeat what the model was given.
const MODEL: &str = r#"case $UNCLOBBER_PRODUCES in
    */Brief.md) test ! -e ~/no-brief && ls Conversations ;;
    *) test ! -e ~/no-quota && echo "$input" | grep '^  ' ;;
esac > "$UNCLOBBER_PRODUCES" || { echo 'usage limit reached'; exit 1; }"#;

fn distilling() -> Vault {
    let vault = Vault::with("distil");
    vault.model(MODEL);
    vault
}

/// A session that holds one recorded prompt, with other words and at another time.
fn converse(vault: &Vault, hours_ago: i64, words: &str) {
    let sample = repository_root().join("payloads/transcripts/claude-interjection.jsonl");
    let sample = fs::read_to_string(sample).unwrap();
    let prompt = sample.lines().find(|line| line.contains("Wait.") && line.contains("uuid"));
    let mut prompt: Value = serde_json::from_str(&prompt.unwrap().replace("Wait.", words)).unwrap();
    prompt["timestamp"] = json!(Timestamp::now() - SignedDuration::from_hours(hours_ago));
    prompt["uuid"] = json!(hours_ago.to_string());
    let path = vault.home.join(format!(".claude/projects/p/{hours_ago}.jsonl"));
    vault.write(path, format!("{prompt}\n"));
}

fn todays_note(vault: &Vault) -> String {
    format!("Conversations/{} Claude Code.md", vault.sh("date +%F").trim())
}

#[test]
fn a_weekend_away_is_distilled_without_its_secrets() {
    let vault = distilling();
    vault.run("distil").assert_success();
    vault.pass_time("72h");
    converse(&vault, 80, "On Thursday.");
    converse(&vault, 60, "On Friday, with ghp_hunter2hunter2hunter2.");
    vault.run("distil").assert_success();
    let note = vault.pushed(&todays_note(&vault));
    assert!(note.contains("On Friday") && !note.contains("Thursday"), "{note}");
    assert!(!vault.trace("asked").contains("hunter2"));
}

#[test]
fn more_than_one_context_holds_is_read_in_parts() {
    let vault = distilling();
    (1..4).for_each(|hour| {
        converse(&vault, hour, &format!("{}End {hour}.", "긴 말\\n".repeat(20_000)))
    });
    vault.run("distil").assert_success();
    let note = vault.read(todays_note(&vault));
    assert_eq!(note.matches("긴 말").count(), 60_000);
    assert!(note.starts_with("# Part 1\n") && note.contains("\n# Part 2\n"));
}

#[test]
fn a_source_that_succeeds_late_reaches_the_brief() {
    let vault = distilling();
    converse(&vault, 1, "Decided.");
    vault.sh("touch ~/no-quota");
    assert_eq!(vault.run("distil").assert_says("usage limit reached").code, 1);
    assert!(!vault.pushed("Brief.md").contains("Claude Code"));
    vault.sh("rm ~/no-quota");
    vault.run("distil").assert_success().assert_says("step codex: already done");
    let archived = vault.pushed(&format!("Briefs/{}.md", vault.sh("date +%F").trim()));
    assert!(archived.contains("Claude Code") && archived == vault.pushed("Brief.md"));
}

#[test]
fn the_backup_is_pushed_though_the_brief_fails() {
    let vault = distilling();
    vault.sh("touch ~/no-brief; echo idea > Idea.md");
    assert_eq!(vault.run("distil").code, 1);
    assert_eq!(vault.pushed("Idea.md"), "idea\n");
    assert!(!vault.path("Briefs").exists());
}

#[test]
fn a_source_that_is_empty_or_unreadable_fails_and_the_good_ground_truth_stays() {
    let vault = Vault::new();
    vault.model(MODEL);
    vault.sh("mkdir ~/src; git clone -q . ~/src/app");
    vault.init(&["distil", "--code", "~/src"]).assert_success();
    converse(&vault, 1, "Decided.");
    vault.run("distil").assert_success();
    let good = vault.read("Ground truth.md");
    assert!(good.contains("## app\n\n- 20"), "{good}");
    for (breakage, cause) in [
        ("rm ~/src/app/.git/HEAD", "cannot read the history"),
        ("rm -rf ~/src/app", "holds no git repository"),
        ("rmdir ~/src; touch ~/src", "cannot read"),
        ("rm -r ~/.claude/projects", "transcripts are gone"),
    ] {
        vault.sh(breakage);
        vault.pass_time("24h");
        assert_eq!(vault.run("distil").assert_says(cause).code, 1);
        assert_eq!(vault.read("Ground truth.md"), good);
    }
}

#[test]
fn a_user_without_repositories_gets_no_step_that_must_fail() {
    let vault = Vault::new();
    vault.model(MODEL);
    vault.sh("mv ~/code/project ~/notes");
    vault.unclobber(&["job", "init", "distil", "--dir", "~/notes"]).assert_says("--code");
    vault.run("distil").assert_success();
}
