//! Evaluation of several methods and baselines on the same splits of one graph.

mod link_prediction;
mod node_classification;
mod options;
mod results;
mod task;

use std::borrow::Cow;

use hopvec_core::{Attributes, Error, Progress, Report, Result, random::Seed};
use hopvec_graph::Graph;
use hopvec_models::methods::Method;
use itertools::Itertools;

use link_prediction::LinkPredictionTask;
use node_classification::NodeClassificationTask;
pub use options::CompareOptions;
use results::Diagnostics;
pub use results::{Comparison, Details, MethodDetails, MethodResult};
use task::{EvaluationTask, TaskContext};

/// Evaluates node classification if there are `labels`, and link prediction otherwise. A method that
/// fails gets a row with its error message.
///
/// With `labels`, `options.split` does not apply and must have its defaults.
pub fn compare(
    graph: &Graph,
    labels: Option<&Attributes>,
    options: &CompareOptions,
    progress: &Progress,
) -> Result<(Comparison, Report)> {
    let ((comparison, _), report) = run_comparison(graph, labels, None, options, false, progress)?;
    Ok((comparison, report))
}

/// Like [`compare`], but also returns the curves, losses and vectors for an HTML report.
pub fn compare_in_detail(
    graph: &Graph,
    labels: Option<&Attributes>,
    options: &CompareOptions,
    progress: &Progress,
) -> Result<((Comparison, Details), Report)> {
    run_comparison(graph, labels, None, options, true, progress)
}

/// The general form of [`compare`]. `split` assigns the labeled nodes to `train`, `val` or `test`, in place
/// of random splits. The details are empty unless `collect_diagnostics` is set.
pub fn run_comparison(
    graph: &Graph,
    labels: Option<&Attributes>,
    split: Option<&Attributes>,
    options: &CompareOptions,
    collect_diagnostics: bool,
    progress: &Progress,
) -> Result<((Comparison, Details), Report)> {
    options.check()?;
    split.map_or(Ok(()), |_| options.check_for_split(labels.is_some()))?;
    let (checked, mut report) = labels
        .map(|labels| graph.exclude_labels(labels))
        .transpose()?
        .unwrap_or((Cow::Borrowed(graph), Report::default()));
    let graph = &*checked;
    let methods = options.select_methods(graph, labels.is_some(), &mut report)?;
    let seed = Seed::new(options.seed);
    let context = TaskContext { graph, options, collect_diagnostics, seed, progress };
    let result = if let Some(labels) = labels {
        let task = NodeClassificationTask::new(context, labels, split, &mut report)?;
        run_task(&task, &methods, options, progress)
    } else {
        run_task(&LinkPredictionTask::new(context, &mut report)?, &methods, options, progress)
    };
    progress.set_task(String::new());
    Ok((result?, report))
}

fn run_task<T: EvaluationTask>(
    task: &T,
    methods: &[Method],
    options: &CompareOptions,
    progress: &Progress,
) -> Result<(Comparison, Details)> {
    let mut comparison = Comparison { measures: T::METRIC_NAMES, contestants: Vec::new() };
    let mut details = Details { methods: Vec::new(), best: None, options: options.clone() };
    for (index, method) in methods.iter().enumerate() {
        let name = method.name();
        progress.set_task(format!("{name}, {} of {}", index + 1, methods.len()));
        let (result, diagnostics) = match evaluate_method(task, method, options) {
            Ok(evaluation) => evaluation,
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                // No front end applies a spelling to the note, so it cannot hold option markup.
                let note = format!("failed: {error}");
                (MethodResult::from_scores(name, &[], &note), None)
            }
        };
        comparison.insert_result(result);
        if let Some(diagnostics) = diagnostics {
            details.insert_method(name, diagnostics, &comparison);
        }
    }
    progress.set_task("baselines".into());
    task.evaluate_baselines()?.into_iter().for_each(|result| comparison.insert_result(result));
    Ok((comparison, details))
}

/// Runs every configuration of `method`, and selects the one with the highest validation score.
///
/// Each split selects separately, because one split's validation data is test data in another.
fn evaluate_method(
    task: &impl EvaluationTask,
    method: &Method,
    options: &CompareOptions,
) -> Result<(MethodResult, Option<Diagnostics>)> {
    let configurations = options.list_configurations(method);
    // Indexed by configuration, then by split.
    let run_trials = |(method, _flags): &(Method, String)| task.run_trials(method);
    let mut trials = configurations.iter().map(run_trials).collect::<Result<Vec<_>>>()?;
    let split_count = trials[0].len();
    let select_configuration = |split: usize| {
        let val_scores = trials.iter().map(|row| row[split].val_score.unwrap_or(0.0));
        // Unlike `position_max_by`, this resolves a tie to the first configuration.
        val_scores.position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0)
    };
    let selected = (0..split_count).map(select_configuration).collect_vec();

    let test_scores =
        (0..split_count).map(|split| trials[selected[split]][split].test_scores).collect_vec();
    let total_seconds: f64 = trials.iter().flatten().map(|trial| trial.training_seconds).sum();
    let note = selected.iter().unique().map(|&index| &configurations[index].1).join("; ");
    let mut result = MethodResult::from_scores(method.name(), &test_scores, &note);
    result.seconds = Some(total_seconds / split_count as f64);
    Ok((result, trials[selected[0]][0].diagnostics.take()))
}

#[cfg(test)]
mod tests {
    use super::task::Trial;
    use super::*;

    /// node2vec has its best validation score and its worst test score at q = 4. GCN is cancelled,
    /// and other methods fail.
    struct StubTask;

    impl EvaluationTask for StubTask {
        const METRIC_NAMES: [&'static str; 2] = ["a", "b"];

        fn run_trials(&self, method: &Method) -> Result<Vec<Trial>> {
            match method {
                Method::Node2Vec(options) => Ok(vec![Trial {
                    test_scores: [1.0 / options.bias.q; 2].into(),
                    val_score: Some(options.bias.q),
                    training_seconds: 2.0,
                    diagnostics: None,
                }]),
                Method::Gcn(_) => Err(Error::Cancelled),
                _ => Err(Error::option("num_walks", "is invalid")),
            }
        }

        fn evaluate_baselines(&self) -> Result<Vec<MethodResult>> {
            Ok(Vec::new())
        }
    }

    fn run_stub_task(names: &[&str]) -> Result<Vec<MethodResult>> {
        let methods = names.iter().map(|name| Method::from_name(name).unwrap()).collect_vec();
        let options = CompareOptions { search: true, ..Default::default() };
        Ok(run_task(&StubTask, &methods, &options, &Progress::default())?.0.contestants)
    }

    #[test]
    fn search_selects_by_validation_score() {
        let result = &run_stub_task(&["node2vec"]).unwrap()[0];
        assert_eq!(result.scores.unwrap()[0].mean, 0.25);
        assert_eq!(result.seconds, Some(18.0));
        assert_eq!(result.note, "--p 1 --q 4");
    }

    #[test]
    fn failed_method_is_listed_last_with_its_error() {
        let results = run_stub_task(&["line", "node2vec"]).unwrap();
        assert!(results[0].scores.is_some());
        assert_eq!(results[1].scores, None);
        assert_eq!(results[1].note, "failed: --num-walks is invalid");
    }

    #[test]
    fn cancellation_aborts_the_comparison() {
        assert!(matches!(run_stub_task(&["gcn"]), Err(Error::Cancelled)));
    }
}
