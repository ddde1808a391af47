use rayon::prelude::*;

/// A dense row-major matrix.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    column_count: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// # Panics
    /// If `column_count` is 0 or does not divide `values.len()`.
    pub fn new(column_count: usize, values: Vec<f32>) -> Self {
        assert!(
            column_count > 0 && values.len().is_multiple_of(column_count),
            "{} values do not form rows of {column_count} columns",
            values.len()
        );
        Self { column_count, values }
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.values.len() / self.column_count
    }

    pub fn column_count(&self) -> usize {
        self.column_count
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.column_count..][..self.column_count]
    }

    pub fn clear_row(&mut self, row: u32) {
        self.values[row as usize * self.column_count..][..self.column_count].fill(0.0);
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.column_count)
    }

    pub fn select_rows(&self, rows: &[u32]) -> Self {
        let mut values = crate::memory::allocate_buffer(rows.len() * self.column_count);
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
        Self { column_count: self.column_count, values }
    }

    pub fn truncate_columns(self, column_count: usize) -> Self {
        if column_count == self.column_count {
            return self;
        }
        Self {
            column_count,
            values: self.rows().flat_map(|row| &row[..column_count]).copied().collect(),
        }
    }

    /// Subtracts each column's mean, and returns the centered matrix and the means.
    pub fn center_columns(mut self) -> (Self, Vec<f32>) {
        const ROWS_PER_CHUNK: usize = 4096;
        let column_count = self.column_count;
        let sum_columns = |chunk: &[f32]| {
            let mut sums = vec![0.0; column_count];
            chunk.chunks(column_count).for_each(|row| {
                sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += f64::from(x))
            });
            sums
        };
        let chunk_sums: Vec<_> =
            self.values.par_chunks(ROWS_PER_CHUNK * column_count).map(sum_columns).collect();
        let compute_mean = |column: usize| {
            chunk_sums.iter().map(|sums| sums[column]).sum::<f64>() / self.row_count() as f64
        };
        let mean: Vec<f32> = (0..column_count).map(|column| compute_mean(column) as f32).collect();
        let rows = self.values.par_chunks_mut(column_count).with_min_len(ROWS_PER_CHUNK);
        rows.for_each(|row| row.iter_mut().zip(&mean).for_each(|(x, mean)| *x -= mean));
        (self, mean)
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn into_values(self) -> Vec<f32> {
        self.values
    }
}
