//! A word after expansion.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Arg {
    /// The whole word, or as much of its start as is known.
    pub text: String,
    pub is_known: bool,
}

impl Arg {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_known: true }
    }

    pub fn starting_with(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_known: false }
    }

    pub fn unknown() -> Self {
        Self::starting_with("")
    }

    pub fn known(&self) -> Option<&str> {
        self.is_known.then_some(&self.text)
    }

    /// The word with `_` for the part that is not known.
    pub fn outline(&self) -> String {
        if self.is_known { self.text.clone() } else { format!("{}_", self.text) }
    }

    pub fn is(&self, text: &str) -> bool {
        self.is_known && self.text == text
    }

    /// Whether the word is unknown in a way that could hide an option.
    pub fn may_be_any_option(&self) -> bool {
        let names_an_option = self.text.starts_with("--") && self.text.contains('=');
        !self.is_known && (self.text.is_empty() || self.text.starts_with('-')) && !names_an_option
    }

    /// The word from this byte on.
    pub fn tail(&self, start: usize) -> Self {
        Self { text: self.text[start..].to_owned(), is_known: self.is_known }
    }

    pub fn push(&mut self, next: &Self) {
        if self.is_known {
            self.text.push_str(&next.text);
            self.is_known = next.is_known;
        }
    }

    /// The path of `name` inside this folder.
    pub fn joined(&self, name: &Self) -> Self {
        let mut path = self.clone();
        path.push(&Self::new("/"));
        path.push(name);
        path
    }

    /// Puts `value` in place of each `marker`, as `find -exec` and `xargs -I` do.
    pub fn substitute(&self, marker: &str, value: &Self) -> Self {
        let mut result = Self::new("");
        for (index, part) in self.text.split(marker).enumerate() {
            if index > 0 {
                result.push(value);
            }
            result.push(&Self::new(part));
        }
        result.is_known &= self.is_known;
        result
    }
}

impl From<Option<String>> for Arg {
    fn from(text: Option<String>) -> Self {
        text.map_or_else(Self::unknown, Self::new)
    }
}

/// The words, if all of them are known.
pub fn all_known(args: &[Arg]) -> Option<Vec<&str>> {
    args.iter().map(Arg::known).collect()
}
