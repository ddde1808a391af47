//! The row handles through which the kernel writes to a table.
#![allow(unsafe_code)]

use std::{marker::PhantomData, ptr::NonNull};

use fearless_simd::{f32x16, prelude::*};
use hopvec_core::memory::{prefetch, prefetch_to_write};
use hopvec_linalg::simd::Floats;
use hopvec_linalg::{AlignedMatrix, CACHE_LINE_FLOATS};

/// Rows that may be written through several handles at once, and from several threads.
///
/// A node occurs many times in a walk, so one thread's handles alias. Between threads, this is
/// Hogwild, as in word2vec. Its races are undefined in Rust's model, which
/// has no atomic vectors. We accept that, since no address or length is computed from these values:
/// in practice a race loses an update to a float. Deterministic training has no races.
#[derive(Clone, Copy)]
pub struct SharedRows<'a> {
    start: NonNull<f32>,
    row_count: usize,
    stride: usize,
    lifetime: PhantomData<&'a mut [f32]>,
}

// SAFETY: the memory outlives the handle; see above for races.
unsafe impl Send for SharedRows<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for SharedRows<'_> {}

impl<'a> SharedRows<'a> {
    pub fn new(table: &'a mut AlignedMatrix) -> Self {
        Self {
            row_count: table.row_count(),
            stride: table.stride(),
            start: NonNull::from(table.values_mut()).cast(),
            lifetime: PhantomData,
        }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    #[inline(always)]
    pub fn row(&self, index: u32) -> Row<'a> {
        assert!((index as usize) < self.row_count);
        // SAFETY: the row is within the table, as just checked.
        let start = unsafe { self.start.add(index as usize * self.stride) };
        Row { start, lifetime: PhantomData }
    }

    /// Hints that a row will be read soon.
    #[inline(always)]
    pub fn prefetch_row(&self, index: u32) {
        let start = self.row(index).start.as_ptr();
        self.cache_line_offsets().for_each(|column| prefetch(start.wrapping_add(column)));
    }

    #[inline(always)]
    pub fn copy_row<S: Simd>(&self, simd: S, source: u32, destination: u32) {
        let (source, destination) = (self.row(source), self.row(destination));
        for column in self.cache_line_offsets() {
            // SAFETY: the stride is a multiple of a cache line.
            unsafe { destination.store(column, source.load::<S, f32x16<S>>(simd, column)) }
        }
    }

    /// Adds each copy's difference from row `index` to that row. Overwrites `copies[0]`.
    ///
    /// Orthogonal deltas are summed. Parallel deltas correct the same error, so their sum would
    /// overshoot: it is scaled down to `MAX_GAIN` times their mean.
    #[inline(always)]
    pub fn merge_copies<S: Simd>(&self, simd: S, index: u32, copies: &[u32]) {
        const MAX_GAIN: f32 = 1.5;
        let row = self.row(index);
        let scratch = self.row(copies[0]);
        let zero = f32x16::splat(simd, 0.0);
        let (mut sum_of_squares, mut square_of_sum) = (zero, zero);
        // SAFETY: the stride is a multiple of a cache line.
        unsafe {
            for column in self.cache_line_offsets() {
                let original: f32x16<S> = row.load(simd, column);
                let (mut sum, mut squares) = (zero, zero);
                for &copy in copies {
                    let delta = self.row(copy).load::<S, f32x16<S>>(simd, column) - original;
                    sum += delta;
                    squares = delta.mul_add(delta, squares);
                }
                sum_of_squares += squares;
                square_of_sum = sum.mul_add(sum, square_of_sum);
                scratch.store(column, sum);
            }
            // Unchanged copies give 0 / 0, for which `min` gives 1.
            let scale =
                (MAX_GAIN * sum_of_squares.reduce_sum() / square_of_sum.reduce_sum()).min(1.0);
            for column in self.cache_line_offsets() {
                let (original, sum): (f32x16<S>, f32x16<S>) =
                    (row.load(simd, column), scratch.load(simd, column));
                row.store(column, sum.mul_add(scale, original));
            }
        }
    }

    #[inline(always)]
    fn cache_line_offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.stride / CACHE_LINE_FLOATS).map(|line| line * CACHE_LINE_FLOATS)
    }
}

/// One row of a [`SharedRows`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    start: NonNull<f32>,
    lifetime: PhantomData<&'a mut [f32]>,
}

impl Row<'_> {
    #[inline(always)]
    pub fn prefetch(self, column: usize) {
        prefetch_to_write(self.start.as_ptr().wrapping_add(column));
    }

    /// # Safety
    /// `column + V::LEN` is at most the stride.
    #[inline(always)]
    pub unsafe fn load<S: Simd, V: Floats<S>>(self, simd: S, column: usize) -> V {
        // SAFETY: within the row, by the precondition.
        V::load_array(simd, unsafe { self.start.add(column).cast().read() })
    }

    /// # Safety
    /// `column + V::LEN` is at most the stride.
    #[inline(always)]
    pub unsafe fn store<S: Simd, V: Floats<S>>(self, column: usize, value: V) {
        // SAFETY: within the row, by the precondition.
        unsafe { self.start.add(column).cast().write(value.to_array()) }
    }
}
