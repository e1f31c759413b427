//! `unclobber job init`.

use super::Vault;

const CONFIG: &str = ".config/unclobber/config.toml";

#[test]
fn the_rest_of_the_configuration_stays_as_it_was_saved() {
    let own = "# Mine\n[[job]]\nname = 'own'   # kept\ndir = '~'\n[[job.step]]\nname = 's'\nrun = '''\ntrue\n'''\n\n\
        [levels]\nshrink = 'ask'\n# loss = 'warn'\n";
    for saved in
        [own.to_owned(), format!("\u{FEFF}{}", own.replace('\n', "\r\n")), "# Nothing yet".into()]
    {
        let vault = Vault::new();
        vault.user_config(&saved);
        for recipe in ["vault-check", "distil", "ingest", "orders"] {
            vault
                .init(&[recipe])
                .assert_success()
                .assert_says(&format!("unclobber job schedule {recipe}"));
        }
        let text = vault.trace(CONFIG);
        assert!(text.starts_with(&saved), "{text}");
        assert!(!saved.contains('\r') || !text.replace("\r\n", "").contains('\n'));
        vault.unclobber(&["job", "status"]).assert_success().assert_says("orders: never run");
        vault.init(&["distil"]).assert_success().assert_says("nothing was changed");
        assert_eq!(vault.trace(CONFIG), text);
    }
}

#[test]
fn a_job_of_that_name_is_only_replaced_on_request_and_keeps_its_settings() {
    let vault = Vault::new();
    vault.user_config(
        "job = [{ name = 'ingest', dir = '~/code/project', notify = 'mine', step = [{ name = 's', run = 'old' }] }]",
    );
    let elsewhere = vault.unclobber(&["job", "init", "ingest", "--dir", "~"]);
    assert_eq!(elsewhere.assert_says("--name").code, 1);
    vault.init(&["ingest", "--replace"]).assert_success();
    let text = vault.trace(CONFIG);
    assert!(text.contains("'mine'") && !text.contains("'old'"), "{text}");
    vault.run("ingest").assert_success();
}

#[test]
fn a_mistake_changes_nothing() {
    let vault = Vault::new();
    assert_eq!(
        vault.unclobber(&["job", "init", "distil", "--dir", "absent"]).assert_says("absent").code,
        1
    );
    let absent_note = vault.init(&["vault-check", "--canonical", "Absent", "--work", "."]);
    assert_eq!(
        (absent_note.assert_says("cannot find Absent").code, &*vault.trace(CONFIG)),
        (1, "")
    );
    vault.user_config("levels = 1");
    assert_eq!(vault.init(&["distil"]).assert_says("line 1").code, 1);
    assert_eq!(vault.trace(CONFIG), "levels = 1");
}

#[test]
fn a_vault_without_git_or_with_an_awkward_name_works_as_set_up() {
    let vault = Vault::new();
    let folder = vault.home.join("내 \"notes\" $HOME's");
    vault.write(folder.join("it's $a.md"), "## 결정\n");
    vault.write(folder.join("w/done/a.md"), "## 결정\ndone\n");
    vault.sh("cd; git init -q");
    let options = ["--canonical", "it's $a", "--work", "w", "--require", "결정"];
    let init = [&["job", "init", "vault-check", "--dir", folder.to_str().unwrap()][..], &options];
    vault.unclobber(&init.concat()).assert_says("nothing is pushed");
    assert_eq!(vault.run("vault-check").assert_says("does not name w/done").code, 1);
    vault.write(folder.join("it's $a.md"), "## 결정\n- done\n");
    let outcome = vault.run("vault-check");
    assert!(!outcome.assert_success().stderr.contains("warning"), "{outcome:#?}");
}

#[test]
fn the_orders_job_files_what_arrives() {
    let vault = Vault::new();
    vault.unclobber(&["job", "init", "orders"]).assert_success();
    let dropped = vault.write(vault.home.join("Sync/inbox/idea.txt"), "project: mend the README\n");
    vault.sh("touch -t 202001010000 ~/Sync/inbox/idea.txt");
    crate::machine::eventually(|| {
        vault.run("orders").assert_success().code == 0 && !dropped.exists()
    });
    vault.unclobber(&["order", "list"]).assert_says("mend the README");
    vault.unclobber(&["job", "run", "orders"]).assert_says("already done in the last 15m");
}
