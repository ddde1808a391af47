//! Combines models as a weighted sum of their logits. Fitting it on validation data also calibrates it.

use hopvec_core::{Progress, Result};
use hopvec_linalg::AlignedMatrix;
use hopvec_linalg::{dense::dot, elementwise::add_scaled};

use super::targets::Targets;
use crate::nn::{Adam, Parameter};
use crate::persist::{invalid_parameter, persist};

const STEP_COUNT: usize = 120;

pub struct Stacking {
    /// Nonnegative, one for each model.
    pub weights: Vec<f64>,
    biases: Vec<f64>,
}

persist!(Stacking { weights: "weights", biases: "biases" });

impl Stacking {
    /// Each of `logits` has a row for each validation node. With few of those, the weights stay near `prior`.
    pub fn fit(
        logits: &[AlignedMatrix],
        (prior, precision): (&[f64], f32),
        targets: &Targets,
        progress: &Progress,
    ) -> Result<Self> {
        let mut stacking = Self { weights: prior.into(), biases: vec![0.0; targets.class_count()] };
        // The deviations from the prior: of the weights, and then of the biases.
        let mut deviations = Parameter::zeros(1, prior.len() + targets.class_count());
        let (mut adam, mut errors) = (Adam::new(0.0), AlignedMatrix::default());
        for step in (0..STEP_COUNT).filter(|_| !targets.val.is_empty()) {
            progress.check()?;
            targets.compute_val_loss(&stacking.combine(logits)?, &mut errors);
            deviations.gradient = AlignedMatrix::zeros(1, deviations.values.column_count());
            let (weight_gradients, bias_gradients) =
                deviations.gradient.row_mut(0).split_at_mut(prior.len());
            for (gradient, logits) in weight_gradients.iter_mut().zip(logits) {
                *gradient = dot(errors.values(), logits.values());
            }
            (0..errors.row_count() as u32)
                .for_each(|row| add_scaled(bias_gradients, 1.0, errors.row(row)));
            deviations.add_l2_penalty(precision / targets.val.len() as f32);
            adam.learning_rate = 0.05 * (1.0 - step as f32 / STEP_COUNT as f32);
            adam.step([&mut deviations]);
            let (weight_deviations, biases) =
                deviations.values.row_mut(0).split_at_mut(prior.len());
            for (weight, deviation, &prior) in
                itertools::izip!(&mut stacking.weights, weight_deviations, prior)
            {
                *deviation = deviation.max(-prior as f32);
                *weight = (prior + f64::from(*deviation)).max(0.0);
            }
            stacking
                .biases
                .iter_mut()
                .zip(biases)
                .for_each(|(bias, value)| *bias = (*value).into());
        }
        Ok(stacking)
    }

    pub fn combine(&self, logits: &[AlignedMatrix]) -> Result<AlignedMatrix> {
        if logits.len() != self.weights.len() || logits[0].column_count() != self.biases.len() {
            return Err(invalid_parameter("stacking"));
        }
        Ok(AlignedMatrix::from_fn(logits[0].row_count(), self.biases.len(), |index, row| {
            row.iter_mut().zip(&self.biases).for_each(|(value, &bias)| *value = bias as f32);
            for (logits, &weight) in logits.iter().zip(&self.weights) {
                add_scaled(row, weight as f32, logits.row(index));
            }
        }))
    }
}
