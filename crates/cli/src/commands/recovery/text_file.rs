//! Text apart from its encoding. It stays bytes, so a file in a legacy encoding is not harmed.

use anyhow::{Context, Result, ensure};
use unclobber_base::text::{self, Encoding, UTF8_BOM};

pub struct Text {
    pub encoding: Encoding,
    /// Without a byte-order mark, and UTF-8 where the file is UTF-16.
    pub body: Vec<u8>,
}

impl Text {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        ensure!(!text::is_binary(bytes), "it is neither UTF-8 nor UTF-16LE text");
        let encoding = Encoding::of(bytes);
        let body = match encoding {
            Encoding::Utf8 => bytes.to_vec(),
            Encoding::Utf8WithBom => bytes[UTF8_BOM.len()..].to_vec(),
            Encoding::Utf16Le => {
                let decoded = text::decode(bytes);
                ensure!(encoding.encode(&decoded) == bytes, "it is not valid UTF-16");
                decoded.into_owned().into_bytes()
            }
        };
        Ok(Self { encoding, body })
    }

    /// With the byte-order mark, if the encoding has one.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(match self.encoding {
            Encoding::Utf8 => self.body.clone(),
            Encoding::Utf8WithBom => [UTF8_BOM, &self.body].concat(),
            Encoding::Utf16Le => self.encoding.encode(
                str::from_utf8(&self.body)
                    .context("the file is UTF-16, and the new lines are not UTF-8")?,
            ),
        })
    }

    pub fn line_ending(&self) -> Option<&'static str> {
        text::line_ending(&String::from_utf8_lossy(&self.body))
    }

    /// Each with its ending.
    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.body.split_inclusive(|&byte| byte == b'\n')
    }

    /// Gives every line this ending, the last one too.
    pub fn end_lines_with(&mut self, ending: &str) {
        let parts: Vec<_> = self.lines().flat_map(|line| [bare(line), ending.as_bytes()]).collect();
        self.body = parts.concat();
    }
}

/// A line without its ending.
pub fn bare(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}
