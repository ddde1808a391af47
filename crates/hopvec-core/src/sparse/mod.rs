mod coo;
mod sorting;

use std::{hint::select_unpredictable, ops::Range};

use rayon::prelude::*;

use crate::{Error, Result, memory};
pub use coo::CooMatrix;

/// A matrix in compressed sparse row (CSR) format. Each row's columns are strictly increasing.
#[derive(Debug, Clone, PartialEq)]
pub struct SparseMatrix {
    column_count: usize,
    offsets: Vec<usize>,
    columns: Vec<u32>,
    /// `None` if every stored value is 1.
    values: Option<Vec<f64>>,
}

impl SparseMatrix {
    /// Validates CSR arrays. Each row's `columns` must be strictly increasing.
    pub fn from_parts(
        column_count: usize,
        offsets: Vec<usize>,
        columns: Vec<u32>,
        values: impl Into<Option<Vec<f64>>>,
    ) -> Result<Self> {
        let values = values.into();
        let index_count = columns.len();
        if let Some(count) = values.as_ref().map(Vec::len).filter(|&count| count != index_count) {
            let problem = format!("the sparse matrix has {count} values for {index_count} indices");
            return Err(Error::data(problem));
        }
        if !Self::is_valid_csr(column_count, &offsets, &columns) {
            return Err(Error::data(
                "the sparse matrix has invalid row offsets or column indices, or a dimension of 2^32 or more",
            ));
        }
        Ok(Self { column_count, offsets, columns, values })
    }

    /// Whether [`from_parts`](Self::from_parts) accepts these index arrays.
    pub fn is_valid_csr(column_count: usize, offsets: &[usize], columns: &[u32]) -> bool {
        let is_valid_row = |bounds: &[usize]| {
            columns.get(bounds[0]..bounds[1]).is_some_and(|row| {
                row.is_sorted_by(|a, b| a < b)
                    && row.last().is_none_or(|&last| (last as usize) < column_count)
            })
        };
        offsets.first() == Some(&0)
            && offsets.last() == Some(&columns.len())
            && offsets.len().max(column_count) <= u32::MAX as usize
            && offsets.par_windows(2).all(is_valid_row)
    }

    /// Calls `row` in parallel for each row's entries, which must be sorted by column. Duplicates
    /// are merged as in [`Self::from_entries`].
    pub fn from_rows<R: IntoIterator<Item = (u32, f64)>>(
        row_count: usize,
        column_count: usize,
        keep_values: bool,
        row: impl Fn(u32) -> R + Sync,
    ) -> Self {
        const ROWS_PER_CHUNK: usize = 4096;
        let build_chunk = |first: usize| {
            let rows = first as u32..row_count.min(first + ROWS_PER_CHUNK) as u32;
            Self::collect_rows(column_count, keep_values, rows.map(&row))
        };
        let chunks = (0..row_count).into_par_iter().step_by(ROWS_PER_CHUNK).map(build_chunk);
        Self::stack_rows(column_count, keep_values, chunks.collect())
    }

    fn stack_rows(column_count: usize, keep_values: bool, chunks: Vec<Self>) -> Self {
        let mut offsets = vec![0];
        let mut chunk_offsets = vec![0];
        for chunk in &chunks {
            let base = offsets[offsets.len() - 1];
            offsets.extend(chunk.offsets[1..].iter().map(|offset| base + offset));
            chunk_offsets.push(base + chunk.len());
        }
        let (columns, values): (Vec<_>, Vec<_>) = chunks
            .into_iter()
            .map(|chunk| (chunk.columns, chunk.values.unwrap_or_default()))
            .unzip();
        let columns = concat_parallel(columns, &chunk_offsets);
        let values = keep_values.then(|| concat_parallel(values, &chunk_offsets));
        Self { column_count, offsets, columns, values }
    }

    fn collect_rows<R: IntoIterator<Item = (u32, f64)>>(
        column_count: usize,
        keep_values: bool,
        rows: impl Iterator<Item = R>,
    ) -> Self {
        let mut offsets = vec![0];
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for row in rows {
            let mut previous = None;
            row.into_iter().for_each(|(column, value)| {
                if previous.replace(column) != Some(column) {
                    columns.push(column);
                    values.extend(keep_values.then_some(value));
                } else if let Some(sum) = values.last_mut() {
                    *sum += value;
                }
            });
            offsets.push(columns.len());
        }
        Self { column_count, offsets, columns, values: keep_values.then_some(values) }
    }

    pub fn identity(size: usize) -> Self {
        Self::from_rows(size, size, false, |row| [(row, 1.0)])
    }

    /// Keeps the sparsity pattern, and replaces each value by `value(row, column, old_value)`.
    pub fn map_values(&self, value: impl Fn(u32, u32, f64) -> f64) -> Self {
        let mut values = Vec::with_capacity(self.len());
        self.entries().for_each(|(row, column, old)| values.push(value(row, column, old)));
        Self { values: Some(values), ..self.pattern() }
    }

    /// Merges `row` of `self` and of `other` by column. On a tie, the entry of `self` comes first.
    #[inline]
    pub fn merge_rows(&self, other: &Self, row: u32) -> impl Iterator<Item = (u32, f64)> {
        let peek = |matrix: &Self, range: &Range<usize>| match range.is_empty() {
            true => (u32::MAX, 0.0),
            false => (matrix.columns[range.start], matrix.value(range.start)),
        };
        let mut left = self.row_range(row);
        let mut right = other.row_range(row);
        (0..left.len() + right.len()).map(move |_| {
            let (a, b) = (peek(self, &left), peek(other, &right));
            left.start += usize::from(a.0 <= b.0);
            right.start += usize::from(a.0 > b.0);
            select_unpredictable(a.0 <= b.0, a, b)
        })
    }

    /// Returns the sparsity pattern: the same entries, each with value 1.
    pub fn pattern(&self) -> Self {
        let (offsets, columns) = (self.offsets.clone(), self.columns.clone());
        Self { column_count: self.column_count, offsets, columns, values: None }
    }

    /// Adds empty rows and columns, up to the given size.
    pub fn grow(&mut self, row_count: usize, column_count: usize) {
        self.offsets.resize(self.offsets.len().max(row_count + 1), self.len());
        self.column_count = self.column_count.max(column_count);
    }

    pub fn row_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The number of stored entries.
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// The index range of `row` in [`columns`](Self::columns) and [`values`](Self::values).
    #[inline(always)]
    pub fn row_range(&self, row: u32) -> Range<usize> {
        self.offsets[row as usize]..self.offsets[row as usize + 1]
    }

    #[inline(always)]
    pub fn row_columns(&self, row: u32) -> &[u32] {
        &self.columns[self.row_range(row)]
    }

    /// The columns and values of a row.
    #[inline]
    pub fn row(&self, row: u32) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone {
        let range = self.row_range(row);
        self.columns[range.clone()]
            .iter()
            .zip(range)
            .map(|(&column, index)| (column, self.value(index)))
    }

    /// Iterates over `(row, column, value)` in row-major order.
    pub fn entries(&self) -> impl Iterator<Item = (u32, u32, f64)> {
        (0..self.row_count() as u32)
            .flat_map(|row| self.row(row).map(move |(column, value)| (row, column, value)))
    }

    /// Returns the index of the entry at `(row, column)`, if it is stored.
    #[inline]
    pub fn find_entry(&self, row: u32, column: u32) -> Option<usize> {
        let index_in_row = self.row_columns(row).binary_search(&column).ok()?;
        Some(self.offsets[row as usize] + index_in_row)
    }

    #[inline(always)]
    pub fn value(&self, index: usize) -> f64 {
        self.values.as_ref().map_or(1.0, |values| values[index])
    }

    #[inline(always)]
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    #[inline(always)]
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// `None` if every stored value is 1.
    pub fn values(&self) -> Option<&[f64]> {
        self.values.as_deref()
    }

    /// The maximum absolute stored value, or 1 if that is 0 or there are no values.
    pub fn max_abs_value(&self) -> f64 {
        let magnitudes = self.values.iter().flatten().map(|value| value.abs());
        magnitudes.reduce(f64::max).filter(|&max| max > 0.0).unwrap_or(1.0)
    }

    /// Splits `items`, which has one item per stored entry, into one slice per row.
    pub fn split_rows<'a, T>(&self, items: &'a mut [T]) -> Vec<&'a mut [T]> {
        split_at_offsets(items, &self.offsets)
    }
}

/// Concatenates `chunks` in parallel. Chunk `i` is copied to `offsets[i]..offsets[i + 1]`.
fn concat_parallel<T: Copy + Default + Send>(chunks: Vec<Vec<T>>, offsets: &[usize]) -> Vec<T> {
    let mut output = memory::allocate_zeroed(offsets[chunks.len()]);
    let destinations = split_at_offsets(&mut output, offsets).into_par_iter();
    destinations.zip(chunks).for_each(|(destination, chunk)| destination.copy_from_slice(&chunk));
    output
}

fn split_at_offsets<'a, T>(mut items: &'a mut [T], offsets: &[usize]) -> Vec<&'a mut [T]> {
    let lengths = offsets.array_windows().map(|[start, end]| end - start);
    lengths.map(|length| items.split_off_mut(..length).unwrap_or_default()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::RngExt;

    use super::*;
    use crate::random::Seed;

    #[test]
    fn multi_chunk_bucket_sort_matches_a_btree_map() {
        let rng = &mut Seed::new(Some(1)).rng();
        for (rows, count, has_values) in
            [(0, 0, false), (1, 9, true), (5000, 150_000, false), (777, 150_000, true)]
        {
            let mut entries = CooMatrix::default();
            let mut expected = BTreeMap::new();
            for _ in 0..count {
                let (row, column) = (rng.random_range(0..rows), rng.random_range(0..99));
                let value = has_values.then(|| rng.random::<f64>());
                entries.push(row, column, value);
                let sum = expected.entry((row, column)).or_insert(0.0);
                *sum = value.map_or(1.0, |value| *sum + value);
            }
            let matrix = SparseMatrix::from_entries(rows as usize, 99, entries);
            let transposed = matrix.transposed();
            assert!(
                matrix
                    .entries()
                    .eq(expected.iter().map(|(&(row, column), &value)| (row, column, value)))
            );
            assert!(
                transposed.entries().all(|(column, row, value)| expected[&(row, column)] == value)
            );
            assert_eq!(transposed.transposed(), matrix);
        }
    }
}
