//! Changed JSON in which whatever did not change keeps its spelling. A `Value` alone would turn
//! `1e3` into `1000.0`, and round a long integer.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Verbatim<'a> {
    Kept(&'a RawValue),
    New(&'a Value),
    List(Vec<Self>),
    #[serde(serialize_with = "as_map")]
    Object(Vec<(&'a String, Self)>),
}

impl<'a> Verbatim<'a> {
    pub fn of(new: &'a Value, old: Option<&'a RawValue>) -> Self {
        let Some(old) = old else { return Self::New(new) };
        match new {
            _ if value(old) == *new => Self::Kept(old),
            Value::Object(members) => {
                let old: HashMap<String, &RawValue> =
                    serde_json::from_str(old.get()).unwrap_or_default();
                let member = |(key, new)| (key, Self::of(new, old.get::<String>(key).copied()));
                Self::Object(members.iter().map(member).collect())
            }
            Value::Array(items) => {
                Self::list(items, serde_json::from_str(old.get()).unwrap_or_default())
            }
            _ => Self::New(new),
        }
    }

    /// Items move, so each is paired with its equal, or else with the old one most like it.
    fn list(items: &'a [Value], old: Vec<&'a RawValue>) -> Self {
        let mut old: Vec<_> = old.into_iter().map(|raw| (raw, value(raw))).collect();
        let mut take_equal = |new| Some(old.remove(old.iter().position(|(_, old)| old == new)?).0);
        let equals: Vec<_> = items.iter().map(&mut take_equal).collect();
        let closest = |new| {
            let wanted = leaves(new);
            let shared = |old| leaves(old).iter().filter(|leaf| wanted.contains(leaf)).count();
            old.iter().max_by_key(|(_, old)| shared(old)).map(|(raw, _)| *raw)
        };
        let paired = items.iter().zip(equals);
        Self::List(
            paired.map(|(new, equal)| Self::of(new, equal.or_else(|| closest(new)))).collect(),
        )
    }
}

/// The whole file has been parsed before, so no part of it fails to.
fn value(raw: &RawValue) -> Value {
    serde_json::from_str(raw.get()).unwrap_or_default()
}

fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(members) => members.values().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

fn as_map<S: Serializer>(members: &[(&String, Verbatim)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(members.iter().map(|(key, value)| (key, value)))
}
