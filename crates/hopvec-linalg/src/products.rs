//! Parallel dense and sparse matrix products.

use faer::reborrow::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use fearless_simd::{f32x16, prelude::*};
use hopvec_core::{Progress, Result, memory::prefetch};
use rayon::prelude::*;

use crate::{
    AlignedMatrix, CACHE_LINE_FLOATS, CsrMatrix, elementwise::add_scaled_matrix, vectorized,
};

/// A product with fewer multiplications runs on one worker.
const MIN_PARALLEL_MULTIPLICATIONS: usize = 1 << 21;
/// A smaller dimension is not split, because thin blocks are memory-bound.
const MIN_SPLIT_SIZE: usize = 400;
/// The largest tile size of faer's kernels. Splits are at multiples of it.
const TILE_SIZE: usize = 96;
/// Splitting the inner dimension needs a reduction, so it must be this many times the outer ones.
const MIN_INNER_SPLIT_RATIO: usize = 12;
/// The approximate number of cache lines that a chunk of a sparse product reads.
const LINES_PER_CHUNK: usize = 1 << 14;
/// The rows of a larger dense operand are prefetched.
const MAX_CACHED_FLOATS: usize = 1 << 19;
/// In sparse entries.
const PREFETCH_DISTANCE: usize = 8;

/// `out = a b`
pub fn matmul(out: &mut AlignedMatrix, a: MatRef<f32>, b: MatRef<f32>) {
    out.reshape(a.nrows(), b.ncols());
    multiply_blocks(out.view_mut(), Accum::Replace, a, b);
}

/// `out += a b`
pub fn add_matmul(out: MatMut<f32>, a: MatRef<f32>, b: MatRef<f32>) {
    multiply_blocks(out, Accum::Add, a, b);
}

fn multiply_blocks(mut out: MatMut<f32>, accum: Accum, a: MatRef<f32>, b: MatRef<f32>) {
    let (rows, columns, inner) = (out.nrows(), out.ncols(), a.ncols());
    let midpoint = |size: usize| (size + TILE_SIZE) / (2 * TILE_SIZE) * TILE_SIZE;
    let splits_outer = rows.max(columns) >= MIN_SPLIT_SIZE;
    let splits_inner = inner >= MIN_SPLIT_SIZE.max(MIN_INNER_SPLIT_RATIO * rows.max(columns));
    if rows * columns * inner < MIN_PARALLEL_MULTIPLICATIONS || !(splits_outer || splits_inner) {
        faer::linalg::matmul::matmul(out, accum, a, b, 1.0, Par::Seq);
    } else if !splits_outer {
        let ((a0, a1), (b0, b1)) =
            (a.split_at_col(midpoint(inner)), b.split_at_row(midpoint(inner)));
        let mut partial = Mat::zeros(columns, rows);
        rayon::join(
            || multiply_blocks(out.rb_mut(), accum, a0, b0),
            || multiply_blocks(partial.as_mut().transpose_mut(), Accum::Replace, a1, b1),
        );
        out += partial.transpose();
    } else if rows >= columns {
        let ((top, bottom), (a0, a1)) =
            (out.split_at_row_mut(midpoint(rows)), a.split_at_row(midpoint(rows)));
        rayon::join(
            || multiply_blocks(top, accum, a0, b),
            || multiply_blocks(bottom, accum, a1, b),
        );
    } else {
        multiply_blocks(out.transpose_mut(), accum, b.transpose(), a.transpose());
    }
}

/// `out = a b`
pub fn spmm(out: &mut AlignedMatrix, a: &CsrMatrix, b: &AlignedMatrix) {
    out.reshape(a.row_count(), b.column_count());
    let stride = b.stride();
    let chunk_rows = compute_chunk_rows(a, b);
    out.values_mut().par_chunks_mut(chunk_rows * stride).enumerate().for_each(|(chunk, out)| {
        vectorized!(simd => match stride / CACHE_LINE_FLOATS {
            1 | 3 => multiply_sparse_rows::<_, 1>(simd, out, a, chunk * chunk_rows, b),
            2 => multiply_sparse_rows::<_, 2>(simd, out, a, chunk * chunk_rows, b),
            4..8 => multiply_sparse_rows::<_, 4>(simd, out, a, chunk * chunk_rows, b),
            _ => multiply_sparse_rows::<_, 8>(simd, out, a, chunk * chunk_rows, b),
        })
    });
}

/// `sum_k coefficients[k] M^k X`, by Horner's rule.
pub fn apply_polynomial(
    matrix: &CsrMatrix,
    coefficients: &[f32],
    rows: AlignedMatrix,
    progress: &Progress,
) -> Result<AlignedMatrix> {
    let mut sum = AlignedMatrix::zeros(rows.row_count(), rows.column_count());
    let mut product = AlignedMatrix::default();
    for (power, &coefficient) in coefficients.iter().enumerate().rev() {
        progress.check()?;
        add_scaled_matrix(&mut sum, coefficient, &rows);
        if power > 0 {
            spmm(&mut product, matrix, &sum);
            std::mem::swap(&mut sum, &mut product);
        }
    }
    Ok(sum)
}

fn compute_chunk_rows(sparse: &CsrMatrix, dense: &AlignedMatrix) -> usize {
    let lines = (sparse.values.len() + sparse.row_count()) * (dense.stride() / CACHE_LINE_FLOATS);
    sparse.row_count().div_ceil(1 + lines / LINES_PER_CHUNK).max(1)
}

/// Fills `out` with the rows of `a b` from `first_row` on. `LINES` accumulators stay in registers.
#[inline(always)]
fn multiply_sparse_rows<S: Simd, const LINES: usize>(
    simd: S,
    out: &mut [f32],
    a: &CsrMatrix,
    first_row: usize,
    b: &AlignedMatrix,
) {
    let lines_per_row = b.stride() / CACHE_LINE_FLOATS;
    let lines = b.values().as_chunks::<CACHE_LINE_FLOATS>().0;
    let prefetches = b.values().len() > MAX_CACHED_FLOATS;
    for (row, out) in
        out.as_chunks_mut::<CACHE_LINE_FLOATS>().0.chunks_exact_mut(lines_per_row).enumerate()
    {
        let range = a.row_range(first_row + row);
        let (columns, values) = (&a.columns[range.clone()], &a.values[range.clone()]);
        for group in 0..lines_per_row.div_ceil(LINES) {
            // The last group may overlap the one before it.
            let start = (group * LINES).min(lines_per_row - LINES);
            let mut sums = [f32x16::splat(simd, 0.0); LINES];
            for index in 0..columns.len() {
                if prefetches
                    && let Some(&upcoming) = a.columns.get(range.start + index + PREFETCH_DISTANCE)
                {
                    let upcoming =
                        lines.as_ptr().wrapping_add(upcoming as usize * lines_per_row + start);
                    (0..LINES).for_each(|line| prefetch(upcoming.wrapping_add(line)));
                }
                let source = &lines[columns[index] as usize * lines_per_row + start..][..LINES];
                for line in 0..LINES {
                    sums[line] =
                        f32x16::load_array(simd, source[line]).mul_add(values[index], sums[line]);
                }
            }
            for line in 0..LINES {
                out[start + line] = sums[line].to_array();
            }
        }
    }
}

/// SDDMM: for each entry `(i, j)` of `pattern`, the dot product of row `i` of `a` and row `j` of `b`.
pub fn compute_sampled_dots(
    out: &mut Vec<f32>,
    pattern: &CsrMatrix,
    a: &AlignedMatrix,
    b: &AlignedMatrix,
) {
    out.resize(pattern.values.len(), 0.0);
    let chunk_rows = compute_chunk_rows(pattern, b);
    let mut rest = &mut out[..];
    let chunks = (0..pattern.row_count()).step_by(chunk_rows).map(|first_row| {
        let rows = first_row..pattern.row_count().min(first_row + chunk_rows);
        let len = pattern.row_range(rows.end - 1).end - pattern.row_range(first_row).start;
        (rows, rest.split_off_mut(..len).unwrap_or_default())
    });
    chunks.collect::<Vec<_>>().into_par_iter().for_each(|(rows, out)| {
        let mut out = out.iter_mut();
        vectorized!(simd => for row in rows {
            let a_row = a.row(row as u32).as_chunks::<CACHE_LINE_FLOATS>().0;
            for (&column, out) in pattern.columns[pattern.row_range(row)].iter().zip(&mut out) {
                let mut sum = f32x16::splat(simd, 0.0);
                for (&x, &y) in a_row.iter().zip(b.row(column).as_chunks::<CACHE_LINE_FLOATS>().0) {
                    sum = f32x16::load_array(simd, x).mul_add(f32x16::load_array(simd, y), sum);
                }
                *out = sum.reduce_sum();
            }
        })
    });
}

#[cfg(test)]
mod tests {
    use hopvec_core::random::Seed;

    use super::*;

    fn build_random_matrix(rows: usize, columns: usize) -> AlignedMatrix {
        AlignedMatrix::glorot_uniform(rows, columns, Seed::new(Some((rows + 3 * columns) as u64)))
    }

    #[test]
    fn products_match_faer_for_every_split() {
        for (rows, inner, columns) in
            [(1, 1, 1), (900, 70, 40), (30, 90, 1000), (33, 3000, 50), (70, 9, 130), (5, 7, 90)]
        {
            let a = build_random_matrix(rows, inner);
            let b = build_random_matrix(inner, columns);
            let mut out = AlignedMatrix::default();
            let expected = a.view() * b.view();
            matmul(&mut out, a.view(), b.view());
            assert!((out.view() - &expected).norm_max() < 1e-5);

            let pattern = CsrMatrix::from_rows(
                (0..rows as u32).map(|row| (0..inner as u32).zip(a.row(row).iter().copied())),
            );
            spmm(&mut out, &pattern, &b);
            assert!((out.view() - &expected).norm_max() < 1e-5);

            let mut actual = Vec::new();
            compute_sampled_dots(&mut actual, &pattern, &out, &b);
            let expected = out.view() * b.view().transpose();
            assert!(
                (MatRef::from_row_major_slice(&actual, rows, inner) - expected).norm_max() < 1e-5
            );
        }
    }
}
