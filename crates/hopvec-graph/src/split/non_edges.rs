//! Uniform sampling of node pairs that have no edge, without replacement.

use foldhash::{HashSet, HashSetExt};
use hopvec_core::random::Rng;
use hopvec_core::{Error, NodeId, Report, Result, format_count};
use itertools::Itertools;
use rand::{RngExt, seq::SliceRandom};

use crate::{Graph, NodeTypes, Pair};

/// Samples disjoint sets of non-edges of an undirected graph, for testing, validation and training.
///
/// In a bipartite graph, each pair has one node of each type. If there are too few non-edges, the
/// `requested_counts` are scaled down proportionally.
pub fn sample_non_edges(
    graph: &Graph,
    requested_counts: [usize; 3],
    rng: &mut Rng,
    report: &mut Report,
) -> Result<[Vec<Pair>; 3]> {
    let is_bipartite = graph.node_types().is_some();
    let [sources, targets]: [Vec<NodeId>; 2] =
        [NodeTypes::SOURCE, NodeTypes::TARGET].map(|type_id| match graph.node_types() {
            Some(types) => types.nodes_of_type(type_id).collect(),
            None => graph.nodes().collect(),
        });
    let pair_count = if is_bipartite {
        sources.len() * targets.len()
    } else {
        sources.len() * (sources.len() - 1) / 2
    };
    let non_edge_count = pair_count.saturating_sub(graph.edge_count() - graph.self_loop_count());
    let sample_count: usize = requested_counts.iter().sum();
    let scale = (non_edge_count as f64 / sample_count as f64).min(1.0);
    let counts @ [test_count, _, train_count] =
        requested_counts.map(|count| (count as f64 * scale) as usize);
    if test_count == 0 || train_count == 0 {
        return Err(Error::data(format!(
            "the graph is too dense: with {} in total, there are no non-edges for the test or training set",
            format_count(non_edge_count, "non-edge")
        )));
    }
    if scale < 1.0 {
        let count = format_count(non_edge_count, "non-edge");
        report.add_line(format!("the graph has only {count}; sampled fewer non-edges than edges"));
    }

    let is_non_edge = |(a, b): Pair| a != b && graph.arcs().find_entry(a, b).is_none();
    // Enumerate the pairs if rejection sampling could reject more than half of its proposals.
    let mut samples = if 2 * sample_count > non_edge_count || 2 * non_edge_count < pair_count {
        let pairs = sources.iter().flat_map(|&a| targets.iter().map(move |&b| (a, b)));
        let mut non_edges =
            pairs.filter(|&(a, b)| (is_bipartite || a < b) && is_non_edge((a, b))).collect_vec();
        non_edges.shuffle(rng);
        non_edges
    } else {
        let mut seen = HashSet::with_capacity(sample_count);
        let mut sample_node = |nodes: &[NodeId]| nodes[rng.random_range(0..nodes.len())];
        std::iter::repeat_with(|| (sample_node(&sources), sample_node(&targets)))
            .filter(|&(a, b)| is_non_edge((a, b)) && seen.insert((a.min(b), a.max(b))))
            .take(sample_count)
            .collect()
    };
    Ok(counts.map(|count| samples.split_off(samples.len() - count)))
}
