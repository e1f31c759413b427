//! The Claude Code on this machine: its version, and what it makes of the user's settings.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::setup::hook_file::Source;
use crate::setup::process::{finish, on_path, version_of};
use crate::setup::{Place, Report, Scope, Status};

const KNOWS_ON_FAILURE: &str = "2.1.295";
/// The earliest version whose `claude doctor` is known to run without a terminal.
const HAS_PLAIN_DOCTOR: &str = "2.1.358";

pub fn check(places: &[Place], sources: &[Source], report: &mut Report) {
    let client = on_path("claude");
    let Some((version, client)) = client.and_then(|client| Some((version_of(&client)?, client)))
    else {
        let text = format!("no `claude` on PATH; use Claude Code {KNOWS_ON_FAILURE} or later");
        return report.note("host", text);
    };
    if numbers(&version) < numbers(KNOWS_ON_FAILURE) {
        let text = format!(
            "Claude Code {version} ignores `onFailure`, so a missing or crashed guard lets calls through"
        );
        return report.warn(
            "host",
            text,
            &format!("claude update (to {KNOWS_ON_FAILURE} or later)"),
        );
    }
    report.ok("host", format!("Claude Code {version}"));

    if numbers(&version) >= numbers(HAS_PLAIN_DOCTOR)
        && let Some(source) = sources.iter().find(|source| source.scope == Some(Scope::User))
        && let Ok(settings) = &source.document
    {
        let is_needed = places.iter().any(|place| !place.is_the_projects());
        let status = if is_needed { Status::Fail } else { Status::Warn };
        for mistake in fatal_mistakes(&client, &settings.json).unwrap_or_default() {
            let text = format!("Claude Code skips all of {}: {mistake}", source.name);
            report.problem(status, "host", text, "correct or remove that key");
        }
    }
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

/// One value of the wrong type makes the client skip a whole file, and only the client knows every
/// key. It is shown a copy in a throwaway home, without credentials, so it has nobody to contact.
fn fatal_mistakes(client: &Path, settings: &Value) -> Option<Vec<String>> {
    let mut copy = settings.as_object()?.clone();
    // We judge the hooks ourselves, and can say more about them.
    copy.retain(|key, value| match key.as_str() {
        "hooks" => false,
        "env" => !value.is_object(),
        "apiKeyHelper" => !value.is_string(),
        _ => true,
    });
    let home = tempfile::tempdir().ok()?;
    let file = home.path().join("settings.json");
    std::fs::write(file, Value::from(copy).to_string()).ok()?;
    let mut doctor = Command::new(client);
    doctor
        .arg("doctor")
        .current_dir(&home)
        .env_clear()
        .env("PATH", std::env::var_os("PATH")?)
        .env("HOME", home.path())
        .env("CLAUDE_CONFIG_DIR", home.path())
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    let said = finish(&mut doctor, "").ok()?.stdout;

    let section = said.split("\n\n").find(|section| section.starts_with("Invalid settings\n"))?;
    let start = format!("{}/settings.json › ", home.path().file_name()?.display());
    let is_fatal = |mistake: &&str| {
        !["was skipped", "was removed", "was ignored"]
            .iter()
            .any(|harmless| mistake.contains(harmless))
    };
    let mistakes = section.lines().filter_map(|line| Some(line.split_once(&start)?.1));
    Some(mistakes.filter(is_fatal).map(Into::into).collect())
}
