//! Seeded graphs with power-law degrees and planted communities: a degree-corrected block model.

use std::ops::Range;

use foldhash::{HashSet, HashSetExt};
use hopvec_core::random::{AliasSampler, Rng, Seed};
use hopvec_core::{
    CooMatrix, Error, Names, NodeId, Progress, Result, SparseMatrix, memory, options,
};
use rand::{RngExt, seq::SliceRandom};

use crate::{EdgeOptions, Graph, GraphBuilder};

/// Expected degrees follow a power law with this exponent, as in many social graphs.
const DEGREE_EXPONENT: f64 = 2.5;
/// The number of features associated with each community.
const FEATURES_PER_COMMUNITY: usize = 20;
const FEATURE_SAMPLES_PER_NODE: usize = 12;
/// After this many consecutive duplicate edges or self-loops, endpoints are sampled uniformly.
const MAX_CONSECUTIVE_REJECTIONS: usize = 16;

options! {
    /// The size and shape of a generated graph.
    pub struct GenerateOptions {
        /// The number of nodes
        #[range(1..=Names::MAX)]
        nodes: usize = 1000,
        /// The number of distinct edges
        edges: usize = 10_000,
        /// The number of communities, which are the labels
        #[range(1..=1_000_000)]
        communities: usize = 10,
        /// The fraction of edges and features that are sampled independently of the communities
        #[range(0.0..=1.0)]
        mixing: f64 = 0.3,
        /// The same seed gives the same graph
        seed: Option<u64>,
    }
    validate(Self::validate)
}

impl GenerateOptions {
    fn validate(&self) -> Result<()> {
        let pair_count = self.nodes * (self.nodes - 1) / 2;
        if self.edges > pair_count {
            let problem = format!(
                "must be at most {pair_count}, the number of node pairs, not {}",
                self.edges
            );
            return Err(Error::option("edges", problem));
        }
        let bytes = (self.edges as u64).saturating_mul(40).saturating_add(self.nodes as u64 * 250);
        memory::check_available(bytes, "lower `nodes` or `edges`")
    }
}

/// An undirected graph whose nodes are named 0, 1, 2 and so on.
#[derive(Debug, Clone)]
pub struct GeneratedGraph {
    pub graph: Graph,
    /// The community of each node.
    pub labels: Vec<u32>,
    /// Bag-of-words counts that are correlated with each node's community.
    pub features: SparseMatrix,
}

pub fn generate(options: &GenerateOptions, progress: &Progress) -> Result<GeneratedGraph> {
    options.check()?;
    let rng = &mut Seed::new(options.seed).named("generate").rng();
    let model = BlockModel::new(options, rng);
    // A community is a contiguous range of model indices. Shuffle the node IDs, so that they do not
    // leak the labels.
    let mut node_ids: Vec<NodeId> = (0..options.nodes as NodeId).collect();
    node_ids.shuffle(rng);

    let mut builder = GraphBuilder::new(&EdgeOptions::default())?;
    builder.set_names(Names::from_range(0, options.nodes));
    let mut seen_edges = HashSet::with_capacity(options.edges);
    let mut rejection_count = 0;
    progress.begin("generating", options.edges as u64, "edges");
    while seen_edges.len() < options.edges {
        let is_uniform = rejection_count >= MAX_CONSECUTIVE_REJECTIONS;
        // The first edges use each node as a source once, to avoid isolated nodes.
        let edge_index = seen_edges.len();
        let is_sequential =
            edge_index < options.nodes && rejection_count < 2 * MAX_CONSECUTIVE_REJECTIONS;
        let source = if is_sequential { edge_index } else { model.sample_node(is_uniform, rng) };
        let target = if is_uniform || rng.random_bool(options.mixing) {
            model.sample_node(is_uniform, rng)
        } else {
            model.sample_in_community(source, rng)
        };
        let (a, b) = (node_ids[source], node_ids[target]);
        rejection_count += 1;
        if a != b && seen_edges.insert((a.min(b), a.max(b))) {
            builder.add_edge_by_id(a, b, None)?;
            rejection_count = 0;
            if seen_edges.len().is_multiple_of(4096) {
                progress.advance(4096)?;
            }
        }
    }
    drop(seen_edges);

    let mut labels = vec![0; options.nodes];
    for (index, &node) in node_ids.iter().enumerate() {
        labels[node as usize] = model.community_of(index) as u32;
    }
    let features = generate_features(&labels, model.communities.len(), options.mixing, rng);
    Ok(GeneratedGraph { graph: builder.finish()?.0, labels, features })
}

/// Samples node indices in proportion to their expected degree.
struct BlockModel {
    node_count: usize,
    node_sampler: AliasSampler,
    communities: Vec<(Range<usize>, AliasSampler)>,
}

impl BlockModel {
    fn new(options: &GenerateOptions, rng: &mut Rng) -> Self {
        let node_count = options.nodes;
        let community_count = options.communities.min(node_count);
        let max_degree = (node_count as f64).powf(1.0 / DEGREE_EXPONENT) * 4.0;
        let sample_pareto =
            |_| rng.random::<f64>().powf(-1.0 / (DEGREE_EXPONENT - 1.0)).min(max_degree);
        let degrees: Vec<f64> = (0..node_count).map(sample_pareto).collect();
        let build_sampler =
            |members: Range<usize>| AliasSampler::new(degrees[members].iter().copied());
        let start = |community: usize| (community * node_count).div_ceil(community_count);
        let members = (0..community_count).map(|community| start(community)..start(community + 1));
        let communities =
            members.map(|members| (members.clone(), build_sampler(members))).collect();
        Self { node_count, node_sampler: build_sampler(0..node_count), communities }
    }

    fn community_of(&self, index: usize) -> usize {
        index * self.communities.len() / self.node_count
    }

    fn sample_node(&self, is_uniform: bool, rng: &mut Rng) -> usize {
        if is_uniform {
            rng.random_range(0..self.node_count)
        } else {
            self.node_sampler.sample(rng) as usize
        }
    }

    fn sample_in_community(&self, index: usize, rng: &mut Rng) -> usize {
        let (members, sampler) = &self.communities[self.community_of(index)];
        members.start + sampler.sample(rng) as usize
    }
}

fn generate_features(
    labels: &[u32],
    community_count: usize,
    mixing: f64,
    rng: &mut Rng,
) -> SparseMatrix {
    let feature_count = community_count * FEATURES_PER_COMMUNITY;
    let mut entries = CooMatrix::default();
    for (node, &label) in (0..).zip(labels) {
        let first = label as usize * FEATURES_PER_COMMUNITY;
        for _ in 0..FEATURE_SAMPLES_PER_NODE {
            let community_features = first..first + FEATURES_PER_COMMUNITY;
            let candidates =
                if rng.random_bool(mixing) { 0..feature_count } else { community_features };
            entries.push(node, rng.random_range(candidates) as u32, Some(1.0));
        }
    }
    SparseMatrix::from_entries(labels.len(), feature_count, entries)
}
