//! Looks up a name in one table of git's reftable format.

/// Whether the table sets the ref or deletes it; `None` if it does not mention it.
pub fn holds(table: &[u8], name: &str) -> Option<bool> {
    let (header_bytes, id_bytes) = match table.strip_prefix(b"REFT")?.first()? {
        1 => (24, 20),
        _ => (28, if table.get(24..28)? == b"sha1" { 20 } else { 32 }),
    };
    // The first block counts the file's header as part of itself.
    let (mut block, mut skipped) = (table, header_bytes);
    while block.get(skipped) == Some(&b'r') {
        let length = number(block.get(skipped + 1..skipped + 4)?);
        let restarts = number(block.get(length.checked_sub(2)?..length)?);
        let records = block.get(skipped + 4..length.checked_sub(2 + 3 * restarts)?)?;
        if let Some(is_set) = find_record(records, name, id_bytes) {
            return Some(is_set);
        }
        let padding = block[length..].iter().take_while(|byte| **byte == 0).count();
        (block, skipped) = (&block[length + padding..], 0);
    }
    None
}

fn find_record(mut records: &[u8], name: &str, id_bytes: usize) -> Option<bool> {
    let mut key: Vec<u8> = Vec::new();
    loop {
        // A name is stored as the length that it shares with the one before, and its rest.
        key.truncate(varint(&mut records)?);
        let length_and_kind = varint(&mut records)?;
        key.extend(records.split_off(..length_and_kind >> 3)?);
        let kind = length_and_kind & 7;
        if key == name.as_bytes() {
            return Some(kind != 0);
        }
        let _update_index = varint(&mut records)?;
        // The kind is the number of object ids, but for 3, which is a symbolic ref.
        let value_bytes = if kind == 3 { varint(&mut records)? } else { kind * id_bytes };
        records.split_off(..value_bytes)?;
    }
}

fn number(big_endian: &[u8]) -> usize {
    big_endian.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value: usize = 0;
    loop {
        let byte = *bytes.split_off_first()?;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
