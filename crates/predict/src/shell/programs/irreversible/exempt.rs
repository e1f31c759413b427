//! Data that may go unasked: what tests make anew, and SQLite files, of which copies are kept.

use std::path::Path;

use bstr::ByteSlice;

use crate::shell::arg::Arg;
use crate::shell::content::Content;
use crate::shell::options::Options;
use crate::shell::zsh::Qualifiers;
use crate::shell::{Shell, is_among};

const SERVERS: &str = "postgres postgis pgsql mysql myxql mariadb trilogy mongodb \
    sqlserver mssql cockroach oracle turso";

/// Whether a name, path or address is that of something for tests: `app_test`, `.env.test`. Of an
/// assignment, only one that chooses the environment or the database counts.
pub fn names_tests(text: &str) -> bool {
    let text = match text.split_once('=') {
        Some((name, value)) if is_variable(name) && chooses_data(name) => value,
        Some((name, _)) if is_variable(name) => return false,
        _ => text,
    };
    // Only the last part counts, and not the folders of a path or the user of an address.
    let name = text.split('?').next().and_then(|it| it.rsplit(['/', '@']).next()).unwrap_or(text);
    let is_mark =
        |word: &str| is_among(&word.to_lowercase(), "test tests testing testdb e2e emulator");
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()))
        .any(is_mark)
}

/// Whether what a command destroys is for tests, or lies in a device's temp or cache folders.
pub fn is_throwaway(shell: &Shell, subject: &Arg) -> bool {
    let cwd = shell.state.scope.cwd.as_deref().unwrap_or(Path::new("/"));
    let is_temp = || cwd.join(&subject.text).iter().any(|name| name == "tmp" || name == "cache");
    names_tests(&subject.text) || (shell.is_on_device && is_temp())
}

fn is_variable(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

fn chooses_data(variable: &str) -> bool {
    let mentions = |parts: &[&str]| parts.iter().any(|part| variable.contains(part));
    mentions(&["ENV", "DB", "DATABASE", "SETTINGS", "COMPOSE", "SERIAL"])
        && !mentions(&["PASS", "USER"])
}

/// What the command's variables, and options and operands like `--env test` and `RAILS_ENV=test`, choose.
fn choices(shell: &Shell, options: &Options) -> Vec<String> {
    let exported = shell.state.scope.variables.iter().filter(|(_, it)| it.is_exported);
    let exported = exported.filter(|(name, _)| chooses_data(name) && !names_tests(name));
    let exported =
        exported.filter_map(|(name, it)| Some(format!("{name}={}", it.values.first()?.text)));
    let is_assignment =
        |it: &&Arg| it.text.split_once('=').is_some_and(|(name, _)| is_variable(name));
    let given = options.values("target").chain(options.operands.iter().filter(is_assignment));
    exported.chain(given.map(|arg| arg.text.clone())).collect()
}

/// Whether the options or variables make the command harmless, or aim it at something for tests.
pub fn is_spared(shell: &Shell, options: &Options) -> bool {
    // Where a value is not known, its variable's name may tell: `psql "$TEST_DATABASE_URL"`.
    let unknown = shell.unknown_variables.iter().filter(|name| chooses_data(name));
    options.has("harmless")
        || choices(shell, options).iter().chain(unknown).any(|choice| names_tests(choice))
}

/// Whether the command, or else the project's settings, name SQLite and no server.
pub fn is_local_file(shell: &mut Shell, patterns: &str, options: &Options) -> bool {
    if patterns.is_empty() {
        return false;
    }
    let mut files: Vec<_> = options.values("target").cloned().chain([Arg::new(".env")]).collect();
    let any = Qualifiers { may_match_nothing: true, ..Qualifiers::default() };
    for pattern in patterns.split(' ') {
        let _ = shell.glob(pattern, any, Arg::new(pattern), &mut files);
    }
    let settings = files.iter().filter_map(|file| {
        let path = shell.follow(file).ok()?.path;
        let (is_env, bytes) =
            (path.ends_with(".env"), Content::on_disk(path).bytes(&shell.reader)?);
        let counts = |line: &&str| match line.trim_start().trim_start_matches("export ") {
            line if is_env => line.starts_with("DATABASE_URL") || line.starts_with("DB_CONNECTION"),
            line => !line.starts_with(['#', ';']) && !line.starts_with("//"),
        };
        Some(Vec::from_iter(bytes.to_str_lossy().lines().filter(counts)).join("\n"))
    });
    let settings: Vec<_> = settings.collect();
    says_sqlite(&choices(shell, options)).or_else(|| says_sqlite(&settings)).unwrap_or(false)
}

/// `None` where the texts name no kind of database.
fn says_sqlite(texts: &[String]) -> Option<bool> {
    let text = texts.join("\n").to_lowercase().replace('"', "");
    let names_a_server = SERVERS.split(' ').any(|server| text.contains(server));
    (names_a_server || text.contains("sqlite") || text.contains("=file:"))
        .then_some(!names_a_server)
}
