//! Splits a program's arguments into options and operands.
//!
//! A syntax lists options with spaces between them, and the spellings of one with `|`. An option
//! is asked for by its first spelling. `=` at the end means that it takes a value, and `?` that it
//! takes one only if attached. `#` stands for a bare number, as in `head -5`. A syntax that starts
//! with `+` ends the options at the first operand.

use super::arg::Arg;
use super::is_among;

pub type Syntax = &'static str;

#[derive(Debug, Default, Clone)]
pub struct Options {
    given: Vec<(&'static str, Option<Arg>)>,
    pub operands: Vec<Arg>,
    /// How many operands came before `--`, if that was given.
    pub separator: Option<usize>,
    /// An option was given that the syntax does not list.
    pub has_unlisted: bool,
    /// An operand is unknown, and may be an option instead.
    pub may_hide_option: bool,
}

impl Options {
    pub fn parse(syntax: Syntax, args: &[Arg]) -> Self {
        let mut options = Self::default();
        let mut rest = args.iter();
        while let Some(arg) = rest.next() {
            if arg.is("--") {
                options.separator = Some(options.operands.len());
                break;
            }
            if arg.text.len() < 2 || !arg.text.starts_with('-') || arg.may_be_any_option() {
                options.may_hide_option |= arg.may_be_any_option();
                options.operands.push(arg.clone());
                if syntax.starts_with('+') {
                    break;
                }
            } else if let Some(long) = arg.text.strip_prefix("--") {
                let name = long.split('=').next().unwrap_or(long);
                let attached = long.contains('=').then(|| arg.tail(name.len() + 3));
                options.add(find(syntax, name).filter(|_| name.len() > 1), attached, &mut rest);
            } else {
                options.add_cluster(syntax, arg, &mut rest);
            }
        }
        options.operands.extend(rest.cloned());
        options
    }

    fn add_cluster(&mut self, syntax: Syntax, arg: &Arg, rest: &mut std::slice::Iter<Arg>) {
        if arg.text[1..].bytes().all(|byte| byte.is_ascii_digit()) && is_among("#", syntax) {
            return self.given.push(("#", Some(arg.tail(1))));
        }
        for (start, letter) in arg.text.char_indices().skip(1) {
            let end = start + letter.len_utf8();
            let option = find(syntax, &arg.text[start..end]);
            if option.is_some_and(|option| option.ends_with(['=', '?'])) {
                return self.add(option, (end < arg.text.len()).then(|| arg.tail(end)), rest);
            }
            self.add(option, None, rest);
        }
    }

    fn add(
        &mut self,
        option: Option<Syntax>,
        attached: Option<Arg>,
        rest: &mut std::slice::Iter<Arg>,
    ) {
        let Some(option) = option else {
            self.has_unlisted = true;
            return;
        };
        let value = attached.or_else(|| option.ends_with('=').then(|| rest.next().cloned())?);
        self.has_unlisted |= option.ends_with('=') && value.is_none();
        self.given.push((option.split(['|', '=', '?']).next().unwrap_or(option), value));
    }

    /// Whether any of these options, named with spaces between them, was given.
    pub fn has(&self, names: &str) -> bool {
        self.last_of(names).is_some()
    }

    pub fn count(&self, name: &str) -> usize {
        self.given.iter().filter(|(given, _)| *given == name).count()
    }

    pub fn last_of(&self, names: &str) -> Option<&'static str> {
        self.given.iter().rev().map(|(name, _)| *name).find(|name| is_among(name, names))
    }

    /// Whether no option was given but these.
    pub fn has_only(&self, names: &str) -> bool {
        self.is_clear() && self.given.iter().all(|(name, _)| is_among(name, names))
    }

    /// Whether every option is accounted for.
    pub fn is_clear(&self) -> bool {
        !self.has_unlisted && !self.may_hide_option
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Arg> {
        let given = self.given.iter().filter(move |(name, _)| is_among(name, names));
        given.filter_map(|(_, value)| value.as_ref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Arg> {
        self.values(names).last()
    }
}

fn find(syntax: Syntax, name: &str) -> Option<Syntax> {
    let mut options = syntax.trim_start_matches('+').split_ascii_whitespace();
    options.find(|option| option.trim_end_matches(['=', '?']).split('|').any(|it| it == name))
}

/// Whether one of these options may be among the arguments of a program whose syntax is not
/// listed. A long one counts in any abbreviation, and a short one anywhere in a cluster.
pub fn may_include(args: &[Arg], names: &str) -> bool {
    args.iter().any(|arg| {
        let is_spelled = |name: &str| match arg.text.strip_prefix("--") {
            Some(long) => {
                let given = long.split('=').next().unwrap_or(long);
                name.len() > 1 && !given.is_empty() && name.starts_with(given)
            }
            None => name.len() == 1 && arg.text.starts_with('-') && arg.text.contains(name),
        };
        arg.may_be_any_option() || names.split_ascii_whitespace().any(is_spelled)
    })
}
