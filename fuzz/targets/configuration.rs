//! Any configuration file is refused with a printable message, or can be used to judge calls.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use serde_json::json;
use tempfile::TempDir;
use unclobber_base::Env;
use unclobber_config::Config;
use unclobber_fuzz::{Machine, PROJECT, USER_HOME, judge};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for is_project in [true, false] {
        match Config::parse(bytes, is_project) {
            Err(problem) => assert!(!problem.contains(['\x1b', '\r', '\0']), "{problem:?}"),
            Ok(_) if is_project => {}
            Ok(_) => judge_under(bytes),
        }
    }
});

fn judge_under(config: &[u8]) {
    let mut env = Env::under(USER_HOME.as_ref());
    env.config_home = FOLDER.path().into();
    fs::create_dir_all(env.user_config_file().parent().unwrap()).unwrap();
    fs::write(env.user_config_file(), config).unwrap();
    let config = Config::load_user(&env).unwrap().for_project(PROJECT.as_ref()).unwrap();
    let machine = Machine::with(config);
    for (tool, tool_input) in [
        ("Write", json!({ "file_path": "a", "content": "line 1\n" })),
        ("Bash", json!({ "command": "rm -r d o/a; echo '## Log' >> Daily.md" })),
        ("mcp__a__b", json!({ "path": "Daily.md", "content": "## Log" })),
    ] {
        judge(&unclobber_hosts::DEFAULT.call(tool, tool_input), &machine);
    }
}
