//! `section inject` and `section consolidate`, outside git.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use unclobber_testkit::{Outcome, Sandbox};

use crate::{NOTE, with_note};

fn inject(sandbox: &Sandbox, note: &str, heading: &str, more: &[&str]) -> Outcome {
    sandbox.unclobber(
        &[&["section", "inject", note, "--heading", heading, "--text", "- second"], more].concat(),
    )
}

fn with_second() -> String {
    NOTE.replace("- first\n", "- first\n- second\n")
}

#[test]
fn a_note_is_found_by_its_path_or_inside_a_vault() {
    let (sandbox, note) = with_note();
    for name in
        [note.to_str().unwrap(), "../../vault/Atlas.md", "~/vault/Atlas", "Atlas.md", "Atlas"]
    {
        sandbox.write(&note, NOTE);
        inject(&sandbox, name, "## key decisions", &[]).assert_success().assert_says("Atlas.md:6");
        assert_eq!(sandbox.read(&note), with_second(), "{name}");
    }
}

#[test]
fn a_name_that_two_vaults_have_is_not_guessed() {
    let (sandbox, note) = with_note();
    sandbox.write(sandbox.home.join("other/Atlas.md"), NOTE);
    sandbox.user_config("boundary.vaults = ['~/other']");
    assert_eq!(inject(&sandbox, "Atlas", "Log", &[]).assert_says("give the whole path").code, 1);
    assert_eq!(sandbox.read(note), NOTE);
}

#[test]
fn text_comes_from_standard_input() {
    let (sandbox, note) = with_note();
    let arguments = ["section", "inject", "Atlas", "--heading", "Key Decisions"];
    sandbox.unclobber_with_input(&arguments, "- second\n").assert_success();
    assert_eq!(sandbox.unclobber_with_input(&arguments, "").assert_says("no text").code, 1);
    assert_eq!(sandbox.unclobber_with_input(&arguments, b"\xFF").assert_says("UTF-8").code, 1);
    assert_eq!(sandbox.read(note), with_second());
}

#[test]
fn every_other_byte_the_mode_and_a_link_stay() {
    let (sandbox, note) = with_note();
    let as_saved = |text: &str| {
        format!("\u{FEFF}---\ntags:  [a]\n---\n{}", text.trim_end()).replace('\n', "\r\n")
    };
    sandbox.write(&note, as_saved(NOTE));
    fs::set_permissions(&note, fs::Permissions::from_mode(0o640)).unwrap();
    let link = note.with_file_name("Link.md");
    symlink(&note, &link).unwrap();

    inject(&sandbox, "Link.md", "Key Decisions", &[]).assert_success();
    assert_eq!(sandbox.read(&note), as_saved(&with_second()));
    assert!(link.is_symlink());
    assert_eq!(note.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn composed_names_find_decomposed_ones() {
    let (sandbox, note) = with_note();
    let (hangul, kana) = ("\u{1112}\u{116C}\u{110B}\u{1174}", "カ\u{3099}イト\u{3099}");
    let note = sandbox
        .write(note.with_file_name(format!("{kana}/{hangul} 1.md")), format!("## {hangul}\n"));
    inject(&sandbox, "ガイド/회의 1", "회의", &[]).assert_success();
    assert_eq!(sandbox.read(note), format!("## {hangul}\n\n- second\n"));
}

#[test]
fn a_missing_section_takes_create() {
    let (sandbox, note) = with_note();
    assert_eq!(inject(&sandbox, "Atlas", "Risks", &[]).assert_says("--create").code, 1);
    inject(&sandbox, "Atlas", "Risks", &["--create"]).assert_success();
    assert_eq!(sandbox.read(note), format!("{NOTE}\n## Risks\n\n- second\n"));
}

#[test]
fn several_sections_are_refused_with_a_command_that_merges_them() {
    let (sandbox, note) = with_note();
    let note = sandbox.write(
        note.with_file_name("it's $HOME.md"),
        format!("{NOTE}\n## Key Decisions\n\n- again\n"),
    );
    let refused = inject(&sandbox, "it's $HOME", "Key Decisions", &[]);
    assert_eq!(refused.assert_says("on lines 3, 11").code, 1);
    sandbox.sh(refused.stderr.split('`').nth(1).unwrap());
    assert_eq!(sandbox.read(note), NOTE.replace("- first\n", "- first\n\n- again\n"));
}

#[test]
fn a_dry_run_prints_a_diff_and_writes_nothing() {
    let (sandbox, note) = with_note();
    inject(&sandbox, "Atlas", "Key Decisions", &["--dry-run"])
        .assert_success()
        .assert_says("\n+- second\n");
    let merge = [
        "section",
        "consolidate",
        "Atlas",
        "--heading",
        "Key Decisions",
        "--variant",
        "Log",
        "--dry-run",
    ];
    sandbox.unclobber(&merge).assert_success().assert_says("\n-## Log\n");
    assert_eq!(sandbox.read(note), NOTE);
    assert!(!sandbox.state_dir().exists());
}

#[test]
fn bad_notes_are_named_with_the_cause_and_left_alone() {
    let (sandbox, note) = with_note();
    for (name, content, cause) in [
        ("latin.md", &b"## Log\n## Log\ncaf\xE9\n"[..], "line 3 is not UTF-8"),
        ("wide.md", b"\xFF\xFE#\0 \0L\0", "line 1 is not UTF-8"),
        (
            "fence.md",
            b"## Log\n## Log\n```\ncode\n",
            "code fence that opens on line 3 is never closed",
        ),
        ("a.excalidraw.md", b"## Log\n## Log\n", "Excalidraw"),
    ] {
        let path = sandbox.write(note.with_file_name(name), content);
        assert_eq!(inject(&sandbox, name, "Log", &[]).assert_says(cause).code, 1);
        let merged = sandbox.unclobber(&["section", "consolidate", name, "--heading", "Log"]);
        assert_eq!(merged.assert_says(cause).code, 1);
        assert_eq!(fs::read(path).unwrap(), content);
    }
    assert_eq!(
        inject(&sandbox, "Absent", "Log", &["--create"]).assert_says("no such note").code,
        1
    );
    sandbox.sh("mkfifo pipe.md");
    assert_eq!(inject(&sandbox, "pipe.md", "Log", &[]).assert_says("not a regular file").code, 1);
    fs::set_permissions(&note, fs::Permissions::from_mode(0o444)).unwrap();
    assert_eq!(inject(&sandbox, "Atlas", "Log", &[]).assert_says("read-only").code, 1);
    assert_eq!(sandbox.read(note), NOTE);
}

#[test]
fn a_merge_can_be_undone() {
    let (sandbox, note) = with_note();
    let merged = sandbox.unclobber(&[
        "section",
        "consolidate",
        "Atlas",
        "--heading",
        "Key Decisions",
        "--variant",
        "Log",
    ]);
    assert_eq!(sandbox.read(&note), NOTE.replace("## Log\n\n", ""));
    sandbox.sh(merged.stdout.split('`').nth(1).unwrap());
    assert_eq!(sandbox.read(note), NOTE);
}

#[test]
fn the_commands_are_no_way_round_the_boundary() {
    let (sandbox, note) = with_note();
    sandbox.write(sandbox.repo("sibling").join("Plan.md"), NOTE);
    sandbox.write(note.with_file_name("raw/Source.md"), NOTE);
    sandbox.write(note.with_file_name(".unclobber.toml"), "paths.read_only = ['raw/']");
    let session = sandbox.session("s");
    for (name, rule) in
        [("../sibling/Plan.md", "outside"), ("../sibling/Plan", "outside"), ("raw/Source", "zone")]
    {
        for verb in ["inject --text '- x'", "consolidate"] {
            let command = format!("unclobber section {verb} {name} --heading Log");
            session.bash(&command).assert_denied(rule);
            session.bash(&format!("{command} --dry-run")).assert_silent();
        }
    }
}

#[test]
fn a_commit_in_a_vault_raises_no_alarm() {
    let (sandbox, note) = with_note();
    let vault = note.parent().unwrap();
    sandbox
        .sh_in(vault, "git init -q && git add . && git commit -qm start && echo mine >> Atlas.md");
    let session = sandbox.session("s");
    session.run("unclobber section inject Atlas --heading Log <<'END'\nmore\nEND").assert_silent();
    session.stop().assert_silent();
    assert_eq!(sandbox.sh_in(vault, "git show HEAD:Atlas.md"), format!("{NOTE}mine\n\nmore\n"));
}

#[test]
fn a_note_keeps_its_creation_time_and_extended_attributes() {
    let (sandbox, note) = with_note();
    let (name, mut value) = ("user.tag", [0; 3]);
    let is_tagged =
        rustix::fs::setxattr(&note, name, b"red", rustix::fs::XattrFlags::empty()).is_ok();
    let identity = || {
        let file = note.metadata().unwrap();
        (std::os::unix::fs::MetadataExt::ino(&file), file.created().ok())
    };
    let before = identity();
    sandbox.sh("unclobber section inject Atlas --heading 'Key Decisions' --text '- more'");
    assert!(sandbox.read(&note).contains("- more"));
    assert_eq!(identity(), before);
    assert_eq!(rustix::fs::getxattr(&note, name, &mut value).is_ok(), is_tagged);
}
