//! Leading singular vectors by randomized subspace iteration (Halko, Martinsson and Tropp 2011).

use std::mem::swap;

use faer::{Mat, Side};
use hopvec_core::{Error, Matrix, Progress, Result, random::Seed};

use crate::elementwise::{add_scaled_matrix, scale_matrix};
use crate::pca::{compute_components, project};
use crate::products::{matmul, spmm};
use crate::{AlignedMatrix, DataMatrix, SparseOperator};

const ITERATION_COUNT: usize = 2;
/// A fraction of the trace, above the rounding error of a Gram matrix in single precision.
const RELATIVE_RIDGE: f64 = 5e-7;
/// A filter that amplifies more would make the columns dependent in single precision.
const MAX_FILTER_GAIN: f32 = 100.0;
const MAX_FILTER_DEGREE: usize = 4;

/// `rank` orthonormal columns that approximately span the top right singular vectors of `data`.
pub fn find_row_space(
    data: &DataMatrix,
    rank: usize,
    seed: Seed,
    progress: &Progress,
) -> Result<Matrix> {
    let mut rows = AlignedMatrix::glorot_uniform(data.row_count(), rank, seed);
    let mut basis = AlignedMatrix::default();
    for iteration in 0..ITERATION_COUNT {
        progress.check()?;
        if iteration > 0 {
            data.view().multiply(&mut rows, &basis);
        }
        data.view().multiply_transposed(&mut basis, &rows);
    }
    // The second pass restores the weak directions, which the ridge shrinks in the first.
    orthonormalize(&orthonormalize(&basis)?).map(AlignedMatrix::into_matrix)
}

/// Refines the columns of `basis` into the top right singular vectors of `operator`, in descending order,
/// by `round_count` Chebyshev filters (Zhou and Saad 2007). No singular value may exceed 1.
pub fn find_singular_vectors(
    operator: &SparseOperator,
    mut basis: AlignedMatrix,
    round_count: usize,
    progress: &Progress,
) -> Result<AlignedMatrix> {
    let [mut image, mut previous, mut next] = <[AlignedMatrix; 3]>::default();
    for _ in 0..round_count {
        spmm(&mut image, &operator.matrix, &basis);
        // The last column's Rayleigh quotient estimates the end of the spectrum to suppress.
        let last_norm =
            |rows: &AlignedMatrix| rows.view().col(rows.column_count() - 1).squared_norm_l2();
        let cutoff = (last_norm(&image) / last_norm(&basis).max(1e-20)).clamp(1e-3, 0.9);
        let degree = (MAX_FILTER_GAIN.acosh() / (2.0 / cutoff - 1.0).acosh()) as usize;
        for step in 0..degree.clamp(1, MAX_FILTER_DEGREE) {
            progress.check()?;
            if step > 0 {
                spmm(&mut image, &operator.matrix, &basis);
            }
            spmm(&mut next, &operator.transposed, &image);
            // The three-term recurrence for `2 M'M / cutoff - I`. A lone step is a power iteration.
            if degree > 1 {
                let factor = if step == 0 { 1.0 } else { 2.0 };
                scale_matrix(&mut next, 2.0 * factor / cutoff);
                add_scaled_matrix(&mut next, -factor, &basis);
            }
            if step > 0 {
                add_scaled_matrix(&mut next, -1.0, &previous);
            }
            swap(&mut previous, &mut basis);
            swap(&mut basis, &mut next);
        }
        basis = orthonormalize(&basis)?;
        progress.advance(1)?;
    }
    drop((previous, next));
    spmm(&mut image, &operator.matrix, &basis);
    Ok(project(&basis, &compute_components(&image, basis.column_count(), 0.0)?))
}

/// Cholesky QR, which is faster than Householder's. The ridge shrinks the columns beyond the rank.
fn orthonormalize(columns: &AlignedMatrix) -> Result<AlignedMatrix> {
    let count = columns.column_count();
    let mut product = AlignedMatrix::default();
    matmul(&mut product, columns.view().transpose(), columns.view());
    let ridge =
        (RELATIVE_RIDGE * f64::from(product.view().diagonal().column_vector().sum())).max(1e-30);
    let gram = Mat::from_fn(count, count, |a, b| {
        f64::from(product.view()[(a, b)]) + if a == b { ridge } else { 0.0 }
    });
    let cholesky = gram
        .llt(Side::Lower)
        .map_err(|_| Error::data("the features are too large to factorize; rescale them"))?;
    let mut inverse = Mat::<f64>::identity(count, count);
    cholesky.L().solve_lower_triangular_in_place(inverse.as_mut());
    let factor = Mat::from_fn(count, count, |a, b| inverse[(b, a)] as f32);
    matmul(&mut product, columns.view(), factor.as_ref());
    Ok(product)
}

#[cfg(test)]
mod tests {
    use hopvec_core::SparseMatrix;

    use super::*;
    use crate::pca::project;

    #[test]
    fn singular_vectors_match_a_dense_decomposition() {
        let values = SparseMatrix::from_rows(90, 70, true, |row| {
            let is_set = move |column: &u32| column / 14 == row / 18 || (column * row) % 23 == 1;
            (0..70).filter(is_set).map(|column| (column, 0.04))
        });
        let start = AlignedMatrix::glorot_uniform(70, 10, Seed::new(Some(1)));
        let actual =
            find_singular_vectors(&(&values).into(), start, 4, &Progress::default()).unwrap();
        let expected = AlignedMatrix::from_sparse(&values).view().svd().unwrap();
        let overlap = expected.V().subcols(0, 5).transpose() * actual.view().subcols(0, 5);
        assert!((overlap.squared_norm_l2() - 5.0).abs() < 0.02 && overlap[(0, 0)].abs() > 0.99);
    }

    #[test]
    fn projection_preserves_the_dot_products_of_low_rank_rows() {
        let values = SparseMatrix::from_rows(60, 200, false, |row| {
            let is_set = move |column: &u32| column % 7 == row % 7 || column % 5 == row % 5;
            (0..200).filter(is_set).map(|column| (column, 1.0))
        });
        let basis =
            find_row_space(&DataMatrix::new(&values), 40, Seed::new(Some(1)), &Progress::default());
        let rows = AlignedMatrix::from_sparse(&values);
        let gram = |rows: &AlignedMatrix| rows.view() * rows.view().transpose();
        assert!((gram(&rows) - gram(&project(&rows, &basis.unwrap()))).norm_max() < 1e-2);
    }
}
