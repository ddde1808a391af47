//! The loss of classification: softmax for one label a node, and a sigmoid for each of several.

use hopvec_core::{Matrix, NodeId};
use hopvec_linalg::elementwise::{exp, scale_slice, softplus};
use hopvec_linalg::{AlignedMatrix, vectorized};

use crate::labels::NodeLabels;

/// `rows` pairs each row of `logits` that counts with its node. Also fills `gradient`.
pub fn compute_mean_loss(
    logits: &AlignedMatrix,
    targets: &NodeLabels,
    rows: impl ExactSizeIterator<Item = (u32, NodeId)>,
    gradient: &mut AlignedMatrix,
) -> f64 {
    let label_count = logits.column_count();
    let weight = 1.0 / rows.len() as f32;
    let mut mean = 0.0;
    gradient.reshape(logits.row_count(), label_count);
    gradient.values_mut().fill(0.0);
    vectorized!(for (row, node) in rows {
        let labels = targets.labels.row_columns(node);
        let logits = &logits.row(row)[..label_count];
        let gradient = &mut gradient.row_mut(row)[..label_count];
        let loss = compute_cross_entropy(logits, labels, targets.is_multilabel, gradient);
        mean += f64::from(weight * loss);
        labels.iter().for_each(|&label| gradient[label as usize] -= 1.0);
        scale_slice(gradient, weight);
    });
    mean
}

pub fn compute_probabilities(logits: &AlignedMatrix, is_multilabel: bool) -> Matrix {
    let fill_row = |row, probabilities: &mut [f32]| {
        compute_cross_entropy(
            &logits.row(row)[..probabilities.len()],
            &[],
            is_multilabel,
            probabilities,
        );
    };
    AlignedMatrix::from_fn(logits.row_count(), logits.column_count(), fill_row).into_matrix()
}

/// Also fills `probabilities`.
#[inline(always)]
fn compute_cross_entropy(
    logits: &[f32],
    labels: &[u32],
    is_multilabel: bool,
    probabilities: &mut [f32],
) -> f32 {
    let mut log_normalizer = 0.0;
    if is_multilabel {
        for (probability, &logit) in probabilities.iter_mut().zip(logits) {
            let (loss, sigmoid) = softplus(logit);
            (*probability, log_normalizer) = (sigmoid, log_normalizer + loss);
        }
    } else {
        let max_logit = logits.iter().copied().fold(f32::MIN, f32::max);
        probabilities
            .iter_mut()
            .zip(logits)
            .for_each(|(probability, logit)| *probability = exp(logit - max_logit));
        let total: f32 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|probability| *probability /= total);
        log_normalizer = max_logit + total.ln();
    }
    log_normalizer - labels.iter().map(|&label| logits[label as usize]).sum::<f32>()
}
