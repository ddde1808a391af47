//! A dense row-major matrix with cache-line-aligned rows.

use std::ops::Range;

use faer::{MatMut, MatRef};
use hopvec_core::{Matrix, SparseMatrix, memory, random::Seed};
use rand::RngExt;
use rayon::prelude::*;
use rayon::slice::{Chunks, ChunksMut};

/// The number of floats in a cache line. Rows are padded with zeros to a multiple of it.
pub const CACHE_LINE_FLOATS: usize = 16;
const HUGE_PAGE_FLOATS: usize = memory::HUGE_PAGE_BYTES / size_of::<f32>();
/// The approximate size of a parallel task.
const BLOCK_FLOATS: usize = 1 << 15;

/// Large matrices use huge pages if the system supports them.
#[derive(Default)]
pub struct AlignedMatrix {
    buffer: Vec<f32>,
    /// The offset of the first row in `buffer`.
    start: usize,
    row_count: usize,
    column_count: usize,
    stride: usize,
}

impl AlignedMatrix {
    pub fn compute_stride(column_count: usize) -> usize {
        column_count.next_multiple_of(CACHE_LINE_FLOATS)
    }

    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        let stride = Self::compute_stride(column_count);
        let len = row_count * stride;
        let alignment =
            if len >= HUGE_PAGE_FLOATS / 2 { HUGE_PAGE_FLOATS } else { CACHE_LINE_FLOATS };
        let padded = len.next_multiple_of(alignment);
        let buffer = memory::allocate_zeroed::<f32>(padded + alignment);
        let start = buffer.as_ptr().addr().wrapping_neg() / size_of::<f32>() % alignment;
        Self { buffer, start, row_count, column_count, stride }
    }

    /// Calls `fill` in parallel with each row's index and values, excluding the padding.
    pub fn from_fn(
        row_count: usize,
        column_count: usize,
        fill: impl Fn(u32, &mut [f32]) + Sync,
    ) -> Self {
        let mut matrix = Self::zeros(row_count, column_count);
        matrix.for_each_row(fill);
        matrix
    }

    /// Calls `update` in parallel with each row's index and values, excluding the padding.
    pub fn for_each_row(&mut self, update: impl Fn(u32, &mut [f32]) + Sync) {
        let Self { column_count, stride, .. } = *self;
        let min_len = self.rows_per_block();
        let chunks = self.values_mut().par_chunks_mut(stride).with_min_len(min_len).enumerate();
        chunks.for_each(|(index, row)| update(index as u32, &mut row[..column_count]));
    }

    /// Uniform random values at the scale of Glorot and Bengio (2010).
    pub fn glorot_uniform(row_count: usize, column_count: usize, seed: Seed) -> Self {
        let mut matrix = Self::zeros(row_count, column_count);
        let bound = (6.0 / (row_count + column_count) as f32).sqrt();
        let stride = matrix.stride;
        matrix.blocks_mut().enumerate().for_each(|(block, values)| {
            let mut rng = seed.child(block as u64).rng();
            for row in values.chunks_mut(stride) {
                row[..column_count].fill_with(|| (2.0 * rng.random::<f32>() - 1.0) * bound);
            }
        });
        matrix
    }

    /// Concatenates the given number of leading columns of each matrix.
    pub fn concat_columns(parts: &[(&Self, usize)]) -> Self {
        let column_count = parts.iter().map(|(_, width)| width).sum();
        Self::from_fn(parts[0].0.row_count, column_count, |index, row| {
            let mut start = 0;
            for &(part, width) in parts {
                row[start..][..width].copy_from_slice(&part.row(index)[..width]);
                start += width;
            }
        })
    }

    /// Uses the padding if there is any, and so avoids a copy.
    pub fn with_appended_column(mut self, get_value: impl Fn(u32) -> f32 + Sync) -> Self {
        let column = self.column_count;
        if column == self.stride {
            self = Self::concat_columns(&[(&self, column), (&self, 1)]);
        }
        self.column_count = column + 1;
        self.for_each_row(|index, row| row[column] = get_value(index));
        self
    }

    pub fn from_matrix(matrix: &Matrix) -> Self {
        Self::from_fn(matrix.row_count(), matrix.column_count(), |index, row| {
            row.copy_from_slice(matrix.row(index))
        })
    }

    pub fn from_sparse(matrix: &SparseMatrix) -> Self {
        let fill = |index, row: &mut [f32]| {
            matrix.row(index).for_each(|(column, value)| row[column as usize] = value as f32)
        };
        Self::from_fn(matrix.row_count(), matrix.column_count(), fill)
    }

    pub fn select_rows(&self, indices: &[u32]) -> Self {
        let copy_row = |index, row: &mut [f32]| {
            row.copy_from_slice(&self.row(indices[index as usize])[..row.len()])
        };
        Self::from_fn(indices.len(), self.column_count, copy_row)
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.reshape(other.row_count, other.column_count);
        self.values_mut().copy_from_slice(other.values());
    }

    /// Sets the shape, reusing the buffer if it is large enough. The values are unspecified.
    pub fn reshape(&mut self, row_count: usize, column_count: usize) {
        let stride = Self::compute_stride(column_count);
        if self.start + row_count * stride > self.buffer.len() {
            // Spare capacity amortizes repeated growth.
            *self = Self::zeros(row_count + self.row_count / 4, column_count);
        } else if column_count != self.column_count {
            self.buffer.fill(0.0);
        }
        (self.row_count, self.column_count, self.stride) = (row_count, column_count, stride);
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline]
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Includes the padding.
    #[inline(always)]
    pub fn row(&self, index: u32) -> &[f32] {
        &self.values()[index as usize * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: u32) -> &mut [f32] {
        let stride = self.stride;
        &mut self.values_mut()[index as usize * stride..][..stride]
    }

    /// The rows at `indices`, which must be strictly increasing.
    pub fn select_rows_mut(&mut self, indices: impl Iterator<Item = u32>) -> Vec<&mut [f32]> {
        let stride = self.stride;
        let mut next = 0;
        let mut chunks = self.values_mut().chunks_exact_mut(stride);
        let skip_to =
            |index: u32| chunks.nth((index - std::mem::replace(&mut next, index + 1)) as usize);
        indices.filter_map(skip_to).collect()
    }

    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &self.buffer[self.start..][..self.row_count * self.stride]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.start..][..self.row_count * self.stride]
    }

    /// Depends only on the shape, so that sums over blocks are deterministic.
    pub fn rows_per_block(&self) -> usize {
        BLOCK_FLOATS.div_ceil(self.stride)
    }

    pub fn blocks(&self) -> Chunks<'_, f32> {
        self.values().par_chunks(self.rows_per_block() * self.stride)
    }

    pub fn blocks_mut(&mut self) -> ChunksMut<'_, f32> {
        let block_len = self.rows_per_block() * self.stride;
        self.values_mut().par_chunks_mut(block_len)
    }

    pub fn view(&self) -> MatRef<'_, f32> {
        let Self { row_count, column_count, stride, .. } = *self;
        MatRef::from_row_major_slice_with_stride(self.values(), row_count, column_count, stride)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, f32> {
        let Self { row_count, column_count, stride, .. } = *self;
        let values = self.values_mut();
        MatMut::from_column_major_slice_with_stride_mut(values, column_count, row_count, stride)
            .transpose_mut()
    }

    pub fn to_matrix(&self, range: Range<usize>) -> Matrix {
        let mut values = memory::allocate_buffer(range.len() * self.column_count);
        range.for_each(|row| values.extend_from_slice(&self.row(row as u32)[..self.column_count]));
        Matrix::new(self.column_count, values)
    }

    pub fn truncate(&mut self, row_count: usize) {
        self.row_count = self.row_count.min(row_count);
    }

    /// Removes the padding in place.
    pub fn into_matrix(mut self) -> Matrix {
        for row in 0..self.row_count {
            let source = self.start + row * self.stride;
            self.buffer.copy_within(source..source + self.column_count, row * self.column_count);
        }
        self.buffer.truncate(self.row_count * self.column_count);
        self.buffer.shrink_to_fit();
        Matrix::new(self.column_count, self.buffer)
    }
}
