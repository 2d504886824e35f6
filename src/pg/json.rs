//! `jsonb` as JSON text. pgrx's own `JsonB` would pass numbers through a float.

use super::datum::{DecodeDatum, EncodeDatum};
use bumpalo::Bump;
use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::{AnyElement, direct_function_call, direct_function_call_as_datum};
use std::ffi::{CStr, CString};

/// A `jsonb` column. It is written from any JSON text, and read as `jsonb_out` prints it.
pub struct JsonbText(pub String);

impl EncodeDatum for JsonbText {
    const TYPE: Oid = pg_sys::JSONBOID;
    fn encode_datum(&self, _arena: &Bump) -> Option<Datum> {
        Some(parse_jsonb(&self.0))
    }
}

impl DecodeDatum for JsonbText {
    const TYPES: &[Oid] = &[pg_sys::JSONBOID];
    unsafe fn decode_datum(datum: Datum) -> Self {
        Self(String::from_utf8_lossy(&unsafe { format_jsonb(datum) }).into_owned())
    }
}

/// The text that a `jsonb` column returns after `json` is stored in it. Raises an error if `jsonb_in` refuses `json`.
pub fn canonicalize_json(json: &str) -> String {
    // SAFETY: the datum is a jsonb that was just allocated.
    unsafe { JsonbText::decode_datum(parse_jsonb(json)).0 }
}

/// The text of a `jsonb` argument.
pub fn jsonb_to_text(argument: &AnyElement) -> Vec<u8> {
    assert_eq!(argument.oid(), pg_sys::JSONBOID, "the argument must be jsonb");
    // SAFETY: the argument is a jsonb of the running call.
    unsafe { format_jsonb(argument.datum()) }
}

fn parse_jsonb(json: &str) -> Datum {
    let text = CString::new(json).unwrap_or_else(|_| panic!("JSON text must not contain a NUL byte"));
    // SAFETY: the C string outlives the call.
    unsafe { direct_function_call_as_datum(pg_sys::jsonb_in, &[Some(text.as_ptr().into())]) }
        .expect("jsonb_in returns a value")
}

/// # Safety
/// `datum` is a live `jsonb`.
unsafe fn format_jsonb(datum: Datum) -> Vec<u8> {
    let text: Option<&CStr> = unsafe { direct_function_call(pg_sys::jsonb_out, &[Some(datum)]) };
    text.expect("jsonb_out returns a value").to_bytes().to_vec()
}
