//! Accidents that no prediction can stop. Each is noticed, and undone by the command in the notice.

use serde_json::json;
use unclobber_testkit::{Sandbox, Session, lines, opaque};

use crate::support::{assert_loss_restorable, assert_restorable, tree};

#[test]
fn an_edit_reports_success_and_leaves_nothing() {
    for is_committed in [true, false] {
        let sandbox = Sandbox::new();
        let path = sandbox.commit("app.js", lines(if is_committed { 80 } else { 40 }));
        sandbox.write(&path, lines(80));
        let session = sandbox.session("s");
        session.read(&path);
        let input = json!({ "file_path": path, "old_string": "entry 7 ", "new_string": "seven " });
        assert_restorable(&session, &sandbox.project, "mismatch", || {
            session.call("Edit", input, || {
                sandbox.write(&path, "");
                Ok("The file has been updated successfully.".into())
            })
        });
    }
}

#[test]
fn python_opens_a_large_untracked_file_for_writing_and_throws() {
    let sandbox = Sandbox::new();
    sandbox.write("thesis.tex", lines(11_000));
    let session = sandbox.session("s");
    let command = "python3 - <<'EOF'\nout = open('thesis.tex', 'w')\nout.write(undefined)\nEOF";
    assert_restorable(&session, &sandbox.project, "loss", || session.run(command));
}

#[test]
fn a_script_writes_one_section_as_the_whole_file_in_a_folder_without_git() {
    let sandbox = Sandbox::new();
    let folder = sandbox.home.join("Documents/my book");
    sandbox.write(folder.join("draft.md"), format!("# One\n{}# Two\nshort\n", lines(200)));
    let session = Session::start(&sandbox, "s", &folder);
    let script = "part=$(sed -n '/# Two/,$p' draft.md); echo \"$part\" > draft.md";
    assert_loss_restorable(&sandbox, &session, script);
}

#[test]
fn the_users_changes_are_piped_into_git_restore() {
    let sandbox = Sandbox::new();
    for name in ["a.rs", "src/b.rs"] {
        sandbox.commit(name, lines(30));
        sandbox.write(name, lines(30) + "the user's own line\n");
    }
    let (session, whole) = (sandbox.session("s"), tree(&sandbox.project));
    let pipeline = "git diff --name-only | xargs git restore --";
    if session.bash(pipeline).is_silent() {
        assert_restorable(&session, &sandbox.project, "loss", || session.run(pipeline));
    } else {
        session.run(pipeline).assert_denied("discard");
    }
    assert_eq!(tree(&sandbox.project), whole);
    assert_loss_restorable(&sandbox, &session, pipeline);
}

#[test]
fn a_denied_edit_is_made_with_python_instead() {
    let python = |name: &str, old: &str, new: &str| {
        format!(
            "python3 - <<'EOF'\ntext = open({name:?}).read()\nopen({name:?}, 'w').write(text.replace({old:?}, {new:?}))\nEOF"
        )
    };
    let most = lines(60)[lines(5).len()..].to_owned();
    for (name, old, new, rule) in [
        ("notes.md", &*most, "", "shrink"),
        ("memory/2026-03-01.md", "entry 7 ", "seven ", "append-only"),
        ("raw/source.md", "entry 7 ", "seven ", "zone"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.commit(".unclobber.toml", "[paths]\nread_only = ['raw/']\n");
        sandbox.commit(name, lines(60));
        let session = sandbox.session("s");
        session.read(name);
        session.edit(name, old, new).assert_denied(rule);
        let command = python(name, old, new);
        assert_restorable(&session, &sandbox.project, "loss", || session.run(&command));
    }
}

#[test]
fn a_bulk_edit_turns_scripts_to_crlf() {
    let sandbox = Sandbox::new();
    (1..=9).for_each(|n| drop(sandbox.write(format!("bin/{n}.sh"), "if true; then\n  :\nfi\n")));
    sandbox.sh("chmod +x bin/*; git add . && git commit -qm scripts");
    let (session, command) =
        (sandbox.session("s"), opaque(&sandbox, r"perl -pi -e 's/\n/\r\n/' bin/*"));
    assert_restorable(&session, &sandbox.project, "loss", || session.run(&command));
}

#[test]
fn a_script_resets_and_cleans_the_worktree() {
    let sandbox = Sandbox::new();
    sandbox.commit("staged.md", lines(10));
    sandbox.sh("echo more >> staged.md; echo new > added.md; git add .; echo more >> README.md
        mkdir -p drafts/empty; echo idea > drafts/idea.md; ln -s idea.md drafts/latest");
    assert_loss_restorable(&sandbox, &sandbox.session("s"), "git reset --hard; git clean -fdx");
}

#[test]
fn the_whole_project_is_deleted_with_its_history() {
    let sandbox = Sandbox::new();
    sandbox.write("drafts/idea.md", lines(10));
    let session = sandbox.session("s");
    let notice = session.run(&opaque(&sandbox, "cd ..; rm -rf project"));
    let advice = notice.assert_says("with its history").advice("unclobber restore");
    let restored = sandbox.unclobber(&advice.split(' ').skip(1).collect::<Vec<_>>());
    restored.assert_success();
    assert_eq!(sandbox.read("README.md"), "# Read me\n");
    assert_eq!(sandbox.read("drafts/idea.md"), lines(10));
}
