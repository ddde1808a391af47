//! The rows of typed columns: Parquet files and in-memory data frames, both as Arrow batches.

mod cells;
mod flatten;
mod pandas;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch};
use arrow_schema::SchemaRef;
use hopvec_core::{Error, Result, memory};
use itertools::Itertools;

use super::Layout;
use super::row::{Row, RowCells};
use super::scan::{RowSource, Scan, ScanSettings, Visitor};
pub use cells::ColumnChunk;
use flatten::flatten_batch;
use pandas::{PandasIndex, PandasMetadata};

const CELLS_PER_CHUNK: usize = 1 << 14;
const MIN_ROWS_PER_CHUNK: usize = 128;

/// A table in memory. Every reader of tables accepts one in place of a path.
#[derive(Debug, Clone)]
pub struct Frame {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl Frame {
    /// Fails if a batch does not have `schema`.
    pub fn new(schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<Self> {
        if batches.iter().any(|batch| batch.schema_ref().fields() != schema.fields()) {
            return Err(Error::data("the batches of a data frame must all have its schema"));
        }
        Ok(Self { schema, batches })
    }

    /// Returns the name and type of each column, as the readers number them.
    pub fn list_columns(&self) -> Result<Vec<(String, arrow_schema::DataType)>> {
        let (mut rows, layout) = self.clone().into_rows()?;
        let arrays = rows.arrange(&RecordBatch::new_empty(self.schema.clone()))?;
        let types = arrays.into_iter().map(|(_, array)| array.data_type().clone());
        Ok(layout.header.into_iter().flatten().zip(types).collect())
    }

    pub(crate) fn into_rows(self) -> Result<(FrameRows, Layout)> {
        let declared_row_count = self.batches.iter().map(RecordBatch::num_rows).sum();
        let batches = Box::new(self.batches.into_iter().map(Ok));
        let (rows, layout) = FrameRows::new(self.schema, batches, "a data frame")?;
        Ok((rows, Layout { declared_row_count, ..layout }))
    }
}

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

pub struct FrameRows {
    /// The remaining batches, and the next one if it was prefetched.
    input: Mutex<(Batches, Option<Result<RecordBatch>>)>,
    pandas_index: Vec<PandasIndex>,
    /// The columns of each buffered batch, and the table row after its last.
    buffer: VecDeque<(Vec<ArrayRef>, usize)>,
    consumed_count: usize,
    read_count: usize,
    rows_per_chunk: usize,
}

impl FrameRows {
    pub fn new(schema: SchemaRef, batches: Batches, description: &str) -> Result<(Self, Layout)> {
        let mut rows = Self {
            input: Mutex::new((batches, None)),
            pandas_index: PandasMetadata::from_schema(&schema).index_columns,
            buffer: VecDeque::new(),
            consumed_count: 0,
            read_count: 0,
            rows_per_chunk: MIN_ROWS_PER_CHUNK,
        };
        rows.pandas_index.retain(|index| match index {
            PandasIndex::Stored(name) => schema.index_of(name).is_ok(),
            PandasIndex::Range { name, .. } => name.is_some(),
        });
        let columns = rows.arrange(&RecordBatch::new_empty(schema))?;
        let layout = Layout {
            width: columns.len(),
            unsupported_columns: Vec::from_iter(
                columns.iter().positions(|column| !cells::is_supported(column.1.data_type())),
            ),
            header: Some(columns.into_iter().map(|column| column.0).collect()),
            description: description.into(),
            ..Layout::default()
        };
        Ok((rows, layout))
    }

    /// Returns the columns of the next batch, with a pandas index first, as in the frame's CSV file.
    fn arrange(&mut self, batch: &RecordBatch) -> Result<Vec<(String, ArrayRef)>> {
        let mut columns = flatten_batch(batch)?;
        let rows = self.read_count as i64..(self.read_count + batch.num_rows()) as i64;
        for index in self.pandas_index.iter().rev() {
            match index {
                PandasIndex::Stored(name) => {
                    let position = columns.iter().position(|column| column.0 == *name);
                    position.inspect(|&position| columns[..=position].rotate_right(1));
                }
                PandasIndex::Range { name, start, step } => {
                    let values = rows.clone().map(|row| start.wrapping_add(step.wrapping_mul(row)));
                    let array = Arc::new(Int64Array::from_iter_values(values));
                    columns.insert(0, (name.clone().unwrap_or_default(), array));
                }
            }
        }
        self.read_count += batch.num_rows();
        Ok(columns)
    }

    /// Returns the batch that has the buffered row `offset`, and the range of its remaining rows.
    fn find_batch(&self, offset: usize) -> Option<(&[ArrayRef], Range<usize>)> {
        let row = self.consumed_count + offset;
        let (arrays, end) = self.buffer.get(self.buffer.partition_point(|batch| batch.1 <= row))?;
        let row_count = arrays[0].len();
        Some((arrays, row_count - (end - row)..row_count))
    }
}

impl RowSource for FrameRows {
    fn read_additional(&mut self) -> Result<bool> {
        let (batches, prefetched) = self.input.get_mut().unwrap_or_else(PoisonError::into_inner);
        let Some(batch) = prefetched.take().or_else(|| batches.next()).transpose()? else {
            return Ok(false);
        };
        let arrays = Vec::from_iter(self.arrange(&batch)?.into_iter().map(|column| column.1));
        if self.buffer.len().is_power_of_two() && self.buffer.len() > 8 {
            let bytes = batch.get_array_memory_size() * self.buffer.len();
            memory::check_available(bytes as u64, "use a subset of the rows")?;
        }
        if !arrays.is_empty() {
            self.rows_per_chunk =
                MIN_ROWS_PER_CHUNK.max(CELLS_PER_CHUNK / cells::count_per_row(&arrays));
            self.buffer.push_back((arrays, self.read_count));
        }
        Ok(true)
    }

    fn read_ahead(&self) {
        let (batches, prefetched) = &mut *self.input.lock().unwrap_or_else(PoisonError::into_inner);
        *prefetched = prefetched.take().or_else(|| batches.next());
    }

    fn find_chunk_end(&self, start: usize) -> usize {
        start + self.find_batch(start).map_or(0, |(_, rows)| rows.len().min(self.rows_per_chunk))
    }

    fn scan(&self, range: Range<usize>, settings: ScanSettings, visit: Visitor) -> Scan {
        let Some((arrays, rows)) = self.find_batch(range.start) else { return Scan::default() };
        let rows = rows.start..rows.start + range.len();
        let chunks =
            Vec::from_iter(arrays.iter().map(|array| ColumnChunk::new(array, rows.clone())));
        let may_have_empty_rows = arrays.iter().all(|array| array.logical_null_count() > 0);
        let mut scan = Scan::default();
        while scan.length < range.len() && scan.error.is_none() {
            let cells = RowCells::Typed(&chunks);
            let row =
                Row { line_offset: scan.line_count, cells, decimal_marks: settings.decimal_marks };
            match if may_have_empty_rows && row.len() == 0 { Ok(()) } else { visit(&row) } {
                Ok(()) => (scan.length, scan.line_count) = (scan.length + 1, scan.line_count + 1),
                Err(error) => scan.error = Some(error),
            }
        }
        scan
    }

    fn consume(&mut self, scan: &Scan) {
        self.consumed_count += scan.length;
        while self.buffer.pop_front_if(|batch| batch.1 <= self.consumed_count).is_some() {}
    }

    fn line(&self) -> u64 {
        self.consumed_count as u64 + 1
    }
}
