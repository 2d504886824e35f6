//! What the caller supplies to a read.

use crate::interrupt::CheckInterrupts;
use wallet_core::model::Currency;

pub struct ReadOptions<'a> {
    pub currency: Currency,
    /// True to read dates, versions and references too. If false, their columns may hold anything.
    pub is_import: bool,
    pub check_interrupts: CheckInterrupts<'a>,
}
