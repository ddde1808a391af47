//! Input data that is sparse or dense, whichever is faster to multiply.

use faer::MatRef;
use hopvec_core::{Matrix, SparseMatrix};

use crate::products::{matmul, spmm};
use crate::{AlignedMatrix, SparseOperator};

/// A row for each sample.
pub enum DataMatrix {
    Sparse(SparseOperator),
    Dense(AlignedMatrix),
}

impl DataMatrix {
    pub fn new(values: &SparseMatrix) -> Self {
        if 2 * values.len() > values.row_count() * values.column_count() {
            Self::Dense(AlignedMatrix::from_sparse(values))
        } else {
            Self::Sparse(values.into())
        }
    }

    pub fn row_count(&self) -> usize {
        match self {
            Self::Sparse(operator) => operator.matrix.row_count(),
            Self::Dense(matrix) => matrix.row_count(),
        }
    }

    pub fn column_count(&self) -> usize {
        match self {
            Self::Sparse(operator) => operator.transposed.row_count(),
            Self::Dense(matrix) => matrix.column_count(),
        }
    }

    pub fn project(&self, basis: &Matrix) -> AlignedMatrix {
        let mut rows = AlignedMatrix::default();
        self.view().multiply(&mut rows, &AlignedMatrix::from_matrix(basis));
        rows
    }

    pub fn view(&self) -> DataView<'_> {
        match self {
            Self::Sparse(operator) => DataView::Sparse(operator),
            Self::Dense(matrix) => DataView::Dense(matrix.view()),
        }
    }
}

/// A borrowed matrix `X`.
#[derive(Clone, Copy)]
pub enum DataView<'a> {
    Sparse(&'a SparseOperator),
    Dense(MatRef<'a, f32>),
}

impl DataView<'_> {
    /// `out = X b`
    pub fn multiply(self, out: &mut AlignedMatrix, b: &AlignedMatrix) {
        match self {
            Self::Sparse(x) => spmm(out, &x.matrix, b),
            Self::Dense(x) => matmul(out, x, b.view()),
        }
    }

    /// `out = X^T b`
    pub fn multiply_transposed(self, out: &mut AlignedMatrix, b: &AlignedMatrix) {
        match self {
            Self::Sparse(x) => spmm(out, &x.transposed, b),
            Self::Dense(x) => matmul(out, x.transpose(), b.view()),
        }
    }
}
