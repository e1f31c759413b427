//! `git rm` answers to the rules about paths, as `rm` does.

use unclobber_testkit::Sandbox;

#[test]
fn each_tracked_file_that_goes_is_judged() {
    let sandbox = Sandbox::new();
    sandbox.commit(".unclobber.toml", "[paths]\nread_only = ['raw/']\nlocked = ['limits.json']\n");
    for path in ["raw/a.csv", "limits.json", "memory/2026-01-02.md", "old/a.txt", "old/b.txt"] {
        sandbox.commit(path, "kept\n");
    }
    sandbox.write("old/untracked.txt", "mine\n");
    let session = sandbox.session("s");
    for force in ["", "-f"] {
        let git_rm = |arguments| session.bash(&format!("git rm {force} {arguments}"));
        git_rm("-rq raw").assert_denied("zone");
        git_rm("'*.csv'").assert_denied("zone");
        git_rm("limits.json").assert_denied("locked");
        git_rm("-r memory").assert_denied("append-only");
        git_rm("-q .unclobber.toml").assert_asked("self");
        git_rm("-r --cached .").assert_silent();
        git_rm("-r old").assert_silent();
    }
    session.run("git rm -rq old").assert_silent();
    session.run("unclobber lock limits.json -- git rm -q limits.json").assert_silent();
    session.run_approved("git rm -q .unclobber.toml").assert_silent();
}
