//! Tests that need only PostgreSQL. Each test has its own database.

mod extracts;
mod ingest;
mod operator;
mod project;
mod reports;
mod storage;
