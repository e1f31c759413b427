//! Who gets the room in the store.

use unclobber_testkit::{Sandbox, lines, opaque};

use crate::support::{age_state, assert_holds, noise, stored_bytes, take_offer};

const DAY: u64 = 24 * 60 * 60;

fn with_limit(megabytes: u64) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_config(&format!("[copies]\nmax_total_mb = {megabytes}\n"));
    sandbox
}

#[test]
fn a_chapter_is_kept_whenever_it_arrives_beside_a_dataset_that_fills_the_store() {
    let sandbox = with_limit(4);
    let session = sandbox.session("s");
    (0..400)
        .for_each(|n| drop(sandbox.write(format!("images/{}/{n}.png", n % 7), noise(n, 16_000))));
    sandbox.write("book/one.md", lines(5000));
    session
        .run(&opaque(&sandbox, "true"))
        .assert_success()
        .assert_says("no room")
        .assert_says("images/");
    sandbox.write("book/two.md", lines(5001));
    take_offer(
        &sandbox,
        session.run(&opaque(&sandbox, "truncate -s0 book/*")).assert_notice("loss"),
    );
    assert_eq!(
        [sandbox.read("book/one.md"), sandbox.read("book/two.md")],
        [lines(5000), lines(5001)]
    );
    assert!(stored_bytes(&sandbox) <= 4 << 20);
    sandbox.session("next").run(&opaque(&sandbox, "true")).assert_silent();
    assert_eq!(sandbox.log().iter().filter(|entry| entry["rule"] == "copies").count(), 1);
}

#[test]
fn a_large_file_that_keeps_changing_evicts_only_its_own_versions() {
    let sandbox = with_limit(12);
    sandbox.commit(".gitignore", "*.log\n");
    let session = sandbox.session("s");
    sandbox.write("note.md", lines(9));
    sandbox.write("other.log", noise(100, 1_200_000));
    session.run(&opaque(&sandbox, "echo more >> note.md; rm other.log")).assert_silent();
    let first = sandbox.unclobber(&["history", "note.md", "--json"]).json()[0]["version"].clone();
    for round in 0..10 {
        age_state(&sandbox, 60);
        sandbox.write("churn.log", noise(round, 2 << 20));
        session.run(&opaque(&sandbox, "true")).assert_silent();
        assert!(stored_bytes(&sandbox) <= 12 << 20, "round {round}");
    }
    sandbox.unclobber(&["restore", first.as_str().unwrap()]).assert_success();
    assert_eq!(sandbox.read("note.md"), lines(9));
    assert_holds(&sandbox, "other.log", &noise(100, 1_200_000));
}

#[test]
fn old_confirmed_deletes_yield_to_new_work() {
    for days in [3, 20] {
        let sandbox = with_limit(8);
        for n in 0..3 {
            sandbox.write("old.bin", noise(n, 2_600_000));
            sandbox.unclobber(&["confirm", "old.bin", "--reason", "obsolete"]).assert_success();
        }
        sandbox.sh("rm old.bin");
        age_state(&sandbox, days * DAY);
        sandbox.write("new.bin", noise(9, 2 << 20));
        sandbox.write("new.md", lines(30));
        take_offer(
            &sandbox,
            sandbox.session("s").run(&opaque(&sandbox, "rm new.*")).assert_notice("loss"),
        );
        assert_holds(&sandbox, "new.bin", &noise(9, 2 << 20));
        assert_eq!(sandbox.read("new.md"), lines(30));
    }
}

#[test]
fn scratch_is_never_copied() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.scratch = ['junk/']");
    sandbox.write("junk/a.txt", "JUNK one\n");
    let session = sandbox.session("s");
    session.run("echo JUNK two >> junk/a.txt").assert_silent();
    session.write("junk/b.txt", "JUNK three\n").assert_silent();
    session.run(&opaque(&sandbox, "rm -r junk")).assert_silent();
    assert!(!crate::support::state_holds(&sandbox, "JUNK "));
}
