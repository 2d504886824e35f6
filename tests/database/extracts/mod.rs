//! Reading extracts and topic dumps.

mod cases;
pub mod common;
mod limits;
mod reading;
