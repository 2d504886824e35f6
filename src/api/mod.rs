//! The entry points that sql/ declares. Each is thin.

#![allow(clippy::type_complexity, reason = "pgrx reads a result's columns from the signature")]

mod ageing;
mod claims;
mod cursor;
mod dates;
mod dead_letters;
pub mod event_log;
mod extracts;
pub mod guards;
mod http;
mod import;
mod import_order;
mod inbox;
mod maintenance;
mod operator;
mod posting;
mod reports;
mod topic_dumps;
mod uuids;
mod workbooks;
