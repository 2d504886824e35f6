//! One client for each server of a deployment.

pub mod connect;
pub mod database;
pub mod http;
pub mod jwks;
pub mod kafka;
