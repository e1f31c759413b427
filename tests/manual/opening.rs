//! The README opens with a session whose output is real.

use regex::Regex;
use unclobber_testkit::Sandbox;

use super::{blocks, page};

fn played() -> Sandbox {
    let sandbox = Sandbox::new();
    let api = "export function getUser(id) {\n  return request(`/users/${id}`);\n}\n\n\nexport const RETRIES = 1;\n";
    sandbox.write("src/api.js", api);
    for name in ["home", "login", "profile", "settings"] {
        sandbox.write(
            format!("src/pages/{name}.js"),
            format!("import {{ getUser }} from '../api';\n// {name}\ngetUser(id);\n"),
        );
    }
    sandbox.write(
        "scripts/rename.sh",
        "for f in $(grep -rl $1 src); do sed s/$1/$2/ $f > t; mv t $f; done\n",
    );
    sandbox.sh("git add . && git commit -qm app");
    let mut session = sandbox.session("701c0630-dc97-4fd6-8f4d-644b9b711d06");
    session.prompt("Retry failed requests");
    session.read("src/api.js");
    session.edit("src/api.js", "RETRIES = 1", "RETRIES = 3");
    session.prompt("Rename getUser to fetchUser");
    session.run("sh scripts/rename.sh getUser fetchUser");
    session.write("docs/migration.md", "# Migration\n\nCall `fetchUser`.\n");
    session.run("git add -A && git commit -qm 'Rename getUser'");
    sandbox.sh("echo '// my own edit' >> src/api.js");
    sandbox
}

/// With what differs from run to run blanked out.
fn steady(text: &str) -> String {
    let varying = Regex::new(r"\b[0-9a-f]{10}\b|\b[0-9a-f]{7}\b|(\w{3} \d\d )?\d\d:\d\d")
        .expect("a constant");
    varying.replace_all(text, "…").into_owned()
}

#[test]
fn the_readmes_opening_is_what_the_commands_print() {
    let (sandbox, readme) = (played(), page("README.md"));
    let shown = blocks(&readme, "console").next().expect("a console block");
    let commands = shown.lines().filter_map(|line| line.strip_prefix("$ "));
    let printed: Vec<_> =
        commands.map(|command| format!("$ {command}\n{}", sandbox.sh(command))).collect();
    assert_eq!(steady(shown), steady(&printed.join("\n")), "it is now:\n{}", printed.join("\n"));
    assert!(sandbox.read("src/api.js").starts_with("export function getUser"));
    assert!(sandbox.read("src/api.js").ends_with("RETRIES = 3;\n// my own edit\n"));
}
