//! Rust values to and from the columns of a row.

use super::numeric;
use bumpalo::Bump;
use pgrx::IntoDatum;
use pgrx::callconv::{BoxRet, FcInfo};
use pgrx::pg_sys::{self, Datum, Oid};
use std::alloc::Layout;
use std::rc::Rc;
use uuid::Uuid;
use wallet_core::model::{Money, Named, Timestamp};

/// From the Unix epoch to PostgreSQL's.
pub(super) const EPOCH_OFFSET_MICROS: i64 = 946_684_800_000_000;

pub trait EncodeDatum {
    const TYPE: Oid;
    /// None for NULL. What it points to is in `arena`, which is several times faster than a guarded `palloc`, or in
    /// the current memory context.
    fn encode_datum(&self, arena: &Bump) -> Option<Datum>;
}

pub trait DecodeDatum: Sized {
    const TYPES: &[Oid];
    /// # Safety
    /// `datum` is a live value of one of `TYPES`.
    unsafe fn decode_datum(datum: Datum) -> Self;
}

/// A value that an index can be searched by.
pub trait IndexKey: EncodeDatum + DecodeDatum + Copy + PartialEq {
    /// The functions behind `=` and `>=`.
    const COMPARISONS: (u32, u32);
    fn to_bits(self) -> u128;
}

impl IndexKey for Uuid {
    const COMPARISONS: (u32, u32) = (pg_sys::F_UUID_EQ, pg_sys::F_UUID_GE);
    fn to_bits(self) -> u128 {
        self.as_u128()
    }
}

impl IndexKey for i64 {
    const COMPARISONS: (u32, u32) = (pg_sys::F_INT8EQ, pg_sys::F_INT8GE);
    fn to_bits(self) -> u128 {
        self.cast_unsigned().into()
    }
}

macro_rules! impl_datum_conversions {
    ($($rust:ty: $oid:ident, |$value:ident, $arena:pat_param| $to:expr, |$datum:ident| $from:expr;)+) => {$(
        impl EncodeDatum for $rust {
            const TYPE: Oid = pg_sys::$oid;
            fn encode_datum(&self, $arena: &Bump) -> Option<Datum> {
                let $value = *self;
                Some($to)
            }
        }

        impl DecodeDatum for $rust {
            const TYPES: &[Oid] = &[pg_sys::$oid];
            unsafe fn decode_datum($datum: Datum) -> Self {
                $from
            }
        }
    )+};
}

impl_datum_conversions! {
    bool: BOOLOID, |value, _| value.into(), |datum| datum.value() != 0;
    i16: INT2OID, |value, _| value.into(), |datum| datum.value() as i16;
    i32: INT4OID, |value, _| value.into(), |datum| datum.value() as i32;
    i64: INT8OID, |value, _| value.into(), |datum| datum.value() as i64;
    Timestamp: TIMESTAMPTZOID,
        |value, _| value.0.saturating_sub(EPOCH_OFFSET_MICROS).into(),
        |datum| Timestamp((datum.value() as i64).saturating_add(EPOCH_OFFSET_MICROS));
    Uuid: UUIDOID,
        |value, arena| arena.alloc(value.into_bytes()).as_ptr().into(),
        |datum| Uuid::from_bytes(unsafe { *datum.cast_mut_ptr() });
    Money: NUMERICOID,
        |value, _| numeric::encode(value)?,
        // An invalid amount decodes as one that is out of range, so that every check on it fails.
        |datum| numeric::decode(unsafe { get_varlena_bytes(datum) }).unwrap_or(Money::MAX + Money::MAX);
}

/// A `numeric` column of a function's result.
pub struct Amount(pub Money);

impl IntoDatum for Amount {
    fn into_datum(self) -> Option<Datum> {
        numeric::encode(self.0)
    }

    fn type_oid() -> Oid {
        Money::TYPE
    }
}

// SAFETY: the datum is a numeric, as the line below declares.
unsafe impl BoxRet for Amount {
    unsafe fn box_into<'call>(self, call: &mut FcInfo<'call>) -> pgrx::datum::Datum<'call> {
        unsafe { call.return_raw_datum(self.into_datum().expect("a number")) }
    }
}

pgrx::impl_sql_translatable!(Amount, "numeric");

/// # Safety
/// `datum` is a live value of variable length, and the result is not kept past the current memory context.
pub(super) unsafe fn get_varlena_bytes<'a>(datum: Datum) -> &'a [u8] {
    unsafe {
        let value = datum.cast_mut_ptr();
        let is_plain = pgrx::varatt_is_4b_u(value) || (pgrx::varatt_is_1b(value) && !pgrx::varatt_is_1b_e(value));
        pgrx::varlena_to_byte_slice(if is_plain { value } else { pg_sys::pg_detoast_datum_packed(value) })
    }
}

impl EncodeDatum for [u8] {
    const TYPE: Oid = pg_sys::BYTEAOID;
    fn encode_datum(&self, arena: &Bump) -> Option<Datum> {
        let size = pg_sys::VARHDRSZ + self.len();
        assert!(size < 1 << 30, "a value of {size} bytes is over PostgreSQL's limit");
        let value = arena.alloc_layout(Layout::from_size_align(size, align_of::<u32>()).expect("a valid layout"));
        // SAFETY: the allocation has room for the header and the bytes.
        unsafe {
            pgrx::set_varsize_4b(value.as_ptr().cast(), size as i32);
            value.as_ptr().add(pg_sys::VARHDRSZ).copy_from_nonoverlapping(self.as_ptr(), self.len());
        }
        Some(value.as_ptr().into())
    }
}

impl EncodeDatum for str {
    const TYPE: Oid = pg_sys::TEXTOID;
    fn encode_datum(&self, arena: &Bump) -> Option<Datum> {
        self.as_bytes().encode_datum(arena)
    }
}

impl<T: EncodeDatum + ?Sized> EncodeDatum for &T {
    const TYPE: Oid = T::TYPE;
    fn encode_datum(&self, arena: &Bump) -> Option<Datum> {
        (*self).encode_datum(arena)
    }
}

impl<T: EncodeDatum> EncodeDatum for Option<T> {
    const TYPE: Oid = T::TYPE;
    fn encode_datum(&self, arena: &Bump) -> Option<Datum> {
        self.as_ref()?.encode_datum(arena)
    }
}

macro_rules! impl_varlena_decoding {
    ($($bytes:ty, $text:ty;)+) => {$(
        /// Also reads text, which an SQL_ASCII database does not hold to UTF-8.
        impl DecodeDatum for $bytes {
            const TYPES: &[Oid] = &[pg_sys::BYTEAOID, pg_sys::TEXTOID];
            unsafe fn decode_datum(datum: Datum) -> Self {
                unsafe { get_varlena_bytes(datum) }.into()
            }
        }

        impl DecodeDatum for $text {
            const TYPES: &[Oid] = &[pg_sys::TEXTOID];
            unsafe fn decode_datum(datum: Datum) -> Self {
                String::from_utf8_lossy(unsafe { get_varlena_bytes(datum) }).into()
            }
        }
    )+};
}

impl_varlena_decoding! {
    Vec<u8>, String;
    Rc<[u8]>, Rc<str>;
}

/// A text column that holds the name of a variant. None if it holds any other text.
pub(super) struct Variant<T>(pub Option<T>);

impl<T: Named> DecodeDatum for Variant<T> {
    const TYPES: &[Oid] = &[pg_sys::TEXTOID];
    unsafe fn decode_datum(datum: Datum) -> Self {
        Self(str::from_utf8(unsafe { get_varlena_bytes(datum) }).ok().and_then(T::parse_name))
    }
}
