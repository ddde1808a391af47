//! Incremental updates. Only nodes whose edges changed are trained, each on a number of pairs that
//! is proportional to the changed fraction of its edges.

use hopvec_core::random::{Seed, sample_index_and_remainder};
use hopvec_core::{NodeId, Progress, Result};
use hopvec_graph::{Bias, Graph, WalkOptions, Walker};

use super::fold_in::{FoldInNode, FoldInTrainer, VectorKind};
use super::{frequencies::NOISE_EXPONENT, model::SkipGramModel, options::SkipGramOptions};
use crate::delta::GraphDelta;

/// A new node's pairs per vector and unit of window size. Many more would overfit the noise in the
/// frozen vectors of its few neighbors.
const PAIRS_PER_WINDOW_STEP: f64 = 70.0;
/// Input and context vectors are trained alternately, so that new nodes also learn from each other.
const ALTERNATION_COUNT: u64 = 2;
/// Bounds a rare node's `negative_scale`, and so the size of its steps.
const MAX_NEGATIVE_SCALE: f64 = 4.0;

/// Which nodes form pairs with a center.
pub struct ContextWindow<'a> {
    pub bias: &'a Bias,
    pub window: usize,
    /// Whether only the nodes after the center do.
    pub is_forward_only: bool,
}

impl SkipGramModel {
    pub fn update_changed_nodes(
        &mut self,
        graph: &Graph,
        delta: &GraphDelta,
        &ContextWindow { bias, window, is_forward_only }: &ContextWindow,
        options: &SkipGramOptions,
        seed: Seed,
        progress: &Progress,
    ) -> Result<()> {
        let walks = WalkOptions { num_walks: 1, walk_length: window + 1 };
        let reversed = graph.is_directed().then(|| graph.reversed());
        let forward = Walker::new(graph, &walks, bias, seed)?;
        let backward =
            reversed.as_ref().map(|graph| Walker::new(graph, &walks, bias, seed)).transpose()?;
        let out_degrees = graph.compute_relative_degrees();
        let in_degrees = reversed.as_ref().unwrap_or(graph).compute_relative_degrees();
        let total_degrees: Vec<_> =
            out_degrees.iter().zip(&in_degrees).map(|(a, b)| a + b).collect();
        // For each role, the walkers that find a node's partners, and each node's frequency.
        let as_source = (vec![&forward], &out_degrees);
        let [(center_walkers, center_frequencies), (context_walkers, context_frequencies)] =
            match &backward {
                None => std::array::repeat(as_source),
                Some(backward) if is_forward_only => [as_source, (vec![backward], &in_degrees)],
                Some(backward) => std::array::repeat((vec![&forward, backward], &total_degrees)),
            };
        let centers: Vec<_> = delta
            .changed_fractions()
            .filter(|&(_, fraction)| fraction > 0.0)
            .map(|(node, fraction)| {
                FoldInNode::new(node, fraction * PAIRS_PER_WINDOW_STEP * window as f64)
            })
            .collect();
        let input_trainer = FoldInTrainer {
            trained_kind: VectorKind::Input,
            options,
            target_frequencies: context_frequencies,
            sample_targets: &|node, count, seed| {
                sample_window_nodes(&center_walkers, node, count, seed)
            },
        };

        // A context is a negative of every center, as often as the noise distribution samples it.
        // So its negatives are scaled, and the centers are sampled without the noise exponent.
        let frequency_sum: f64 = context_frequencies.iter().sum();
        let noise_sum: f64 = context_frequencies.iter().map(|f| f.powf(NOISE_EXPONENT)).sum();
        let to_context = |center: &FoldInNode| {
            let frequency = context_frequencies[center.node as usize];
            let scale = frequency.powf(NOISE_EXPONENT - 1.0) * frequency_sum / noise_sum;
            FoldInNode { negative_scale: scale.min(MAX_NEGATIVE_SCALE) as f32, ..*center }
        };
        let context_trainer = FoldInTrainer {
            trained_kind: VectorKind::Context,
            options,
            target_frequencies: &Vec::from_iter(
                center_frequencies.iter().map(|f| f.powf(NOISE_EXPONENT.recip())),
            ),
            sample_targets: &|node, count, seed| {
                sample_window_nodes(&context_walkers, node, count, seed)
            },
        };

        for seed in (0..ALTERNATION_COUNT).map(|alternation| seed.child(alternation)) {
            input_trainer.train_rows(self, centers.clone(), seed, progress)?;
            if self.is_tied() {
                let input_length = self.node_count * self.table.stride();
                self.table.values_mut().copy_within(..input_length, input_length);
            } else {
                let contexts = centers.iter().map(to_context).collect();
                context_trainer.train_rows(self, contexts, seed.named("contexts"), progress)?;
            }
        }
        Ok(())
    }
}

/// Returns about `count` nodes from windows around `node`, whose radius is sampled as in training.
fn sample_window_nodes(walkers: &[&Walker], node: NodeId, count: usize, seed: Seed) -> Vec<NodeId> {
    let window = walkers[0].walk_length() - 1;
    let walks_per_walker = (2 * count).div_ceil((window + 1) * walkers.len());
    let walks: Vec<_> =
        walkers.iter().map(|walker| walker.walks_from(node, walks_per_walker, seed)).collect();
    let rng = &mut seed.rng();
    let mut nodes = Vec::with_capacity(2 * count);
    for (index, walks) in itertools::iproduct!(0..walks_per_walker, &walks) {
        let radius = 1 + sample_index_and_remainder(rng, window).0;
        nodes.extend(walks.get(index)[1..].iter().take(radius));
    }
    nodes
}
