//! JSON that is decoded only when someone asks for it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A well-formed value, still as text. A missing one is `null`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] &'a RawValue);

impl Default for Json<'_> {
    fn default() -> Self {
        Self(RawValue::NULL)
    }
}

impl<'a> Json<'a> {
    pub fn parse<T: Deserialize<'a>>(self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }

    pub fn as_str(self) -> &'a str {
        self.0.get()
    }

    /// The text of a string; `None` for any other value.
    pub(crate) fn text(self) -> Option<Cow<'a, str>> {
        self.as_str().starts_with('"').then(|| self.parse().ok().map(|Text(text)| text))?
    }

    /// The text of a message's content, which is a string or a list of blocks.
    pub(crate) fn joined_text(self) -> Cow<'a, str> {
        #[derive(Deserialize)]
        struct Block<'a> {
            #[serde(borrow, default)]
            text: Json<'a>,
        }
        self.text().unwrap_or_else(|| {
            let blocks: Vec<Block> = self.parse().unwrap_or_default();
            let texts: Vec<_> = blocks.iter().filter_map(|block| block.text.text()).collect();
            texts.join("\n").into()
        })
    }
}

/// A string that may hold half of a surrogate pair, as one does that a client cut short.
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl<'de> Visitor<'de> for Lossy {
            type Value = Cow<'de, str>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_borrowed_bytes<E: Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(String::from_utf8_lossy(bytes))
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(String::from_utf8_lossy(bytes).into_owned().into())
            }
        }
        deserializer.deserialize_bytes(Lossy).map(Self)
    }
}
