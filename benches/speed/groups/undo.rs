//! The timeline after a month of use, and the undo of a very large call.

use jiff::{SignedDuration, Timestamp};
use unclobber_base::Env;
use unclobber_journal::Store;
use unclobber_journal::history::{After, Operation, PathChange, Project, Prompt, Version};
use unclobber_testkit::Sandbox;

use crate::Options;
use crate::inputs::fleet::Fleet;
use crate::inputs::{state, text};
use crate::meter::{FLOOR, Meter};
use crate::process::{Expect, Process};
use crate::table::{Table, Target};

const CALLS: usize = 50_000;
const CALLS_PER_PROMPT: usize = 10;
const CALLS_PER_SESSION: usize = 200;
const FILES: usize = 10_000;

pub fn run(options: &Options) -> Vec<Table> {
    vec![month(options), large_call(options)]
}

fn month(options: &Options) -> Table {
    let sandbox = Sandbox::new();
    let oldest = add_a_month_of_edits(&sandbox);
    let commands: [(&str, &[&str], &str); 5] = [
        ("`timeline`", &["timeline"], "+1 -1"),
        ("`timeline PATH`", &["timeline", "src/file7.rs"], "+1 -1"),
        ("`diff`", &["diff"], "diff --git"),
        ("`diff ID`, a month back", &["diff", &oldest], "diff --git"),
        ("`undo --dry-run`", &["undo", "--dry-run"], "10 restored"),
    ];
    let meter = Meter::rounds(options, 21, |meter, _| {
        meter.sample(FLOOR, Process::floor(&sandbox));
        for (name, args, said) in commands {
            meter.sample(name, Process::unclobber(&sandbox, args).expect(Expect::Says(0, said)));
        }
    });
    let mut table = Table::new(format!("A month of {CALLS} calls"));
    for (name, ..) in commands {
        let targets = [Target::Milliseconds(100.0)];
        let targets = if name.starts_with("`timeline") { &targets[..] } else { &[] };
        table.row(&meter.figure(name), &meter.figure(FLOOR), targets);
    }
    table
}

/// Each call changes the first line of one of 500 files. Returns the id of the oldest.
fn add_a_month_of_edits(sandbox: &Sandbox) -> String {
    let store = Store::new(&Env::under(&sandbox.home));
    let (copies, project) = (state::copies(&store), Project::at(&sandbox.project));
    let (now, apart) = (Timestamp::now(), SignedDuration::from_hours(30 * 24) / CALLS as i32);
    // A file's versions repeat after ten edits, which keeps the store small.
    let content =
        |file: usize, edit: usize| format!("// {}\n{}", edit % 10, text::source(file, 8000));
    let version = |content: &str| {
        let digest = copies.put(content.as_bytes()).ok();
        Version { mode: 0o100644, size: content.len() as u64, digest, commit: None }
    };
    let call = |n: usize| {
        let (file, edit, session) = (n % 500, n / 500, format!("{:036}", n / CALLS_PER_SESSION));
        let (path, new) = (sandbox.path(format!("src/file{file}.rs")), content(file, edit + 1));
        if n >= CALLS - 500 {
            sandbox.write(&path, &new);
        }
        let (before, after) = (version(&content(file, edit)), After::Version(version(&new)));
        let prompt = (n / CALLS_PER_PROMPT).to_string();
        let operation = Operation {
            time: now - apart * (CALLS - n) as i32,
            project: Some(project.clone()),
            host: Some("claude".into()),
            prompt: Some(Prompt::new(
                &session,
                &prompt,
                "Make the retries of the uploader back off",
            )),
            call: Some(format!("toolu_{n:024}")),
            tool: "Edit".into(),
            files: vec![PathChange::new(&path, Some(before), after)],
            session,
            ..Operation::now()
        };
        store.record(&operation).unwrap();
        operation.id
    };
    Vec::from_iter((0..CALLS).map(call)).swap_remove(0)
}

fn large_call(options: &Options) -> Table {
    const CHECKOUT: &str = "`git checkout` of the same files";
    let fleet = Fleet::new(1, FILES);
    let sandbox = &fleet.sandbox;
    sandbox.sh("git checkout -q .");
    let reformat = || {
        (0..FILES)
            .for_each(|n| drop(sandbox.write(fleet.file(n), sandbox.read(fleet.file(n)) + "\n")))
    };
    let mut session = sandbox.session("s");
    session.prompt("Reformat everything");
    session.call("Bash", serde_json::json!({ "command": "npx prettier --write ." }), || {
        reformat();
        Ok(String::new())
    });
    let meter = Meter::rounds(options, 5, |meter, _| {
        rustix::fs::sync();
        let undo = Process::unclobber(sandbox, &["undo"]);
        meter.sample("`undo`", undo.expect(Expect::Says(0, "10000 restored")));
        sandbox.unclobber(&["redo"]).assert_success();
        rustix::fs::sync();
        meter.sample(CHECKOUT, Process::new(sandbox, "git").args(["checkout", "-q", "--", "."]));
        reformat();
    });
    let mut table = Table::new(format!("Taking back a call that changed {FILES} files"));
    table.yardstick(&meter.figure(CHECKOUT));
    table.row(&meter.figure("`undo`"), &meter.figure(CHECKOUT), &[Target::Ratio(2.0)]);
    table
}
