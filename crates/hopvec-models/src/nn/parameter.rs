//! A trainable matrix.

use hopvec_core::random::Seed;
use hopvec_linalg::elementwise::{add_scaled, sum_in_order};
use hopvec_linalg::{AlignedMatrix, dense::dot, vectorized};
use rayon::prelude::*;

pub struct Parameter {
    pub values: AlignedMatrix,
    pub gradient: AlignedMatrix,
    /// If the gradient is row-sparse, the row of `values` for each of its rows.
    pub sparse_rows: Option<Vec<u32>>,
    /// Adam's moving averages of the gradient and of its square.
    pub(super) first_moment: AlignedMatrix,
    pub(super) second_moment: AlignedMatrix,
}

impl Parameter {
    fn new(values: AlignedMatrix) -> Self {
        let zeros = || AlignedMatrix::zeros(values.row_count(), values.column_count());
        let (first_moment, second_moment) = (zeros(), zeros());
        Self {
            values,
            gradient: Default::default(),
            sparse_rows: None,
            first_moment,
            second_moment,
        }
    }

    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        Self::new(AlignedMatrix::zeros(row_count, column_count))
    }

    pub fn glorot_uniform(row_count: usize, column_count: usize, seed: Seed) -> Self {
        Self::new(AlignedMatrix::glorot_uniform(row_count, column_count, seed))
    }

    /// Returns `factor ||W||^2 / 2`, and adds its gradient.
    pub fn add_l2_penalty(&mut self, factor: f32) -> f64 {
        let blocks = self.values.blocks().zip(self.gradient.blocks_mut());
        sum_in_order(blocks.map(|(values, gradient)| add_l2_penalty(values, gradient, factor)))
    }

    /// Like [`Self::add_l2_penalty`], for the rows at `indices` in the gradient.
    pub fn add_row_l2_penalty(&mut self, indices: impl Iterator<Item = u32>, factor: f32) -> f64 {
        let penalties = indices.map(|index| {
            let row = self.sparse_rows.as_ref().map_or(index, |rows| rows[index as usize]);
            add_l2_penalty(self.values.row(row), self.gradient.row_mut(index), factor)
        });
        penalties.map(f64::from).sum()
    }
}

fn add_l2_penalty(values: &[f32], gradient: &mut [f32], factor: f32) -> f32 {
    vectorized!({
        add_scaled(gradient, factor, values);
        factor * dot(values, values) / 2.0
    })
}
