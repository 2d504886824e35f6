//! Opens a table or an index on first use.

use crate::pg::Snapshot;

pub struct Lazy<T> {
    snapshot: Snapshot,
    open: fn(Snapshot) -> T,
    pub opened: Option<T>,
}

impl<T> Lazy<T> {
    pub fn new(snapshot: Snapshot, open: fn(Snapshot) -> T) -> Self {
        Self { snapshot, open, opened: None }
    }

    pub fn get(&mut self) -> &mut T {
        self.opened.get_or_insert_with(|| (self.open)(self.snapshot))
    }
}
