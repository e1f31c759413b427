//! Wildcards.

use std::path::Path;

use gix_glob::wildmatch::Mode;

use super::Shell;
use super::arg::Arg;
use super::expand::NoMatch;
use super::state::Status;
use super::zsh::Qualifiers;
use crate::FileKind;

const MAX_PATTERN_BYTES: usize = 1024;
const MAX_STARS: usize = 16;

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        escaped.extend("*?[]\\".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

/// The text that a pattern spells, unless it has wildcards.
fn literal(pattern: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '*' | '?' => return None,
            '[' if characters.as_str().contains(']') => return None,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    Some(text)
}

pub fn has_wildcards(pattern: &str) -> bool {
    pattern.len() > MAX_PATTERN_BYTES || literal(pattern).is_none()
}

/// `None` where the answer depends on the locale, or would take long.
pub fn matches(pattern: &str, text: &str) -> Option<bool> {
    if pattern.len() > MAX_PATTERN_BYTES || pattern.matches('*').count() > MAX_STARS {
        return None;
    }
    if let Some(literal) = literal(pattern) {
        return Some(literal == text);
    }
    if !text.is_ascii() && pattern.contains(['?', '[']) {
        return None;
    }
    Some(gix_glob::wildmatch(pattern.into(), text.into(), Mode::empty()))
}

pub fn word_matches(pattern: Option<&str>, word: &Arg) -> Status {
    match (pattern, word.known()) {
        (Some("*"), _) => Status::Success,
        (Some(pattern), Some(text)) => matches(pattern, text).into(),
        _ => Status::Unknown,
    }
}

/// Whether texts in byte order are in the order of a dictionary too, and so of any usual locale.
pub fn sorts_alike_everywhere<'a>(sorted: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
    let letters = |text: &'a [u8]| {
        text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
    };
    let folded = |text: &'a [u8]| text.iter().map(u8::to_ascii_lowercase);
    sorted.clone().zip(sorted.skip(1)).all(|(a, b)| {
        a == b
            || (a.is_ascii()
                && b.is_ascii()
                && letters(a).lt(letters(b))
                && folded(a).lt(folded(b)))
    })
}

/// The paths that match so far, as the command spells them.
struct Matches {
    paths: Vec<String>,
    /// A wildcard also matches a leading dot.
    with_hidden: bool,
    is_complete: bool,
}

impl Shell<'_> {
    /// Adds the paths that a pattern matches, and an unknown word if there may be more.
    pub fn glob(
        &mut self,
        pattern: &str,
        qualifiers: Qualifiers,
        word: Arg,
        args: &mut Vec<Arg>,
    ) -> Result<(), NoMatch> {
        let settings = self.state.scope.settings;
        let fixed = &word.text[..word.text.find(['*', '?', '[']).unwrap_or(0)];
        let more = Arg::starting_with(fixed);
        // In zsh, `***` follows links to any depth.
        let is_unusual = self.is_zsh() && pattern.contains("***");
        if settings.globs_are_unknown || is_unusual || pattern.len() > MAX_PATTERN_BYTES {
            args.push(more);
            return Ok(());
        }
        let with_hidden = settings.dotglob || qualifiers.matches_hidden;
        let mut found = Matches { paths: vec![String::new()], with_hidden, is_complete: true };
        let mut parts = pattern.split('/').peekable();
        while let Some(part) = parts.next() {
            let is_last = parts.peek().is_none();
            match literal(part) {
                Some(name) => found.paths.iter_mut().for_each(|path| path.push_str(&name)),
                None if part == "**" && (settings.globstar || self.is_zsh()) && !is_last => {
                    self.match_folders_below(&mut found);
                    continue;
                }
                None => self.match_entries(part, is_last, &mut found),
            }
            // At the end of a pattern, bash's `**` matches at any depth too.
            found.is_complete &= !(part == "**" && settings.globstar);
            if !is_last {
                found.paths.iter_mut().for_each(|path| path.push('/'));
            } else if !has_wildcards(part) {
                let exists =
                    |path: &String| self.entry(&Arg::new(path)).is_ok_and(|it| it.kind.is_some());
                found.paths.retain(exists);
            }
        }
        if qualifiers.kind.is_some() {
            let kind = |path: &String| self.entry(&Arg::new(path)).ok()?.kind;
            found.paths.retain(|path| kind(path) == qualifiers.kind);
        }
        found.paths.sort_unstable();
        self.output_is_inexact |= !sorts_alike_everywhere(found.paths.iter().map(String::as_bytes));
        let is_complete = found.is_complete && !self.state.files.is_disturbed();
        let may_match_nothing = settings.nullglob || qualifiers.may_match_nothing;
        if found.paths.is_empty() && is_complete && !may_match_nothing {
            if self.is_zsh() && !settings.no_nomatch {
                return Err(NoMatch);
            }
            args.push(word);
        }
        args.extend(found.paths.into_iter().map(Arg::new));
        args.extend((!is_complete).then_some(more));
        Ok(())
    }

    /// The entries of a folder that a wildcard can match.
    fn visible_entries(
        &self,
        folder: &str,
        with_hidden: bool,
        is_complete: &mut bool,
    ) -> Vec<(String, FileKind)> {
        let cwd =
            self.state.scope.cwd.as_deref().or(folder.starts_with('/').then_some(Path::new("/")));
        let place = cwd.and_then(|cwd| self.place(&cwd.join(folder), true).ok());
        let Some(place) = place.filter(|_| self.reader.entries_left.get() > 0) else {
            *is_complete = false;
            return Vec::new();
        };
        let (entries, is_whole) = self.state.files.list(&place.path, &self.reader);
        *is_complete &= is_whole && entries.iter().all(|(name, _)| name.to_str().is_some());
        let named =
            entries.into_iter().filter_map(|(name, kind)| Some((name.into_string().ok()?, kind)));
        named.filter(|(name, _)| with_hidden || !name.starts_with('.')).collect()
    }

    fn match_entries(&self, pattern: &str, is_last: bool, found: &mut Matches) {
        let with_hidden = found.with_hidden || pattern.starts_with('.');
        for folder in std::mem::take(&mut found.paths) {
            for (name, kind) in self.visible_entries(&folder, with_hidden, &mut found.is_complete) {
                let matched = matches(pattern, &name);
                found.is_complete &= matched.is_some();
                if matched == Some(true) && (is_last || kind != FileKind::File) {
                    found.paths.push(format!("{folder}{name}"));
                }
            }
        }
    }

    fn match_folders_below(&self, found: &mut Matches) {
        let mut next = 0;
        while let Some(folder) = found.paths.get(next).cloned() {
            let entries = self.visible_entries(&folder, found.with_hidden, &mut found.is_complete);
            let folders = entries.into_iter().filter(|(_, kind)| *kind == FileKind::Folder);
            found.paths.extend(folders.map(|(name, _)| format!("{folder}{name}/")));
            next += 1;
        }
    }
}
