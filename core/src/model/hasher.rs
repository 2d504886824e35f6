//! SHA-256 over typed values. The encoding is a stored format: see docs/reference.md.

use sha1::Sha1;
use sha2::{Digest, Sha256};
use uuid::Uuid;

pub type Hash = [u8; 32];

/// Each field is its length and its bytes, so no two lists of fields have the same encoding.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn write_optional(&mut self, field: Option<impl AsRef<[u8]>>) -> &mut Self {
        match field {
            Some(field) => self.write_field(field),
            None => {
                self.0.update((-1_i32).to_be_bytes());
                self
            }
        }
    }

    pub fn write_field(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let bytes = field.as_ref();
        self.0.update(i32::try_from(bytes.len()).expect("a field is under 2 GB").to_be_bytes());
        self.0.update(bytes);
        self
    }

    pub fn write_integer(&mut self, value: impl Into<i128>) -> &mut Self {
        // Only a corrupted amount is out of range, and its hash must merely differ.
        self.write_field(i64::try_from(value.into()).unwrap_or(i64::MIN).to_be_bytes())
    }

    pub fn write_optional_integer(&mut self, value: Option<impl Into<i64>>) -> &mut Self {
        self.write_optional(value.map(|value| value.into().to_be_bytes()))
    }

    pub fn finish(self) -> Hash {
        self.0.finalize().into()
    }

    pub fn finish_as_uuid(self) -> Uuid {
        Uuid::from_bytes(*self.finish().first_chunk().expect("a hash is longer than a UUID"))
    }
}

/// The UUIDv5 of the concatenated `name_parts`. Unlike `Uuid::new_v5`, it uses the CPU's SHA instructions.
pub fn derive_uuid(namespace: Uuid, name_parts: &[&[u8]]) -> Uuid {
    let hash = name_parts.iter().fold(Sha1::new_with_prefix(namespace), Sha1::chain_update).finalize();
    uuid::Builder::from_sha1_bytes(*hash.first_chunk().expect("a hash is longer than a UUID")).into_uuid()
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    #[test]
    fn a_derived_uuid_is_of_version_5() {
        let mut random = fastrand::Rng::with_seed(5);
        for length in 0..200 {
            let (namespace, name) =
                (Uuid::from_u128(random.u128(..)), Vec::from_iter((0..length).map(|_| random.u8(..))));
            let (first, second) = name.split_at(random.usize(..=length));
            assert_eq!(super::derive_uuid(namespace, &[first, second]), Uuid::new_v5(&namespace, &name));
        }
    }
}
