//! Shell commands piped to the checking guards. A command that destroys is never run.

mod accidents;
mod blind_spots;
mod discard;
mod git_rm;
mod irreversible;
mod silence;
mod variables;

use unclobber_testkit::Sandbox;

fn numbered(lines: usize) -> String {
    (1..=lines).map(|number| format!("line {number}\n")).collect()
}

/// A project in which the user has changed `notes.txt` and not committed it.
fn with_users_work() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit("notes.txt", numbered(30));
    sandbox.write("notes.txt", numbered(40));
    sandbox
}
