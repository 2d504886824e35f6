//! The pipeline, with a real broker, Connect worker and both connectors as connect/ configures them.

mod checks;
mod completeness;
mod crashes;
mod delivery;
mod pipeline;
mod platform;
mod proxy;
mod records;
mod schemas;
mod walletctl;
