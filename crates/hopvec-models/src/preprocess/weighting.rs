//! TF-IDF weighting of count features.

use std::f64::consts::LN_2;

use hopvec_core::SparseMatrix;
use hopvec_graph::Graph;

use super::scaling::divide_rows;

/// Keeps the weight positive for a feature that neighbors do not share.
const MIN_LIFT: f64 = 1.1;
const MAX_SAMPLED_NEIGHBORS: usize = 4;
/// The prior of a lift: this many observations, at the feature's frequency plus `PRIOR_EXCESS`.
const PRIOR_COUNT: f64 = 2.0;
const PRIOR_EXCESS: f64 = 0.05;

/// Each feature's smoothed inverse document frequency. With a `graph`, the geometric mean of that
/// and the logarithm of the feature's lift.
pub fn compute_weights(counts: &SparseMatrix, graph: Option<&Graph>) -> Vec<f64> {
    let increment = 1.0 / (1 + counts.row_count()) as f64;
    let mut frequencies = vec![increment; counts.column_count()];
    counts.columns().iter().for_each(|&feature| frequencies[feature as usize] += increment);
    let idfs = frequencies.iter().map(|frequency| 1.0 - frequency.ln());
    let Some(graph) = graph else { return idfs.collect() };
    let lifts = estimate_lifts(counts, graph, &frequencies);
    idfs.zip(lifts).map(|(idf, lift)| (idf * lift.max(MIN_LIFT).ln()).sqrt()).collect()
}

/// `ln(1 + count)` times the feature's weight, with L2-normalized rows.
pub fn apply_weights(counts: &SparseMatrix, weights: &[f64]) -> SparseMatrix {
    let weighted = counts.map_values(|_, feature, count| {
        let term_frequency = if count == 1.0 { LN_2 } else { count.ln_1p() };
        term_frequency * weights[feature as usize]
    });
    let squared_norm = |node| weighted.row(node).map(|(_, value)| value * value).sum::<f64>();
    divide_rows(&weighted, |node| squared_norm(node).sqrt())
}

/// For each feature, `P(a node has it | a neighbor has it) / P(a node has it)`.
fn estimate_lifts(counts: &SparseMatrix, graph: &Graph, frequencies: &[f64]) -> Vec<f64> {
    let to_prior = |frequency: &f64| (PRIOR_COUNT * (frequency + PRIOR_EXCESS), PRIOR_COUNT);
    let mut observations: Vec<_> = frequencies.iter().map(to_prior).collect();
    // The most recent node that has each feature.
    let mut last_nodes = vec![u32::MAX; frequencies.len()];
    for node in graph.nodes() {
        counts.row_columns(node).iter().for_each(|&feature| last_nodes[feature as usize] = node);
        let neighbors = graph.neighbors(node);
        let step = neighbors.len().div_ceil(MAX_SAMPLED_NEIGHBORS).max(1);
        let sample = neighbors.iter().step_by(step).filter(|&&neighbor| neighbor != node);
        for &feature in sample.flat_map(|&neighbor| counts.row_columns(neighbor)) {
            let (shared, total) = &mut observations[feature as usize];
            *shared += f64::from(last_nodes[feature as usize] == node);
            *total += 1.0;
        }
    }
    let pairs = observations.iter().zip(frequencies);
    pairs.map(|((shared, total), frequency)| shared / total / frequency).collect()
}
