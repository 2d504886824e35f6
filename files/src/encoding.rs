//! Text encodings.

use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;

/// Transcodes UTF-16 with a byte order mark to UTF-8, and drops the mark. Any other bytes pass unchanged.
pub fn decode_to_utf8(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}
