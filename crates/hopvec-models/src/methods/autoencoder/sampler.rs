//! The reparameterization `Z = mu + eps * sigma`, and the KL divergence from the standard normal prior.

use hopvec_core::random::Seed;
use hopvec_linalg::elementwise::{exp, sum_in_order};
use hopvec_linalg::{AlignedMatrix, dense::dot, vectorized};
use itertools::izip;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// Prevents an overflow in the first epochs if the features are large.
const MAX_LOG_SIGMA: f32 = 10.0;
const ROWS_PER_CHUNK: usize = 512;

pub struct LatentSampler {
    /// `eps` after `sample_noise`, and `Z` after `forward`.
    z: AlignedMatrix,
    z_gradient: AlignedMatrix,
}

impl LatentSampler {
    pub fn new(node_count: usize, dimensions: usize) -> Self {
        Self {
            z: AlignedMatrix::zeros(node_count, dimensions),
            z_gradient: AlignedMatrix::zeros(node_count, dimensions),
        }
    }

    pub fn sample_noise(&mut self, seed: Seed) {
        let (width, stride) = (self.z.column_count(), self.z.stride());
        self.z.values_mut().par_chunks_mut(ROWS_PER_CHUNK * stride).enumerate().for_each(
            |(chunk, rows)| {
                let mut rng = seed.child(chunk as u64).rng();
                rows.chunks_exact_mut(stride)
                    .for_each(|z| z[..width].fill_with(|| rng.sample(StandardNormal)));
            },
        );
    }

    /// Returns `Z`, and the buffer for its gradient. `heads` is `mu` and `log sigma`, concatenated.
    pub fn forward(&mut self, heads: &AlignedMatrix) -> (&AlignedMatrix, &mut AlignedMatrix) {
        let width = self.z.column_count();
        let stride = self.z.stride();
        let rows_per_block = self.z.rows_per_block();
        self.z.blocks_mut().enumerate().for_each(|(block, rows)| {
            let nodes = block * rows_per_block..;
            vectorized!(for (node, z) in nodes.zip(rows.chunks_exact_mut(stride)) {
                let (mu, log_sigma) = heads.row(node as u32).split_at(width);
                for (z, mu, log_sigma) in izip!(z, mu, log_sigma) {
                    *z = mu + *z * exp(log_sigma.min(MAX_LOG_SIGMA));
                }
            })
        });
        (&self.z, &mut self.z_gradient)
    }

    /// Returns the mean KL divergence divided by the node count. Fills `heads_gradient` from that term
    /// and the gradient of `Z`.
    pub fn backward(&self, heads: &AlignedMatrix, heads_gradient: &mut AlignedMatrix) -> f64 {
        let (width, stride) = (self.z.column_count(), heads.stride());
        let weight = (heads.row_count() as f32).powi(-2);
        let chunks =
            heads_gradient.values_mut().par_chunks_mut(ROWS_PER_CHUNK * stride).enumerate();
        sum_in_order(chunks.map(|(chunk, rows)| {
            let mut kl = vec![0.0; width];
            let weights = vec![weight; width];
            let rows = (chunk * ROWS_PER_CHUNK..).zip(rows.chunks_exact_mut(stride));
            vectorized!(for (node, row) in rows {
                let (mu, log_sigma) = heads.row(node as u32).split_at(width);
                let (mu_gradient, log_sigma_gradient) = row.split_at_mut(width);
                let (z, z_gradient) = (self.z.row(node as u32), self.z_gradient.row(node as u32));
                for (kl, mu, log_sigma, z, z_gradient, mu_gradient, log_sigma_gradient) in
                    izip!(&mut kl, mu, log_sigma, z, z_gradient, mu_gradient, log_sigma_gradient)
                {
                    let log_sigma = log_sigma.min(MAX_LOG_SIGMA);
                    let variance = exp(2.0 * log_sigma);
                    *kl += (mu * mu + variance - 1.0) / 2.0 - log_sigma;
                    *mu_gradient = z_gradient + weight * mu;
                    *log_sigma_gradient = z_gradient * (z - mu) + weight * (variance - 1.0);
                }
            });
            dot(&kl, &weights)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sample_moments_and_kl_match_the_closed_form() {
        let heads =
            AlignedMatrix::from_fn(20_000, 2, |_, row| row.copy_from_slice(&[3.0, 2_f32.ln()]));
        let mut sampler = LatentSampler::new(20_000, 1);
        sampler.sample_noise(Seed::new(Some(1)));
        let z = sampler.forward(&heads).0.view();
        assert!(
            (z.sum() / 20_000.0 - 3.0).abs() < 0.05
                && (z.squared_norm_l2() / 20_000.0 - 13.0).abs() < 0.3
        );
        let kl = sampler.backward(&heads, &mut AlignedMatrix::zeros(20_000, 2));
        assert!((kl * 20_000.0 - (6.0 - 2_f64.ln())).abs() < 1e-3);
    }
}
