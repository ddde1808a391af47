//! A dense matrix of bfloat16 values, and its product with a graph's transition matrix.
//!
//! That product waits for memory, so rows of half the size nearly halve its time.

use std::iter::repeat_n;

use fearless_simd::{f32x16, prelude::*, u32x16};
use hopvec_core::memory::prefetch;
use hopvec_core::{Progress, Result, SparseMatrix};
use rayon::prelude::*;

use crate::{AlignedMatrix, CACHE_LINE_FLOATS, vectorized};

/// A cache line of 32 columns. The first 16 are the high halves of its words, and the others the low.
type Line = [f32; CACHE_LINE_FLOATS];
const COLUMNS_PER_LINE: usize = 2 * CACHE_LINE_FLOATS;
const HIGH_HALF: u32 = 0xffff_0000;
/// The approximate number of rows that a parallel task reads.
const READS_PER_CHUNK: usize = 1 << 12;
/// In arcs.
const PREFETCH_DISTANCE: usize = 10;

/// Its rows are read and written as `f32` slices of [`padded_width`](Self::padded_width) values.
pub struct Bf16Matrix {
    words: AlignedMatrix,
}

impl Bf16Matrix {
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        Self {
            words: AlignedMatrix::zeros(
                row_count,
                column_count.div_ceil(COLUMNS_PER_LINE) * CACHE_LINE_FLOATS,
            ),
        }
    }

    pub fn padded_width(&self) -> usize {
        2 * self.words.stride()
    }

    /// `values += factor * row`
    #[inline(always)]
    pub fn add_row_to<S: Simd>(&self, simd: S, row: u32, factor: f32, values: &mut [f32]) {
        let lines = self.words.row(row).as_chunks().0;
        for (&line, pair) in lines.iter().zip(values.as_chunks_mut().0.as_chunks_mut::<2>().0) {
            for (half, values) in unpack_line(simd, line).into_iter().zip(pair) {
                *values = half.mul_add(factor, f32x16::load_array(simd, *values)).to_array();
            }
        }
    }

    /// Replaces the rows in parallel. `fill` gets a chunk's first row, and a matrix for its values.
    pub fn fill_chunks<T>(
        &mut self,
        chunk_rows: usize,
        new_scratch: impl Fn() -> T + Sync,
        fill: impl Fn(u32, &mut AlignedMatrix, &mut T) -> Result<()> + Sync,
    ) -> Result<()> {
        let (stride, width) = (self.words.stride(), self.padded_width());
        let chunks = self.words.values_mut().par_chunks_mut(chunk_rows * stride).enumerate();
        chunks.try_for_each_init(
            || (AlignedMatrix::default(), new_scratch()),
            |(values, scratch), (chunk, words)| {
                values.reshape(words.len() / stride, width);
                fill((chunk * chunk_rows) as u32, values, scratch)?;
                vectorized!(simd => pack_values(simd, values.values(), words));
                Ok(())
            },
        )
    }
}

#[inline(always)]
fn unpack_line<S: Simd>(simd: S, line: Line) -> [f32x16<S>; 2] {
    let bits: u32x16<S> = f32x16::load_array(simd, line).to_bits();
    [f32x16::from_bits(bits & HIGH_HALF), f32x16::from_bits(bits << 16)]
}

#[inline(always)]
fn pack_values<S: Simd>(simd: S, values: &[f32], words: &mut [f32]) {
    let pairs = values.as_chunks().0.as_chunks::<2>().0;
    for (&[high, low], line) in pairs.iter().zip(words.as_chunks_mut::<CACHE_LINE_FLOATS>().0) {
        let high = f32x16::load_array(simd, high).to_bits() + 0x8000;
        let low = f32x16::load_array(simd, low).to_bits() + 0x8000;
        *line = f32x16::from_bits((high & HIGH_HALF) | (low >> 16)).to_array();
    }
}

/// Scales `values`, whose length is a multiple of 16, to unit L2 norm unless they are zero.
#[inline(always)]
pub fn normalize_padded<S: Simd>(simd: S, values: &mut [f32]) {
    let mut squares = f32x16::splat(simd, 0.0);
    for &line in values.as_chunks().0 {
        let line = f32x16::load_array(simd, line);
        squares = line.mul_add(line, squares);
    }
    let factor = (squares.reduce_sum() + 1e-30).sqrt().recip();
    for line in values.as_chunks_mut().0 {
        *line = (f32x16::load_array(simd, *line) * factor).to_array();
    }
}

/// What follows the weighted mean `m` of the neighbors' rows in [`Transition::apply`].
#[derive(Clone, Copy)]
pub enum RowUpdate<'a> {
    /// `unit(unit(m) + factor * own row)`
    Normalized(f32),
    /// `m + factor * row of the matrix`
    Added(f32, &'a Bf16Matrix),
}

/// `D^-1 A`, which borrows the pattern of `A`.
pub struct Transition<'a> {
    arcs: &'a SparseMatrix,
    /// `None` if all of a row's are equal.
    probabilities: Option<Vec<f32>>,
    /// The row after each parallel task's last.
    chunk_ends: Vec<usize>,
}

impl<'a> Transition<'a> {
    /// `transform` maps each weight, as a fraction of the largest in its row, to a positive one.
    pub fn new(arcs: &'a SparseMatrix, transform: impl Fn(f64) -> f64 + Sync) -> Self {
        let rows = 0..arcs.row_count() as u32;
        let probabilities = arcs.values().map(|weights| {
            let normalize_row = |row| {
                let weights = &weights[arcs.row_range(row)];
                let max = weights.iter().copied().fold(0.0, f64::max);
                let transform = &transform;
                let transformed = weights.iter().map(move |weight| transform(weight / max));
                let total: f64 = transformed.clone().sum();
                transformed.map(move |weight| (weight / total).max(1e-20) as f32)
            };
            rows.into_par_iter().flat_map_iter(normalize_row).collect()
        });
        let count_reads = |row: usize| arcs.offsets()[row] + 4 * row;
        let is_chunk_end = |&row: &usize| {
            row == arcs.row_count()
                || count_reads(row) / READS_PER_CHUNK > count_reads(row - 1) / READS_PER_CHUNK
        };
        Self {
            arcs,
            probabilities,
            chunk_ends: (1..=arcs.row_count()).filter(is_chunk_end).collect(),
        }
    }

    /// Fills `out` from the rows of `input`, in one pass.
    pub fn apply(
        &self,
        input: &Bf16Matrix,
        update: RowUpdate,
        out: &mut Bf16Matrix,
        progress: &Progress,
    ) -> Result<()> {
        let stride = input.words.stride();
        let (mut rest, mut start) = (out.words.values_mut(), 0);
        let chunks = self.chunk_ends.iter().map(|&end| {
            let first_row = std::mem::replace(&mut start, end);
            (first_row as u32, rest.split_off_mut(..(end - first_row) * stride).unwrap_or_default())
        });
        let new_buffer = || AlignedMatrix::zeros(1, input.padded_width());
        Vec::from_iter(chunks).into_par_iter().try_for_each_init(new_buffer, |buffer, (first_row, words)| {
            let values = buffer.values_mut();
            vectorized!(simd => for (row, words) in (first_row..).zip(words.chunks_exact_mut(stride)) {
                self.average_rows(simd, input, row, values);
                match update {
                    RowUpdate::Normalized(factor) => {
                        normalize_padded(simd, values);
                        input.add_row_to(simd, row, factor, values);
                        normalize_padded(simd, values);
                    }
                    RowUpdate::Added(factor, matrix) => matrix.add_row_to(simd, row, factor, values),
                }
                pack_values(simd, values, words);
            });
            progress.advance((words.len() / stride) as u64)
        })
    }

    #[inline(always)]
    fn average_rows<S: Simd>(&self, simd: S, input: &Bf16Matrix, row: u32, out: &mut [f32]) {
        let range = self.arcs.row_range(row);
        let columns = &self.arcs.columns()[range.start..];
        match &self.probabilities {
            Some(probabilities) => {
                input.sum_rows(simd, columns, probabilities[range].iter().copied(), out)
            }
            None => input.sum_rows(
                simd,
                columns,
                repeat_n((range.len() as f32).recip(), range.len()),
                out,
            ),
        }
    }
}

impl Bf16Matrix {
    /// Sums the first of `rows`, one for each of `factors`. The later ones are prefetched.
    #[inline(always)]
    fn sum_rows<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        factors: impl Iterator<Item = f32> + Clone,
        out: &mut [f32],
    ) {
        let line_count = self.words.stride() / CACHE_LINE_FLOATS;
        let mut line = 0;
        // The sums take 8 registers, of which AVX2 has 16.
        while line < line_count {
            let factors = factors.clone();
            line += match line_count - line {
                4.. if size_of::<S::f32s>() == size_of::<Line>() => {
                    self.sum_lines::<S, 4>(simd, rows, factors, line, out)
                }
                2.. => self.sum_lines::<S, 2>(simd, rows, factors, line, out),
                _ => self.sum_lines::<S, 1>(simd, rows, factors, line, out),
            };
        }
    }

    /// Sums `LINES` lines from `first_line` on, and returns their number.
    #[inline(always)]
    fn sum_lines<S: Simd, const LINES: usize>(
        &self,
        simd: S,
        rows: &[u32],
        factors: impl Iterator<Item = f32>,
        first_line: usize,
        out: &mut [f32],
    ) -> usize {
        let line_count = self.words.stride() / CACHE_LINE_FLOATS;
        let lines: &[Line] = &self.words.values().as_chunks().0[first_line..];
        let mut sums = [[f32x16::splat(simd, 0.0); 2]; LINES];
        for (index, (&row, factor)) in rows.iter().zip(factors).enumerate() {
            let upcoming = rows[(index + PREFETCH_DISTANCE).min(rows.len() - 1)];
            let upcoming = lines.as_ptr().wrapping_add(upcoming as usize * line_count);
            (0..LINES).for_each(|line| prefetch(upcoming.wrapping_add(line)));
            let start = row as usize * line_count;
            let source = &lines[start..start + LINES];
            for line in 0..LINES {
                // The low half stays in the high value, where it is as small as the rounding error.
                let high = f32x16::load_array(simd, source[line]);
                sums[line][0] = high.mul_add(factor, sums[line][0]);
                sums[line][1] =
                    f32x16::from_bits(high.to_bits() << 16).mul_add(factor, sums[line][1]);
            }
        }
        let out = &mut out.as_chunks_mut().0[2 * first_line..][..2 * LINES];
        for line in 0..LINES {
            (out[2 * line], out[2 * line + 1]) =
                (sums[line][0].to_array(), sums[line][1].to_array());
        }
        LINES
    }
}

#[cfg(test)]
mod tests {
    use hopvec_core::random::Seed;

    use super::*;

    #[test]
    fn the_product_matches_single_precision_within_the_rounding_error() {
        for (width, is_weighted) in [(32, false), (96, true), (224, true)] {
            let neighbors = |row: u32| {
                (0..row % 9).map(move |index| (index * 70 + row % 70, f64::from(1 + index)))
            };
            let arcs = SparseMatrix::from_rows(700, 700, is_weighted, neighbors);
            let values = AlignedMatrix::glorot_uniform(700, width, Seed::new(Some(1)));
            let [mut input, mut out] = [(); 2].map(|()| Bf16Matrix::zeros(700, width));
            let copy_rows = |first_row: u32, chunk: &mut AlignedMatrix, _: &mut ()| {
                chunk.for_each_row(|row, chunk_row| {
                    chunk_row.copy_from_slice(values.row(first_row + row))
                });
                Ok(())
            };
            input.fill_chunks(64, || (), copy_rows).unwrap();
            Transition::new(&arcs, |weight| weight)
                .apply(&input, RowUpdate::Added(0.5, &input), &mut out, &Progress::default())
                .unwrap();
            for row in 0..700 {
                let mut actual = vec![0.0; width];
                vectorized!(simd => out.add_row_to(simd, row, 1.0, &mut actual));
                let total: f64 = arcs.row(row).map(|arc| arc.1).sum();
                for (column, actual) in actual.into_iter().enumerate() {
                    let mean: f32 = arcs
                        .row(row)
                        .map(|arc| (arc.1 / total) as f32 * values.row(arc.0)[column])
                        .sum();
                    let expected = mean + 0.5 * values.row(row)[column];
                    assert!(
                        (actual - expected).abs() < 2e-3,
                        "{width} {row} {column}: {actual} {expected}"
                    );
                }
            }
        }
    }
}
