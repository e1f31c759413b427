use crate::project::Project;

/// Each line of the script is a call.
fn patch(setup: &str, script: &str) -> String {
    let project = Project::new(setup, &Vec::from_iter(script.lines()));
    let (diffs, contents) = project.diffs();
    let patches =
        diffs.iter().flat_map(|diff| diff.patch(&project.root, &contents).expect("a patch"));
    String::from_utf8_lossy(&Vec::from_iter(patches)).into()
}

#[test]
fn each_kind_of_change_has_the_header_that_git_gives_it() {
    for (script, expected) in [
        ("echo y > a", "a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n"),
        ("rm a", "a/a b/a\ndeleted file mode 100644\n--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"),
        (": > b", "a/b b/b\nnew file mode 100644\n"),
        ("chmod +x a", "a/a b/a\nold mode 100644\nnew mode 100755\n"),
        ("mv a b", "a/a b/b\nrename from a\nrename to b\n"),
        (
            "mv a 'é \"b'",
            "a/a \"b/\\303\\251 \\042b\"\nrename from a\nrename to \"\\303\\251 \\042b\"\n",
        ),
        (
            "echo y > 'é b'",
            "a/é b b/é b\nnew file mode 100644\n--- /dev/null\n+++ b/é b\t\n@@ -0,0 +1 @@\n+y\n",
        ),
    ] {
        assert_eq!(patch("echo x > a", script), format!("diff --git {expected}"));
    }
}

#[test]
fn a_permission_that_git_does_not_know_gives_no_patch() {
    assert_eq!(patch("echo x > a", "chmod 600 a"), "");
}

#[test]
fn a_file_that_becomes_a_link_is_deleted_and_created() {
    for (script, name) in [("ln -sf x a", "a"), ("mv a b\nln -sf x b", "b")] {
        let patch = patch("echo x > a", script);
        assert!(patch.starts_with("diff --git a/a b/a\ndeleted file mode 100644\n"), "{patch}");
        assert!(patch.contains(&format!("a/{name} b/{name}\nnew file mode 120000\n")), "{patch}");
    }
}

#[test]
fn a_binary_patch_names_both_blobs_in_full() {
    let ids = format!("index {}..f76dd238ade08917e6712764a16a22005a50573d\n", "0".repeat(40));
    assert!(patch("", "printf '\\0' > a").contains(&(ids + "GIT binary patch\n")));
}
