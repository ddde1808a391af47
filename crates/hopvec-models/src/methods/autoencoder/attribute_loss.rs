//! The attribute reconstruction loss `alpha ||GCN(Z) - X|| / ||X||`, in Frobenius norms.

use hopvec_linalg::elementwise::{
    add_scaled_matrix, compute_frobenius_norm, scale_matrix, sum_in_order,
};
use hopvec_linalg::{AlignedMatrix, DataView, dense::dot, vectorized};
use itertools::izip;
use rayon::prelude::*;

use crate::nn::Network;

pub struct AttributeLoss<'a> {
    pub decoder: Network<'a>,
    target: &'a AlignedMatrix,
    weight: f64,
    z_gradient: AlignedMatrix,
}

impl<'a> AttributeLoss<'a> {
    pub fn new(decoder: Network<'a>, target: &'a AlignedMatrix, alpha: f64) -> Self {
        let weight = alpha / compute_frobenius_norm(target).max(1.0);
        Self { decoder, target, weight, z_gradient: AlignedMatrix::default() }
    }

    /// Returns the loss, and adds its gradient to `z_gradient`.
    pub fn backpropagate(&mut self, z: &AlignedMatrix, z_gradient: &mut AlignedMatrix) -> f64 {
        self.decoder.forward(DataView::Dense(z.view()), None);
        let (prediction, residuals) = self.decoder.output_and_gradient();
        let blocks =
            (residuals.blocks_mut(), prediction.blocks(), self.target.blocks()).into_par_iter();
        let norm = sum_in_order(blocks.map(|(residuals, prediction, target)| {
            vectorized!({
                for (residual, prediction, target) in izip!(&mut *residuals, prediction, target) {
                    *residual = prediction - target;
                }
                dot(residuals, residuals)
            })
        }))
        .sqrt();
        scale_matrix(residuals, (self.weight / norm.max(1e-12)) as f32);
        self.decoder.backward(DataView::Dense(z.view()), Some(&mut self.z_gradient));
        add_scaled_matrix(z_gradient, 1.0, &self.z_gradient);
        self.weight * norm
    }
}
