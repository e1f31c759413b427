//! The built-in jobs, with the real client and a real remote.
#![cfg(feature = "node")]
#![allow(clippy::unwrap_used, reason = "a test that cannot be set up should panic")]

use std::fs;
use std::ops::Deref;
use std::path::Path;

use unclobber_e2e::{Run, Step, bash, meanwhile, read, say, serve, write};
use unclobber_testkit::{Outcome, Sandbox, binary, eventually, lines, repository_root};

/// A guarded machine whose project is the vault `~/notes`, a clone of `~/remote.git`.
struct Vault(Sandbox);

impl Deref for Vault {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Vault {
    fn new() -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.sh("set -e; cd; mkdir bin
            for keeper in systemd-inhibit caffeinate; do
                printf '#!/bin/sh\\n' > bin/$keeper; chmod +x bin/$keeper
            done
            git init -q --bare remote.git; git clone -q remote.git notes; cd notes
            mkdir .obsidian; echo '{}' > .obsidian/app.json
            git add .; git commit -qm start; git push -q");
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
        let sample = repository_root().join("payloads/transcripts").join(sample);
        let now = self.sh("date -u +%FT%H:%M");
        let text = fs::read_to_string(sample).unwrap().replace("2027-01-02T17:36", now.trim());
        self.write(self.home.join(path), text);
    }
}

/// `회의` as macOS spells it.
const DECOMPOSED: &str = "\u{1112}\u{116C}\u{110B}\u{1174}";
const PLAN: &str = "\u{FEFF}# 계획\r\n\r\n## 주요 결정\r\n\r\n- 출시\r\n\r\n## 링크\r\n";

impl Vault {
    /// With every recipe set up, and notes as Windows and macOS save them.
    fn korean() -> Self {
        let vault = Self::new();
        vault.write("계획.md", PLAN);
        vault.write(format!("{DECOMPOSED}/메모.md"), "메모\r\n");
        for recipe in ["vault-check", "distil", "ingest"] {
            vault.unclobber(&["job", "init", recipe, "--dir", "~/notes"]).assert_success();
        }
        vault
    }

    /// A person who types while the model works.
    fn typing(&self) -> Step<'_> {
        meanwhile(|| self.sh(r"printf -- '- 내 생각\r\n' >> 계획.md"))
    }
}

#[test]
fn a_failed_vault_check_is_told_at_the_next_sessions_start() {
    let vault = Vault::korean();
    let damaged = format!("{PLAN}\r\n## **주요 결정**:\r\n\r\n- 연기\r\n");
    vault.write("계획.md", &damaged);
    assert_eq!(vault.run_job("vault-check", []).0.code, 1);
    assert_eq!([vault.read("계획.md"), vault.pushed("계획.md")], [&*damaged; 2]);

    let report = vault.pushed("Vault check.md");
    let mend = report.lines().find(|line| line.contains("consolidate")).unwrap();
    let session = unclobber_e2e::Client::new(&vault).run([bash(mend), say("Merged.")]);
    let told = session.user_messages().concat();
    assert!(
        told.contains("job vault-check failed: step report: duplicate sections in 계획.md"),
        "{told}"
    );
    vault.run_job("vault-check", []).0.assert_success();
    assert_eq!(vault.pushed("계획.md"), PLAN.replace("출시\r\n", "출시\r\n\r\n- 연기\r\n"));
}

#[test]
fn distilling_survives_a_model_that_only_claims_success() {
    let vault = Vault::korean();
    vault.add_transcript("claude.jsonl", ".claude/projects/p/s.jsonl");
    vault.add_transcript("codex-0.177.jsonl", ".codex/sessions/rollout.jsonl");
    let (today, brief) = (vault.today(), vault.write("Brief.md", lines(60)));
    let note = |host| format!("Conversations/{today} {host}.md");

    let (first, run) = vault.run_job(
        "distil",
        [
            write(&vault.path(note("Claude Code")), "- 노트를 줄였다.\n"),
            vault.typing(),
            say("Written."),
            say("I have written the Codex note."),
            read(&brief),
            write(&brief, "## 완료\n\n- 하나\n"),
            say("Written."),
        ],
    );
    first.assert_says("step codex: exited with 1").assert_says("did not write");
    assert_eq!(first.assert_says("replaced text of yours in").code, 1);
    assert!(run.calls.iter().all(|call| !call.is_error), "{:#?}", run.calls);
    for told in ["Shorten the note.", "The folder is empty.", "Do not guess"] {
        assert!(run.context.contains(told), "the model was not told {told:?}");
    }
    let facts = format!("As of {today}\n\n## project\n\n- {today} start\n");
    assert_eq!(vault.pushed("Ground truth.md"), facts);
    assert_eq!(vault.pushed("계획.md"), format!("{PLAN}- 내 생각\r\n"));

    let (retry, run) = vault.run_job(
        "distil",
        [
            write(&vault.path(note("Codex")), "- 비었다.\n"),
            say("Written."),
            read(&brief),
            write(&brief, "## 완료\n\n- 둘\n"),
            say("Written."),
        ],
    );
    retry.assert_success();
    assert!(!run.context.contains("Shorten the note.") && run.context.contains(&note("Codex")));
    assert_eq!(vault.pushed(&format!("Briefs/{today}.md")), "## 완료\n\n- 둘\n");
    assert_eq!(vault.sh("find ~/.claude/projects -name '*.jsonl'").lines().count(), 1);
}

#[test]
fn ingest_keeps_to_the_wiki_with_the_guards_and_without() {
    let vault = Vault::korean();
    let decomposed = vault.write(format!("raw/{DECOMPOSED}.txt"), "\u{FEFF}사실\r\n");
    vault.write("raw/읽을 수 없음.txt", "?\n");
    vault.write("raw/내 것.txt", "사실\n");
    let own = "\u{FEFF}---\r\nSources:\r\n  - \"[[raw/내 것.txt]]\"\r\n---\r\n손으로 쓴 글\r\n";
    vault.write("wiki/내 것.md", own);
    let page = |name: &str| {
        write(
            &vault.path(format!("wiki/{name}.md")),
            &format!("---\nsource: raw/{name}.txt\n---\n"),
        )
    };
    let strays = || ["raw/new.txt", "Index.md"].map(|name| write(&vault.path(name), "mine\n"));

    let script = strays().into_iter().chain([
        read(&decomposed),
        vault.typing(),
        page("회의"),
        say("Two pages."),
    ]);
    let (outcome, run) = vault.run_job("ingest", script);
    run.calls[0].assert_denied("zone");
    run.calls[1].assert_denied("zone");
    assert!(!run.context.contains("내 것"), "{}", run.context);
    assert_eq!(
        outcome.assert_says("blocked: [zone]").assert_says("1 of 2 new files got a page").code,
        1
    );
    assert!(vault.pushed("wiki/회의.md").contains("source: raw/회의.txt"));
    assert_eq!(
        [vault.pushed("wiki/내 것.md"), vault.pushed("계획.md")],
        [own.into(), format!("{PLAN}- 내 생각\r\n")]
    );

    vault.unclobber(&["uninstall"]).assert_success();
    vault.write("raw/새 글.txt", "새 사실\n");
    let (retry, run) =
        vault.run_job("ingest", strays().into_iter().chain([page("새 글"), say("Done.")]));
    retry.assert_success();
    assert_eq!(run.calls.iter().map(|call| call.is_error).collect::<Vec<_>>(), [true, true, false]);
    assert!(!vault.path("raw/new.txt").exists() && !vault.path("Index.md").exists());
}

#[test]
fn the_orders_job_takes_a_dropped_note_to_a_branch() {
    let vault = Vault::korean();
    let project = vault.repo(DECOMPOSED);
    vault.unclobber(&["job", "init", "orders", "--dir", "~/notes"]).assert_success();
    vault.write(vault.home.join("Sync/inbox/생각.md"), "\u{FEFF}회의: 인사말을 추가\r\n");
    let order = || vault.unclobber(&["order", "list", "--json"]).json()[0].take();
    eventually(|| vault.run_job("orders", []).0.assert_success().code == 0 && !order().is_null());
    vault.in_terminal(&["order", "approve", order()["id"].as_str().unwrap()]).assert_success();

    vault.sh("printf '#!/bin/sh\nexit 1' > ~/bin/claude; chmod +x ~/bin/claude");
    assert_eq!(vault.run_job("orders", []).0.code, 1);
    vault.sh("rm ~/bin/claude");
    vault.in_terminal(&["order", "approve", order()["id"].as_str().unwrap()]).assert_success();
    let model = [write(Path::new("인사.txt"), "안녕\n"), vault.typing(), say("Done.")];
    vault.run_job("orders", model).0.assert_success();
    let branch = order()["branch"].take();
    assert_eq!(
        vault.sh_in(&project, &format!("git show {}:인사.txt", branch.as_str().unwrap())),
        "안녕\n"
    );
}

const CLAUDE: &[&str] =
    &["run", "--", "claude", "-p", "Tidy up.", "--allowedTools", "Bash,Read,Write"];

#[test]
fn run_shows_the_block_that_the_client_hides() {
    let vault = Vault::new();
    let note = vault.commit("Plan.md", lines(40));
    let (outcome, _) = vault.run(CLAUDE, [read(&note), write(&note, "tidy\n"), say("All tidy!")]);
    assert_eq!((outcome.code, &*outcome.stdout), (0, "All tidy!\n"));
    outcome.assert_says(&format!("blocked: [shrink] Write {}", note.display()));
}

#[test]
fn run_accepts_a_loss_that_was_confirmed_under_it() {
    let vault = Vault::new();
    let note = vault.write("Plan.md", lines(40));
    let confirm = bash("unclobber confirm Plan.md --reason 'The user asked for one line'");
    let (outcome, _) = vault.run(CLAUDE, [read(&note), confirm, write(&note, "tidy\n")]);
    assert_eq!((outcome.code, &*vault.read(note)), (0, "tidy\n"), "{outcome:#?}");
}

#[test]
fn run_reports_once_a_loss_that_the_hooks_could_only_measure() {
    let vault = Vault::new();
    vault.write("Plan.md", lines(40));
    vault.sh("echo ': > Plan.md' > ~/bin/tidy; chmod +x ~/bin/tidy");
    let (outcome, _) = vault.run(CLAUDE, [bash("tidy"), say("All tidy!")]);
    assert_eq!(outcome.assert_says("[loss]").assert_says("; 1 finding;").code, 90);
    vault.sh(outcome.stderr.split('`').find(|part| part.starts_with("unclobber restore")).unwrap());
    assert_eq!(vault.read("Plan.md"), lines(40));
}

#[test]
fn a_timeout_ends_the_client_and_the_command_that_it_started() {
    let vault = Vault::new();
    vault.user_config(
        "[[job]]\nname = 'slow'\ndir = '~/notes'\n[[job.step]]\nname = 's'\ntimeout = '10s'\n\
         run = 'claude -p Wait. --allowedTools Bash'",
    );
    let (outcome, _) = vault.run_job("slow", [bash("sh -c 'echo $$ > pid; exec sleep 100'")]);
    assert_eq!(outcome.assert_says("timed out after 10s").code, 1);
    assert_eq!(vault.sh("test -s pid && { ps -o stat= -p $(cat pid) | grep -v Z || true; }"), "");
}
