//! Principal component analysis, by the eigendecomposition of the Gram matrix.

use faer::{Mat, MatRef, Scale, Side, linalg::solvers::DenseSolveCore};
use hopvec_core::{Error, Matrix, Result};
use rayon::prelude::*;

use crate::{AlignedMatrix, elementwise::add_scaled, products::matmul};

/// A component with less than this fraction of the largest variance is rounding noise.
const MIN_RELATIVE_VARIANCE: f64 = 1e-6;
/// The nodes `t` of a quadrature, in units of the mean variance, and the sum of the terms beyond them.
const QUADRATURE_SHIFTS: [f32; 4] = [1.0 / 256.0, 1.0 / 16.0, 1.0, 16.0];
const QUADRATURE_TAIL: f32 = 0.5;

pub struct Pca {
    /// One row.
    pub mean: Matrix,
    /// A column for each component.
    pub components: Matrix,
}

impl Pca {
    /// Centers `rows` in place. See [`compute_components`] for the parameters.
    pub fn fit_transform(
        rows: &mut AlignedMatrix,
        component_count: usize,
        whitening: f64,
    ) -> Result<(Self, AlignedMatrix)> {
        let mean = center(rows);
        let components = compute_components(rows, component_count, whitening)?;
        let projected = project(rows, &components);
        Ok((Self { mean, components }, projected))
    }

    /// Centers `rows` in place.
    pub fn transform(&self, rows: &mut AlignedMatrix) -> AlignedMatrix {
        subtract_mean(rows, &self.mean);
        project(rows, &self.components)
    }
}

/// Subtracts the mean row from each row, and returns it.
pub fn center(rows: &mut AlignedMatrix) -> Matrix {
    let weight = 1.0 / rows.row_count() as f32;
    let mut mean = AlignedMatrix::default();
    matmul(&mut mean, MatRef::from_repeated_ref(&weight, 1, rows.row_count()), rows.view());
    let mean = mean.into_matrix();
    subtract_mean(rows, &mean);
    mean
}

pub fn subtract_mean(rows: &mut AlignedMatrix, mean: &Matrix) {
    rows.for_each_row(|_, row| add_scaled(row, -1.0, mean.row(0)));
}

pub fn project(rows: &AlignedMatrix, components: &Matrix) -> AlignedMatrix {
    let mut product = AlignedMatrix::default();
    matmul(&mut product, rows.view(), AlignedMatrix::from_matrix(components).view());
    product
}

/// The first `count` principal components of centered rows, each divided by its relative singular
/// value to the power `whitening`. Components beyond the rank are zero.
pub fn compute_components(rows: &AlignedMatrix, count: usize, whitening: f64) -> Result<Matrix> {
    let (row_count, width) = (rows.row_count(), rows.column_count());
    // With fewer rows than columns, the rows' Gram matrix is smaller and has the same spectrum.
    let is_dual = row_count < width;
    let factor = if is_dual { rows.view().transpose() } else { rows.view() };
    let size = factor.ncols();
    let mut product = AlignedMatrix::default();
    matmul(&mut product, factor.transpose(), factor);
    let gram = Mat::from_fn(size, size, |a, b| f64::from(product.row(a as u32)[b]));
    let eigen = gram
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::data("the eigendecomposition in PCA did not converge"))?;
    // The eigenvalues are in ascending order.
    let scales = Vec::from_iter((0..size).rev().map(|index| {
        let variance = eigen.S()[index] / eigen.S()[size - 1];
        let norm = if is_dual { eigen.S()[index].sqrt() } else { 1.0 };
        if variance > MIN_RELATIVE_VARIANCE { variance.powf(-whitening / 2.0) / norm } else { 0.0 }
    }));
    let vectors = AlignedMatrix::from_fn(size, count, |index, row| {
        for (column, (value, scale)) in row.iter_mut().zip(&scales).enumerate() {
            *value = (eigen.U()[(index as usize, size - 1 - column)] * scale) as f32;
        }
    });
    if !is_dual {
        return Ok(vectors.into_matrix());
    }
    matmul(&mut product, factor, vectors.view());
    Ok(product.into_matrix())
}

/// Approximates `C^(-1/4)`, up to a factor, for the covariance `C` of centered `rows`. That divides each
/// principal component by the root of its singular value, without a rotation.
///
/// It is a quadrature of `x^(-1/4) ~ integral of t^(-1/4) / (x + t) dt`. A few Cholesky inversions cost
/// far less than an eigendecomposition, and the gain of the smallest components stays bounded.
pub fn compute_partial_whitening(rows: &AlignedMatrix) -> Result<AlignedMatrix> {
    let width = rows.column_count();
    let mut gram = AlignedMatrix::default();
    matmul(&mut gram, rows.view().transpose(), rows.view());
    let mean_variance = (gram.view().diagonal().column_vector().sum() / width as f32).max(1e-20);
    let compute_term = |shift: f32| {
        let shifted = Mat::from_fn(width, width, |a, b| {
            gram.row(b as u32)[a] / mean_variance + if a == b { shift } else { 0.0 }
        });
        let cholesky = shifted
            .llt(Side::Lower)
            .map_err(|_| Error::data("the covariance is not positive definite"))?;
        Ok(cholesky.inverse() * Scale(shift.powf(0.75)))
    };
    let terms: Vec<_> =
        QUADRATURE_SHIFTS.into_par_iter().map(compute_term).collect::<Result<_>>()?;
    gram.for_each_row(|index, row| {
        row.fill(0.0);
        row[index as usize] = QUADRATURE_TAIL;
        terms.iter().for_each(|term| add_scaled(row, 1.0, term.col_as_slice(index as usize)));
    });
    Ok(gram)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fewer_rows_than_columns_keep_their_distances() {
        let mut rows =
            AlignedMatrix::glorot_uniform(5, 40, hopvec_core::random::Seed::new(Some(1)));
        let projected = Pca::fit_transform(&mut rows, 8, 0.0).unwrap().1;
        for (a, b) in itertools::iproduct!(0..5, 0..5) {
            let [actual, expected] =
                [&projected, &rows].map(|rows| crate::dense::dot(rows.row(a), rows.row(b)));
            assert!((actual - expected).abs() < 1e-4);
        }
    }

    #[test]
    fn partial_whitening_approximates_the_inverse_fourth_root() {
        let rows = AlignedMatrix::from_fn(12, 12, |index, row| {
            row[index as usize] = 0.8_f32.powi(index as i32)
        });
        let matrix = compute_partial_whitening(&rows).unwrap();
        let get_ratio =
            |index: u32| matrix.row(index)[index as usize] * 0.8_f32.powi(index as i32).sqrt();
        assert!((1..12).all(|index| (get_ratio(index) / get_ratio(0) - 1.0).abs() < 0.15));
    }

    #[test]
    fn projections_match_the_closed_form() {
        let points = Matrix::new(2, vec![9.0, 9.0, -7.0, -7.0, 3.0, -1.0, -1.0, 3.0]);
        let rows = || AlignedMatrix::from_matrix(&points);
        let (pca, projected) = Pca::fit_transform(&mut rows(), 3, 0.5).unwrap();
        assert_eq!(pca.transform(&mut rows()).values(), projected.values());
        for (index, expected) in [(0, [8.0, 0.0, 0.0]), (2, [0.0, 4.0, 0.0])] {
            for (actual, expected) in projected.row(index).iter().zip(expected) {
                assert!((actual.abs() - expected * 2_f32.sqrt()).abs() < 1e-4);
            }
        }
    }
}
