//! First-order transitions: uniform, or proportional to edge weight.

use std::ops::Range;

use hopvec_core::memory::prefetch;
use hopvec_core::random::{AliasEntry, Rng, sample_index_and_remainder};
use hopvec_core::{NodeId, SparseMatrix};
use rayon::prelude::*;

/// The number of walks whose steps are interleaved.
pub const INTERLEAVED_WALK_COUNT: usize = 64;

/// The state of an incomplete walk.
pub struct Walk<'a> {
    pub path: &'a mut [NodeId],
    pub len: usize,
    pub current: NodeId,
    pub rng: Rng,
}

impl<'a> Walk<'a> {
    pub fn new(start: NodeId, path: &'a mut [NodeId], rng: Rng) -> Self {
        path[0] = start;
        Self { path, len: 1, current: start, rng }
    }
}

/// Samples entries from the rows of a matrix, such as a node's arcs, in proportion to their values.
pub struct NeighborSampler<'a> {
    pub(super) arcs: &'a SparseMatrix,
    /// One alias table entry per arc. Empty in an unweighted graph.
    aliases: Vec<AliasEntry>,
}

/// A sample whose arc and alias entry have been prefetched but not yet read.
#[derive(Clone, Copy, Default)]
pub(super) struct PendingSample {
    first_arc: usize,
    offset: u32,
    remainder: u32,
}

impl<'a> NeighborSampler<'a> {
    /// The values must be positive.
    pub fn new(arcs: &'a SparseMatrix) -> Self {
        let mut aliases = Vec::new();
        if arcs.values().is_some() {
            aliases.resize(arcs.len(), AliasEntry::default());
            let rows =
                arcs.split_rows(&mut aliases).into_par_iter().zip(0..arcs.row_count() as NodeId);
            rows.for_each(|(row, node)| {
                AliasEntry::fill(row, compute_relative_weights(arcs, node).map(f64::from))
            });
        }
        Self { arcs, aliases }
    }

    pub fn arcs(&self) -> &'a SparseMatrix {
        self.arcs
    }

    pub fn aliases(&self) -> &[AliasEntry] {
        &self.aliases
    }

    /// Samples one column from each of `rows`, which must be non-empty.
    pub fn sample_neighbors(&self, rows: impl Iterator<Item = NodeId>, rng: &mut Rng) -> Vec<u32> {
        let samples: Vec<_> =
            rows.map(|row| self.begin_sample(self.arcs.row_range(row), rng)).collect();
        samples.into_iter().map(|sample| self.arcs.columns()[self.resolve_sample(sample)]).collect()
    }

    /// Starts sampling an arc from the non-empty `arc_range`, and prefetches its data.
    #[inline(always)]
    pub(super) fn begin_sample(&self, arc_range: Range<usize>, rng: &mut Rng) -> PendingSample {
        let (offset, remainder) = sample_index_and_remainder(rng, arc_range.len());
        prefetch(self.arcs.columns().as_ptr().wrapping_add(arc_range.start + offset));
        if !self.aliases.is_empty() {
            prefetch(self.aliases.as_ptr().wrapping_add(arc_range.start + offset));
        }
        PendingSample { first_arc: arc_range.start, offset: offset as u32, remainder }
    }

    /// Returns the index of the sampled arc.
    #[inline(always)]
    pub(super) fn resolve_sample(&self, sample: PendingSample) -> usize {
        let offset = sample.offset as usize;
        let alias = self.aliases.get(sample.first_arc + offset);
        sample.first_arc + alias.map_or(offset, |alias| alias.select(offset, sample.remainder))
    }

    /// Returns the target of `arc`, and prefetches the target's row offset.
    #[inline(always)]
    pub(super) fn load_target(&self, arc: usize) -> NodeId {
        let node = self.arcs.columns()[arc];
        prefetch(self.arcs.offsets().as_ptr().wrapping_add(node as usize));
        node
    }

    /// Extends each walk by `step_count` steps, stopping early at a node with out-degree 0.
    pub(super) fn advance(&self, walks: &mut [Walk], step_count: usize) {
        let mut active_walks: Vec<&mut Walk> = walks.iter_mut().collect();
        let mut samples = [PendingSample::default(); INTERLEAVED_WALK_COUNT];
        for _ in 0..step_count {
            let mut slots = samples.iter_mut();
            active_walks.retain_mut(|walk| {
                let arc_range = self.arcs.row_range(walk.current);
                let slot = if arc_range.is_empty() { None } else { slots.next() };
                slot.map(|slot| *slot = self.begin_sample(arc_range, &mut walk.rng)).is_some()
            });
            for (walk, &sample) in active_walks.iter_mut().zip(&samples) {
                walk.current = self.load_target(self.resolve_sample(sample));
                walk.path[walk.len] = walk.current;
                walk.len += 1;
            }
        }
    }
}

/// Returns the weights of a node's arcs, divided by their maximum.
///
/// Rounding to `f32` removes the division's error, so walks are invariant to scaling the weights.
pub(super) fn compute_relative_weights(
    arcs: &SparseMatrix,
    node: NodeId,
) -> impl Iterator<Item = f32> {
    let max_weight = arcs.row(node).fold(0.0, |max_weight, (_, weight)| weight.max(max_weight));
    arcs.row(node).map(move |(_, weight)| ((weight / max_weight) as f32).max(f32::MIN_POSITIVE))
}
