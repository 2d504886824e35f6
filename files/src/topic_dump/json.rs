//! JSON as slices of the input. Its strings need not be UTF-8, since kcat copies a record's bytes into them.

use crate::limits::{MAX_JSON_DEPTH, check_count};
use serde::de::{Deserializer, IgnoredAny, Visitor};

/// The JSON object that `text` starts with. The error completes a sentence about the line.
pub fn find_object(text: &[u8]) -> Result<&[u8], String> {
    // serde_json skips any depth, so each line that opens a bracket would be scanned to the end of the file.
    let (mut depth, mut is_in_string, mut is_escaped, mut end) = (0, false, false, text.len());
    for (index, byte) in text.iter().enumerate() {
        let is_last = match byte {
            b'\n' if is_in_string => true,
            _ if is_in_string => {
                (is_in_string, is_escaped) = (is_escaped || *byte != b'"', !is_escaped && *byte == b'\\');
                false
            }
            b'"' => {
                is_in_string = true;
                false
            }
            b'{' | b'[' => {
                depth += 1;
                check_count(depth, MAX_JSON_DEPTH, "levels of nested JSON").map(|()| false)?
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                depth == 0
            }
            _ => false,
        };
        if is_last {
            end = index + 1;
            break;
        }
    }
    find_value(&text[..end]).map_err(|error| {
        let cause = error.to_string();
        format!("is not JSON: {}", cause.split(" at line").next().unwrap_or_default())
    })
}

fn find_value(text: &[u8]) -> serde_json::Result<&[u8]> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next().transpose().map(|_| &text[..values.byte_offset()])
}

/// The elements of a well-formed array, or the alternating names and values of an object.
pub fn iterate_children(json: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = if let [b'[' | b'{', content @ .., _] = json { content } else { &[] };
    std::iter::from_fn(move || {
        let start = rest.iter().position(|byte| !byte.is_ascii_whitespace() && !b",:".contains(byte))?;
        let child = find_value(&rest[start..]).ok()?;
        rest = &rest[start + child.len()..];
        Some(child)
    })
}

pub fn iterate_pairs(json: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut children = iterate_children(json);
    std::iter::from_fn(move || children.next().zip(children.next()))
}

/// The content of a string, or the exact text of any other value, so that no amount is reformatted. None for null.
pub fn read_bytes(json: &[u8]) -> Option<Vec<u8>> {
    struct BytesVisitor;
    impl Visitor<'_> for BytesVisitor {
        type Value = Vec<u8>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    let read_string = || serde_json::Deserializer::from_slice(json).deserialize_bytes(BytesVisitor);
    (json != b"null").then(|| read_string().unwrap_or_else(|_| json.to_vec()))
}

/// Only what PostgreSQL can store as text.
pub fn read_text(json: &[u8]) -> Option<String> {
    String::from_utf8(read_bytes(json)?).ok().filter(|text| !text.contains('\0'))
}
