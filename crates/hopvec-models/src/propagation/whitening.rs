//! Partial whitening of propagated rows, with the covariance estimated from a sample of them.

use hopvec_core::{NodeId, Progress, Result, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::bf16::{Bf16Matrix, normalize_padded};
use hopvec_linalg::elementwise::scale_slice;
use hopvec_linalg::pca::{compute_components, compute_partial_whitening};
use hopvec_linalg::{AlignedMatrix, products::matmul, vectorized};
use rayon::prelude::*;

/// A chunk is unpacked, multiplied and normalized while it is in the cache.
pub const ROWS_PER_CHUNK: usize = 192;

/// Subtracting the whole mean would turn rows that have all become equal into zeros.
const CENTERING: f32 = 0.995;
const MIN_NODES_PER_TASK: usize = 1 << 12;
const SAMPLES_PER_COLUMN: usize = 16;
/// In the rounds, a node counts by its degree, as on a random walk. In the end it counts by this power.
const FINAL_DEGREE_EXPONENT: f32 = 0.75;

/// A weighted sum of matrices.
pub type Combination<'a> = &'a [(f32, &'a Bf16Matrix)];

pub struct Whitener<'a> {
    pub graph: &'a Graph,
    pub node_seeds: &'a [Seed],
}

/// `(row - mean) * matrix`, where `None` is the identity.
struct Projection {
    mean: Vec<f32>,
    matrix: Option<AlignedMatrix>,
}

impl Whitener<'_> {
    /// Fills `out` with the whitened unit rows. They keep their basis, which momentum needs.
    pub fn whiten(
        &self,
        rows: Combination,
        round: usize,
        out: &mut Bf16Matrix,
        progress: &Progress,
    ) -> Result<()> {
        let sample = self.sample_nodes(out.padded_width(), round as u64 + 1, |degree| degree);
        let mean = compute_mean(rows, out.padded_width(), &sample);
        let matrix = Some(compute_partial_whitening(&gather_centered(rows, &sample, &mean))?);
        let projection = Projection { mean, matrix };
        out.fill_chunks(ROWS_PER_CHUNK, AlignedMatrix::default, |first_row, chunk, scratch| {
            projection.apply(rows, first_row, chunk, scratch);
            progress.check()
        })
    }

    /// Returns unit rows of `count` whitened principal components, or without `uses_pca`, centered rows.
    pub fn project(
        &self,
        rows: &Bf16Matrix,
        count: usize,
        uses_pca: bool,
        progress: &Progress,
    ) -> Result<AlignedMatrix> {
        let width = rows.padded_width();
        let rows = &[(1.0, rows)];
        let sample = self.sample_nodes(width, 0, |degree| degree.powf(FINAL_DEGREE_EXPONENT));
        let mean = compute_mean(rows, width, &sample);
        let find_components =
            || compute_components(&gather_centered(rows, &sample, &mean), count, 0.5);
        let matrix =
            uses_pca.then(find_components).transpose()?.as_ref().map(AlignedMatrix::from_matrix);
        let projection = Projection { mean, matrix };
        let mut out = AlignedMatrix::zeros(self.graph.node_count(), count);
        let stride = out.stride();
        let chunks = out.values_mut().par_chunks_mut(ROWS_PER_CHUNK * stride).enumerate();
        chunks.try_for_each_init(
            <[AlignedMatrix; 2]>::default,
            |[chunk, scratch], (index, values)| {
                chunk.reshape(values.len() / stride, count);
                projection.apply(rows, (index * ROWS_PER_CHUNK) as u32, chunk, scratch);
                values.copy_from_slice(chunk.values());
                progress.check()
            },
        )?;
        Ok(out)
    }

    /// Samples nodes with the weight `weigh(degree)`. Returns each with its weight divided by its
    /// probability, so that sums over the sample are unbiased.
    fn sample_nodes(&self, width: usize, stream: u64, weigh: fn(f32) -> f32) -> Vec<(NodeId, f32)> {
        let weights: Vec<_> = self
            .graph
            .nodes()
            .into_par_iter()
            .with_min_len(MIN_NODES_PER_TASK)
            .map(|node| weigh(self.graph.neighbors(node).len() as f32))
            .collect();
        let total_weight: f64 = weights.iter().copied().map(f64::from).sum();
        // A node of less weight is sampled with the probability `weight / threshold`.
        let threshold = total_weight as f32 / (SAMPLES_PER_COLUMN * width) as f32;
        let sample_node = |node: NodeId| {
            let uniform =
                self.node_seeds[node as usize].child(stream).bits() as f32 / u64::MAX as f32;
            let weight = weights[node as usize];
            (weight > uniform * threshold).then_some((node, weight.max(threshold)))
        };
        self.graph
            .nodes()
            .into_par_iter()
            .with_min_len(MIN_NODES_PER_TASK)
            .filter_map(sample_node)
            .collect()
    }
}

fn compute_mean(rows: Combination, width: usize, sample: &[(NodeId, f32)]) -> Vec<f32> {
    let total: f32 = sample.iter().map(|entry| entry.1).sum();
    let mut mean = vec![0.0; width];
    vectorized!(simd => for &(node, weight) in sample {
        for &(factor, matrix) in rows {
            matrix.add_row_to(simd, node, CENTERING * factor * weight / total, &mut mean);
        }
    });
    mean
}

/// Returns rows whose Gram matrix estimates the weighted covariance.
fn gather_centered(rows: Combination, sample: &[(NodeId, f32)], mean: &[f32]) -> AlignedMatrix {
    AlignedMatrix::from_fn(sample.len().max(1), mean.len(), |index, row| {
        let Some(&(node, weight)) = sample.get(index as usize) else { return };
        vectorized!(simd => {
            center_row(simd, rows, node, mean, row);
            scale_slice(row, weight.sqrt());
        })
    })
}

#[inline(always)]
fn center_row<S: fearless_simd::Simd>(
    simd: S,
    rows: Combination,
    node: NodeId,
    mean: &[f32],
    out: &mut [f32],
) {
    out.iter_mut().zip(mean).for_each(|(value, mean)| *value = -mean);
    for &(factor, matrix) in rows {
        matrix.add_row_to(simd, node, factor, out);
    }
}

impl Projection {
    /// Fills `out`, which has its final shape, with the unit rows from `first_row` on.
    fn apply(
        &self,
        rows: Combination,
        first_row: u32,
        out: &mut AlignedMatrix,
        centered: &mut AlignedMatrix,
    ) {
        centered.reshape(out.row_count(), self.mean.len());
        vectorized!(simd => for (node, row) in (first_row..).zip(centered.values_mut().chunks_exact_mut(self.mean.len())) {
            center_row(simd, rows, node, &self.mean, row);
        });
        match &self.matrix {
            Some(matrix) => matmul(out, centered.view(), matrix.view()),
            None => std::mem::swap(out, centered),
        }
        let stride = out.stride();
        vectorized!(simd => for row in out.values_mut().chunks_exact_mut(stride) {
            normalize_padded(simd, row);
        });
    }
}
