//! Graph reconstruction: how well vector similarity ranks each node's neighbors above other nodes.

use fearless_simd::{Level, dispatch};
use hopvec_core::random::Seed;
use hopvec_core::{
    Embedding, Error, Matrix, NodeId, Progress, Report, Result, format_count, memory, options,
};
use hopvec_graph::Graph;
use hopvec_linalg::dense::{compute_pairwise_dots, dot, normalize_rows};
use rand::seq::IndexedRandom;
use rayon::prelude::*;

/// The number of query nodes whose scores a worker holds in memory.
const NODES_PER_BLOCK: usize = 48;
/// Above this degree, sorting a node's scores is faster than one linear scan for each neighbor.
const MAX_LINEAR_SCAN_DEGREE: usize = 200;

hopvec_core::choices! {
    pub enum SimilarityMetric {
        Cosine,
        Dot,
        Euclidean,
    }
}

options! {
    /// The options of evaluating graph reconstruction.
    pub struct ReconstructionOptions {
        /// The similarity metric: cosine, dot or euclidean
        #[arg(value_enum)]
        by: SimilarityMetric = SimilarityMetric::Cosine,
        /// The number of nearest nodes in precision@k
        #[range(1..=u32::MAX as usize)]
        k: usize = 10,
        /// In a larger graph, average over a sample of this many nodes
        #[arg(value_name = "N")]
        #[range(1..=u32::MAX as usize)]
        max_nodes: usize = 25_000,
        /// The same seed gives the same sample
        seed: Option<u64>,
    }
}

/// Metrics averaged over the nodes that have a neighbor.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Reconstruction {
    /// Mean average precision.
    pub map: f64,
    pub precision_at_k: f64,
    pub k: usize,
    pub scored_nodes: usize,
}

pub fn evaluate_reconstruction(
    embedding: &Embedding,
    graph: &Graph,
    options: &ReconstructionOptions,
    progress: &Progress,
) -> Result<(Reconstruction, Report)> {
    options.check()?;
    let (vectors, mut report) = embedding.for_nodes(graph.names())?;
    let (vectors, offsets) = reduce_to_dot_product(vectors, options.by);
    let nodes = select_query_nodes(graph, options, &mut report)?;
    let score_count = NODES_PER_BLOCK * rayon::current_num_threads() * graph.node_count();
    memory::check_available((size_of::<f32>() * score_count) as u64, "use fewer `workers`")?;
    let k = options.k.min(graph.node_count() - 1);

    let evaluate_node = |(&node, scores): (&NodeId, &mut [f32])| {
        scores.iter_mut().zip(&offsets).for_each(|(score, offset)| *score -= offset);
        if graph.node_types().is_some() {
            let ineligible = graph.nodes().filter(|&other| !graph.types_allow_edge(node, other));
            ineligible.for_each(|other| scores[other as usize] = f32::NEG_INFINITY);
        }
        scores[node as usize] = f32::NEG_INFINITY;
        compute_node_metrics(scores, graph.neighbors(node), k)
    };
    let evaluate_block = |dots: &mut Vec<f32>, block: &[NodeId]| {
        let queries = vectors.select_rows(block);
        compute_pairwise_dots(queries.values(), vectors.values(), vectors.column_count(), dots);
        let rows = block.iter().zip(dots.chunks_exact_mut(graph.node_count()));
        let metrics = Vec::from_iter(rows.map(evaluate_node));
        progress.advance(block.len() as u64).map(|()| metrics)
    };
    progress.begin("ranking", nodes.len() as u64, "nodes");
    let blocks = nodes.par_chunks(NODES_PER_BLOCK).map_init(Vec::new, evaluate_block);
    let metrics = blocks.collect::<Result<Vec<_>>>()?.concat();
    let compute_mean = |metric: fn(&NodeMetrics) -> f64| {
        metrics.iter().map(metric).sum::<f64>() / nodes.len() as f64
    };
    let reconstruction = Reconstruction {
        map: compute_mean(|node| node.average_precision),
        precision_at_k: compute_mean(|node| node.precision_at_k),
        k,
        scored_nodes: nodes.len(),
    };
    Ok((reconstruction, report))
}

/// Returns vectors and offsets such that `dot(a, b) - offsets[b]` ranks `b` as `metric` does.
fn reduce_to_dot_product(mut vectors: Matrix, metric: SimilarityMetric) -> (Matrix, Vec<f32>) {
    let mut offsets = vec![0.0; vectors.row_count()];
    match metric {
        SimilarityMetric::Dot => {}
        SimilarityMetric::Cosine => vectors = normalize_rows(&vectors),
        SimilarityMetric::Euclidean => {
            // Far from the origin, the rounding error of the products would exceed the distances.
            if vectors.values().iter().any(|x| x.abs() > 16.0) {
                vectors = vectors.center_columns().0;
            }
            offsets = vectors.rows().map(|row| dot(row, row) / 2.0).collect();
        }
    }
    (vectors, offsets)
}

/// Returns the nodes that have a neighbor, or a sample of `max_nodes` of them.
fn select_query_nodes(
    graph: &Graph,
    options: &ReconstructionOptions,
    report: &mut Report,
) -> Result<Vec<NodeId>> {
    let has_neighbor = |&node: &NodeId| graph.neighbors(node).iter().any(|&other| other != node);
    let mut nodes = Vec::from_iter(graph.nodes().filter(has_neighbor));
    if nodes.is_empty() {
        return Err(Error::data("the graph has no edge between two distinct nodes"));
    } else if nodes.len() > options.max_nodes {
        let rng = &mut Seed::new(options.seed).rng();
        nodes = nodes.sample(rng, options.max_nodes).copied().collect();
        let sample_size = format_count(nodes.len(), "node");
        report.add_line(format!("scored a sample of {sample_size}, each against all nodes"));
    }
    Ok(nodes)
}

#[derive(Clone, Copy)]
struct NodeMetrics {
    average_precision: f64,
    precision_at_k: f64,
}

/// `scores` has one score for each node, and may be reordered. Ties are handled as in
/// [`score_links`](crate::metrics::score_links).
fn compute_node_metrics(scores: &mut [f32], neighbors: &[NodeId], k: usize) -> NodeMetrics {
    let mut neighbor_scores = Vec::from_iter(
        neighbors.iter().map(|&node| scores[node as usize]).filter(|score| score.is_finite()),
    );
    neighbor_scores.sort_unstable_by(|a, b| b.total_cmp(a));
    let is_sorted = neighbor_scores.len() > MAX_LINEAR_SCAN_DEGREE;
    if is_sorted {
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
    }
    let count_at_least = |threshold: f32| match is_sorted {
        true => scores.partition_point(|&score| score >= threshold) as f64,
        false => dispatch!(Level::new(), _ => {
            scores.iter().map(|&score| u32::from(score >= threshold)).sum::<u32>().into()
        }),
    };
    let k = k as f64;
    let (mut true_positives, mut precision_sum, mut hits_at_k) = (0.0, 0.0, 0.0);
    let mut previous_rank = 0.0;
    for ties in neighbor_scores.chunk_by(|a, b| a == b) {
        let tie_count = ties.len() as f64;
        let rank = count_at_least(ties[0]);
        if previous_rank < k {
            let higher_count = count_at_least(ties[0].next_up());
            hits_at_k += tie_count * ((k - higher_count) / (rank - higher_count)).clamp(0.0, 1.0);
        }
        true_positives += tie_count;
        precision_sum += tie_count * true_positives / rank;
        previous_rank = rank;
    }
    NodeMetrics {
        average_precision: precision_sum / true_positives.max(1.0),
        precision_at_k: hits_at_k / k,
    }
}
