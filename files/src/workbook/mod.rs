//! The documents that people download and sign, as XLSX workbooks written row by row.

pub mod general_ledger;
mod page;
mod scope;
pub mod statement;
mod terms;
pub mod trial_balance;
