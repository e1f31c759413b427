//! Reads a payload. After an edit some hosts send the whole file along, however large, so that is
//! dropped as it comes in.

use std::io::{BufRead, BufReader, Read};

use crate::{MAX_PAYLOAD_BYTES, PayloadError};

/// A shorter payload is taken as it is.
const BLOCK_BYTES: u64 = 1 << 20;

/// The bytes of a JSON text. If it is long, the strings of the `unread` members are left empty.
pub fn read(mut input: impl Read, unread: &[&str]) -> Result<Vec<u8>, PayloadError> {
    let mut start = Vec::with_capacity(16 << 10);
    if (input.by_ref().take(BLOCK_BYTES).read_to_end(&mut start)? as u64) < BLOCK_BYTES {
        return Ok(start);
    }
    let mut input = BufReader::with_capacity(64 << 10, Read::chain(&start[..], input));
    // Where the text of the last string starts and ends, or of the present one.
    let (mut bytes, mut string, mut is_in_string, mut is_unread) = (Vec::new(), 0..0, false, false);
    while input.by_ref().take(BLOCK_BYTES).read_until(b'"', &mut bytes)? > 0 {
        let (has_quote, end) = (bytes.ends_with(b"\""), bytes.len());
        if end as u64 > MAX_PAYLOAD_BYTES {
            return Err(PayloadError::TooLarge);
        } else if !is_in_string && has_quote {
            is_unread = unread.iter().any(|name| name.as_bytes() == &bytes[string.clone()])
                && bytes[string.end + 1..end - 1].trim_ascii() == b":";
            (string, is_in_string) = (end..end, true);
        } else if is_in_string {
            let text = &bytes[string.start..end - usize::from(has_quote)];
            let is_escaping = text.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
            is_in_string = !has_quote || is_escaping;
            if is_unread {
                bytes.truncate(string.start);
                bytes.extend((!is_in_string).then_some(b'"'));
                bytes.extend((is_escaping && !has_quote).then_some(b'\\'));
            }
            string.end = bytes.len() - usize::from(!is_in_string);
        }
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_an_unread_member_is_left_out_of_a_long_payload() {
        let block = BLOCK_BYTES as usize;
        // Each puts another kind of escape at the end of a block.
        for ending in ["", "\\", "\"", "\\\"", "\\\\", "x\\", "x\"\n"] {
            let long = "x".repeat(block - 1) + ending;
            let payload = |old: &str| json!({ "a": "old", "b": long, "c": { "old": null, "d": ["old", "e"] }, "old": old, "f": "\"" });
            let sent = format!("{:#}", payload(&long.repeat(2)));
            let kept = read(sent.as_bytes(), &["old"]).unwrap();
            assert!(serde_json::from_slice::<Value>(&kept).unwrap() == payload(""), "{ending:?}");
        }
    }
}
