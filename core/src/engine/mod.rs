//! The one path by which anything posts: prefetch, plan, write.

mod audit;
mod batch;
mod context;
mod dead_letter;
mod dead_letter_queue;
mod operator;
mod outbox_event;
mod planning;
mod posting;
mod prefetch;
mod preview;
mod repayment;
mod retry;
mod retry_scheduler;
mod source_loader;
mod state;
mod store;
mod working_set;

pub use audit::*;
pub use context::*;
pub use dead_letter::*;
pub use operator::*;
pub use outbox_event::*;
pub use preview::*;
pub use state::*;
pub use store::*;
