//! Patterns in gitignore syntax. They are matched directly, as git does, because compiling them
//! would cost more than all the rest of a hook.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unclobber_base::path::{nfc, resolve};
use unclobber_base::{Env, sys};

const CASE: Case = if sys::DISKS_IGNORE_CASE { Case::Fold } else { Case::Sensitive };

#[derive(Debug, Default, Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Patterns(pub Vec<String>);

impl Patterns {
    /// The pattern that decides about a path, and whether it includes it. The last one that
    /// matches the path wins, or else the last that matches its nearest folder.
    ///
    /// Patterns are relative to `root`. With an `env`, one may also start at `~/`, or spell out an
    /// absolute path.
    pub(crate) fn decide(
        &self,
        path: &Path,
        is_folder: bool,
        root: Option<&Path>,
        env: Option<&Env>,
    ) -> Option<(&str, bool)> {
        if self.0.is_empty() {
            return None;
        }
        let top = Path::new("/");
        for (depth, path) in path.ancestors().enumerate() {
            let is_folder = is_folder || depth > 0;
            for text in self.0.iter().rev() {
                let (bare, includes) =
                    text.strip_prefix('!').map_or((text.as_str(), true), |bare| (bare, false));
                let found = match (bare.strip_prefix('~').filter(|rest| rest.starts_with('/')), env)
                {
                    (Some(rest), Some(env)) => matches(rest, path, is_folder, &env.user_home),
                    _ => {
                        let anywhere = root.is_none() && !bare.starts_with('/');
                        root.is_some_and(|root| matches(bare, path, is_folder, root))
                            || (env.is_some()
                                && (anywhere || is_spelled_out(bare))
                                && matches(bare, path, is_folder, top))
                    }
                };
                if found {
                    return Some((text, includes));
                }
            }
        }
        None
    }
}

/// `/srv/data/x` may name a place on the machine, whereas `/*` and `/wiki` are meant for a project.
pub(crate) fn is_spelled_out(pattern: &str) -> bool {
    let first = pattern.strip_prefix('/').and_then(|rest| rest.split_once('/'));
    first.is_some_and(|(first, rest)| !rest.is_empty() && !has_wildcard(first))
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn matches(pattern: &str, path: &Path, is_folder: bool, root: &Path) -> bool {
    let relative = path.strip_prefix(root).unwrap_or(Path::new("")).to_string_lossy();
    let relative = nfc(&relative);
    let name_start = relative.rfind('/').map(|at| at + 1);
    !relative.is_empty()
        && gix_glob::parse(nfc(pattern).as_bytes()).is_some_and(|pattern| {
            let relative = relative.as_bytes().as_bstr();
            pattern.matches_repo_relative_path(
                relative,
                name_start,
                Some(is_folder),
                CASE,
                Mode::NO_MATCH_SLASH_LITERAL,
            )
        })
}

/// Whether a pattern names a tool, which for an MCP tool it may do without the server.
pub(crate) fn names_tool(pattern: &str, tool: &str) -> bool {
    let matches = |name: &str| wildcard_matches(pattern, name.as_bytes());
    matches(tool) || tool.rsplit("__").next().is_some_and(matches)
}

/// Whether a folder's name means the same wherever it is read.
pub(crate) fn is_anchored(folder: &str) -> bool {
    folder.starts_with('/') || Path::new(folder).starts_with("~")
}

fn wildcard_matches(pattern: &str, name: &[u8]) -> bool {
    gix_glob::wildmatch(pattern.as_bytes().as_bstr(), name.as_bstr(), Mode::empty())
}

/// The resolved folders that an entry of `[boundary]` stands for.
pub(crate) fn expand_folder(entry: &str, env: &Env) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for part in &env.expand_tilde(entry) {
        let pattern = part.to_string_lossy();
        let step = |folder: PathBuf| -> Vec<PathBuf> {
            if !has_wildcard(&pattern) || folder.join(part).exists() {
                return vec![folder.join(part)];
            }
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let matching = entries
                .filter(|entry| wildcard_matches(&pattern, entry.file_name().as_encoded_bytes()));
            matching.map(|entry| entry.path()).collect()
        };
        found = found.into_iter().flat_map(step).collect();
    }
    found.iter().map(|folder| resolve(folder)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn includes(patterns: &[&str], path: &str, env: Option<&Env>) -> bool {
        let patterns = Patterns(patterns.iter().map(ToString::to_string).collect());
        let root = Some(Path::new("/home/u/p")).filter(|root| Path::new(path).starts_with(root));
        patterns.decide(Path::new(path), false, root, env).is_some_and(|found| found.1)
    }

    #[test]
    fn patterns_follow_gitignore() {
        assert!(includes(&["/*", "!/wiki"], "/home/u/p/raw/a.md", None));
        assert!(!includes(&["/*", "!/wiki"], "/home/u/p/wiki/deep/a.md", None));
        assert!(includes(&["raw/"], "/home/u/p/x/raw/a.md", None));
        assert!(!includes(&["raw/"], "/home/u/p/raw", None));
        assert!(!includes(&["logs/*.md"], "/home/u/p/logs/old/a.md", None));
        assert!(includes(
            &["한글/"],
            "/home/u/p/\u{1112}\u{1161}\u{11AB}\u{1100}\u{1173}\u{11AF}/a",
            None
        ));
    }

    #[test]
    fn only_the_users_patterns_reach_outside_a_project() {
        let env = Env::under(Path::new("/home/u"));
        for pattern in ["~/shared/limits.json", "/home/u/shared/*.json", "limits.json"] {
            assert!(includes(&[pattern], "/home/u/shared/limits.json", Some(&env)), "{pattern}");
            assert!(!includes(&[pattern], "/home/u/shared/limits.json", None), "{pattern}");
        }
        assert!(!includes(&["/*", "!/wiki"], "/home/u/p/wiki/a.md", Some(&env)));
        assert!(!includes(&["/*"], "/tmp/out.log", Some(&env)));
    }
}
