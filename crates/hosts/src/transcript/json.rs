//! JSON that is decoded only when someone asks for it.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use bstr::ByteSlice;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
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
        match self.as_str().starts_with('"').then(|| self.parse::<Content<()>>().ok())?? {
            Content::Text(text) => Some(text),
            Content::Blocks(_) => None,
        }
    }

    /// The text of a message's content.
    pub(crate) fn joined_text(self) -> Cow<'a, str> {
        #[derive(Deserialize)]
        struct Block<'a> {
            #[serde(borrow, default)]
            text: Json<'a>,
        }
        match self.parse::<Content<Block>>() {
            Ok(Content::Text(text)) => text,
            Ok(Content::Blocks(blocks)) => {
                Vec::from_iter(blocks.iter().filter_map(|it| it.text.text())).join("\n").into()
            }
            Err(_) => Cow::default(),
        }
    }
}

/// A message's content. Its text may hold half of a surrogate pair, where a client cut it short.
pub(crate) enum Content<'a, B> {
    Text(Cow<'a, str>),
    Blocks(Vec<B>),
}

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Content<'a, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<B>(PhantomData<B>);
        impl<'de, B: Deserialize<'de>> Visitor<'de> for Either<B> {
            type Value = Content<'de, B>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string or a list")
            }

            fn visit_borrowed_bytes<E: Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(bytes.to_str_lossy()))
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(bytes.to_str_lossy().into_owned().into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(blocks)).map(Content::Blocks)
            }
        }
        deserializer.deserialize_bytes(Either(PhantomData))
    }
}
