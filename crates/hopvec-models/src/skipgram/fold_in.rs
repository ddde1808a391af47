//! Fold-in: training some rows against frozen targets, which preserves the vector space.
//!
//! No target is written, so the result is the same on any number of workers.

use std::array::from_fn;

use fearless_simd::{Simd, dispatch};
use hopvec_core::random::{AliasSampler, Seed};
use hopvec_core::{NodeId, Progress, Result};
use hopvec_linalg::simd;
use rayon::prelude::*;

use super::frequencies::build_noise_sampler;
use super::kernel::{MAX_TARGETS, TILE_CENTERS, Tile};
use super::minibatch::MAX_NEGATIVE_WEIGHT;
use super::{model::SkipGramModel, options::SkipGramOptions, shared_rows::SharedRows};

const PAIRS_PER_STEP: usize = 4;

/// A node whose row is trained.
#[derive(Clone, Copy)]
pub struct FoldInNode {
    pub node: NodeId,
    pub pair_count: usize,
    /// Scales the weight of its negatives.
    pub negative_scale: f32,
}

impl FoldInNode {
    pub fn new(node: NodeId, pair_count: f64) -> Self {
        Self { node, pair_count: pair_count as usize, negative_scale: 1.0 }
    }
}

pub struct FoldInTrainer<'a> {
    pub options: &'a SkipGramOptions,
    pub trained_kind: VectorKind,
    /// They define the noise distribution.
    pub target_frequencies: &'a [f64],
    /// Returns about the requested number of positive targets for a node, or none.
    pub sample_targets: &'a (dyn Fn(NodeId, usize, Seed) -> Vec<u32> + Sync),
}

/// Which vectors are trained. Those of the other kind are the frozen targets.
#[derive(Clone, Copy)]
pub enum VectorKind {
    Input,
    Context,
}

impl FoldInTrainer<'_> {
    pub fn train_rows(
        &self,
        model: &mut SkipGramModel,
        mut nodes: Vec<FoldInNode>,
        seed: Seed,
        progress: &Progress,
    ) -> Result<()> {
        let rows = SharedRows::new(&mut model.table);
        let first_context_row = model.node_count as u32;
        nodes.retain(|node| node.pair_count >= PAIRS_PER_STEP);
        nodes.sort_by_key(|node| node.pair_count);
        let noise_sampler = build_noise_sampler(self.target_frequencies);
        let simd_level = simd::resolve_level()?;
        progress.begin("updating", nodes.len() as u64, "nodes");
        nodes.par_chunks(TILE_CENTERS).try_for_each(|centers| {
            dispatch!(simd_level, simd => {
                let tile = Tile::new(simd, rows, MAX_TARGETS);
                self.train_tile(tile, centers, &noise_sampler, first_context_row, seed)
            });
            progress.advance(centers.len() as u64)
        })
    }

    #[inline(always)]
    fn train_tile<S: Simd>(
        &self,
        mut tile: Tile<S, false>,
        centers: &[FoldInNode],
        noise_sampler: &AliasSampler,
        first_context_row: u32,
        seed: Seed,
    ) {
        let SkipGramOptions { negative, learning_rate, .. } = *self.options;
        let (center_offset, target_offset) = match self.trained_kind {
            VectorKind::Input => (0, first_context_row),
            VectorKind::Context => (first_context_row, 0),
        };
        let sample_targets = |center: &FoldInNode| {
            (self.sample_targets)(center.node, center.pair_count, seed.child(center.node.into()))
        };
        let mut targets: Vec<Vec<u32>> = centers.iter().map(sample_targets).collect();
        targets.iter_mut().flatten().for_each(|target| *target += target_offset);
        tile.set_centers(from_fn(|lane| center_offset + centers[lane.min(centers.len() - 1)].node));

        let step_count = targets.iter().map(Vec::len).fold(0, usize::max).div_ceil(PAIRS_PER_STEP);
        let negative_count = ((negative * PAIRS_PER_STEP) as f32 / MAX_NEGATIVE_WEIGHT).ceil();
        let mut negatives = vec![0; negative_count as usize];
        let rng = &mut seed.named("noise").child(centers[0].node.into()).rng();
        for step in 0..step_count {
            let rate = learning_rate as f32 * (1.0 - step as f32 / step_count as f32);
            let mut negative_weights = [0.0; TILE_CENTERS];
            for (lane, (targets, center)) in targets.iter().zip(centers).enumerate() {
                let [start, end] = [step, step + 1].map(|step| step * targets.len() / step_count);
                let weights = from_fn(|other| if other == lane { rate } else { 0.0 });
                tile.add_targets(&targets[start..end], |_| weights);
                negative_weights[lane] =
                    -rate * center.negative_scale * (negative * (end - start)) as f32
                        / negative_count;
            }
            negatives.fill_with(|| target_offset + noise_sampler.sample(rng));
            tile.add_targets(&negatives, |_| negative_weights);
            tile.step();
        }
    }
}
