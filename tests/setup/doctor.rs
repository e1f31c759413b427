use std::time::{Duration, SystemTime};

use serde_json::json;
use unclobber_testkit::Outcome;

use super::*;

fn installed() -> Sandbox {
    let sandbox = machine();
    sandbox.unclobber(&["install"]).assert_success();
    sandbox
}

/// Asserts that doctor has this finding, and the exit code that goes with it. Returns the fix.
#[track_caller]
pub fn finds(sandbox: &Sandbox, status: &str, text: &str) -> String {
    let outcome = sandbox.unclobber(&["doctor", "--json"]);
    let report = outcome.json();
    let is_it = |finding: &&Value| {
        let said = format!("{} {}", finding["text"].as_str().unwrap(), finding["details"]);
        finding["status"] == status && said.contains(text)
    };
    let finding = report["findings"].as_array().unwrap().iter().find(is_it);
    let finding = finding.unwrap_or_else(|| panic!("no {status} {text:?} in {report:#}"));
    assert_eq!(outcome.code, i32::from(status == "fail"), "{report:#}");
    assert_eq!(report["protected"], status != "fail");
    assert_eq!(finding["fix"].is_string(), matches!(status, "warn" | "fail"));
    finding["fix"].as_str().unwrap_or_default().to_owned()
}

#[track_caller]
fn mends(sandbox: &Sandbox, fix: &str) {
    let args: Vec<_> = fix.strip_prefix("unclobber ").unwrap().split(' ').collect();
    sandbox.unclobber(&args).assert_success();
    sandbox.unclobber(&["doctor"]).assert_success().assert_says("\nProtected.\n");
}

fn shrink_handler(settings: &mut Value) -> &mut Value {
    &mut settings["hooks"]["PreToolUse"][0]["hooks"][1]
}

fn set_shrink_command(sandbox: &Sandbox, command: &str) {
    change_json(&user_settings(sandbox), |json| shrink_handler(json)["command"] = json!(command));
}

#[test]
fn a_new_machine_is_told_to_install() {
    let sandbox = machine();
    mends(&sandbox, &finds(&sandbox, "fail", "not registered"));
}

#[test]
fn its_probes_leave_no_trace_and_do_not_count_as_the_host() {
    let sandbox = installed();
    sandbox.unclobber(&["doctor"]).assert_success();
    sandbox.pipe(SHRINK, r#"{"tool_name":"Bash","tool_input":{"command":"ls"}}"#).assert_silent();
    finds(&sandbox, "note", "has not called the guards yet");
    assert!(sandbox.log().is_empty());
    assert_eq!(fs::read_dir(sandbox.root.join("tmp")).unwrap().count(), 0);

    sandbox.session("real");
    finds(&sandbox, "ok", "last called guard-repo-drift just now");
    finds(&sandbox, "note", "has not called guard-repo-boundary yet");
}

#[test]
fn a_session_that_never_called_the_guards_is_pointed_out() {
    let sandbox = installed();
    let settings = fs::File::open(user_settings(&sandbox)).unwrap();
    settings.set_modified(SystemTime::now() - Duration::from_secs(600)).unwrap();
    sandbox.write(sandbox.home.join(".claude/projects/-p/session.jsonl"), "{}\n");
    finds(&sandbox, "warn", "never called the guards");

    sandbox.session("later");
    sandbox.unclobber(&["doctor"]).assert_says("\nProtected.\n");
}

#[test]
fn an_altered_entry_is_found_and_its_fix_works() {
    type Change = fn(&mut Value);
    let cases: [(Change, &str, &str); 10] = [
        (|json| json["hooks"]["UserPromptSubmit"] = json!([]), "warn", "on UserPromptSubmit"),
        (|json| json["hooks"]["Stop"] = json!([]), "fail", "guard-repo-drift on Stop"),
        (|json| json["hooks"]["PreToolUse"][0]["matcher"] = json!("Write"), "fail", "`matcher`"),
        (|json| shrink_handler(json)["async"] = json!(true), "fail", "can block nothing"),
        (|json| shrink_handler(json)["if"] = json!("Write(*.md)"), "fail", "misses calls"),
        (|json| shrink_handler(json)["timeout"] = json!(1), "warn", "too short"),
        (|json| shrink_handler(json)["onFailure"] = json!("continue"), "warn", "`onFailure`"),
        (
            |json| shrink_handler(json)["command"] = json!(format!("/gone/{SHRINK}")),
            "fail",
            "is missing",
        ),
        (
            |json| shrink_handler(json)["command"] = json!(format!("bin/{SHRINK}")),
            "fail",
            "relative",
        ),
        (|json| json["permissions"] = json!({}), "warn", "unclobber confirm"),
    ];
    let sandbox = installed();
    for (change, status, text) in cases {
        change_json(&user_settings(&sandbox), change);
        mends(&sandbox, &finds(&sandbox, status, text));
    }
}

#[test]
fn a_guard_that_does_not_work_is_found_by_running_it() {
    let sandbox = installed();
    let fake = sandbox.home.join("bin").join(SHRINK);
    set_shrink_command(&sandbox, &format!("~/bin/{SHRINK}"));
    let outdated =
        format!("[ \"$1\" ] && echo {SHRINK} 0.0.1 || exec '{}'", binary(SHRINK).display());
    for (body, status, text) in [
        ("exit 0", "fail", "missed 3 lines written over 30"),
        ("echo no room >&2; exit 2", "fail", "failed on a harmless call: no room"),
        (&outdated, "warn", "is version 0.0.1"),
    ] {
        script(&sandbox, &fake, body);
        finds(&sandbox, status, text);
    }
    fs::set_permissions(&fake, fs::Permissions::from_mode(0o644)).unwrap();
    finds(&sandbox, "fail", "ermission denied");
}

#[test]
fn a_folders_name_stays_text_in_the_command_that_is_tried() {
    let sandbox = installed();
    let folder = sandbox.path("it's $(echo not) \"here\"");
    copy_programs(&sandbox, &folder);
    set_shrink_command(&sandbox, &format!("\"$CLAUDE_PROJECT_DIR\"/{SHRINK}"));
    let mut doctor = sandbox.command(binary("unclobber"));
    Outcome::of(doctor.arg("doctor").current_dir(&folder), "").assert_success();
}

#[test]
fn a_program_that_came_with_the_project_is_not_run() {
    let sandbox = installed();
    let (planted, marker) = (sandbox.path(DRIFT), sandbox.path("ran"));
    script(&sandbox, &planted, &format!("touch '{}'", marker.display()));
    let handler = json!({ "type": "command", "command": format!("$CLAUDE_PROJECT_DIR/{DRIFT}") });
    let settings = json!({ "hooks": { "Stop": [{ "hooks": [handler] }] } });
    sandbox.write(".claude/settings.json", settings.to_string());
    finds(&sandbox, "fail", "was not tried");
    assert!(!marker.exists());
}

#[test]
fn hooks_switched_off_in_any_file_are_found() {
    for file in
        ["../../.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"]
    {
        let sandbox = machine();
        sandbox.write(file, r#"{"disableAllHooks": true}"#);
        sandbox.unclobber(&["install"]).assert_success();
        finds(&sandbox, "fail", "sets `disableAllHooks`");
    }
}

#[test]
fn from_a_subfolder_the_local_file_of_the_git_root_counts() {
    let sandbox = installed();
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    let file = sandbox.write("src/main.rs", "");
    let mut doctor = sandbox.command(binary("unclobber"));
    doctor.arg("doctor").current_dir(file.parent().unwrap());
    Outcome::of(&mut doctor, "").assert_says("disableAllHooks").assert().code(1);
}

#[test]
fn someone_elses_invalid_entry_matters_where_it_takes_ours_down() {
    let sandbox = installed();
    for (event, status) in [("Stop", "warn"), ("PreToolUse", "fail")] {
        change_json(&user_settings(&sandbox), |json| {
            let broken = json!({ "hooks": [{ "type": "command" }] });
            json["hooks"][event].as_array_mut().unwrap().push(broken);
        });
        finds(&sandbox, status, &format!("`hooks.{event}[1]` has a hook without a `command`"));
    }
    sandbox.write(user_settings(&sandbox), "{,}");
    sandbox.unclobber(&["doctor"]).assert_says("it is not JSON").assert().code(1);
    let fix = finds(&sandbox, "fail", "the guards are not registered");
    assert!(fix.starts_with("correct ~/.claude/settings.json, and then"), "{fix}");
}

#[test]
fn double_registration_is_a_warning() {
    let sandbox = installed();
    sandbox.unclobber(&["install", "--scope", "local"]).assert_success();
    mends(&sandbox, &finds(&sandbox, "warn", "registered twice"));
}

#[test]
fn a_host_without_on_failure_is_a_warning() {
    let sandbox = installed();
    set_host_version(&sandbox, "2.1.200");
    finds(&sandbox, "warn", "2.1.200 ignores `onFailure`");
    set_host_version(&sandbox, "2.10.0");
    finds(&sandbox, "ok", "Claude Code 2.10.0");
}

#[test]
fn a_broken_configuration_is_shown_with_its_position() {
    let sandbox = installed();
    sandbox.write(".unclobber.toml", "[paths]\nscrach = []\n");
    finds(&sandbox, "fail", "~/code/project/.unclobber.toml: line 2, column 1");
    sandbox.write(".unclobber.toml", "levels.shrink = 'off'\n");
    finds(&sandbox, "warn", ".unclobber.toml is not accepted");
    sandbox.accept(".unclobber.toml");
    finds(&sandbox, "note", "set to warn or off: shrink");
}

#[test]
fn state_that_cannot_be_written_is_a_failure() {
    let sandbox = installed();
    sandbox.write(sandbox.state_dir(), "a file in the way");
    finds(&sandbox, "fail", "cannot write in ~/.local/state/unclobber");
}

#[test]
fn a_job_that_left_a_stale_file_is_a_warning_until_it_succeeds() {
    let sandbox = installed();
    sandbox.user_config(
        "[[job]]\nname = 'nightly'\ndir = '~/code/project'\n\
         [[job.step]]\nname = 'brief'\nrun = 'cp source Brief.md'\nproduces = 'Brief.md'\n",
    );
    finds(&sandbox, "note", "nightly has not succeeded yet");
    sandbox.unclobber(&["job", "run", "nightly"]).assert().code(1);
    let fix = finds(&sandbox, "warn", "Brief.md (never produced)");
    sandbox.write("source", "news\n");
    mends(&sandbox, &fix);
    finds(&sandbox, "ok", "nightly last succeeded");
}

#[test]
fn the_fix_for_a_held_job_gets_past_the_hold() {
    let sandbox = installed();
    sandbox.user_config(
        "[[job]]\nname = 'n'\ndir = '~/code/project'\nstep = [{ name = 's', run = 'rm -f draft.md' }]",
    );
    sandbox.write("draft.md", unclobber_testkit::lines(30));
    sandbox.unclobber(&["job", "run", "n"]).assert().code(90);
    sandbox.unclobber(&["doctor"]).assert_says("\n                - held until tomorrow");
    mends(&sandbox, &finds(&sandbox, "warn", "held until tomorrow"));
}
