//! Commands that run a project's tests. They may write anything, but they are not run in order to
//! change sources, so a source that changes meanwhile is likelier to be a person's doing.

use crate::shell::arg::Arg;
use crate::shell::is_among;

const RUNNERS: &str = "pytest unittest tox vitest jest mocha ava rspec phpunit ctest bats nextest";
const SCRIPTS: &str = "test tests run_tests run-tests runtests";

/// `pytest`, `npm run test:unit`, `python3 -m pytest`, `cargo test` or `./run_tests.sh`.
pub fn is_test_run(words: &[Arg]) -> bool {
    let words = words.iter().map_while(Arg::known).filter(|word| !is_among(word, "-m run exec"));
    words.take(2).any(|word| {
        let name = word.rsplit('/').next().unwrap_or(word);
        let script = name.rsplit_once('.').filter(|(_, end)| is_among(end, "sh py js mjs rb"));
        is_among(name, RUNNERS)
            || word == "test"
            || word.starts_with("test:")
            || script.is_some_and(|(stem, _)| is_among(stem, SCRIPTS))
    })
}
