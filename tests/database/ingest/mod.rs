//! The inbox, payload validation, mappings and monitoring.

mod amounts;
mod backlog;
mod event_log;
mod event_times;
mod inbox;
mod input;
mod limits;
mod mappings;
mod message_types;
mod monitoring;
mod partitions;
mod producers;
mod samples;
mod tombstones;
