//! A file's bytes as the host shows them to a model, and back.

use std::borrow::Cow;

use bstr::ByteSlice;

pub const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
const UTF16LE_BOM: &[u8] = b"\xFF\xFE";

/// The encodings that the host's Write and Edit keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
}

impl Encoding {
    pub fn of(bytes: &[u8]) -> Self {
        if bytes.starts_with(UTF8_BOM) {
            Self::Utf8WithBom
        } else if bytes.starts_with(UTF16LE_BOM) {
            Self::Utf16Le
        } else {
            Self::Utf8
        }
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let bare = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => [UTF8_BOM, bare.as_bytes()].concat(),
            Self::Utf16Le => {
                let units = bare.encode_utf16().flat_map(u16::to_le_bytes);
                UTF16LE_BOM.iter().copied().chain(units).collect()
            }
        }
    }
}

/// The text without its byte-order mark. Bytes that are not valid become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match Encoding::of(bytes) {
        Encoding::Utf8 => bytes.to_str_lossy(),
        Encoding::Utf8WithBom => bytes[UTF8_BOM.len()..].to_str_lossy(),
        Encoding::Utf16Le => {
            let (pairs, _) = bytes[UTF16LE_BOM.len()..].as_chunks();
            let units: Vec<u16> = pairs.iter().copied().map(u16::from_le_bytes).collect();
            Cow::Owned(String::from_utf16_lossy(&units))
        }
    }
}

/// Whether lines mean nothing in this content. Like git, this looks for a zero byte near the start.
pub fn is_binary(bytes: &[u8]) -> bool {
    Encoding::of(bytes) != Encoding::Utf16Le && bytes[..bytes.len().min(8000)].contains(&0)
}

/// The line ending that most lines of the text have; `None` for a text of one line.
pub fn line_ending(text: &str) -> Option<&'static str> {
    let all = text.bytes().filter(|&byte| byte == b'\n').count();
    let crlf = if text.contains('\r') { text.matches("\r\n").count() } else { 0 };
    (all > 0).then_some(if crlf * 2 > all { "\r\n" } else { "\n" })
}

/// Whether `word` is one of the words in `list`.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// The text with CRLF at the end of every line.
pub fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

/// "512 bytes", "3.4 MB". As in the configuration, a megabyte is 1,024 kilobytes.
pub fn size(bytes: u64) -> String {
    let units = [("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1_u64 << 10)];
    match units.into_iter().find(|(_, unit)| bytes >= *unit) {
        Some((name, unit)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => count(bytes as usize, "byte"),
    }
}

/// "1 line", "2 lines".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_round_trips() {
        for encoding in [Encoding::Utf8, Encoding::Utf8WithBom, Encoding::Utf16Le] {
            let bytes = encoding.encode("한글 é\n");
            assert_eq!((Encoding::of(&bytes), &*decode(&bytes)), (encoding, "한글 é\n"));
            assert!(!is_binary(&bytes));
        }
    }
}
