//! The readers of extracts and topic dumps, through their public functions.

mod common;
mod delimited;
mod limits;
mod records;
mod topic_dumps;
mod workbooks;
