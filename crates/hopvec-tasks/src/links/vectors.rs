//! The node vectors whose cosines are features of the link model.
//!
//! The caller's vectors have seen every edge, so a ranker that was fitted on them would trust them
//! blindly. It is fitted on vectors of the remaining edges, and gets a blend of both kinds afterwards.

use std::borrow::Cow;

use hopvec_core::{Embedding, Matrix, NodeId, Progress, Report, Result, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::dense::{normalize_l2, normalize_rows};
use hopvec_models::methods::{Method, PropagateOptions};
use rand::RngExt;

use super::scorers::{DotScorer, LinkScorer};
use crate::metrics::score_links;

const MAX_SAMPLED_PAIRS: usize = 20_000;
/// The report warns of vectors with a lower relative quality.
const LOW_QUALITY_THRESHOLD: f64 = 0.7;

/// Returns unit rows.
pub fn compute_node_vectors(graph: &Graph, seed: Seed, progress: &Progress) -> Result<Matrix> {
    let options =
        PropagateOptions { dimensions: 64, seed: Some(seed.bits()), ..Default::default() };
    Ok(normalize_rows(Method::Propagate(options).fit(graph, progress)?.embedding.vectors()))
}

/// Concatenates the caller's vectors to the unit rows `propagated`, so that a cosine is a mean of both. If
/// the caller's separate the edges from random pairs worse than `propagated` do, they get less weight.
pub fn append_vectors(
    propagated: &Matrix,
    embedding: &Embedding,
    graph: &Graph,
    seed: Seed,
) -> Result<(Matrix, Report)> {
    let (vectors, mut report) = embedding.for_nodes(graph.names())?;
    let mut centered = vectors.clone().center_columns().0;
    // A row of zeros is a missing vector.
    let is_missing = |&node: &NodeId| vectors.row(node).iter().all(|&value| value == 0.0);
    graph.nodes().filter(is_missing).for_each(|node| centered.clear_row(node));
    let input_vectors = normalize_rows(&centered);

    let rng = &mut seed.rng();
    let edges =
        Vec::from_iter(graph.non_loop_edges().step_by(graph.edge_count() / MAX_SAMPLED_PAIRS + 1));
    let random_pairs =
        Vec::from_iter(edges.iter().map(|edge| (edge.0, rng.random_range(graph.nodes()))));
    let compute_excess_auc = |rows: &Matrix| {
        let scorer = DotScorer(Cow::Borrowed(rows));
        let scores = score_links(scorer.score_pairs(&edges), scorer.score_pairs(&random_pairs), 1);
        scores.map(|scores| (scores.auc - 0.5).max(1e-9))
    };
    let quality = compute_excess_auc(&input_vectors)? / compute_excess_auc(propagated)?;
    let weight = quality.min(1.0).powi(4);
    if quality < LOW_QUALITY_THRESHOLD {
        report.add_line(format!(
            "the vectors predict the graph's edges poorly, so they have a weight of {weight:.2}; scores depend mostly on the graph"
        ));
    }
    let width = propagated.column_count() + input_vectors.column_count();
    let factor = weight.sqrt() as f32;
    let rows = propagated.rows().zip(input_vectors.rows());
    let mut values = Vec::from_iter(
        rows.flat_map(|(a, b)| a.iter().copied().chain(b.iter().map(move |x| factor * x))),
    );
    values.chunks_mut(width).for_each(normalize_l2);
    Ok((Matrix::new(width, values), report))
}
