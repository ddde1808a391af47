//! The interface between a comparison and the task that it evaluates.

use std::time::Instant;

use hopvec_core::{Progress, Result, random::Seed};
use hopvec_graph::Graph;
use hopvec_models::methods::Method;

use super::options::CompareOptions;
use super::results::{Diagnostics, MethodResult};

#[derive(Clone, Copy)]
pub struct TaskContext<'a> {
    pub graph: &'a Graph,
    pub options: &'a CompareOptions,
    pub collect_diagnostics: bool,
    pub seed: Seed,
    pub progress: &'a Progress,
}

/// Evaluates methods and baselines on a fixed list of splits.
pub trait EvaluationTask {
    /// Results are ranked by the first metric.
    const METRIC_NAMES: [&'static str; 2];

    /// Returns one trial for each split.
    fn run_trials(&self, method: &Method) -> Result<Vec<Trial>>;

    fn evaluate_baselines(&self) -> Result<Vec<MethodResult>>;
}

#[derive(Clone, Copy)]
pub struct TestScores {
    /// In the order of [`EvaluationTask::METRIC_NAMES`].
    pub metrics: [f64; 2],
    /// ROC AUC and average precision, with two classes.
    pub binary: Option<[f64; 2]>,
}

impl From<[f64; 2]> for TestScores {
    fn from(metrics: [f64; 2]) -> Self {
        Self { metrics, binary: None }
    }
}

/// The result of one configuration of a method on one split.
pub struct Trial {
    pub test_scores: TestScores,
    /// The first metric on the validation set, if it was computed.
    pub val_score: Option<f64>,
    pub training_seconds: f64,
    /// Read only from the first split's trial. `None` unless details were requested.
    pub(super) diagnostics: Option<Diagnostics>,
}

/// Returns the result of `operation`, and its duration in seconds.
pub fn measure_duration<T>(operation: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((operation()?, start.elapsed().as_secs_f64()))
}
