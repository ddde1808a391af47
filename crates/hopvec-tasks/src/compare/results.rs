//! The results of a comparison.

use hopvec_core::Embedding;
use hopvec_models::Losses;

use super::{options::CompareOptions, task::TestScores};
use crate::metrics::MeanStd;

#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// The metric names: `micro_f1` and `macro_f1`, or `auc` and `ap`.
    pub measures: [&'static str; 2],
    /// The methods and baselines, in descending order of the first metric. Failed methods are last.
    pub contestants: Vec<MethodResult>,
}

impl Comparison {
    pub(super) fn insert_result(&mut self, result: MethodResult) {
        let get_score =
            |result: &MethodResult| result.scores.map_or(f64::MIN, |[first, _]| first.mean);
        self.contestants.push(result);
        self.contestants.sort_by(|a, b| get_score(b).total_cmp(&get_score(a)));
    }
}

/// The result of a method or a baseline.
#[derive(Debug, Clone, PartialEq)]
pub struct MethodResult {
    pub name: &'static str,
    /// In the order of [`Comparison::measures`]. `None` if the method failed.
    pub scores: Option<[MeanStd; 2]>,
    /// With two classes, ROC AUC and average precision, unless a baseline gives no probabilities.
    pub binary_scores: Option<[MeanStd; 2]>,
    /// The training time for one split, summed over all configurations of a search.
    pub seconds: Option<f64>,
    /// The selected hyperparameters, the error message, or `baseline`.
    pub note: String,
}

impl MethodResult {
    /// `test_scores` has an entry for each split.
    pub(super) fn from_scores(name: &'static str, test_scores: &[TestScores], note: &str) -> Self {
        let summarize = |select: fn(&TestScores) -> Option<[f64; 2]>| {
            let splits = test_scores.iter().filter_map(select);
            splits.clone().next().map(|_| {
                [0, 1].map(|index| MeanStd::from_values(splits.clone().map(|split| split[index])))
            })
        };
        let (scores, binary_scores) =
            (summarize(|split| Some(split.metrics)), summarize(|split| split.binary));
        Self { name, scores, binary_scores, seconds: None, note: note.into() }
    }
}

/// The curves, losses and vectors for an HTML report, from the first split of a comparison.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// The methods that succeeded, best first.
    pub methods: Vec<MethodDetails>,
    /// The name and the vectors of the best unsupervised method.
    pub best: Option<(&'static str, Embedding)>,
    pub options: CompareOptions,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MethodDetails {
    pub name: &'static str,
    /// With labels, Micro-F1 by training fraction, and otherwise the ROC curve. Empty for a
    /// supervised method.
    pub curve: Vec<[f64; 2]>,
    pub losses: Losses,
}

/// The data of a trial that only an HTML report needs.
pub(super) struct Diagnostics {
    pub curve: Vec<[f64; 2]>,
    pub losses: Losses,
    /// `None` for a supervised method.
    pub embedding: Option<Embedding>,
}

impl Details {
    /// `comparison` must already contain the method. Only the best embedding stays in memory.
    pub(super) fn insert_method(
        &mut self,
        name: &'static str,
        Diagnostics { curve, losses, embedding }: Diagnostics,
        comparison: &Comparison,
    ) {
        let find_rank = |name| comparison.contestants.iter().position(|result| result.name == name);
        self.methods.push(MethodDetails { name, curve, losses });
        self.methods.sort_by_key(|method| find_rank(method.name));
        let candidates = [self.best.take(), embedding.map(|embedding| (name, embedding))];
        self.best = candidates.into_iter().flatten().min_by_key(|&(name, _)| find_rank(name));
    }
}
