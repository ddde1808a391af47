//! The Adam optimizer (Kingma and Ba 2015).

use hopvec_linalg::vectorized;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::parameter::Parameter;

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// Smaller magnitudes are flushed to zero, because arithmetic on subnormal numbers is slow.
const FLUSH_THRESHOLD: f32 = 1e-15;

pub struct Adam {
    pub learning_rate: f32,
    /// Multiplies the learning rate of the parameters with a dense gradient.
    pub dense_rate_factor: f32,
    step_count: i32,
}

impl Adam {
    pub fn new(learning_rate: f64) -> Self {
        Self { learning_rate: learning_rate as f32, dense_rate_factor: 1.0, step_count: 0 }
    }

    /// With a row-sparse gradient, the other rows and their moments are unchanged.
    pub fn step<'a>(&mut self, parameters: impl IntoIterator<Item = &'a mut Parameter>) {
        self.step_count = self.step_count.saturating_add(1);
        let bias_correction = (1.0 - BETA_2.powi(self.step_count)).sqrt();
        let step_size = self.learning_rate * bias_correction / (1.0 - BETA_1.powi(self.step_count));
        let epsilon = EPSILON * bias_correction;
        for Parameter { values, gradient, sparse_rows, first_moment, second_moment } in parameters {
            let tensors = [values, first_moment, second_moment];
            if let Some(rows) = sparse_rows {
                let sorted = rows.iter().copied().zip(0..).sorted_unstable();
                let (rows, gradients): (Vec<_>, Vec<_>) =
                    sorted.map(|(row, index)| (row, gradient.row(index))).unzip();
                let [w, m, v] = tensors.map(|tensor| tensor.select_rows_mut(rows.iter().copied()));
                let slices =
                    (w, m, v, gradients).into_par_iter().with_min_len(gradient.rows_per_block());
                slices.for_each(|slices| apply_update(slices, step_size, epsilon));
            } else {
                let step_size = step_size * self.dense_rate_factor;
                let [w, m, v] = tensors.map(|tensor| tensor.blocks_mut());
                let slices = (w, m, v, gradient.blocks()).into_par_iter();
                slices.for_each(|slices| apply_update(slices, step_size, epsilon));
            }
        }
    }
}

fn apply_update(
    (values, first_moment, second_moment, gradient): (&mut [f32], &mut [f32], &mut [f32], &[f32]),
    step_size: f32,
    epsilon: f32,
) {
    let flush = |x: f32| if x.abs() < FLUSH_THRESHOLD { 0.0 } else { x };
    vectorized!(for (w, m, v, &g) in izip!(values, first_moment, second_moment, gradient) {
        *m = flush(BETA_1 * *m + (1.0 - BETA_1) * g);
        *v = BETA_2 * *v + (1.0 - BETA_2) * g * g + FLUSH_THRESHOLD * FLUSH_THRESHOLD;
        *w = flush(*w - step_size * *m / (v.sqrt() + epsilon));
    })
}

#[cfg(test)]
mod tests {
    use hopvec_linalg::AlignedMatrix;

    use super::*;

    #[test]
    fn dense_rate_factor_applies_only_to_dense_gradients() {
        let [mut dense, mut sparse] = [None, Some(vec![0])].map(|sparse_rows| Parameter {
            gradient: AlignedMatrix::from_fn(1, 1, |_, row| row[0] = 5.0),
            sparse_rows,
            ..Parameter::zeros(1, 1)
        });
        Adam { dense_rate_factor: 0.25, ..Adam::new(1.0) }.step([&mut dense, &mut sparse]);
        assert!(
            (dense.values.row(0)[0] + 0.25).abs() < 1e-4
                && (sparse.values.row(0)[0] + 1.0).abs() < 1e-4
        );
    }

    #[test]
    fn two_steps_match_the_paper_and_skip_rows_without_a_gradient() {
        let mut parameter = Parameter::zeros(3, 1);
        let mut adam = Adam::new(0.1);
        (parameter.gradient, parameter.sparse_rows) =
            (AlignedMatrix::zeros(2, 1), Some(vec![2, 0]));
        for gradients in [[1.0, -4.0], [3.0, -4.0]] {
            (0..)
                .zip(gradients)
                .for_each(|(index, value)| parameter.gradient.row_mut(index)[0] = value);
            adam.step([&mut parameter]);
        }
        let second_step = (0.39 / 0.19) / (0.009_999_f32 / 0.001_999).sqrt();
        for (row, expected) in (0..).zip([0.2, 0.0, -0.1 - 0.1 * second_step]) {
            assert!((parameter.values.row(row)[0] - expected).abs() < 1e-5);
        }
    }
}
