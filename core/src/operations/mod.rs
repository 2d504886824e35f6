//! The operations, one a file, and the registry of them.

mod adjustment;
mod commission;
mod extracted;
mod funds;
mod ledger_view;
mod manual;
mod operation;
mod payout;
mod referral;
mod registry;
mod replayed;
mod restatement;
mod rules;
mod settlement;
mod share_rows;
mod summary;
mod user_display;

pub use adjustment::*;
pub use commission::*;
pub use extracted::*;
pub use funds::*;
pub use ledger_view::*;
pub use manual::*;
pub use operation::*;
pub use payout::*;
pub use referral::*;
pub use registry::*;
pub use replayed::*;
pub use restatement::*;
pub use rules::*;
pub use settlement::*;
pub use share_rows::*;
pub use summary::*;
