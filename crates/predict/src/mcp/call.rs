//! A call's arguments.

use serde_json::Value;

use crate::Context;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The server's key, as it stands in the tool's name.
    pub server: &'a str,
    pub input: &'a Value,
    pub context: &'a Context<'a>,
}

impl<'a> Call<'a> {
    /// `a.b` is a nested argument, and `a|b` the first of the two that is given.
    pub fn get(&self, keys: &str) -> &'a Value {
        let nested = |key: &str| key.split('.').fold(self.input, |value, part| &value[part]);
        keys.split('|').map(nested).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    pub fn text(&self, keys: &str) -> Option<&'a str> {
        self.get(keys).as_str()
    }

    pub fn number(&self, keys: &str) -> Option<usize> {
        self.get(keys).as_u64()?.try_into().ok()
    }

    /// Whether an argument has this value. Models also send flags and numbers as strings.
    pub fn equals(&self, keys: &str, expected: &str) -> bool {
        match self.get(keys) {
            Value::String(text) => text == expected,
            Value::Bool(flag) => expected.parse() == Ok(*flag),
            Value::Number(number) => expected.parse().ok() == number.as_i64(),
            _ => false,
        }
    }

    /// Whether each word holds: `key` that it is given, `key=a|b` that it has one of the values.
    pub fn meets(&self, conditions: &str) -> bool {
        conditions.split_whitespace().all(|condition| match condition.split_once('=') {
            Some((keys, values)) => values.split('|').any(|value| self.equals(keys, value)),
            None => !self.get(condition).is_null(),
        })
    }
}
