//! Random walks: uniform, weighted, node2vec, node2vec+ and Metropolis-Hastings.
//!
//! Walk `i` depends only on the seed and `i`, so any thread can generate any batch. The walks of a
//! batch are interleaved to hide memory latency (Sun et al. 2021).

mod edge_filter;
mod first_order;
mod metropolis;
mod node2vec;
mod transition;

use std::ops::Range;

use hopvec_core::random::Seed;
use hopvec_core::{NodeId, Progress, Result, Sequences, memory, options};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::Graph;
pub use first_order::NeighborSampler;
use first_order::{INTERLEAVED_WALK_COUNT, Walk};
use metropolis::MetropolisSampler;
pub use metropolis::prepare_metropolis_graph;
use node2vec::Node2VecSampler;
pub use transition::Bias;

options! {
    /// The number and length of the walks.
    pub struct WalkOptions {
        /// Walks that start from each node
        #[arg(value_name = "N")]
        #[range(1..=1_000_000)]
        num_walks: usize = 10,
        /// Nodes in a walk, the start included
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        walk_length: usize = 80,
    }
}

/// Generates random walks on a graph.
pub struct Walker<'a> {
    sampler: NeighborSampler<'a>,
    kind: WalkKind<'a>,
    /// A permutation of the nodes. Walk `i` starts at `starts[i % starts.len()]`.
    starts: Vec<NodeId>,
    options: WalkOptions,
    bias: Bias,
    is_directed: bool,
    seed: Seed,
}

enum WalkKind<'a> {
    FirstOrder,
    Node2Vec(Node2VecSampler<'a>),
    Metropolis(MetropolisSampler),
}

impl<'a> Walker<'a> {
    pub fn new(graph: &'a Graph, options: &WalkOptions, bias: &Bias, seed: Seed) -> Result<Self> {
        options.check()?;
        bias.check()?;
        let mut starts: Vec<_> = graph.nodes().collect();
        starts.shuffle(&mut seed.named("starts").rng());
        let sampler = NeighborSampler::new(graph.arcs());
        let is_biased = bias.p != 1.0 || bias.q != 1.0;
        let kind = if is_biased {
            WalkKind::Node2Vec(Node2VecSampler::new(graph, bias))
        } else {
            WalkKind::FirstOrder
        };
        Ok(Self {
            sampler,
            kind,
            starts,
            options: options.clone(),
            bias: bias.clone(),
            is_directed: graph.is_directed(),
            seed: seed.named("walks"),
        })
    }

    /// Metropolis-Hastings walks, on a graph from [`prepare_metropolis_graph`].
    pub fn metropolis(graph: &'a Graph, options: &WalkOptions, seed: Seed) -> Result<Self> {
        let kind = WalkKind::Metropolis(MetropolisSampler::new(graph)?);
        Ok(Self { kind, ..Self::new(graph, options, &Bias::default(), seed)? })
    }

    pub fn node_count(&self) -> usize {
        self.starts.len()
    }

    pub fn walk_count(&self) -> u64 {
        self.starts.len() as u64 * self.options.num_walks as u64
    }

    /// The maximum number of nodes in a walk. A walk ends early at a node with out-degree 0.
    pub fn walk_length(&self) -> usize {
        self.options.walk_length
    }

    /// Generates the walks with these `indices`. Any `node_count` consecutive indices start once
    /// from each node.
    pub fn walks(&self, indices: Range<u64>) -> Sequences {
        let start = |index| self.starts[(index % self.starts.len() as u64) as usize];
        self.generate_walks(indices, start, self.seed)
    }

    /// Generates `count` walks from `start`.
    pub fn walks_from(&self, start: NodeId, count: usize, seed: Seed) -> Sequences {
        self.generate_walks(0..count as u64, |_| start, seed)
    }

    fn generate_walks(
        &self,
        indices: Range<u64>,
        start: impl Fn(u64) -> NodeId,
        seed: Seed,
    ) -> Sequences {
        let mut walks = Sequences::default();
        let length = self.walk_length();
        let mut paths = vec![0; INTERLEAVED_WALK_COUNT.min(indices.clone().count()) * length];
        for first in indices.clone().step_by(INTERLEAVED_WALK_COUNT) {
            let start_walk = |(index, path)| Walk::new(start(index), path, seed.child(index).rng());
            let mut group: Vec<_> =
                (first..indices.end).zip(paths.chunks_exact_mut(length)).map(start_walk).collect();
            match &self.kind {
                WalkKind::Metropolis(metropolis) => {
                    metropolis.complete_walks(&self.sampler, &mut group)
                }
                WalkKind::FirstOrder => self.sampler.advance(&mut group, length - 1),
                WalkKind::Node2Vec(node2vec) => {
                    self.sampler.advance(&mut group, 1.min(length - 1));
                    node2vec.complete_walks(&self.sampler, &mut group);
                }
            }
            group.iter().for_each(|walk| walks.push(&walk.path[..walk.len]));
        }
        walks
    }

    /// Generates walks in parallel as the rows of a matrix, padding short walks with `NodeId::MAX`.
    pub fn generate_padded_walks(
        &self,
        indices: Range<u64>,
        progress: &Progress,
    ) -> Result<Vec<NodeId>> {
        let count = indices.end.saturating_sub(indices.start);
        let length = self.walk_length();
        memory::check_available(
            count.saturating_mul(4 * length as u64),
            "generate the walks in batches",
        )?;
        progress.begin("walking", count, "walks");
        let mut matrix = vec![0; count as usize * length];
        matrix.par_chunks_mut(INTERLEAVED_WALK_COUNT * length).enumerate().try_for_each(
            |(index, rows)| {
                let first = indices.start + (index * INTERLEAVED_WALK_COUNT) as u64;
                let walks = self.walks(first..first + (rows.len() / length) as u64);
                for (row, walk) in rows.chunks_exact_mut(length).zip(walks.iter()) {
                    row[..walk.len()].copy_from_slice(walk);
                    row[walk.len()..].fill(NodeId::MAX);
                }
                progress.advance(walks.len() as u64)
            },
        )?;
        Ok(matrix)
    }
}

/// A description of how sequences are sampled from a graph, for generating them on a GPU.
#[derive(Clone, Copy)]
pub enum SequenceSource<'a> {
    Walks(&'a Walker<'a>),
    /// A sampled center, followed by `leaves` of its sampled neighbors.
    Stars {
        sampler: &'a NeighborSampler<'a>,
        centers: &'a hopvec_core::random::AliasSampler,
        leaf_count: usize,
    },
}

/// Accessors for sampling from the same distribution on a GPU.
#[doc(hidden)]
impl Walker<'_> {
    pub fn sampler(&self) -> &NeighborSampler<'_> {
        &self.sampler
    }

    pub fn starts(&self) -> &[NodeId] {
        &self.starts
    }

    pub fn bias(&self) -> &Bias {
        &self.bias
    }

    pub fn is_directed(&self) -> bool {
        self.is_directed
    }

    /// Each arc's weight divided by its row's maximum, and each row's sum of those. Both are empty
    /// unless the walks are biased and the graph is weighted.
    pub fn relative_weights(&self) -> (&[f32], &[f64]) {
        match &self.kind {
            WalkKind::Node2Vec(node2vec) => {
                (&node2vec.transitions.weights, &node2vec.transitions.row_sums)
            }
            _ => (&[], &[]),
        }
    }
}
