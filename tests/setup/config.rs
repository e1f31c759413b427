use serde_json::json;
use unclobber_config::Config;
use unclobber_testkit::repository_root;

use super::*;

/// The values and origins that `config` gives for a key.
fn in_force(sandbox: &Sandbox, key: &str) -> Value {
    let all = sandbox.unclobber(&["config", "--json"]).assert_success().json();
    let found = all.as_array().unwrap().iter().filter(|setting| setting["key"] == key);
    found.map(|setting| json!([setting["value"], setting["origin"]])).collect()
}

#[test]
fn each_setting_is_shown_with_its_origin() {
    let sandbox = Sandbox::new();
    sandbox.user_config("paths.scratch = ['a/']\nlevels.shrink = 'ask'\nheadings.protected = []");
    sandbox.project_config(
        "paths.scratch = ['b/']\nlevels.shrink = 'warn'\nthresholds.edit_percent = 5",
    );
    for (key, expected) in [
        ("paths.scratch", json!([[["a/"], "user"], [["b/"], "project"]])),
        ("paths.ask", json!([[[], "default"]])),
        ("levels.shrink", json!([["warn", "project"]])),
        ("levels.self", json!([["ask", "default"]])),
        ("headings.protected", json!([[[], "user"]])),
        ("thresholds.edit_percent", json!([[5, "project"]])),
        ("thresholds.shrink_percent", json!([[10, "default"]])),
    ] {
        assert_eq!(in_force(&sandbox, key), expected, "{key}");
    }
    sandbox.unclobber(&["config"]).assert_says("= \"warn\"   # ~/code/project/.unclobber.toml\n");
}

#[test]
fn no_setting_of_the_schema_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.user_config("copies.keep_days = 3");
    assert_eq!(in_force(&sandbox, "copies.keep_days"), json!([[3, "user"]]));
    let empty = serde_json::to_value(unclobber_config::ConfigFile::default()).unwrap();
    for (table, keys) in empty.as_object().unwrap() {
        for (key, _) in keys.as_object().into_iter().flatten() {
            assert!(
                !in_force(&sandbox, &format!("{table}.{key}"))[0][0].is_null(),
                "{table}.{key}"
            );
        }
    }
}

#[test]
fn a_broken_file_is_an_error_with_a_position() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[levels]\nshrink = 'maybe'\n");
    sandbox.unclobber(&["config"]).assert_says("config.toml: line 2, column 10").assert().code(1);
}

#[test]
fn a_starter_changes_nothing_and_its_examples_load() {
    let sandbox = Sandbox::new();
    let defaults = sandbox.unclobber(&["config"]).stdout;
    for (args, file, is_project) in [
        (&["config", "init"][..], sandbox.home.join(".config/unclobber/config.toml"), false),
        (&["config", "init", "--project"], sandbox.path(".unclobber.toml"), true),
    ] {
        sandbox.unclobber(args).assert_success();
        assert_eq!(sandbox.unclobber(&["config"]).stdout, defaults);

        let uncommented = sandbox.read(&file).replace("\n# ", "\n## ").replace("\n#", "\n");
        assert_eq!(Config::parse(uncommented.as_bytes(), is_project).unwrap().rule.len(), 1);
    }
}

#[test]
fn init_never_overwrites() {
    let sandbox = Sandbox::new();
    let file = sandbox.user_config("# mine\n");
    sandbox.unclobber(&["config", "init"]).assert_says("already exists").assert().code(1);
    assert_eq!(sandbox.read(file), "# mine\n");
}

#[test]
fn the_committed_schema_is_fresh() {
    let committed = fs::read_to_string(repository_root().join("docs/config.schema.json")).unwrap();
    let is_fresh = Sandbox::new().unclobber(&["config", "schema"]).stdout == committed;
    assert!(is_fresh, "run `cargo run --bin unclobber config schema > docs/config.schema.json`");
}

#[test]
fn the_examples_in_the_manual_load() {
    let manual = fs::read_to_string(repository_root().join("docs/configuration.md")).unwrap();
    let examples: Vec<_> =
        manual.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        Config::parse(example.as_bytes(), false)
            .unwrap_or_else(|problem| panic!("{problem}\n{example}"));
    }
}
