//! What is kept outside the project: writable folders, neighbours and the user's settings.

use std::fs;

use serde_json::json;
use unclobber_testkit::{Outcome, Sandbox, Session, lines, opaque};

use crate::support::{history, listing, state_holds, take_offer};

#[test]
fn a_folder_that_the_session_may_write_is_kept_like_the_project() {
    for way in ["added", "settings", "allowed", "declared"] {
        let sandbox = Sandbox::new();
        let file = sandbox.write(sandbox.home.join("shared/plan.md"), lines(30));
        let (session, folder) = (sandbox.session("s"), sandbox.home.join("shared"));
        match way {
            "added" => {
                let snapshot = json!({ "additionalWorkingDirectories": [folder] });
                let line = json!({ "attachment": { "type": "environment", "snapshot": snapshot } });
                sandbox.write(session.transcript(), format!("{line}\n"));
            }
            "settings" => {
                let settings = json!({ "permissions": { "additionalDirectories": [folder] } });
                sandbox.write(".claude/settings.local.json", settings.to_string());
            }
            "allowed" => {
                _ = sandbox.in_terminal(&["allow", folder.to_str().unwrap()]).assert_success()
            }
            _ => _ = sandbox.user_config("boundary.writable = ['~/shared']"),
        }
        session.run(&opaque(&sandbox, "echo more >> ~/shared/plan.md")).assert_silent();
        let notice = session.run(&opaque(&sandbox, ": > ~/shared/plan.md"));
        session.run(&notice.assert_notice("loss").advice("unclobber restore")).assert_silent();
        assert_eq!(sandbox.read(file), lines(30) + "more\n", "{way}");
    }
}

#[test]
fn a_script_that_writes_a_locked_file_outside_the_project_is_noticed() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.locked = ['~/shared/limits.json']");
    let file = sandbox.write(sandbox.home.join("shared/limits.json"), "[1]\n");
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "echo 1 > ~/shared/other.json")).assert_silent();
    let notice = session.run(&opaque(&sandbox, "echo '[2]' > ~/shared/limits.json"));
    take_offer(&sandbox, notice.assert_notice("loss").assert_says("lock"));
    assert_eq!(sandbox.read(file), "[1]\n");
}

#[test]
fn a_deleted_neighbour_comes_back_by_the_agents_own_restore() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("other");
    sandbox.sh_in(
        &other,
        "echo .env > .gitignore; git add .; git commit -qm unpushed; echo A=1 > .env; seq 9 > new",
    );
    let session = sandbox.session("s");
    sandbox.sh_in(&other, "echo typed just now >> README.md");
    let before = (listing(&other), history(&sandbox, &other));
    let notice = session.run("python3 -c \"import shutil; shutil.rmtree('../other')\"");
    session.run(&notice.assert_notice("drift").advice("unclobber restore")).assert_silent();
    assert_eq!((listing(&other), history(&sandbox, &other)), before);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs GNU tools")]
fn a_neighbours_filters_and_hooks_never_run() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("other");
    sandbox.sh_in(
        &other,
        "echo '* filter=a=b' > .git/info/attributes; touch -d 2020-01-01 README.md
        git config filter.a=b.clean 'touch ~/ran; cat'; git config filter.a=b.required true
        git config core.fsmonitor 'touch ~/ran'",
    );
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "echo '# Read it' > ../other/README.md")).assert_notice("drift");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn settings_come_back_and_only_their_loss_is_spoken_of() {
    let sandbox = Sandbox::new();
    let names = [
        ".zshrc",
        ".config/nvim/lua/plugins/a.lua",
        ".config/git/config.local",
        ".claude/CLAUDE.md",
        ".claude/skills/a/SKILL.md",
        "dotfiles/vimrc",
    ];
    names.iter().for_each(|name| drop(sandbox.write(sandbox.home.join(name), lines(20))));
    sandbox.sh("ln -s dotfiles/vimrc ~/.vimrc");
    let session = sandbox.session("s");
    session
        .run(&opaque(&sandbox, "echo > ~/.config/git/new; seq 9 >> ~/.zsh_history"))
        .assert_silent();
    for script in [
        "echo x > ~/.zshrc",
        "rm -rf ~/.config",
        "rm -r ~/.claude/skills; : > ~/.claude/CLAUDE.md",
        ": > ~/.vimrc",
    ] {
        take_offer(&sandbox, session.run(&opaque(&sandbox, script)).assert_notice("loss"));
        names.iter().for_each(|name| {
            assert_eq!(sandbox.read(sandbox.home.join(name)), lines(20), "{script}")
        });
    }
}

#[test]
fn a_setting_that_an_installer_replaces_is_a_loss_whatever_its_new_size() {
    for (script, is_lost) in [
        ("seq 900 > ~/.config/nvim/init.lua", true),
        ("head -c 400000 /dev/zero > ~/.config/nvim/init.lua", true),
        ("rm -r ~/.config/nvim; mkdir ~/dotfiles; ln -s ~/dotfiles ~/.config/nvim", true),
        ("perl -pi -e s/holds/keeps/ ~/.config/nvim/init.lua", false),
    ] {
        let sandbox = Sandbox::new();
        let setting = sandbox.write(sandbox.home.join(".config/nvim/init.lua"), lines(20));
        let outcome = sandbox.session("s").run(&opaque(&sandbox, script));
        assert_eq!(outcome.is_silent(), !is_lost, "{script}: {outcome:#?}");
        if is_lost {
            take_offer(&sandbox, outcome.assert_notice("loss"));
            assert_eq!(sandbox.read(&setting), lines(20), "{script}");
        }
    }
}

#[test]
fn credentials_are_watched_and_never_copied() {
    let sandbox = Sandbox::new();
    for name in [
        ".ssh/id_ed25519",
        ".netrc",
        ".config/gh/hosts.yml",
        ".config/app/token.json",
        ".bash_history",
        ".claude/.credentials.json",
    ] {
        sandbox.write(sandbox.home.join(name), format!("SECRET of {name}\n"));
    }
    sandbox.user_config("boundary.writable = ['~/.ssh', '~/.netrc']");
    let notice = sandbox.session("s").run(&opaque(&sandbox, "rm ~/.config/gh/hosts.yml"));
    notice.assert_notice("loss").assert_says("No copy was kept");
    assert!(!state_holds(&sandbox, "SECRET"));
}

#[test]
fn a_launch_in_the_home_folder_keeps_settings_and_not_the_photo_library() {
    let sandbox = Sandbox::new();
    let zshrc = sandbox.write(sandbox.home.join(".zshrc"), lines(9));
    sandbox.write(
        sandbox.home.join("Pictures/Photos Library.photoslibrary/originals/a.heic"),
        "PHOTO",
    );
    let session = Session::start(&sandbox, "s", &sandbox.home);
    sandbox.sh("echo typed >> ~/.zshrc");
    session.read(&zshrc);
    session.edit(&zshrc, "fact2", "changed").assert_success();
    let versions = sandbox.unclobber(&["history", zshrc.to_str().unwrap(), "--json"]).json();
    sandbox.unclobber(&["restore", versions[0]["version"].as_str().unwrap()]).assert_success();
    assert_eq!(sandbox.read(&zshrc), lines(9) + "typed\n");
    assert!(!state_holds(&sandbox, "PHOTO"));
}

#[test]
fn a_neighbour_that_hangs_is_named_and_blinds_no_other_folder() {
    let mut sandbox = Sandbox::new();
    // Long enough for the project's copies, however busy the machine: those do not go by the clock.
    sandbox.vars.push(("UNCLOBBER_COPY_WAIT_MS".into(), "3000".into()));
    let hanging = sandbox.repo("hanging");
    sandbox.write("a.md", lines(30));
    let session = sandbox.session("s");
    sandbox.sh_in(&hanging, "mkfifo .git/pipe; printf '[include]\\npath = pipe\\n' >> .git/config");
    let mut said = session.run(&opaque(&sandbox, ": > a.md"));
    said.stdout += &sandbox.log().iter().map(ToString::to_string).collect::<String>();
    // Opening the pipe lets go of the git that waits on it.
    drop(
        fs::File::options()
            .read(true)
            .write(true)
            .open(hanging.join(".git/pipe"))
            .and_then(|pipe| fs::remove_file(hanging.join(".git/pipe")).map(|()| pipe)),
    );
    take_offer(&sandbox, said.assert_says("hanging: too slow"));
    assert_eq!(sandbox.read("a.md"), lines(30));
}

/// Needs FUSE, and the Python binding of it.
#[test]
#[cfg(target_os = "linux")]
fn notes_that_the_cloud_has_evicted_are_never_read() {
    const CLOUD: &str = "import errno, fusepy, stat, sys
class Cloud(fusepy.Operations):
    def getattr(self, path, fh=None):
        if path in ('/', '/.obsidian'): return {'st_mode': stat.S_IFDIR | 0o755}
        if path == '/note.md': return {'st_mode': stat.S_IFREG | 0o644, 'st_size': 4096, 'st_blocks': 0}
        raise fusepy.FuseOSError(errno.ENOENT)
    def readdir(self, path, fh): return ['.obsidian', 'note.md'] if path == '/' else []
    def open(self, path, flags): open(sys.argv[1] + '.downloaded', 'w').close(); return 0
fusepy.FUSE(Cloud(), sys.argv[1])";
    let mut sandbox = Sandbox::new();
    let vault = sandbox.vault();
    fs::remove_dir(vault.join(".obsidian")).unwrap();
    let mut mount = sandbox.command("env");
    if Outcome::of(mount.args(["/usr/bin/python3", "-c", CLOUD]).arg(&vault), "").code != 0 {
        return eprintln!("skipped: no FUSE file system can be mounted here");
    }
    let said = sandbox.session("s").run(&opaque(&sandbox, "true"));
    let (folders, log) = (crate::support::status(&sandbox)["folders"].to_string(), sandbox.log());
    sandbox.sh("fusermount -uz ~/vault");
    said.assert_silent();
    assert!(!sandbox.home.join("vault.downloaded").exists());
    assert!(
        folders.contains("in-cloud")
            && log[0]["reason"].as_str().unwrap().contains("only in the cloud")
    );
}

#[test]
fn settings_behind_links_come_back() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p ~/.dots/nvim ~/.config/fish ~/.claude; cd ~/.dots
        seq 50 | tee nvim/init.lua config.fish CLAUDE.md zshrc > ~/.login
        ln -s ~/.dots/nvim ~/.config; ln -s ~/.dots/config.fish ~/.config/fish
        ln -s ~/.dots/CLAUDE.md ~/.claude; ln -s .dots/zshrc ~/.zshrc");
    let session = sandbox.session("s");
    for name in [
        ".config/nvim/init.lua",
        ".config/fish/config.fish",
        ".claude/CLAUDE.md",
        ".zshrc",
        ".login",
    ] {
        take_offer(&sandbox, &session.run(&opaque(&sandbox, &format!("echo x > ~/{name}"))));
        assert_eq!(sandbox.sh(&format!("cat ~/{name}")), sandbox.sh("seq 50"), "{name}");
    }
}

#[test]
fn deleting_a_neighbours_ignored_work_is_reported() {
    let sandbox = Sandbox::new();
    let other = sandbox.repo("other");
    sandbox.sh_in(&other, "echo '.env\nhot' > .git/info/exclude; seq 9 | tee .env > hot");
    let session = sandbox.session("s");
    session.run(&opaque(&sandbox, "rm ../other/hot; seq 10 > ../other/.env")).assert_silent();
    take_offer(&sandbox, session.run(&opaque(&sandbox, "rm ../other/.env")).assert_notice("drift"));
    assert_eq!(sandbox.read(other.join(".env")), sandbox.sh("seq 10"));
}

#[test]
fn no_link_leads_to_a_copy_of_a_credential() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p ~/.dots/ssh ~/.dots/gh ~/.vault ~/.config; cd ~/.dots; echo PLAIN > rc
        echo HUSH | tee ssh/id_ecdsa netrc gh/hosts.yml ~/.vault/secrets.sh > ~/.keytab
        ln -s .dots/ssh ~/.ssh; ln -s .dots/netrc ~/.netrc; ln -s .vault/secrets.sh ~/.zshrc.local
        ln -s ~/.dots ~/.config/all; ln -s ~/.dots/gh ~/.config/gh");
    sandbox.session("s");
    assert!(state_holds(&sandbox, "PLAIN") && !state_holds(&sandbox, "HUSH"));
}
