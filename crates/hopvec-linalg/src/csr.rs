//! Sparse `f32` matrices.

use std::ops::Range;

use hopvec_core::SparseMatrix;

/// Compressed sparse row format. The columns within a row may be in any order.
#[derive(Debug, Clone, Default)]
pub struct CsrMatrix {
    /// The exclusive end offset of each row.
    ends: Vec<usize>,
    pub columns: Vec<u32>,
    pub values: Vec<f32>,
}

impl CsrMatrix {
    pub fn from_rows<R: IntoIterator<Item = (u32, f32)>>(rows: impl Iterator<Item = R>) -> Self {
        let mut matrix = Self::default();
        rows.for_each(|row| matrix.push_row(row));
        matrix
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.columns.clear();
        self.values.clear();
    }

    #[inline]
    pub fn push_row(&mut self, row: impl IntoIterator<Item = (u32, f32)>) {
        for (column, value) in row {
            self.columns.push(column);
            self.values.push(value);
        }
        self.ends.push(self.columns.len());
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub fn row_range(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[row]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (u32, f32)> {
        let range = self.row_range(row);
        self.columns[range.clone()].iter().copied().zip(self.values[range].iter().copied())
    }

    #[inline(always)]
    pub fn row_slices(&self, row: u32) -> (&[u32], &[f32]) {
        let range = self.row_range(row as usize);
        (&self.columns[range.clone()], &self.values[range])
    }

    /// The transpose, which has `row_count` rows. Column `j` becomes row `map_column(j)`.
    pub fn transposed(&self, row_count: usize, map_column: impl Fn(u32) -> u32) -> Self {
        let mut offsets = vec![0; row_count];
        self.columns.iter().for_each(|&column| offsets[map_column(column) as usize] += 1);
        offsets.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let (mut columns, mut values) = (vec![0; self.values.len()], vec![0.0; self.values.len()]);
        for row in 0..self.row_count() {
            for (column, value) in self.row(row) {
                let index = &mut offsets[map_column(column) as usize];
                (columns[*index], values[*index]) = (row as u32, value);
                *index += 1;
            }
        }
        Self { ends: offsets, columns, values }
    }
}

/// A sparse matrix with its transpose, which the backward pass needs.
#[derive(Debug, Clone, Default)]
pub struct SparseOperator {
    pub matrix: CsrMatrix,
    pub transposed: CsrMatrix,
}

impl From<&SparseMatrix> for CsrMatrix {
    fn from(matrix: &SparseMatrix) -> Self {
        let values = (0..matrix.len()).map(|index| matrix.value(index) as f32).collect();
        Self { ends: matrix.offsets()[1..].to_vec(), columns: matrix.columns().to_vec(), values }
    }
}

impl From<&SparseMatrix> for SparseOperator {
    fn from(matrix: &SparseMatrix) -> Self {
        let csr = CsrMatrix::from(matrix);
        Self { transposed: csr.transposed(matrix.column_count(), |column| column), matrix: csr }
    }
}
