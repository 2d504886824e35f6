//! Reads a cursor that SQL has opened, in batches.

use pgrx::prelude::*;

const DEFAULT_ROWS_PER_FETCH: i64 = 1000;

/// The name of a cursor with one column. A null reads as the type's default.
#[derive(Clone, Copy)]
pub struct Cursor<'name>(pub &'name str);

impl Cursor<'_> {
    pub fn values<Value: FromDatum + IntoDatum + Default>(self) -> impl Iterator<Item = Value> {
        self.fetch_values(DEFAULT_ROWS_PER_FETCH)
    }

    /// `Value` must own its data, since each fetch frees the rows of the one before.
    pub fn fetch_values<Value: FromDatum + IntoDatum + Default>(
        self,
        rows_per_fetch: i64,
    ) -> impl Iterator<Item = Value> {
        let batches = std::iter::repeat_with(move || self.fetch_batch(rows_per_fetch).expect("the rows of a cursor"));
        batches.take_while(|batch| !batch.is_empty()).flatten()
    }

    /// Calls `callback` with the first row's `bytea` in PostgreSQL's memory: a failed copy would abort the backend.
    pub fn with_first_bytes<Output>(self, callback: impl FnOnce(&[u8]) -> Output) -> Output {
        let output = Spi::connect(|client| {
            let mut cursor = client.find_cursor(self.0)?;
            let bytes = cursor.fetch(1)?.next().map(|row| row.get::<&[u8]>(1)).transpose()?.flatten();
            let output = callback(bytes.unwrap_or_default());
            cursor.detach_into_name();
            Ok::<_, spi::Error>(output)
        });
        output.expect("the first row of a cursor")
    }

    pub fn close(self) {
        Spi::connect(|client| client.find_cursor(self.0).map(drop)).expect("an open cursor");
    }

    fn fetch_batch<Value: FromDatum + IntoDatum + Default>(self, row_count: i64) -> spi::Result<Vec<Value>> {
        Spi::connect(|client| {
            let mut cursor = client.find_cursor(self.0)?;
            let values = cursor.fetch(row_count)?.map(|row| row.get(1).map(Option::unwrap_or_default)).collect();
            cursor.detach_into_name();
            values
        })
    }
}
