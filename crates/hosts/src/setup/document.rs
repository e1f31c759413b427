//! A JSON settings file, changed so that its owner finds the rest as it was: comments, layout, the
//! order of keys and the spelling of values.

use std::io;
use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value, json};
use unclobber_base::file;
use unclobber_base::text::{self, Encoding};

use crate::json::WITH_COMMENTS;

/// Why a settings file cannot be read, or cannot take the guards.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is not valid UTF-8")]
    NotText,
    #[error("it is not JSON: {0}")]
    NotJson(String),
    #[error("it is not a JSON object")]
    NotAnObject,
    #[error("`{0}` is not {1}")]
    WrongType(String, &'static str),
    #[error("{problem}, so {host} would run none of its hooks")]
    Invalid { problem: String, host: &'static str },
    #[error("it was not written by unclobber")]
    NotOurs,
}

/// A file's text and encoding. A missing file has an empty text.
pub fn read_text(path: &Path) -> Result<(String, Encoding), Refusal> {
    let bytes = file::if_present(file::read(path))?.unwrap_or_default();
    let (text, encoding) = (text::decode(&bytes).into_owned(), Encoding::of(&bytes));
    if encoding.encode(&text) == bytes { Ok((text, encoding)) } else { Err(Refusal::NotText) }
}

/// A settings file's new text.
pub type Edited = Result<String, Refusal>;

pub struct Document {
    text: String,
    /// What the text says.
    parsed: Value,
    /// Always an object. Changes to it reach the text through [`Self::into_text`].
    pub json: Value,
}

impl Document {
    pub fn parse(text: &str, allows_comments: bool) -> Result<Self, Refusal> {
        let json: Value = match text.trim() {
            "" => json!({}),
            _ if allows_comments => jsonc_parser::parse_to_serde_value(text, &WITH_COMMENTS)
                .map_err(|error| Refusal::NotJson(error.to_string()))?,
            _ => serde_json::from_str(text).map_err(|error| Refusal::NotJson(error.to_string()))?,
        };
        let document = Self { text: text.into(), parsed: json.clone(), json };
        document.json.is_object().then_some(document).ok_or(Refusal::NotAnObject)
    }

    pub fn into_text(self) -> Edited {
        if self.json == self.parsed {
            return Ok(self.text);
        }
        let text = if self.text.trim().is_empty() { "{}\n" } else { &self.text };
        let root = CstRootNode::parse(text, &WITH_COMMENTS)
            .map_err(|error| Refusal::NotJson(error.to_string()))?;
        root.value().inspect(|node| update(node, &self.parsed, &self.json));
        Ok(root.to_string())
    }
}

fn update(node: &CstNode, old: &Value, new: &Value) {
    match (node.as_object(), node.as_array(), old, new) {
        (Some(object), _, Value::Object(old), Value::Object(new)) => {
            update_object(&object, old, new)
        }
        (_, Some(list), Value::Array(old), Value::Array(new)) => update_list(&list, old, new),
        _ => {}
    }
}

fn can_update(old: &Value, new: &Value) -> bool {
    old == new || (old.is_object() && new.is_object()) || (old.is_array() && new.is_array())
}

fn update_object(object: &CstObject, old: &Map<String, Value>, new: &Map<String, Value>) {
    let properties = object.properties();
    let named = |key: &str| {
        let key = key.to_owned();
        properties.iter().filter(move |it| it.decoded_name().as_ref() == Some(&key))
    };
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        // Of two members with one name, the last counts.
        match named(key).next_back().zip(old.get(key)) {
            Some((property, old)) if can_update(old, value) => {
                property.value().inspect(|node| update(node, old, value));
            }
            Some((property, _)) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
    }
    let gone = old.keys().filter(|key| !new.contains_key(*key));
    gone.flat_map(|key| named(key)).for_each(|property| property.clone().remove());
}

/// An item that is in both lists is left alone. Any other is made from the old one in its place.
fn update_list(list: &CstArray, old: &[Value], new: &[Value]) {
    let nodes = list.elements();
    let mut next = 0;
    for (index, value) in new.iter().enumerate() {
        let equal = old[next..].iter().position(|old| old == value).map(|at| next + at);
        let is_spare = |old: &Value| can_update(old, value) && !new[index..].contains(old);
        match equal.or(old.get(next).is_some_and(is_spare).then_some(next)) {
            Some(at) => {
                nodes[next..at].iter().cloned().for_each(CstNode::remove);
                update(&nodes[at], &old[at], value);
                next = at + 1;
            }
            None => drop(list.insert(index, input(value))),
        }
    }
    nodes[next..].iter().cloned().for_each(CstNode::remove);
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, it)| (key.clone(), input(it))).collect(),
        ),
    }
}
