//! Products of dense vectors and matrices.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use hopvec_core::{Matrix, memory};
use rayon::prelude::*;

/// Sums in separate lanes, so that the compiler vectorizes the loop.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    // With a loop over the widths, the compiler would use narrower vectors for the loop above.
    let sums: [f32; 8] = std::array::from_fn(|lane| sums[lane] + sums[lane + 8]);
    let sums: [f32; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    let sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    sum + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Fills `out`, in row-major order, with the dot product of each row of `a` with each row of `b`.
pub fn compute_pairwise_dots(a: &[f32], b: &[f32], dimensions: usize, out: &mut Vec<f32>) {
    let (a_row_count, b_row_count) = (a.len() / dimensions, b.len() / dimensions);
    out.resize(a_row_count * b_row_count, 0.0);
    let a = MatRef::from_column_major_slice(a, dimensions, a_row_count);
    let b = MatRef::from_row_major_slice(b, b_row_count, dimensions);
    let out = MatMut::from_column_major_slice_mut(out, b_row_count, a_row_count);
    matmul(out, Accum::Replace, b, a, 1.0, Par::Seq);
}

/// Returns the mean and the variance of each of the `width` columns.
pub fn compute_moments<'a>(
    rows: impl ExactSizeIterator<Item = &'a [f32]>,
    width: usize,
) -> (Vec<f64>, Vec<f64>) {
    let count = rows.len().max(1) as f64;
    let (mut sums, mut squares) = (vec![0.0; width], vec![0.0; width]);
    for row in rows {
        for ((sum, square), &value) in sums.iter_mut().zip(&mut squares).zip(row) {
            *sum += f64::from(value);
            *square += f64::from(value).powi(2);
        }
    }
    let moments = sums.into_iter().zip(squares);
    moments.map(|(sum, square)| (sum / count, square / count - (sum / count).powi(2))).unzip()
}

/// A copy whose nonzero rows have unit L2 norm.
pub fn normalize_rows(matrix: &Matrix) -> Matrix {
    let mut values = memory::allocate_buffer(matrix.values().len());
    values.extend_from_slice(matrix.values());
    values.par_chunks_mut(matrix.column_count()).with_min_len(1024).for_each(normalize_l2);
    Matrix::new(matrix.column_count(), values)
}

/// Scales `row` to unit L2 norm, unless it is zero.
#[inline]
pub fn normalize_l2(row: &mut [f32]) {
    let norm = row.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
    let scale = if norm > 0.0 { 1.0 / norm } else { 0.0 };
    row.iter_mut().for_each(|value| *value = (f64::from(*value) * scale) as f32);
}
