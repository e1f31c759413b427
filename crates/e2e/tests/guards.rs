//! The guards in the real client, registered by `unclobber install`.
#![cfg(feature = "node")]

use serde_json::json;
use unclobber_e2e::*;
use unclobber_testkit::{Sandbox, lines};

#[test]
fn each_guard_blocks_and_the_user_and_the_log_are_told() {
    let mut sandbox = Sandbox::new();
    let (vault, sibling) = (sandbox.vault(), sandbox.repo("sibling"));
    let notes = sandbox.commit("notes.md", lines(30));
    let note = sandbox.write(vault.join("Plan.md"), "# Plan\n\n## Key Decisions\n\n- first\n");
    let run = Client::guarded(&sandbox).run([
        read(&notes),
        write(&notes, &lines(3)),
        write(&sibling.join("stray.md"), "stray\n"),
        read(&note),
        edit(&note, "- first\n", "- first\n\n## Key Decisions\n\n- second\n"),
        bash("python3 -c \"open('..' + '/sibling/README.md', 'a').write('stray')\""),
    ]);

    run.calls[1].assert_denied("shrink");
    run.calls[2].assert_denied("outside");
    run.calls[4].assert_denied("duplicate-heading");
    run.calls[5].assert_notice("drift").assert_told("README.md");
    assert_eq!(sandbox.read(notes), lines(30));
    assert!(!sibling.join("stray.md").exists() && !sandbox.read(note).contains("second"));

    let rules = ["shrink", "outside", "duplicate-heading", "drift"];
    let logged: Vec<_> = sandbox.log().iter().map(|entry| entry["rule"].clone()).collect();
    assert_eq!(logged, rules);
    let messages = run.user_messages().concat();
    assert!(rules.iter().all(|rule| messages.contains(&format!("[{rule}]"))), "{messages}");
}

#[test]
fn ordinary_work_passes_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.repo("sibling");
    sandbox.commit(".gitignore", "build/\n");
    let notes = sandbox.commit("notes.md", lines(30));
    let mentioned = sandbox.commit("mentioned.md", lines(5));
    let shown = sandbox.commit("shown.md", lines(8));
    sandbox.write("dirty.md", "the user's own draft\n");
    let new = sandbox.path("src/new.py");
    let reworded = |count| lines(count).replace("entry 2 holds", "item two reveals");
    let run = Client::guarded(&sandbox).prompt("Improve @mentioned.md").run([
        write(&mentioned, &reworded(6)),
        read(&notes),
        edit(&notes, "entry 30 holds fact30 about topic30\n", ""),
        write(&notes, &reworded(35)),
        bash("cat shown.md"),
        write(&shown, &reworded(9)),
        write(&new, &lines(40)),
        write(&new, "print('short')\n"),
        bash("mkdir -p build && python3 src/new.py > build/out.txt 2>/dev/null && rm -rf build"),
        bash("echo scratch > \"$(mktemp -d)/out\"; sed -n 1,3p notes.md | awk '$2 > 1'"),
        bash(
            "git add src && git commit -qm \"$(cat <<'EOF'\nDon't rm -rf > /etc/x (ever\nEOF\n)\"",
        ),
        bash("git checkout -- shown.md && touch dirty.md && git switch -qc topic"),
        bash("cd src && mv new.py main.py"),
        subagent([read(&notes), write(&notes, &reworded(36))]),
        prompt("/compact"),
        prompt("Go on."),
        read(&notes),
        write(&notes, &reworded(37)),
    ]);
    run.assert_silent();
    assert_eq!(sandbox.read(notes), reworded(37));
    assert_eq!(sandbox.log(), [json!(null); 0]);
}

#[test]
fn the_hosts_plan_and_memory_folders_are_writable() {
    let sandbox = Sandbox::new();
    let slug = sandbox.project.to_string_lossy().replace(|c: char| !c.is_alphanumeric(), "-");
    let files = ["plans/plan.md", &format!("projects/{slug}/memory/MEMORY.md")]
        .map(|file| sandbox.home.join(".claude").join(file));
    let client = Client::guarded(&sandbox).approving();
    client.run(files.iter().map(|file| write(file, "# Notes\n"))).assert_silent();
    assert!(files.iter().all(|file| file.exists()));
}

#[test]
fn confirm_works_as_advised_with_no_permission_but_the_installed_one() {
    let mut sandbox = Sandbox::new();
    // The binaries are not on PATH, so the advice rests on what SessionStart exports.
    sandbox.vars.push(("PATH".into(), "/usr/bin:/bin".into()));
    let notes = sandbox.commit("my notes.md", lines(30));
    let run = Client::guarded(&sandbox).without_bash_permission().run([
        read(&notes),
        write(&notes, &lines(3)),
        react(|denial| bash(denial.advice("unclobber confirm"))),
    ]);
    run.calls[1].assert_denied("shrink");
    run.calls[2].assert_ran();
    assert!(!run.calls[2].told.contains("unclobber ["), "{:#?}", run.calls[2]);
    assert_eq!(sandbox.read(notes), lines(3));
}

#[test]
fn a_write_outside_is_asked_and_approval_opens_the_repository() {
    let sandbox = Sandbox::new();
    let sibling = sandbox.repo("sibling");
    let [first, second] = ["a.md", "b.md"].map(|name| sibling.join(name));
    Client::guarded(&sandbox).run([write(&first, "new\n")]);
    assert!(!first.exists());
    Client::guarded(&sandbox).approving().run([write(&first, "new\n")]).last().assert_ran();
    Client::guarded(&sandbox).run([write(&second, "new\n")]).last().assert_ran();
}

#[test]
fn allow_grants_only_when_the_user_approves() {
    let sandbox = Sandbox::new();
    sandbox.user_config("levels.outside = 'deny'");
    let file = sandbox.repo("sibling").join("new.md");
    let script = || {
        [
            write(&file, "new\n"),
            react(|denial| bash(denial.advice("unclobber allow"))),
            write(&file, "new\n"),
        ]
    };
    Client::guarded(&sandbox).run(script()).last().assert_denied("outside");
    assert!(!file.exists());
    Client::guarded(&sandbox).approving().run(script()).last().assert_ran();
    assert_eq!(sandbox.read(&file), "new\n");
}

#[test]
fn an_added_directory_is_writable() {
    let sandbox = Sandbox::new();
    let [by_flag, by_setting, neither] =
        ["flag", "setting", "neither"].map(|name| sandbox.repo(name));
    let settings = json!({ "permissions": { "additionalDirectories": [by_setting] } });
    sandbox.write(sandbox.home.join(".claude/settings.json"), settings.to_string());
    let client = Client::guarded(&sandbox).args(["--add-dir".as_ref(), by_flag.as_os_str()]);
    client
        .run([
            write(&by_flag.join("new.md"), "new\n"),
            write(&by_setting.join("new.md"), "new\n"),
            bash("python3 -c \"open('..' + '/flag/script.md', 'w').write('new')\""),
        ])
        .assert_silent();
    client.run([write(&neither.join("new.md"), "new\n")]).last().assert_denied("outside");
}

#[test]
fn a_launch_in_a_subfolder_owns_the_whole_repository_and_its_worktrees() {
    let sandbox = Sandbox::new();
    sandbox.commit("src/main.rs", "fn main() {}\n");
    Client::guarded(&sandbox)
        .launch_in(&sandbox.path("src"))
        .allow("EnterWorktree")
        .run([
            write(&sandbox.path("top.md"), "top\n"),
            call("EnterWorktree", json!({ "name": "side" })),
            bash("echo side > side.md"),
        ])
        .assert_silent();
    assert_eq!(sandbox.read(".claude/worktrees/side/side.md"), "side\n");
}

#[test]
fn a_broken_configuration_denies_writes_but_leaves_a_way_out() {
    let sandbox = Sandbox::new();
    let client = Client::guarded(&sandbox);
    sandbox.user_config("[paths\n");
    let run =
        client.run([write(&sandbox.path("new.md"), "new\n"), bash("ls"), bash("unclobber doctor")]);
    run.calls[0].assert_denied("error").assert_told("config.toml");
    run.calls[1].assert_ran().assert_told("README.md");
    run.calls[2].assert_told("Not protected: 1 problem");
}

#[test]
fn doctor_sees_that_the_client_called_each_guard() {
    let sandbox = Sandbox::new();
    let run = Client::guarded(&sandbox).run([bash("unclobber doctor")]);
    run.last().assert_ran().assert_told("Claude Code 2.1.358").assert_told("\nProtected.\n");
    assert_eq!(run.last().told.matches("Claude Code last called guard-").count(), 4);
}

#[test]
fn after_uninstall_no_hook_runs() {
    let sandbox = Sandbox::new();
    let client = Client::guarded(&sandbox);
    sandbox.unclobber(&["uninstall"]).assert_success();
    assert_eq!(client.run([bash("true")]).hook_responses().count(), 0);
}

#[test]
fn doctor_agrees_with_the_client_on_which_mistakes_switch_the_guards_off() {
    let broken = json!([{ "hooks": [{ "type": "command" }] }]);
    for (key, member, value, hooks_run) in [
        ("statusLine", "type", json!(5), false),
        ("permissions", "deny", json!(["bash("]), true),
        ("hooks", "Notification", broken.clone(), true),
        ("hooks", "PermissionRequest", broken, false),
    ] {
        let sandbox = Sandbox::new();
        let client = Client::guarded(&sandbox);
        let file = sandbox.home.join(".claude/settings.json");
        let mut settings: serde_json::Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
        settings[key][member] = value;
        sandbox.write(file, settings.to_string());

        let run = client.run([bash("unclobber doctor")]);
        assert_eq!(run.hook_responses().count() > 0, hooks_run, "{member}");
        assert_eq!(!run.last().is_error, hooks_run, "{:#?}", run.last());
    }
}
