//! The jobs in `examples/`, as they are, with the real client and a real remote.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::fs;
use std::ops::Deref;

use unclobber_e2e::{Run, Step, bash, read, say, serve, write};
use unclobber_testkit::{Outcome, Sandbox, binary, lines, repository_root};

/// A guarded machine whose project is the vault `~/notes`, a clone of `~/remote.git`.
struct Vault(Sandbox);

impl Deref for Vault {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Vault {
    fn with_recipe(name: &str) -> Self {
        let mut sandbox = Sandbox::new();
        let recipe = unclobber_base::quote::path(&repository_root().join("examples").join(name));
        sandbox.sh(&format!(
            "set -e; cd; mkdir -p .config/unclobber bin; cp {recipe}/* .config/unclobber
            for keeper in systemd-inhibit caffeinate; do
                printf '#!/bin/sh\\n' > bin/$keeper; chmod +x bin/$keeper
            done
            git init -q --bare remote.git; git clone -q remote.git notes; cd notes
            mkdir .obsidian; echo '{{}}' > .obsidian/app.json
            git add .; git commit -qm start; git push -q"
        ));
        sandbox.project = sandbox.home.join("notes");
        sandbox.unclobber(&["install"]).assert_success();
        Self(sandbox)
    }

    /// `--force`, so that the hour of the test does not matter. It still skips the finished steps.
    fn run_job<'a>(&self, name: &str, model: impl IntoIterator<Item = Step<'a>>) -> (Outcome, Run) {
        self.run(&["job", "run", name, "--force"], model)
    }

    fn run<'a>(&self, args: &[&str], model: impl IntoIterator<Item = Step<'a>>) -> (Outcome, Run) {
        let (outcome, run) = serve(model, |mock| {
            let mut command = self.command("sh");
            command.args(["-c", r#"PATH=~/bin:$PATH exec "$0" "$@""#]).arg(binary("unclobber"));
            Outcome::of(command.args(args).envs(mock.environment(self)), "")
        });
        assert_eq!(run.unplayed, 0, "{outcome:#?}");
        (outcome, run)
    }

    fn pushed(&self, file: &str) -> String {
        self.sh(&format!("git -C ~/remote.git show 'main:{file}'"))
    }

    fn today(&self) -> String {
        self.sh("date +%F").trim().to_owned()
    }

    /// Dates a recorded transcript now, and puts it where its host would.
    fn add_transcript(&self, sample: &str, path: &str) {
        let sample = repository_root().join("crates/transcript/samples").join(sample);
        let now = self.sh("date -u +%FT%H:%M");
        let text = fs::read_to_string(sample).unwrap().replace("2027-01-02T17:36", now.trim());
        self.write(self.home.join(path), text);
    }
}

#[test]
fn the_vault_check_reports_damage_without_touching_it_and_still_pushes() {
    let vault = Vault::with_recipe("vault-check");
    let damaged = "# App\n\n## Key Decisions\n\n- a\n\n## Links\n\n## Key Decisions\n\n- b\n";
    vault.write("Projects/App.md", damaged);
    vault.write("Projects/Bare.md", "# Bare\n\n## Links\n");

    assert_eq!(vault.run_job("vault-check", []).0.code, 1);
    let report = vault.pushed("Vault check.md");
    assert!(report.contains("App.md") && report.contains("Bare.md"), "{report}");
    assert_eq!([vault.read("Projects/App.md"), vault.pushed("Projects/App.md")], [damaged; 2]);

    vault.sh("unclobber section consolidate Projects/App.md --heading 'Key Decisions'");
    assert_eq!(vault.run_job("vault-check", []).0.code, 1, "a section is still missing");
    vault.write("Projects/Bare.md", "# Bare\n\n## Key Decisions\n\n## Links\n");
    vault.run_job("vault-check", []).0.assert_success();
    assert!(!vault.pushed("Vault check.md").contains(".md"));
    assert_eq!(vault.pushed("Projects/App.md").matches("Key Decisions").count(), 1);
}

#[test]
fn distilling_survives_a_model_that_only_claims_success() {
    let vault = Vault::with_recipe("distil");
    vault.add_transcript("claude.jsonl", ".claude/projects/p/s.jsonl");
    vault.add_transcript("codex-0.177.jsonl", ".codex/sessions/rollout.jsonl");
    let (today, brief) = (vault.today(), vault.commit("Brief.md", lines(60)));
    let note = |host| format!("Conversations/{today} {host}.md");

    let (first, run) = vault.run_job(
        "distil",
        [
            write(&vault.path(note("Claude Code")), "- The note was shortened.\n"),
            say("Written."),
            say("I have written the Codex note."),
            read(&brief),
            write(&brief, "## Done\n\n- A note was shortened.\n"),
            say("Written."),
        ],
    );
    assert_eq!(first.assert_says("step codex: did not write").code, 1);
    assert!(run.calls.iter().all(|call| !call.is_error), "{:#?}", run.calls);
    for told in ["Shorten the note.", "The folder is empty.", "Do not guess"] {
        assert!(run.context.contains(told), "the model was not told {told:?}");
    }
    assert_eq!(vault.pushed(&format!("Briefs/{today}.md")), "## Done\n\n- A note was shortened.\n");
    let facts = format!("As of {today}\n\n## project\n\n- {today} start\n");
    assert_eq!(vault.pushed("Ground truth.md"), facts);

    let (retry, run) =
        vault.run_job("distil", [write(&vault.path(note("Codex")), "- Empty.\n"), say("Written.")]);
    retry.assert_success();
    assert!(!run.context.contains("Shorten the note.") && !run.context.contains("morning brief"));
    assert_eq!(vault.pushed(&note("Codex")), "- Empty.\n");
    assert_eq!(vault.sh("find ~/.claude/projects -name '*.jsonl'").lines().count(), 1);
}

#[test]
fn the_last_good_ground_truth_and_brief_outlast_a_bad_night() {
    let vault = Vault::with_recipe("distil");
    vault.commit("Ground truth.md", "As of 2020-01-01\n");
    vault.commit("Brief.md", "Yesterday's brief\n");
    vault.sh("mkdir -p ~/code/broken/.git");
    let (outcome, _) = vault.run_job("distil", [say("The brief is ready.")]);
    assert_eq!(
        outcome.assert_says("Ground truth.md is stale").assert_says("Brief.md is stale").code,
        1
    );
    assert_eq!(vault.read("Ground truth.md"), "As of 2020-01-01\n");
    assert!(!vault.path("Briefs").exists(), "yesterday's brief was archived as today's");
}

#[test]
fn ingest_takes_three_at_a_time_keeps_to_its_zone_and_lists_orphans() {
    let vault = Vault::with_recipe("ingest");
    vault.sh("cp ~/.config/unclobber/project.toml .unclobber.toml");
    for name in ["a", "b", "c d", "é", "z"] {
        vault.write(format!("raw/{name}.txt"), "facts\n");
    }
    vault.commit("wiki/Old.md", "---\nsource: raw/gone.txt\n---\n");
    vault.commit("wiki/Quoted.md", "---\r\nsource: \"raw/c d.txt\"\r\n---\r\n");
    vault.commit("wiki/Web.md", "---\nsource: https://example.com/a\n---\n");
    let page = |name: &str| {
        write(
            &vault.path(format!("wiki/{name}.md")),
            &format!("---\nsource: raw/{name}.txt\n---\n"),
        )
    };

    let (outcome, run) = vault.run_job(
        "ingest",
        [
            page("a"),
            page("b"),
            page("c d"),
            write(&vault.path("raw/new.txt"), "mine\n"),
            write(&vault.path("Index.md"), "mine\n"),
            say("Three pages."),
            page("é"),
            say("Two pages."),
        ],
    );
    run.calls[3].assert_denied("zone");
    run.calls[4].assert_denied("zone");
    assert!(run.context.contains("raw/a.txt\nraw/b.txt\nraw/c d.txt\n\n"), "{}", run.context);
    outcome.assert_says("blocked: [zone]").assert_says("needed approval: [zone]");
    assert_eq!(outcome.assert_says("4 of 5 new files got a page").code, 1);
    let output = vault.sh("cat ~/.local/state/unclobber/jobs/ingest/output/*-pages.log");
    assert!(output.contains("[3/5] raw/c d.txt\n") && output.contains("raw/z.txt got no page"));
    assert!(!vault.path("raw/new.txt").exists() && !vault.path("Index.md").exists());
    assert!(vault.pushed("wiki/é.md").contains("source: raw/é.txt"));

    let (retry, run) = vault.run_job("ingest", []);
    assert!(retry.code == 0 && run.requests.is_empty(), "{retry:#?}");
    assert_eq!(
        vault.pushed("wiki/Missing sources.md").split_once('\n').unwrap().1,
        "- [[wiki/Old]] came from raw/gone.txt, which is gone\n- raw/z.txt has no page\n"
    );
}

#[test]
fn what_another_device_pushed_is_merged_and_a_conflict_is_undone() {
    let vault = Vault::with_recipe("vault-check");
    vault.write("Projects/App.md", "## Key Decisions\n\n## Links\n");
    vault.write("Plan.md", lines(40));
    vault.write("Old.md", lines(40));
    vault.sh("git add .; git commit -qm notes; git push -q; git clone -q ~/remote.git ~/phone");
    let push = |change| {
        vault.sh(&format!("cd ~/phone; git pull -q; {change}; git commit -qam m; git push -q"))
    };
    push("echo short > Plan.md; rm Old.md");
    vault.run_job("vault-check", []).0.assert_success();
    assert_eq!(vault.read("Plan.md"), "short\n");

    push("echo theirs > Plan.md");
    vault.write("Plan.md", "short\nmine\n");
    assert_eq!(vault.run_job("vault-check", []).0.assert_says("Merge by hand").code, 1);
    assert_eq!(vault.read("Plan.md"), "short\nmine\n");
}

#[test]
fn distilling_needs_no_repositories() {
    let vault = Vault::with_recipe("distil");
    vault.sh("rm -rf ~/code");
    let brief = [write(&vault.path("Brief.md"), "Nothing.\n"), say("Written.")];
    vault.run_job("distil", brief).0.assert_success();
}

const CLAUDE: &[&str] =
    &["run", "--", "claude", "-p", "Tidy up.", "--allowedTools", "Bash,Read,Write"];

#[test]
fn run_shows_the_block_that_the_client_hides() {
    let vault = Vault::with_recipe("vault-check");
    let note = vault.commit("Plan.md", lines(40));
    let (outcome, _) = vault.run(CLAUDE, [read(&note), write(&note, "tidy\n"), say("All tidy!")]);
    assert_eq!((outcome.code, &*outcome.stdout), (0, "All tidy!\n"));
    outcome.assert_says(&format!("blocked: [shrink] Write {}", note.display()));
}

#[test]
fn run_accepts_a_loss_that_was_confirmed_under_it() {
    let vault = Vault::with_recipe("vault-check");
    let note = vault.write("Plan.md", lines(40));
    let confirm = bash("unclobber confirm Plan.md --reason 'The user asked for one line'");
    let (outcome, _) = vault.run(CLAUDE, [read(&note), confirm, write(&note, "tidy\n")]);
    assert_eq!((outcome.code, &*vault.read(note)), (0, "tidy\n"), "{outcome:#?}");
}

#[test]
fn run_reports_once_a_loss_that_the_hooks_could_only_measure() {
    let vault = Vault::with_recipe("vault-check");
    vault.write("Plan.md", lines(40));
    vault.sh("echo ': > Plan.md' > ~/bin/tidy; chmod +x ~/bin/tidy");
    let (outcome, _) = vault.run(CLAUDE, [bash("tidy"), say("All tidy!")]);
    assert_eq!(outcome.assert_says("[loss]").assert_says("; 1 finding;").code, 90);
    vault.sh(outcome.stderr.split('`').find(|part| part.starts_with("unclobber restore")).unwrap());
    assert_eq!(vault.read("Plan.md"), lines(40));
}

#[test]
fn a_timeout_ends_the_client_and_the_command_that_it_started() {
    let vault = Vault::with_recipe("vault-check");
    vault.user_config(
        "[[job]]\nname = 'slow'\ndir = '~/notes'\n[[job.step]]\nname = 's'\ntimeout = '10s'\n\
         run = 'claude -p Wait. --allowedTools Bash'",
    );
    let (outcome, _) = vault.run_job("slow", [bash("sh -c 'echo $$ > pid; exec sleep 100'")]);
    assert_eq!(outcome.assert_says("timed out after 10s").code, 1);
    assert_eq!(vault.sh("test -s pid && { ps -o stat= -p $(cat pid) | grep -v Z || true; }"), "");
}
