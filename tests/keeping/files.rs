//! No name, size or number of files decides what is kept in the project.

use std::fs;

use serde_json::json;
use unclobber_testkit::{Outcome, Sandbox, lines, opaque};

use crate::support::{assert_holds, listing, noise, state_holds, status, stored_bytes, take_offer};

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn large_ignored_files_come_back() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "*.db\nmodels/\n");
    let (database, model) = (noise(1, 2 << 20), noise(2, 40 << 20));
    sandbox.write("dev.db", &database);
    sandbox.write("models/best.pt", &model);
    let session = sandbox.session("s");
    take_offer(&sandbox, &session.run(&opaque(&sandbox, "head -c 8192 /dev/zero > dev.db")));
    assert_holds(&sandbox, "dev.db", &database);
    take_offer(&sandbox, &session.run(&opaque(&sandbox, "head -c 41M /dev/zero > models/best.pt")));
    assert_holds(&sandbox, "models/best.pt", &model);
}

#[test]
fn work_in_a_folder_that_also_holds_a_python_environment_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("tool/my.py", lines(9));
    sandbox.sh("cd tool; mkdir bin lib; echo 'home = /usr/bin' > pyvenv.cfg; cp my.py lib/x.py");
    sandbox.write("tool/lib/python3.13/site-packages/a.py", "INSTALLED");
    let script = "rm tool/my.py tool/lib/x.py";
    take_offer(&sandbox, &sandbox.session("s").run(&opaque(&sandbox, script)));
    assert_eq!([sandbox.read("tool/my.py"), sandbox.read("tool/lib/x.py")], [lines(9), lines(9)]);
    assert!(!state_holds(&sandbox, "INSTALLED"));
}

#[test]
fn work_that_only_looks_like_output_is_defended_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "public/uploads/\nvendor/mine/\n");
    sandbox.commit("public/index.html", lines(3));
    sandbox.commit("vendor/lib.js", lines(4));
    let session = sandbox.session("s");
    for (file, command) in [
        ("work-journal", "git clean -f"),
        ("public/uploads/scan.pdf", "git clean -fdx"),
        ("vendor/mine/patch.js", "git clean -fdx"),
    ] {
        sandbox.write(file, lines(9));
        session.bash(command).assert_denied("discard").assert_says(file);
        take_offer(&sandbox, session.run(&opaque(&sandbox, command)).assert_notice("loss"));
        assert_eq!(sandbox.read(file), lines(9));
        fs::remove_file(sandbox.path(file)).unwrap();
    }
}

#[test]
fn only_what_a_tool_provably_makes_again_goes_without_a_copy() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "dist/\nbuild/\nnode_modules/\n*.log\n");
    sandbox.commit("web/package.json", "{}\n");
    sandbox.commit("tracked/CACHEDIR.TAG", "tag\n");
    sandbox.write("any/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
    sandbox.write("py/pyvenv.cfg", "home = /usr\n");
    let made = ["web/dist/a.js", "web/node_modules/x/a.js", "any/deep/a", "py/lib/a.py"];
    let kept = ["dist/a.js", "build/a", "node_modules/a", "run.log", "a.orig", "tracked/new"];
    for name in made.iter().chain(&kept) {
        sandbox.write(name, format!("<content of {name}>"));
    }
    sandbox.session("s");
    let has_copy = |name: &&str| state_holds(&sandbox, &format!("<content of {name}>"));
    assert_eq!(Vec::from_iter(made.into_iter().chain(kept).filter(has_copy)), kept);
}

#[test]
fn a_large_ignored_folder_crowds_nothing_out() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "data/\nprivate/\n");
    (0..2100).for_each(|n| drop(sandbox.write(format!("data/{n}"), n.to_string())));
    sandbox.write("private/keys/prod.pem", lines(5));
    let whole = listing(&sandbox.project);
    let notice = sandbox.session("s").run(&opaque(&sandbox, "rm -r private data/20*"));
    take_offer(&sandbox, notice.assert_notice("loss"));
    assert_eq!(listing(&sandbox.project), whole);
}

#[test]
fn a_recording_that_is_moved_to_temp_and_removed_there_comes_back() {
    let sandbox = Sandbox::new();
    let recording = noise(1, 40 << 20);
    sandbox.write("talk.wav", &recording);
    let session = sandbox.session("s");
    session.run("mv talk.wav $TMPDIR/talk.wav").assert_success();
    session.run("rm $TMPDIR/talk.wav").assert_success();
    sandbox.unclobber(&["restore", "last"]).assert_success();
    assert_holds(&sandbox, "talk.wav", &recording);
}

#[test]
fn a_small_change_to_a_large_file_costs_about_its_own_size() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitignore", "*.log\n");
    let first = noise(1, 8 << 20);
    sandbox.write("app.log", &first);
    let session = sandbox.session("s");
    // Where the first copy is a clone, the chunks are made with the first change.
    session.run(&opaque(&sandbox, "echo line >> app.log")).assert_silent();
    let before = stored_bytes(&sandbox);
    for script in
        ["echo line >> app.log", "echo page | dd of=app.log bs=4096 seek=$RANDOM conv=notrunc"]
    {
        let script = script.replace("$RANDOM", "$((RANDOM % 2000))");
        (0..4).for_each(|_| _ = session.run(&opaque(&sandbox, &script)).assert_success());
    }
    assert!(stored_bytes(&sandbox) - before < 2 << 20, "{}", stored_bytes(&sandbox) - before);
    sandbox.unclobber(&["undo", "--session", "last"]).assert_success();
    assert_holds(&sandbox, "app.log", &first);
}

#[test]
fn a_damaged_copy_is_made_again_by_confirm_and_never_offered() {
    for content in [lines(30).into_bytes(), noise(1, 1 << 20)] {
        let sandbox = Sandbox::new();
        sandbox.write("mine.bin", &content);
        let session = sandbox.session("s");
        let damage = "for f in $(find $XDG_STATE_HOME/unclobber/copies/v[12] -path '*/[0-9a-f][0-9a-f]/*' -size +1000c)
            do printf '\\1\\2\\3' | dd of=$f bs=1 seek=900 conv=notrunc; done";
        sandbox.sh(damage);
        let confirmed = sandbox.unclobber(&["confirm", "mine.bin", "--reason", "obsolete"]);
        session.run("rm mine.bin").assert_silent();
        take_offer(&sandbox, &confirmed);
        assert_holds(&sandbox, "mine.bin", &content);

        sandbox.write("other.bin", [&content[..], b"more"].concat());
        let notice = session.run(&opaque(&sandbox, &format!("{damage}; rm other.bin")));
        notice.assert_says("No copy was kept of other.bin");
        assert!(!notice.stdout.contains("unclobber restore"), "{notice:#?}");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS does not limit the address space")]
fn a_large_text_is_checked_and_restored_in_little_memory() {
    let sandbox = Sandbox::new();
    let table: String = (0..1_200_000).map(|n| format!("{n},row {n},value\n")).collect();
    sandbox.write("table.csv", &table);
    let limited = |script: &str, stdin: String| {
        let script = format!("ulimit -v 300000; {script}");
        Outcome::of(sandbox.command("bash").args(["-c", &script]), stdin)
    };
    let send = |event| {
        let input = json!({ "command": "make" });
        let call = json!({ "hook_event_name": event, "session_id": "s", "tool_use_id": "t", "tool_name": "Bash", "tool_input": input });
        limited("guard-repo-drift", call.to_string())
    };
    let overwrite =
        json!({ "tool_name": "Bash", "tool_input": { "command": "echo x > table.csv" } });
    limited("guard-shrinking-write", overwrite.to_string()).assert_denied("shrink");
    send("SessionStart").assert_silent();
    send("PreToolUse").assert_silent();
    sandbox.sh("sed -i 100000q table.csv");
    let advice = send("PostToolUse").assert_notice("loss").advice("unclobber restore");
    limited(&advice, String::new()).assert_success();
    assert_holds(&sandbox, "table.csv", table.as_bytes());
}

/// Needs root, a loop device and `mkfs.xfs`.
#[test]
#[cfg(target_os = "linux")]
fn where_the_file_system_can_a_large_file_is_cloned() {
    let mut sandbox = Sandbox::new();
    let mount = "cd $TMPDIR; truncate -s 400M disk; mkfs.xfs -q -m reflink=1 disk && mkdir ~/xfs && mount -o loop disk ~/xfs";
    if Outcome::of(sandbox.command("bash").args(["-c", mount]), "").code != 0 {
        return eprintln!("skipped: no file system with clones can be mounted here");
    }
    struct Mounted(std::path::PathBuf);
    impl Drop for Mounted {
        fn drop(&mut self) {
            let _ = std::process::Command::new("umount").arg("--lazy").arg(&self.0).status();
        }
    }
    let disk = Mounted(sandbox.home.join("xfs"));
    sandbox.vars.push(("XDG_STATE_HOME".into(), disk.0.join("state").display().to_string()));
    sandbox.user_config("[copies]\nmax_total_mb = 200\n");
    sandbox.project = disk.0.join("project");
    let video = noise(1, 30 << 20);
    sandbox.write("video.mp4", &video);
    let used =
        || sandbox.sh("sync -f .; df -k --output=used . | tail -1").trim().parse::<i64>().unwrap();
    let before = used();
    let session = sandbox.session("s");
    assert!(used() - before < 3 << 10, "the copy took {} KB", used() - before);
    take_offer(
        &sandbox,
        &session.run(&opaque(
            &sandbox,
            "echo x | dd of=video.mp4 conv=notrunc; truncate -s 1M video.mp4",
        )),
    );
    assert_holds(&sandbox, "video.mp4", &video);
}

#[test]
fn a_change_that_keeps_a_committed_files_size_is_told_from_a_touch() {
    let sandbox = Sandbox::new();
    sandbox.commit(".gitattributes", "windows.txt eol=crlf\n");
    sandbox.commit("windows.txt", "version 1\r\n");
    sandbox.commit("plain.txt", "version 1\n");
    let session = sandbox.session("s");
    let committed = || status(&sandbox)["folders"][0]["committed"].as_u64().unwrap();
    let all = committed();
    for file in ["plain.txt", "windows.txt"] {
        let changed_after = |script: String| {
            session.run(&opaque(&sandbox, &format!("{script} {file}")));
            all - committed()
        };
        assert_eq!(changed_after("touch".into()), 0, "{file}");
        for (digit, changed) in [(2, 1), (3, 1), (1, 0)] {
            assert_eq!(changed_after(format!("sed -i.bak s/[0-9]/{digit}/")), changed, "{file}");
        }
    }
}

#[test]
fn work_that_was_put_among_build_output_comes_back() {
    for name in ["build/run/best.pt", "dist/.env", "dist/NOTES.md", "build/Debug/net/app.db"] {
        let sandbox = Sandbox::new();
        sandbox.commit(".gitignore", "dist/\nbuild/\n");
        sandbox.commit("pyproject.toml", "");
        sandbox.sh("mkdir build dist; echo made | tee build/a > dist/a; cp README.md dist");
        let session = sandbox.session("s");
        assert!(!state_holds(&sandbox, "made\n"));
        sandbox.write(name, lines(9));
        for command in [&format!("rm {name}"), "git clean -fdx"] {
            session.run(&opaque(&sandbox, command));
            sandbox.unclobber(&["undo"]).assert_success();
            assert_eq!(sandbox.read(name), lines(9), "{command}");
        }
    }
}

#[test]
fn what_a_filter_keeps_out_of_git_comes_back() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("git config filter.strip.clean 'grep -v OUTPUT'; git config filter.strip.smudge cat");
    sandbox.commit(".gitattributes", "*.nb filter=strip\n");
    let notebook = lines(9) + "OUTPUT 42\n";
    sandbox.commit("a.nb", &notebook);
    let session = sandbox.session("s");
    for command in ["rm a.nb", "rm a.nb; git checkout -q a.nb"] {
        session.run(command).assert_success();
        sandbox.unclobber(&["undo"]).assert_success();
        assert_eq!(sandbox.read("a.nb"), notebook, "{command}");
    }
}

#[test]
fn a_version_that_was_replaced_between_calls_is_in_the_history() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", lines(9));
    sandbox.session("s");
    assert_eq!(sandbox.unclobber(&["history", "plan.md", "--json"]).json(), json!([]));
    sandbox.write("plan.md", "");
    sandbox.unclobber(&["history", "plan.md"]).assert_says("no call");
    sandbox.unclobber(&["history", "plan.md", "--restore", "last"]).assert_success();
    assert_eq!(sandbox.read("plan.md"), lines(9));
}

#[test]
fn a_file_that_became_a_folder_comes_back() {
    let sandbox = Sandbox::new();
    sandbox.write("notes", lines(30));
    let script = "rm notes; mkdir -p notes/a; echo new > notes/a/b";
    take_offer(&sandbox, &sandbox.session("s").run(&opaque(&sandbox, script)));
    assert_eq!(sandbox.read("notes"), lines(30));
}
