//! Operator actions, with their approval and their log.

mod action;
mod action_plan;
mod adjustment;
mod approval;
mod dispatch;
mod log;
mod repair;
mod replay;
mod restatement;

pub use action::*;
pub use replay::*;
