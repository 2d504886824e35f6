//! Typed access to the fields of a JSON payload.

mod amount;
mod fields;
mod json;
mod json_index;
mod mapping;
mod value;

pub use fields::*;
pub use mapping::*;
pub use value::*;
