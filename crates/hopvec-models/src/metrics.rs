//! Ranking metrics for link prediction and for two classes. Ties are handled as in scikit-learn.

use hopvec_core::{Error, Result};
use rayon::prelude::*;

/// The approximate number of points on a ROC curve.
const ROC_THRESHOLD_COUNT: usize = 400;

/// The mean and standard deviation of a metric over repeats.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct MeanStd {
    pub mean: f64,
    /// The sample standard deviation, or 0 for one repeat.
    pub std: f64,
}

impl MeanStd {
    pub fn from_values(values: impl Iterator<Item = f64> + Clone) -> Self {
        let count = values.clone().count() as f64;
        let mean = values.clone().sum::<f64>() / count;
        let squared_deviations: f64 = values.map(|value| (value - mean).powi(2)).sum();
        Self { mean, std: (squared_deviations / (count - 1.0).max(1.0)).sqrt() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct LinkScores<T = f64> {
    /// The probability that an edge scores above a non-edge. A tie counts as 0.5.
    pub auc: T,
    /// Average precision.
    pub ap: T,
    /// The expected fraction of edges among the top `k` pairs, with ties in random order.
    pub precision_at_k: T,
}

impl LinkScores<MeanStd> {
    pub fn from_repeats(repeats: impl Iterator<Item = LinkScores> + Clone) -> Self {
        Self {
            auc: MeanStd::from_values(repeats.clone().map(|scores| scores.auc)),
            ap: MeanStd::from_values(repeats.clone().map(|scores| scores.ap)),
            precision_at_k: MeanStd::from_values(repeats.map(|scores| scores.precision_at_k)),
        }
    }
}

/// Computes the ranking metrics from the scores of `edges` and of `non_edges`. `k` is capped at the
/// number of edges.
pub fn score_links(mut edges: Vec<f64>, mut non_edges: Vec<f64>, k: usize) -> Result<LinkScores> {
    for (name, scores) in [("edges", &edges), ("non_edges", &non_edges)] {
        if scores.is_empty() {
            return Err(Error::data(format!("{name} must have at least 1 score")));
        } else if let Some(index) = scores.iter().position(|score| score.is_nan()) {
            return Err(Error::data(format!("{name} has a NaN score at index {index}")));
        }
    }
    if k == 0 {
        return Err(Error::option("k", "must be at least 1, not 0"));
    }
    rayon::join(|| sort_ascending(&mut edges), || sort_ascending(&mut non_edges));
    let (edge_count, non_edge_count) = (edges.len() as f64, non_edges.len() as f64);
    let k = edge_count.min(k as f64);
    let (mut true_positives, mut false_positives) = (0.0, 0.0);
    let (mut concordant_pairs, mut precision_sum, mut hits_at_k) = (0.0, 0.0, 0.0);
    while let Some(&max_edge_score) = edges.last() {
        let threshold = non_edges.last().map_or(max_edge_score, |score| score.max(max_edge_score));
        let pop_ties = |scores: &mut Vec<f64>| {
            std::iter::from_fn(|| scores.pop_if(|score| *score == threshold)).count() as f64
        };
        let (tied_edges, tied_non_edges) = (pop_ties(&mut edges), pop_ties(&mut non_edges));
        let remaining_ranks = k - true_positives - false_positives;
        hits_at_k += tied_edges * (remaining_ranks / (tied_edges + tied_non_edges)).clamp(0.0, 1.0);
        true_positives += tied_edges;
        false_positives += tied_non_edges;
        concordant_pairs += tied_edges * (non_edge_count - false_positives + tied_non_edges / 2.0);
        precision_sum += tied_edges * true_positives / (true_positives + false_positives);
    }
    Ok(LinkScores {
        auc: concordant_pairs / edge_count / non_edge_count,
        ap: precision_sum / edge_count,
        precision_at_k: hits_at_k / k,
    })
}

/// Returns `[false positive rate, true positive rate]` at descending thresholds.
pub fn compute_roc_curve(mut edges: Vec<f64>, mut non_edges: Vec<f64>) -> Vec<[f64; 2]> {
    let mut all_scores = [&edges[..], &non_edges].concat();
    for scores in [&mut edges, &mut non_edges, &mut all_scores] {
        sort_ascending(scores);
    }
    let compute_rates = |threshold: &f64| {
        [&non_edges, &edges].map(|scores| {
            1.0 - scores.partition_point(|score| score < threshold) as f64 / scores.len() as f64
        })
    };
    let step = all_scores.len().div_ceil(ROC_THRESHOLD_COUNT).max(1);
    let thresholds = all_scores.iter().step_by(step).rev();
    [[0.0; 2]].into_iter().chain(thresholds.map(compute_rates)).collect()
}

fn sort_ascending(scores: &mut [f64]) {
    scores.par_sort_unstable_by(f64::total_cmp);
}
