//! The step that ends every recipe.

use unclobber_testkit::lines;

use super::{DECOMPOSED, Vault};
use crate::machine::step;

#[test]
fn notes_and_attachments_are_pushed_and_the_rest_is_named() {
    let vault = Vault::with("vault-check");
    let token = format!("ghp_{}", "a1B2".repeat(9));
    vault.commit("old.md", format!("{token}\n"));
    vault.commit("gone.md", "x\n");
    vault.commit(".obsidian/plugins/ai/data.json", "{}");
    vault.commit("tool.py", "");
    vault
        .sh("echo more | tee -a old.md tool.py; rm gone.md; git init -q nested; touch nested/a.md");
    let (korean, dash) = (format!("{DECOMPOSED}/*.md"), "-x.md");
    for name in [&korean, dash, "img/a.PNG", "Keys.md"] {
        vault.write(name, "---\nauthor: me2027x\n---\n");
    }
    let left_out = [
        (".env", "A=b"),
        (".obsidian/plugins/sync/data.json", "{}"),
        (".obsidian/plugins/ai/data.json", r#"{"apiKey": "hunterhunter"}"#),
        ("api-keys.txt", "x"),
        ("dump.sqlite", "x"),
        ("pasted.md", &token),
    ];
    left_out.iter().for_each(|(name, text)| _ = vault.write(name, text));
    vault.sh("git add .env");

    let outcome = vault.run("vault-check");
    outcome.assert_success().assert_says("nested");
    left_out.iter().for_each(|(name, _)| _ = outcome.assert_says(name));
    let settings = [".obsidian/app.json", ".obsidian/plugins/ai/data.json"];
    let notes =
        ["Keys.md", "README.md", "Vault check.md", "img/a.PNG", "old.md", "tool.py", &korean];
    assert_eq!(vault.pushed_files(), [&[dash][..], &settings, &notes].concat());
    assert_eq!([vault.pushed(settings[1]), vault.pushed("tool.py")], ["{}", "more\n"]);
    assert!(vault.pushed("old.md").ends_with("more\n"));
    assert_eq!(vault.sh("git diff --cached --name-only"), ".env\n");
}

#[test]
fn what_a_job_made_is_pushed_whatever_its_type() {
    let vault = Vault::new();
    let made = step("s", "echo 1 > .counts.json") + "produces = '.counts.json'\n";
    let push = step("push", "unclobber recipe push");
    vault.user_config(&format!("[[job]]\nname = 'own'\ndir = '~/code/project'\n{made}{push}"));
    vault.run("own").assert_success();
    assert_eq!(vault.pushed(".counts.json"), "1\n");
}

#[test]
fn another_devices_work_is_merged_and_a_conflict_still_gets_a_backup() {
    let vault = Vault::with("vault-check");
    vault.write("Plan.md", lines(40));
    vault.write("Old.md", lines(40));
    vault.run("vault-check").assert_success();
    vault.sh("git clone -q ~/remote.git ~/phone");
    let push = |change| {
        vault.sh(&format!("cd ~/phone; git pull -q; {change}; git commit -qam m; git push -q"))
    };
    push("echo short > Plan.md; rm Old.md");
    vault.write("New.md", "new\n");
    vault.run("vault-check").assert_success();
    assert_eq!([vault.read("Plan.md"), vault.pushed("New.md")], ["short\n", "new\n"]);

    push("echo theirs > Plan.md");
    vault.write("Plan.md", "short\nmine\n");
    assert_eq!(vault.run("vault-check").assert_says("Merge by hand").code, 1);
    let backup = vault.sh("git -C ~/remote.git show unclobber-backup/main:Plan.md");
    assert_eq!([vault.read("Plan.md"), backup], ["short\nmine\n"; 2]);

    vault.sh("! git merge -q origin/main");
    assert_eq!(vault.run("vault-check").assert_says("of yours is unfinished").code, 1);
    assert!(vault.read("Plan.md").contains("<<<<<<<"));
}

#[test]
fn a_backup_that_did_not_leave_the_machine_says_so() {
    let vault = Vault::with("vault-check");
    vault.sh("rm -rf ~/remote.git");
    assert_eq!(vault.run("vault-check").assert_says("step push").code, 1);
    vault.sh("git remote remove origin");
    vault.run("vault-check").assert_success().assert_says("warning: step push: not pushed");
    vault.sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git");
    vault.run("vault-check").assert_success();
    assert_eq!(vault.pushed("README.md"), "# Read me\n");
}

#[test]
fn a_note_that_icloud_has_evicted_is_not_deleted() {
    let vault = Vault::with("vault-check");
    vault.commit("Plan.md", "plan\n");
    vault.sh("rm Plan.md; touch .Plan.md.icloud");
    vault.run("vault-check").assert_success().assert_says("only iCloud has it: Plan.md");
    assert_eq!(vault.pushed("Plan.md"), "plan\n");
}

#[test]
fn a_branch_that_follows_a_local_one_is_pushed_to_the_remote() {
    let vault = Vault::with("vault-check");
    let main = vault.sh("git checkout -q --track -b draft main; git rev-parse main");
    vault.write("Draft.md", "draft\n");
    vault.run("vault-check").assert_success().assert_says("pushed to origin");
    assert_eq!(vault.sh("git -C ~/remote.git show draft:Draft.md"), "draft\n");
    assert_eq!(vault.sh("git rev-parse main"), main);
}

#[test]
fn a_second_key_is_a_new_secret_although_it_begins_like_the_first() {
    let key =
        |end| format!("-----BEGIN PRIVATE KEY-----\nb3Blbn\n{end}\n-----END PRIVATE KEY-----\n");
    let vault = Vault::with("vault-check");
    vault.commit("Server.md", key("old"));
    vault.write("Server.md", key("old") + &key("new"));
    vault.run("vault-check").assert_says("it may hold a secret: Server.md");
    assert_eq!(vault.pushed("Server.md"), key("old"));
}
