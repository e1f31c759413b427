//! Copies that a hook has no time for.

use unclobber_testkit::{Sandbox, eventually, opaque};

use crate::support::{listing, noise, status, take_offer};

/// A project with more to copy than a hook that spends no time on it will.
fn impatient() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.vars.push(("UNCLOBBER_COPY_WAIT_MS".into(), "0".into()));
    (0..300).for_each(|n| drop(sandbox.write(format!("data/{n}.csv"), format!("row {n}\n"))));
    sandbox.write("model.bin", noise(1, 3 << 20));
    sandbox
}

#[test]
fn a_session_starts_at_once_and_its_copies_follow() {
    let mut sandbox = impatient();
    let whole = listing(&sandbox.project);
    sandbox.session("s");
    eventually(|| status(&sandbox)["folders"][0]["copied"] == 301);
    sandbox.vars.clear();
    take_offer(&sandbox, &sandbox.session("s").run(&opaque(&sandbox, "rm -r data model.bin")));
    assert_eq!(listing(&sandbox.project), whole);
}

#[test]
fn a_call_that_outruns_the_copier_is_warned_of_and_still_gets_the_copies_made_in_time() {
    let sandbox = impatient();
    let whole = listing(&sandbox.project);
    sandbox.sh("mkdir ~/later; mv data model.bin ~/later");
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "true"));
    sandbox.sh("mv ~/later/* .");
    let notice = session.call("Bash", serde_json::json!({ "command": "make clean" }), || {
        // A copier that was at work already did not know of these files, and a new start sends one.
        eventually(|| {
            status(&sandbox)["folders"][0]["copied"] == 301
                || !sandbox.session("other").stop().is_silent()
        });
        Ok(sandbox.sh("rm -r data model.bin"))
    });
    take_offer(&sandbox, notice.assert_notice("loss"));
    assert_eq!(listing(&sandbox.project), whole);
    assert!(
        sandbox
            .log()
            .iter()
            .any(|entry| entry["reason"].to_string().contains("still being copied"))
    );
}
