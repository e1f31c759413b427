//! Real tools, run through the real client, and taken back.
#![cfg(feature = "node")]

use serde_json::Value;
use unclobber_e2e::*;
use unclobber_testkit::Sandbox;

const RENAME: &str = "module.exports = (file, { jscodeshift: j }) =>
  j(file.source).find(j.Identifier, { name: 'getUser' }).forEach((it) => { it.node.name = 'fetchUser'; }).toSource();\n";

/// Every file, folder and link with its mode and checksum, and the refs and the index. The
/// tools' caches inside `node_modules` are not followed.
fn fingerprint(sandbox: &Sandbox) -> String {
    sandbox.sh("find . \\( -name .git -o -name .cache \\) -prune -o -exec ls -ld {} + | awk '{ print $1, $9 }' | sort
        find . \\( -name .git -o -name .cache \\) -prune -o -type f -exec cksum {} + | sort
        git symbolic-ref HEAD; git for-each-ref; git stash list; git ls-files -s")
}

/// A branch that is behind main, with untidy sources and some uncommitted work.
fn web_project() -> Sandbox {
    let sandbox = Sandbox::new();
    for n in 0..30 {
        let source = format!(
            "import {{getUser}} from './api'\nexport const page{n}=async id=>{{return await getUser(id)}}\n"
        );
        sandbox.write(format!("src/page{n}.js"), source);
    }
    sandbox.write("package.json", "{\n  \"name\": \"web\",\n  \"version\": \"1.0.0\"\n}\n");
    sandbox.write(".gitignore", "node_modules\n");
    sandbox.write(sandbox.root.join("tmp/rename.js"), RENAME);
    sandbox.write(
        sandbox.root.join("tmp/dep/package.json"),
        r#"{"name":"dep","version":"1.0.0","bin":"dep.js"}"#,
    );
    sandbox.write(sandbox.root.join("tmp/dep/dep.js"), "#!/usr/bin/env node\n");
    sandbox.sh("git add .; git commit -qm web; git branch feature; echo news > NEWS.md; git add .; git commit -qm news
        git switch -q feature; echo feature > FEATURE.md; git add .; git commit -qm feature
        echo 'my notes' > notes.txt; echo mine >> README.md; cd $TMPDIR; npm pack --silent ./dep");
    sandbox
}

fn prompt_texts(sandbox: &Sandbox) -> Vec<Value> {
    let timeline = sandbox.unclobber(&["timeline", "--json"]).json();
    let prompts = timeline["sessions"][0]["prompts"].as_array().cloned().unwrap_or_default();
    prompts.iter().map(|prompt| prompt["text"].clone()).collect()
}

#[test]
fn an_install_a_formatter_a_codemod_and_a_rebase_are_undone_one_prompt_at_a_time() {
    let sandbox = web_project();
    let tool = |name| npm::modules(name).join(".bin").join(name).display().to_string();
    let temp = sandbox.root.join("tmp").display().to_string();
    let stages = std::sync::Mutex::new(vec![fingerprint(&sandbox)]);
    let note = || meanwhile(|| stages.lock().unwrap().push(fingerprint(&sandbox)));
    let run = Client::guarded(&sandbox).prompt("Add the dependency").run([
        bash(&format!("npm install --offline --no-audit --no-fund {temp}/dep-1.0.0.tgz")),
        note(),
        prompt("Format the sources"),
        bash(&format!("{} --write src", tool("prettier"))),
        note(),
        prompt("Rename getUser"),
        bash(&format!("{} -t {temp}/rename.js src", tool("jscodeshift"))),
        bash("mv src/page0.js src/home.js && git add src && git commit -qm rename"),
        note(),
        prompt("Rebase on main"),
        bash("git rebase --autostash main"),
        note(),
    ]);
    run.calls.iter().for_each(|call| _ = call.assert_ran());
    assert_eq!(
        sandbox
            .sh("grep -l 'await fetchUser(id);' src/* | wc -l; ls node_modules/.bin")
            .split_whitespace()
            .collect::<Vec<_>>(),
        ["30", "dep"]
    );
    assert_eq!(
        prompt_texts(&sandbox),
        ["Rebase on main", "Rename getUser", "Format the sources", "Add the dependency"]
    );

    let stages = stages.into_inner().unwrap();
    let back = stages.iter().rev().skip(1).map(|stage| ("undo", stage));
    for (command, stage) in back.chain(stages.iter().skip(1).map(|stage| ("redo", stage))) {
        let outcome = sandbox.unclobber(&[command]);
        assert_eq!((outcome.code, &fingerprint(&sandbox)), (0, stage), "{outcome:#?}");
    }
}

#[test]
fn the_model_hears_of_an_undo_and_can_run_one_itself() {
    let sandbox = Sandbox::new();
    let (first, second) = (sandbox.path("first.md"), sandbox.path("second.md"));
    let run = Client::guarded(&sandbox).run([
        write(&first, "one\n"),
        prompt("Write another"),
        write(&second, "two\n"),
        meanwhile(|| sandbox.sh("unclobber undo")),
        prompt("Take back the first as well"),
        bash("unclobber undo"),
    ]);
    run.last().assert_ran().assert_told("removed   first.md");
    assert!(!first.exists() && !second.exists());
    let at_prompts = run.hook_responses().filter(|hook| hook["hook_event"] == "UserPromptSubmit");
    assert_eq!(at_prompts.filter(|hook| hook.to_string().contains("removed second.md")).count(), 1);
    assert!(sandbox.sh("cat ~/.claude/projects/*/*.jsonl").contains("hook_additional_context"));
}

#[test]
fn hooks_that_were_registered_without_the_prompt_event_still_name_the_prompts() {
    let sandbox = Sandbox::new();
    let client = Client::guarded(&sandbox).prompt("Make a");
    let settings = sandbox.home.join(".claude/settings.json");
    let mut registered: Value = serde_json::from_str(&sandbox.read(&settings)).unwrap();
    registered["hooks"].as_object_mut().unwrap().remove("UserPromptSubmit").unwrap();
    sandbox.write(&settings, registered.to_string());
    // The transcript lags, so each call waits until it stands there itself.
    let once_recorded = |command: &str| {
        bash(&format!(
            "for _ in $(seq 600); do grep -rqsF '{command}' ~/.claude/projects && break; sleep 0.1; done; {command}"
        ))
    };
    client.run([
        bash("echo 1 > a"),
        once_recorded("echo 2 >> a"),
        prompt("Make b"),
        once_recorded("echo 1 > b"),
    ]);
    assert_eq!(prompt_texts(&sandbox), ["Make b", "Make a"]);
}
