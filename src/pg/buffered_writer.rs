//! Appends rows, and inserts some of their index entries later, in key order.
//!
//! In posting order those entries fall all over the index, and once it outgrows the cache nearly each would read a
//! page. The benchmark's part `large` measures that.

use super::index_insert_buffer::IndexInsertBuffer;
use super::memory::with_scratch_context;
use super::row::NewRow;
use super::table::TableName;
use super::writer::Writer;

/// The buffers are private to this type, whose destructor flushes them: only an error, which aborts the rows too,
/// discards an entry. It cannot update or delete.
pub struct BufferedWriter {
    writer: Writer,
    buffers: Vec<IndexInsertBuffer>,
}

impl BufferedWriter {
    pub fn open(table: TableName) -> Self {
        let writer = Writer::open(table);
        writer.open_indexes();
        // SAFETY: `writer` keeps the indexes open until after this type's drop.
        let buffers = unsafe { IndexInsertBuffer::take_indexes(&*writer.result_relation) };
        Self { writer, buffers }
    }

    /// As [`Writer::insert`]. Call [`Self::flush_index_entries`] before a search of a buffered index.
    pub fn insert<T>(&mut self, items: impl IntoIterator<Item = T>, fill: impl FnMut(&mut NewRow, T)) {
        // SAFETY: the context holds a row that was just inserted into the buffers' table.
        self.writer.insert_and_inspect(items, fill, |context| unsafe {
            self.buffers.iter_mut().for_each(|buffer| buffer.buffer_entry(context));
        });
    }

    /// Makes every index of the table complete. It costs nothing if no entry is buffered.
    pub fn flush_index_entries(&mut self) {
        // SAFETY: the indexes are open.
        unsafe {
            with_scratch_context(self.writer.scratch, || self.buffers.iter_mut().for_each(|buffer| buffer.flush()))
        }
    }
}

impl Drop for BufferedWriter {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.flush_index_entries();
        }
    }
}
