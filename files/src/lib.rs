//! Files that people load and download. Nothing here depends on PostgreSQL.

pub mod limits;

mod encoding;
mod interrupt;

pub mod extract;
pub mod topic_dump;
pub mod workbook;

pub use interrupt::CheckInterrupts;
