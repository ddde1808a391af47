//! Logistic regression by accelerated gradient descent (Nesterov 1983).
//!
//! Stopping after `t` steps acts like an L2 penalty of `1 / t^2`, so one run tries every strength.

use hopvec_core::{Matrix, NodeId, Progress, Result, random::Seed};
use hopvec_linalg::elementwise::{
    add_scaled, add_scaled_matrix, compute_frobenius_norm, scale_matrix,
};
use hopvec_linalg::{AlignedMatrix, DataView};

use super::targets::Targets;
use crate::labels::count_members;
use crate::nn::cross_entropy::compute_mean_loss;
use crate::persist::{invalid_parameter, persist};

pub const MAX_TRAINING_ROWS: usize = 40_000;
/// The curvature of the cross-entropy is about a quarter of the top eigenvalue.
const RELATIVE_STEP_SIZE: f32 = 4.0;
const MAX_STEP_COUNT: usize = 100;
const UNVALIDATED_STEP_COUNT: usize = 30;
/// Training stops when it has run this many times as long as it took to reach the best loss.
const STOPPING_RATIO: f64 = 1.8;

pub struct LinearModel {
    weights: Matrix,
    bias: Matrix,
}

persist!(LinearModel { weights: "weights", bias: "bias" });

impl LinearModel {
    /// `train` has the rows of `nodes`, and `val` those of the validation nodes.
    pub fn fit(
        train: DataView,
        nodes: &[NodeId],
        val: DataView,
        targets: &Targets,
        progress: &Progress,
    ) -> Result<Self> {
        let (eigenvalue, width) = estimate_top_eigenvalue(train, nodes.len());
        let step_size = RELATIVE_STEP_SIZE / eigenvalue;
        let sizes = count_members(&targets.labels.labels, nodes);
        let mut bias = Vec::from_iter(sizes.iter().map(|&size| {
            let others =
                if targets.labels.is_multilabel { nodes.len() - size } else { nodes.len() };
            ((size as f32 + 0.5) / (others as f32 + 0.5)).ln()
        }));
        let [mut weights, mut velocity] = [(); 2].map(|()| AlignedMatrix::zeros(width, bias.len()));
        let [mut logits, mut errors, mut gradient] = <[AlignedMatrix; 3]>::default();
        let (mut best, mut best_loss, mut best_step, mut next_check) = (None, f64::INFINITY, 0, 2);
        for step in 1..=if targets.val.is_empty() { UNVALIDATED_STEP_COUNT } else { MAX_STEP_COUNT }
        {
            progress.check()?;
            compute_logits(train, &weights, &bias, &mut logits);
            let rows = nodes.iter().enumerate().map(|(row, &node)| (row as u32, node));
            compute_mean_loss(&logits, &targets.labels, rows, &mut errors);
            train.multiply_transposed(&mut gradient, &errors);
            let momentum = step as f32 / (step as f32 + 3.0);
            scale_matrix(&mut velocity, momentum);
            add_scaled_matrix(&mut velocity, -step_size, &gradient);
            add_scaled_matrix(&mut weights, momentum, &velocity);
            add_scaled_matrix(&mut weights, -step_size, &gradient);
            (0..nodes.len() as u32).for_each(|row| add_scaled(&mut bias, -2.0, errors.row(row)));
            if step < next_check || targets.val.is_empty() {
                continue;
            }
            next_check = step + step.div_ceil(4);
            compute_logits(val, &weights, &bias, &mut logits);
            let loss = compute_tempered_loss(&mut logits, targets, &mut errors);
            if loss < best_loss {
                (best, best_loss, best_step) = (Some(Self::new(&weights, &bias)), loss, step);
            } else if step as f64 > STOPPING_RATIO * best_step as f64 + 5.0 {
                break;
            }
        }
        Ok(best.unwrap_or_else(|| Self::new(&weights, &bias)))
    }

    fn new(weights: &AlignedMatrix, bias: &[f32]) -> Self {
        Self {
            weights: weights.to_matrix(0..weights.row_count()),
            bias: Matrix::new(bias.len(), bias.into()),
        }
    }

    /// Fails if a loaded model does not have `shape`, which is the numbers of inputs and classes.
    pub fn predict(&self, rows: DataView, shape: (usize, usize)) -> Result<AlignedMatrix> {
        let weights = AlignedMatrix::from_matrix(&self.weights);
        if weights.view().shape() != shape || self.bias.row_count() != 1 {
            return Err(invalid_parameter("linear"));
        }
        let mut logits = AlignedMatrix::default();
        compute_logits(rows, &weights, self.bias.row(0), &mut logits);
        Ok(logits)
    }
}

fn compute_logits(
    rows: DataView,
    weights: &AlignedMatrix,
    bias: &[f32],
    logits: &mut AlignedMatrix,
) {
    rows.multiply(logits, weights);
    logits.for_each_row(|_, row| add_scaled(row, 1.0, bias));
}

/// The ensemble rescales the logits, so a model is not penalized for being underconfident.
fn compute_tempered_loss(
    logits: &mut AlignedMatrix,
    targets: &Targets,
    scratch: &mut AlignedMatrix,
) -> f64 {
    let scale_count = if targets.labels.is_multilabel { 1 } else { 4 };
    (0..scale_count).fold(f64::INFINITY, |best, _| {
        let loss = targets.compute_val_loss(logits, scratch);
        scale_matrix(logits, 1.4);
        best.min(loss)
    })
}

/// Returns the top eigenvalue of `X'X / row_count`, by power iteration, and the width of `X`.
fn estimate_top_eigenvalue(rows: DataView, row_count: usize) -> (f32, usize) {
    let mut image = AlignedMatrix::glorot_uniform(row_count, 4, Seed::new(Some(0)));
    let (mut vector, mut eigenvalue) = (AlignedMatrix::default(), 0.0);
    for _ in 0..6 {
        rows.multiply_transposed(&mut vector, &image);
        let norm = compute_frobenius_norm(&vector).max(1e-12);
        scale_matrix(&mut vector, norm.recip() as f32);
        rows.multiply(&mut image, &vector);
        eigenvalue = compute_frobenius_norm(&image).powi(2) / row_count as f64;
    }
    (eigenvalue.max(1e-4) as f32, vector.row_count())
}
