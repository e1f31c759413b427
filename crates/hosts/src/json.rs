//! The hosts' settings files, read as JSON values.

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::Value;
use unclobber_base::{file, text};
use unclobber_model::{BINARIES, GuardSettings};

/// JSON with comments, and no other liberty.
pub const WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: false,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A file that does not parse holds no setting.
pub fn parse(content: &[u8]) -> Value {
    serde_json::from_str(&text::decode(content)).unwrap_or_default()
}

pub fn parse_with_comments(content: &[u8]) -> Value {
    parse_as(content, &WITH_COMMENTS)
}

pub fn parse_as(content: &[u8], options: &ParseOptions) -> Value {
    jsonc_parser::parse_to_serde_value(&text::decode(content), options).unwrap_or_default()
}

/// The same goes for a file that cannot be read.
pub fn content(path: &Path) -> Vec<u8> {
    file::read(path).unwrap_or_default()
}

pub fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().filter_map(Value::as_str)
}

pub fn names_a_guard(command: &str) -> bool {
    BINARIES[1..].iter().any(|guard| command.contains(guard))
}

/// A handler in a `hooks` object, which four of the hosts lay out alike.
pub struct Handler<'a> {
    pub event: &'a str,
    pub matcher: &'a Value,
    /// The index of its group among the event's, and its own within the group.
    pub position: (usize, usize),
    pub fields: &'a Value,
}

impl<'a> Handler<'a> {
    pub fn command(&self) -> &'a str {
        self.fields["command"].as_str().unwrap_or_default()
    }
}

pub fn handlers(hooks: &Value) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, groups) in members(hooks) {
        for (group_index, group) in items(groups).iter().enumerate() {
            for (index, fields) in items(&group["hooks"]).iter().enumerate() {
                let (matcher, position) = (&group["matcher"], (group_index, index));
                found.push(Handler { event, matcher, position, fields });
            }
        }
    }
    found
}

/// The guards' entries in a settings file, in a form that does not depend on its layout.
pub fn registration(settings: &Value) -> GuardSettings {
    let describe = |handler: &Handler| {
        let mut fields = handler.fields.clone();
        fields.sort_all_objects();
        format!("{} {} {fields}", handler.event, handler.matcher)
    };
    let all = handlers(&settings["hooks"]);
    let ours = all.iter().filter(|handler| names_a_guard(handler.command()));
    GuardSettings { protecting: ours.map(describe).collect(), ..GuardSettings::default() }
}
