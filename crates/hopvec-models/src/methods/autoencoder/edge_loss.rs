//! The binary cross-entropy of `sigmoid(z_i . z_j)`: its mean over edges, plus its mean over non-edges.
//!
//! Negative sampling uses a random cyclic order of the nodes: each epoch pairs every node with
//! those at a few random offsets in both directions. The pairs are uniform and symmetric, so each row
//! of the gradient is computed independently.

use hopvec_core::{NodeId, SparseMatrix, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::elementwise::{softplus, sum_in_order};
use hopvec_linalg::{AlignedMatrix, CsrMatrix, dense::dot, products, vectorized};
use itertools::izip;
use rand::{RngExt, seq::SliceRandom};
use rayon::prelude::*;

/// Each offset yields two negatives for each node. More negatives barely change the gradient.
const MAX_OFFSET_COUNT: usize = 16;
const PAIRS_PER_CHUNK: usize = 1 << 14;

pub struct EdgeLoss {
    /// Symmetric and unweighted, with a self-loop at each node, as in the reference implementation.
    edges: SparseMatrix,
    permutation: Vec<NodeId>,
    /// Each node's index in `permutation`.
    indices: Vec<u32>,
    offset_count: usize,
    weight: f32,
    /// 1 for an edge and -1 for a non-edge. `backpropagate` overwrites them with the logits' gradients.
    pairs: CsrMatrix,
    logits: Vec<f32>,
}

impl EdgeLoss {
    /// Weights and directions are ignored.
    pub fn new(graph: &Graph, weight: f64, seed: Seed) -> Self {
        let undirected = graph.undirected();
        let node_count = graph.node_count();
        let row = |node| {
            itertools::merge(undirected.neighbors(node).iter().copied(), [node])
                .map(|other| (other, 1.0))
        };
        let edges = SparseMatrix::from_rows(node_count, node_count, false, row);
        let mut permutation = Vec::from_iter(graph.nodes());
        let mut indices = vec![0; node_count];
        permutation.shuffle(&mut seed.rng());
        (0..).zip(&permutation).for_each(|(index, &node)| indices[node as usize] = index);
        let offset_count = edges.len().div_ceil(2 * node_count).min(MAX_OFFSET_COUNT);
        Self {
            edges,
            permutation,
            indices,
            offset_count,
            weight: weight as f32,
            pairs: CsrMatrix::default(),
            logits: Vec::new(),
        }
    }

    /// Returns the loss, and fills `z_gradient`. Call `sample_pairs` before each call.
    pub fn backpropagate(&mut self, z: &AlignedMatrix, z_gradient: &mut AlignedMatrix) -> f64 {
        let counts = [self.edges.len(), self.pairs.values.len() - self.edges.len()];
        let [positive_weight, negative_weight] =
            counts.map(|count| self.weight / count.max(1) as f32);
        products::compute_sampled_dots(&mut self.logits, &self.pairs, z, z);
        let signs = self.pairs.values.par_chunks_mut(PAIRS_PER_CHUNK);
        let chunks = signs.zip(self.logits.par_chunks_mut(PAIRS_PER_CHUNK));
        let loss = sum_in_order(chunks.map(|(signs, logits)| {
            vectorized!(compute_cross_entropy(signs, logits, positive_weight, negative_weight))
        }));
        products::spmm(z_gradient, &self.pairs, z);
        loss
    }

    pub fn sample_pairs(&mut self, seed: Seed) {
        let node_count = self.permutation.len();
        let rng = &mut seed.rng();
        let samples = (0..self.offset_count).map(|_| rng.random_range(1..node_count.max(2)));
        let offsets: Vec<_> = samples.flat_map(|offset| [offset, node_count - offset]).collect();
        self.pairs.clear();
        for (node, &index) in (0..).zip(&self.indices) {
            let neighbors = self.edges.row_columns(node);
            // The minimum is a branch-free `% node_count`.
            let wrap = |index: usize| index.min(index.wrapping_sub(node_count));
            let candidates =
                offsets.iter().map(|offset| self.permutation[wrap(index as usize + offset)]);
            let negatives = candidates.filter(|other| neighbors.binary_search(other).is_err());
            let positives = neighbors.iter().map(|&other| (other, 1.0));
            self.pairs.push_row(positives.chain(negatives.map(|other| (other, -1.0))));
        }
    }
}

/// Returns the weighted loss. Overwrites `signs` with the logits' gradients, and clobbers `logits`.
#[inline(always)]
fn compute_cross_entropy(
    signs: &mut [f32],
    logits: &mut [f32],
    positive_weight: f32,
    negative_weight: f32,
) -> f32 {
    for (entry, logit) in izip!(signs, &mut *logits) {
        let sign = *entry;
        let weight = if sign > 0.0 { positive_weight } else { negative_weight };
        let (loss, derivative) = softplus(-sign * *logit);
        // The factor 2 accounts for the symmetric entry.
        *entry = -2.0 * sign * weight * derivative;
        // Storing the square root lets the vectorized `dot` compute the sum.
        *logit = (weight * loss).sqrt();
    }
    dot(logits, logits)
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::nn::finite_differences;

    #[test]
    fn epochs_average_to_the_loss_over_all_pairs() {
        let [_, graph] = finite_differences::build_graphs();
        let seed = Seed::new(Some(1));
        let mut z = AlignedMatrix::glorot_uniform(9, 3, seed);
        let mut edges = EdgeLoss::new(&graph, 1.0, seed);
        hopvec_linalg::elementwise::scale_matrix(&mut z, 2.0);
        let is_edge =
            |&(a, b): &(u32, u32)| a == b || graph.undirected().arcs().find_entry(a, b).is_some();
        let (positives, negatives): (Vec<_>, Vec<_>) = iproduct!(0..9, 0..9).partition(is_edge);
        let mean = |pairs: &[(u32, u32)], sign: f32| {
            pairs.iter().map(|&(a, b)| (sign * dot(z.row(a), z.row(b))).exp().ln_1p()).sum::<f32>()
                / pairs.len() as f32
        };
        let sampled: f64 = (0..3000)
            .map(|epoch| {
                edges.sample_pairs(seed.child(epoch));
                edges.backpropagate(&z, &mut AlignedMatrix::default())
            })
            .sum();
        let expected = mean(&positives, -1.0) + mean(&negatives, 1.0);
        assert!((sampled as f32 / 3000.0 / expected - 1.0).abs() < 0.02);
    }
}
