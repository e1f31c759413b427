//! State that an earlier version wrote must go on opening. A new format gets a new folder of
//! samples, and the old ones are never edited.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use unclobber_base::{Digest, Env};
use unclobber_journal::audit::Kind;
use unclobber_journal::{Store, StoreError};
use unclobber_testkit::{Sandbox, lines, repository_root};

use crate::support::{assert_loss_restorable, tree};

/// A sandbox whose state is the sample, with the sample's paths moved into it.
fn with_sample(version: &str) -> (Sandbox, Store) {
    let (sandbox, samples) = (Sandbox::new(), repository_root().join("tests/recovery/samples"));
    let sample = samples.join(version);
    for path in tree(&sample).into_keys().filter(|path| path.is_file()) {
        let mut bytes = fs::read(&path).unwrap();
        // The other files are binary, or are named by their content.
        if path.ends_with("root")
            || path.extension().is_some_and(|it| it == "json" || it == "jsonl")
        {
            let (text, project) =
                (str::from_utf8(&bytes).unwrap(), sandbox.project.to_str().unwrap());
            bytes = text.replace("/home/user/project", project).into();
        }
        sandbox.write(sandbox.state_dir().join(path.strip_prefix(&sample).unwrap()), bytes);
    }
    let store = Store::new(&Env::under(&sandbox.home));
    (sandbox, store)
}

#[test]
fn a_record_of_format_1_restores_from_its_copies() {
    let (sandbox, _) = with_sample("v1");
    sandbox.unclobber(&["restore", "5b24ac5038"]).assert_success();
    assert_eq!(sandbox.read("drafts/idea.md"), "An idea\r\nworth keeping");
    assert_eq!(tree(&sandbox.project)[&sandbox.path("drafts/idea.md")].0, "100640");
    assert_eq!(fs::read_link(sandbox.path("drafts/latest")).unwrap(), Path::new("idea.md"));
}

#[test]
fn a_record_of_format_1_is_the_last_loss_and_can_be_shown_and_undone() {
    let (sandbox, _) = with_sample("v1");
    sandbox.unclobber(&["restore", "last", "--dry-run"]).assert_success().assert_says("+An idea");
    sandbox.unclobber(&["history", "drafts"]).assert_success().assert_says("idea.md");
    sandbox.unclobber(&["diff", "5b24ac5038"]).assert_success().assert_says("--- a/drafts/idea.md");
    sandbox.unclobber(&["undo", "5b24ac5038"]).assert_success();
    assert_eq!(sandbox.read("drafts/idea.md"), "An idea\r\nworth keeping");
    sandbox.unclobber(&["redo"]).assert_success();
    assert!(!sandbox.path("drafts").exists());
}

#[test]
fn a_record_of_format_1_names_a_commit_and_a_path_that_is_not_utf8() {
    let (_sandbox, store) = with_sample("v1");
    let files = store.find_operation("2b4ce919f4").unwrap().unwrap().files;
    let commit = files[0].before.clone().unwrap().commit.unwrap();
    assert_eq!((&commit.id[..8], &*commit.path), ("d6e9c427", Path::new("README.md")));
    assert_eq!(files[1].path.as_os_str(), OsStr::from_bytes(b"/home/user/project/caf\xE9"));
}

#[test]
fn the_log_of_format_1_opens() {
    let (sandbox, store) = with_sample("v1");
    let mut entries = Vec::new();
    assert_eq!(store.read_log(|entry| entries.push(entry)).unwrap(), 0);
    let kinds: Vec<_> = entries.iter().map(|entry| (entry.decision, &*entry.rule)).collect();
    assert_eq!(kinds, [(Kind::Notice, "loss"), (Kind::Allow, "allow")]);
    assert_eq!(entries[0].paths, [sandbox.path("drafts/idea.md").to_str().unwrap()]);
}

#[test]
fn the_grants_of_format_1_still_hold() {
    let (sandbox, store) = with_sample("v1");
    let grants = store.grants().unwrap();
    let [grant] = &grants[..] else { panic!("{grants:#?}") };
    assert_eq!(
        (&*grant.project, &*grant.covers, grant.until),
        (&*sandbox.project, Path::new("/home/user/shared"), None)
    );
}

#[test]
fn operations_of_format_2_are_listed_and_undone() {
    let (sandbox, store) = with_sample("v2");
    sandbox.write("notes/plan.md", "one\ntwo\n");
    sandbox
        .unclobber(&["timeline"])
        .assert_says("Tidy the plan")
        .assert_says("R plan.md → notes/plan.md");
    sandbox.unclobber(&["undo", "."]).assert_success();
    assert_eq!(sandbox.read("plan.md"), "one\n");

    let all = store.timeline(&sandbox.project, jiff::Timestamp::MIN).unwrap().operations;
    let moved = all.iter().flat_map(|operation| &operation.refs).map(|moved| &*moved.name);
    assert_eq!(Vec::from_iter(moved), ["HEAD", "refs/heads/tidy", "refs/stash", "index"]);
}

#[test]
fn a_job_of_format_1_keeps_its_record_and_its_last_good_product() {
    let (sandbox, _) = with_sample("v1-at-work");
    sandbox.user_config(
        "[[job]]\nname = 'nightly'\ndir = '~/code/project'
        step = [{ name = 'brief', run = 'false', produces = 'Brief.md' }, { name = 'push', run = 'true' }]",
    );
    sandbox.unclobber(&["job", "status"]).assert_says("step push: exited with 1");
    sandbox.unclobber(&["job", "run", "nightly", "--force"]).assert().code(1);
    assert_eq!(sandbox.read("Brief.md"), "brief\n");
}

#[test]
fn a_registry_of_format_1_still_filters() {
    let (sandbox, _) = with_sample("v1-at-work");
    let registry = sandbox.state_dir().join("registry");
    let args = ["unseen", registry.to_str().unwrap()];
    assert_eq!(sandbox.unclobber_with_input(&args, "one\ntwo\nthree\n").stdout, "three\n");
}

#[test]
fn working_state_of_format_1_is_never_read_and_is_rebuilt_in_silence() {
    let (sandbox, store) = with_sample("v1-at-work");
    assert!(matches!(store.session("sample").baseline::<()>(), Err(StoreError::Outdated(_))));
    assert_eq!(store.live_sessions(), []);

    // The programs are replaced under a running session, which therefore does not start again.
    let mut session = sandbox.session("another");
    session.end();
    session.id = "sample".into();
    sandbox.write(session.transcript(), "");
    session.stop().assert_silent();
    sandbox.write("draft.md", lines(30));
    session.run("touch new.md").assert_silent();
    assert_loss_restorable(&sandbox, &session, "rm draft.md");
}

#[test]
fn a_chunked_copy_and_a_repository_of_format_2_are_restored() {
    let (sandbox, _) = with_sample("v2-kept");
    sandbox.unclobber(&["restore", "c29a782c3b"]).assert_success();
    assert_eq!(sandbox.read("large.txt"), "the same line\n".repeat(20_000));
    assert_eq!(
        sandbox.sh("cd lib; git fsck --strict; git log --format=%s; cat a"),
        "unpushed\na\n"
    );
}

#[test]
fn orders_and_consents_of_format_2_still_hold() {
    let (sandbox, store) = with_sample("v2-kept");
    let loosened = Digest::of(b"levels.shrink = \"warn\"\n");
    assert!(store.is_accepted("/home/user/project/.unclobber.toml".as_ref(), loosened));
    assert!(!store.approvals().unwrap()["cf2be9ebff"].is_spent);

    let queue = sandbox.state_dir().join("queue");
    sandbox.user_config(&format!(
        "[orders]\nprojects = ['~/code/*']\ninbox = '~/inbox'\nfolder = {queue:?}"
    ));
    let mail = "From: me@example.com\nSubject: [project] Retry the upload\n\nOn a timeout.\n";
    sandbox.write(sandbox.home.join("inbox/new/1700000000.again"), mail);
    sandbox
        .unclobber(&["order", "show", "cf2be9ebff"])
        .assert_success()
        .assert_says("On a timeout.");
    fs::remove_dir_all(&queue).unwrap();
    sandbox.unclobber(&["order", "sort"]).assert_success();
    assert!(!queue.exists(), "the mail was filed a second time");
}
