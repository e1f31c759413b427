//! The secrets that this process can know of: the values in the project's env files, and those of
//! variables with telling names.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use unclobber_base::{file, text};

use super::env_files;

/// A shorter value turns up in ordinary text by chance.
const MIN_CHARS: usize = 6;
/// Under a name that tells nothing, a shorter word such as `development` is no secret.
const MIN_PLAIN_CHARS: usize = 16;
const SECRET_WORDS: [&str; 7] = ["PASS", "SECRET", "TOKEN", "KEY", "CREDENTIAL", "AUTH", "DSN"];

static PROJECT: OnceLock<PathBuf> = OnceLock::new();

/// Names the project whose env files count, besides those around the working folder.
pub fn set_project(root: &Path) {
    PROJECT.get_or_init(|| root.to_owned());
}

/// The text without any known value.
pub fn replace(text: &str) -> Cow<'_, str> {
    static OWN: OnceLock<KnownSecrets> = OnceLock::new();
    let read = || {
        let here = std::env::current_dir().unwrap_or_default();
        KnownSecrets(values(&here, PROJECT.get().map(PathBuf::as_path)))
    };
    OWN.get_or_init(read).replace(text)
}

pub struct KnownSecrets(Vec<String>);

impl KnownSecrets {
    /// Those that the hooks of a session in this folder know of.
    pub fn in_folder(folder: &Path) -> Self {
        Self(values(folder, None))
    }

    /// Those in every stored version of the project's env files.
    pub fn in_earlier_env_files() -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let top = env_files::top(&here, PROJECT.get().map(PathBuf::as_path));
        Self(secrets(Vec::new(), env_files::stored_versions(top).into_iter()))
    }

    /// Those in the env files among these, which are read only if they are such.
    pub fn in_files<'p>(
        files: impl Iterator<Item = (&'p Path, impl FnOnce() -> Option<Vec<u8>>)>,
    ) -> Self {
        let files = files.filter(|(path, _)| env_files::holds_secrets(path));
        Self(secrets(Vec::new(), files.filter_map(|(_, read)| read())))
    }

    pub fn replace<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let found = self.0.iter().filter(|value| text.contains(value.as_str()));
        found.fold(text.into(), |text, value| text.replace(value, "***").into())
    }
}

fn values(here: &Path, project: Option<&Path>) -> Vec<String> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let values = variables.filter(|(name, _)| is_telling(name)).map(|(_, value)| value).collect();
    secrets(values, env_files::find(here, project).iter().filter_map(|path| file::read(path).ok()))
}

/// The longest first, since one may hold another.
fn secrets(mut values: Vec<String>, files: impl Iterator<Item = Vec<u8>>) -> Vec<String> {
    for bytes in files {
        for (name, value) in assignments(&text::decode(&bytes)) {
            let is_word =
                value.len() < MIN_PLAIN_CHARS && !value.contains(|c: char| c.is_ascii_digit());
            values.extend(password_in(&value).map(str::to_owned));
            values.extend((is_telling(name) || !is_word).then(|| value.into_owned()));
        }
    }
    let is_count = |value: &str| {
        value.len() < 2 * MIN_CHARS && value.chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    let is_path = |value: &str| value.starts_with('/') && Path::new(value).exists();
    values.retain(|value| value.len() >= MIN_CHARS && !is_count(value) && !is_path(value));
    values.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
    values.dedup();
    values
}

fn is_telling(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    // `GIT_AUTHOR_NAME` and `GIT_CONFIG_KEY_0` are not.
    !name.contains("AUTHOR_")
        && !name.starts_with("GIT_CONFIG")
        && SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// Each name with its value. A quoted value may hold escaped quotes and span lines, and is given
/// line by line, as it is written and as it is meant.
fn assignments(mut rest: &str) -> Vec<(&str, Cow<'_, str>)> {
    let mut found = Vec::new();
    while !rest.is_empty() {
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let mut length = line.len();
        if let Some((name, value)) = line.split_once('=') {
            let start = line.len() - value.trim_start_matches([' ', '\t']).len();
            let quoted =
                quoted(&rest[start..]).filter(|it| it.len() < length || !name.contains('#'));
            let plain =
                || value.split(" #").next().unwrap_or(value).trim().trim_matches(['"', '\'']);
            length = length.max(quoted.map_or(0, |it| start + it.len() + 2));
            for part in quoted.unwrap_or_else(plain).lines().map(str::trim) {
                found.push((name, part.into()));
                found.extend(
                    part.contains("\\\"").then(|| (name, part.replace("\\\"", "\"").into())),
                );
            }
        }
        rest = &rest[length..];
    }
    found
}

/// What stands between the quote that a text starts with and the one that closes it.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\'' | '`'))?;
    let is_closing = |end: &usize| {
        let backslashes = text[..*end].bytes().rev().take_while(|byte| *byte == b'\\').count();
        quote != '"' || backslashes % 2 == 0
    };
    let end = text.match_indices(quote).skip(1).map(|(at, _)| at).find(is_closing)?;
    Some(&text[1..end])
}

fn password_in(url: &str) -> Option<&str> {
    Some(url.split_once("://")?.1.rsplit_once('@')?.0.split_once(':')?.1)
}
