//! Parallel conversion of unordered entries to CSR, in two cache-sized passes.
//!
//! The first pass partitions each chunk of entries into buckets of consecutive rows. The second
//! sorts each bucket independently.

use rayon::prelude::*;

use super::{CooMatrix, SparseMatrix};

const ENTRIES_PER_CHUNK: usize = 1 << 16;
const ENTRIES_PER_BUCKET: usize = 1 << 14;
const MAX_BUCKETS: usize = 1024;

/// The value of an entry: `f64`, or `()` in a matrix without values.
trait EntryValue: Copy + Default + Send + Sync {
    const IS_STORED: bool;
    fn to_f64(self) -> f64;
    fn sort(row: &mut [(u32, Self)]);
}

impl EntryValue for () {
    const IS_STORED: bool = false;

    fn to_f64(self) -> f64 {
        1.0
    }

    fn sort(row: &mut [(u32, Self)]) {
        row.sort_unstable_by_key(|entry| entry.0);
    }
}

impl EntryValue for f64 {
    const IS_STORED: bool = true;

    fn to_f64(self) -> f64 {
        self
    }

    /// The sort is stable, so duplicates are summed in input order.
    fn sort(row: &mut [(u32, Self)]) {
        row.sort_by_key(|entry| entry.0);
    }
}

struct BucketSorter {
    row_count: usize,
    column_count: usize,
    /// The base-2 logarithm of the number of rows in a bucket.
    shift: u32,
}

impl BucketSorter {
    fn new(row_count: usize, column_count: usize, entry_count: usize) -> Self {
        let bucket_count = (entry_count / ENTRIES_PER_BUCKET).clamp(1, MAX_BUCKETS);
        let shift = row_count.div_ceil(bucket_count).next_power_of_two().ilog2();
        Self { row_count, column_count, shift }
    }

    fn bucket_count(&self) -> usize {
        self.row_count.div_ceil(1 << self.shift)
    }

    fn partition_chunk<V: EntryValue>(
        &self,
        entries: impl Iterator<Item = (u32, u32, V)> + Clone,
    ) -> Groups<(u32, u32, V)> {
        let keyed_entries = entries.map(|entry| (entry.0 as usize >> self.shift, entry));
        Groups::new(self.bucket_count(), keyed_entries)
    }

    fn finish<V: EntryValue>(&self, chunks: Vec<Groups<(u32, u32, V)>>) -> SparseMatrix {
        let sort_bucket = |bucket: usize| {
            let first_row = bucket << self.shift;
            let count = (self.row_count - first_row).min(1 << self.shift);
            let entries = chunks.iter().flat_map(|chunk| chunk.get(bucket));
            let mut rows = Groups::new(
                count,
                entries.map(|&(row, column, value)| (row as usize - first_row, (column, value))),
            );
            for &[start, end] in rows.offsets.array_windows() {
                V::sort(&mut rows.items[start..end]);
            }
            let row = |index| rows.get(index).iter().map(|entry| (entry.0, entry.1.to_f64()));
            SparseMatrix::collect_rows(self.column_count, V::IS_STORED, (0..count).map(row))
        };
        let buckets = (0..self.bucket_count()).into_par_iter().map(sort_bucket).collect();
        drop(chunks);
        SparseMatrix::stack_rows(self.column_count, V::IS_STORED, buckets)
    }
}

/// Items grouped by a stable counting sort.
struct Groups<T> {
    offsets: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    fn new(count: usize, keyed_items: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut offsets = vec![0; count + 1];
        keyed_items.clone().for_each(|(group, _)| offsets[group + 1] += 1);
        (0..count).for_each(|group| offsets[group + 1] += offsets[group]);
        let mut cursors = offsets.clone();
        let mut items = vec![T::default(); offsets[count]];
        keyed_items.for_each(|(group, item)| {
            items[cursors[group]] = item;
            cursors[group] += 1;
        });
        Self { offsets, items }
    }

    fn get(&self, group: usize) -> &[T] {
        &self.items[self.offsets[group]..self.offsets[group + 1]]
    }
}

impl SparseMatrix {
    /// Duplicate entries are summed if there are values, and deduplicated otherwise.
    pub fn from_entries(row_count: usize, column_count: usize, entries: CooMatrix) -> Self {
        let CooMatrix { coordinates, values } = entries;
        let sorter = BucketSorter::new(row_count, column_count, coordinates.len());
        let chunks = coordinates.par_chunks(ENTRIES_PER_CHUNK);
        if values.is_empty() {
            let chunks = chunks.map(|chunk| {
                sorter.partition_chunk(chunk.iter().map(|&(row, column)| (row, column, ())))
            });
            let chunks = chunks.collect();
            drop(coordinates);
            sorter.finish(chunks)
        } else {
            let chunks = chunks.zip(values.par_chunks(ENTRIES_PER_CHUNK)).map(|(chunk, values)| {
                sorter.partition_chunk(
                    chunk.iter().zip(values).map(|(&(row, column), &value)| (row, column, value)),
                )
            });
            let chunks = chunks.collect();
            drop((coordinates, values));
            sorter.finish(chunks)
        }
    }

    pub fn transposed(&self) -> Self {
        match &self.values {
            None => self.transpose_with(|_| ()),
            Some(values) => self.transpose_with(|index| values[index]),
        }
    }

    fn transpose_with<V: EntryValue>(&self, value: impl Fn(usize) -> V + Sync) -> Self {
        let sorter = BucketSorter::new(self.column_count, self.row_count(), self.len());
        let find_first_row = |entry_index| {
            self.offsets[..self.row_count()].partition_point(|&offset| offset < entry_index) as u32
        };
        let value = &value;
        let partition_chunk = |first: usize| {
            let rows = find_first_row(first)..find_first_row(first + ENTRIES_PER_CHUNK);
            let transpose_row = |row| {
                self.row_range(row).map(move |index| (self.columns[index], row, value(index)))
            };
            sorter.partition_chunk(rows.flat_map(transpose_row))
        };
        let starts = (0..self.len()).into_par_iter().step_by(ENTRIES_PER_CHUNK);
        sorter.finish(starts.map(partition_chunk).collect())
    }
}
