//! Recall@k of held-out edges, when a node ranks every node that it could be joined to.

use hopvec_core::{Matrix, NodeId, Progress, Result, random::Seed};
use hopvec_graph::{Graph, Split};
use hopvec_linalg::dense::compute_pairwise_dots;
use itertools::Itertools;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::links::PathCounter;

/// The sample of nodes has about this many pairs, within the bounds.
const PAIR_BUDGET: usize = 50_000_000;
const MIN_NODE_COUNT: usize = 200;
const MAX_NODE_COUNT: usize = 4000;
const NODES_PER_TASK: usize = 16;

/// Returns the mean recall of the dot product with `weights`, and then of each baseline.
pub fn compute_recalls(
    vectors: &Matrix,
    weights: &[f32],
    split: &Split,
    k: usize,
    progress: &Progress,
) -> Result<[f64; 4]> {
    let graph = &*split.train.undirected();
    // In a bipartite graph, the nodes of the first type are the queries.
    let is_source = |node| graph.node_types().is_none_or(|types| types.type_of(node) == 0);
    let arcs =
        split.test.edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).filter(|arc| is_source(arc.0));
    let arcs = Vec::from_iter(arcs.sorted_unstable().dedup());
    let mut groups = Vec::from_iter(arcs.chunk_by(|a, b| a.0 == b.0));
    let cost = if graph.node_types().is_some() {
        graph.node_count() + graph.edge_count() / 4
    } else {
        graph.node_count()
    };
    let sample_size = (PAIR_BUDGET / cost).clamp(MIN_NODE_COUNT, MAX_NODE_COUNT);
    let groups = groups.partial_shuffle(&mut Seed::new(Some(0)).rng(), sample_size).0;
    progress.begin("ranking", groups.len() as u64, "nodes");
    let rank_chunk = |groups: &[&[(NodeId, NodeId)]]| {
        let queries = groups.iter().flat_map(|group| {
            vectors.row(group[0].0).iter().zip(weights).map(|(x, weight)| x * weight)
        });
        let mut dots = Vec::new();
        compute_pairwise_dots(
            &Vec::from_iter(queries),
            vectors.values(),
            vectors.column_count(),
            &mut dots,
        );
        let mut counter = PathCounter::new(graph);
        let recalls = groups.iter().zip(dots.chunks(graph.node_count())).map(|(group, dots)| {
            counter.set_source(group[0].0);
            let score_target = |target: NodeId| {
                let [count, sum, product] = counter.score_target(target);
                [dots[target as usize], count, sum, product]
            };
            let candidates = Vec::from_iter(list_candidates(graph, group[0].0).map(score_target));
            let targets = Vec::from_iter(group.iter().map(|arc| score_target(arc.1)));
            let recalls = std::array::from_fn(|scorer| {
                compute_expected_recall(
                    candidates.iter().map(|row| row[scorer]).collect(),
                    targets.iter().map(|row| row[scorer]),
                    k,
                )
            });
            progress.advance(1).map(|()| recalls)
        });
        recalls.collect::<Result<Vec<[f64; 4]>>>()
    };
    let recalls =
        groups.par_chunks(NODES_PER_TASK).map(rank_chunk).collect::<Result<Vec<_>>>()?.concat();
    Ok(std::array::from_fn(|scorer| {
        recalls.iter().map(|row| row[scorer]).sum::<f64>() / recalls.len().max(1) as f64
    }))
}

fn list_candidates(graph: &Graph, source: NodeId) -> impl Iterator<Item = NodeId> {
    let mut neighbors = graph.neighbors(source).iter().peekable();
    graph.nodes().filter(move |node| {
        neighbors.next_if_eq(&node).is_none()
            && *node != source
            && graph.types_allow_edge(source, *node)
    })
}

/// `targets` are among `scores`. Ties are in random order.
fn compute_expected_recall(
    mut scores: Vec<f32>,
    targets: impl ExactSizeIterator<Item = f32>,
    k: usize,
) -> f64 {
    if scores.len() <= k {
        return 1.0;
    }
    let threshold = *scores.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a)).1;
    let above_count = scores[..k].iter().filter(|&&score| score > threshold).count();
    let tie_count = scores.iter().filter(|&&score| score == threshold).count().max(1);
    let (tie_share, target_count) =
        ((k - above_count) as f64 / tie_count as f64, targets.len() as f64);
    targets
        .map(|score| if score == threshold { tie_share } else { f64::from(score > threshold) })
        .sum::<f64>()
        / target_count
}
