//! Decodes the bytes of a payload or a header.

use super::record::{MAX_HEADER_BYTES, MAX_PAYLOAD_BYTES};
use crate::model::{ErrorCode, LedgerError};
use std::rc::Rc;

/// The text of a JSON payload, without a Schema Registry frame or a byte order mark. An error names the encoding.
pub(super) fn decode_payload(mut payload: &[u8]) -> Result<&str, LedgerError> {
    let make_error = |cause: &str| ErrorCode::PayloadInvalid.with_detail(format!("the payload {cause}"));
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    if payload.len() > MAX_PAYLOAD_BYTES {
        return Err(make_error("is over the limit of 8 MiB"));
    }
    match payload {
        [0, _, _, _, _, body @ ..] if matches!(body.trim_ascii_start(), [b'{', ..] | [b'"', b'{', ..]) => {
            payload = body
        }
        [b'{', 0, _, 0, ..] | [0, b'{', 0, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            return Err(make_error("is UTF-16 and not UTF-8"));
        }
        [0, _, _, _, _, ..] => {
            return Err(make_error("is in a Schema Registry frame, but Avro or Protobuf and not JSON"));
        }
        [b'O', b'b', b'j', 1, ..] | [0xc3, 1, ..] => return Err(make_error("is Avro and not JSON")),
        [b'{', ..] | [0xef, 0xbb, 0xbf, ..] => {}
        _ if !payload.trim_ascii_start().starts_with(b"{") && payload.iter().any(is_control) => {
            return Err(make_error("is binary, such as Avro or Protobuf, and not JSON"));
        }
        _ => {}
    }
    let text = str::from_utf8(payload)
        .map_err(|error| make_error(&format!("is not UTF-8 after byte {}", error.valid_up_to())))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// None unless PostgreSQL can store `bytes` as text.
pub fn decode_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// A header's value. JSON serializers put quotes around it.
pub fn decode_header(bytes: &[u8]) -> Option<&str> {
    decode_text(bytes).map(|text| text.trim().trim_matches('"')).filter(|text| !text.is_empty())
}

/// A time header: text, or an integer as Kafka's `LongSerializer` writes it. Other bytes are escaped, to be reported.
pub fn decode_time_header(bytes: &[u8]) -> Option<Rc<str>> {
    match (decode_text(bytes), bytes.try_into()) {
        (Some(_), _) => decode_header(bytes).map(Rc::from),
        (None, Ok(long)) => Some(i64::from_be_bytes(long).to_string().into()),
        (None, Err(_)) => Some(bytes[..bytes.len().min(MAX_HEADER_BYTES)].escape_ascii().to_string().into()),
    }
}
