//! The task of a comparison with labels.

use hopvec_core::{Attributes, Matrix, Report, Result};
use hopvec_models::labels::{LabelScores, NodeLabels, NodeSplit, SplitSource};
use hopvec_models::preprocess::{FeatureReducer, FeatureScaler};
use hopvec_models::{Dataset, FitResult, methods::Method};

use super::results::{Diagnostics, MethodResult};
use super::task::{EvaluationTask, TaskContext, TestScores, Trial, measure_duration};
use crate::classify::evaluate_classifier;

/// The feature baseline reduces the features to at most this many dimensions.
const MAX_FEATURE_DIMENSIONS: usize = 512;
const LEARNING_CURVE_FRACTIONS: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];

pub struct NodeClassificationTask<'a> {
    context: TaskContext<'a>,
    labels: &'a Attributes,
    node_labels: NodeLabels,
    /// The same splits as in `evaluate_nodes`.
    splits: Vec<NodeSplit>,
}

impl<'a> NodeClassificationTask<'a> {
    pub fn new(
        context: TaskContext<'a>,
        labels: &'a Attributes,
        table: Option<&Attributes>,
        report: &mut Report,
    ) -> Result<Self> {
        let TaskContext { graph, options, seed, .. } = context;
        options.check_for_labels()?;
        let (node_labels, label_report) = NodeLabels::new(graph.names(), labels)?;
        report.append(label_report);
        node_labels.report_protocol(report);
        let generate_split = |repeat| node_labels.split_randomly(options.train, seed.child(repeat));
        let splits = match table {
            Some(table) => vec![node_labels.resolve_split(graph.names(), table, report)?],
            None => (0..options.repeats as u64).map(generate_split).collect(),
        };
        splits[0].check_test_nodes()?;
        Ok(Self { context, labels, node_labels, splits })
    }

    fn score_vectors(&self, vectors: &Matrix, split: &NodeSplit) -> Result<LabelScores> {
        let progress = self.context.progress;
        progress.begin("fitting", self.node_labels.labels.column_count() as u64, "labels");
        evaluate_classifier(vectors, &self.node_labels, split, progress)
    }

    fn run_supervised_trial(&self, method: &Method, split: &NodeSplit) -> Result<Trial> {
        let TaskContext { graph, collect_diagnostics, progress, .. } = self.context;
        let split = SplitSource::Nodes(&hold_out_validation(split));
        let dataset = Dataset { labels: Some(self.labels), split, ..graph.into() };
        let (FitResult { scores, losses, .. }, training_seconds) =
            measure_duration(|| method.fit_dataset(dataset, None, progress))?;
        let test_scores = select_metrics(scores.expect("the test set is not empty"));
        let diagnostics =
            collect_diagnostics.then(|| Diagnostics { curve: Vec::new(), losses, embedding: None });
        Ok(Trial { test_scores, val_score: None, training_seconds, diagnostics })
    }
}

impl EvaluationTask for NodeClassificationTask<'_> {
    const METRIC_NAMES: [&'static str; 2] = ["micro_f1", "macro_f1"];

    fn run_trials(&self, method: &Method) -> Result<Vec<Trial>> {
        let TaskContext { graph, options, collect_diagnostics, seed, progress } = self.context;
        if method.info().is_supervised {
            let run_trial = |split| self.run_supervised_trial(method, split);
            return self.splits.iter().map(run_trial).collect();
        }
        // An unsupervised method does not depend on the split, so it is fitted once.
        let (FitResult { embedding, losses, .. }, training_seconds) =
            measure_duration(|| method.fit(graph, progress))?;
        let score = |split: &NodeSplit| self.score_vectors(embedding.vectors(), split);
        let run_trial = |split| {
            let NodeSplit { train, val, .. } = hold_out_validation(split);
            let mut val_score = None;
            if options.search && matches!(method, Method::Node2Vec(_)) && !val.is_empty() {
                val_score = Some(score(&NodeSplit { train, val: Vec::new(), test: val })?.micro_f1);
            }
            let test_scores = select_metrics(score(split)?);
            Ok(Trial { test_scores, val_score, training_seconds, diagnostics: None })
        };
        let mut trials = self.splits.iter().map(run_trial).collect::<Result<Vec<_>>>()?;
        if collect_diagnostics {
            let compute_point = |&fraction: &f64| {
                let split = self.node_labels.split_randomly(fraction, seed.child(0));
                Ok([fraction, score(&split)?.micro_f1])
            };
            let curve =
                LEARNING_CURVE_FRACTIONS.iter().map(compute_point).collect::<Result<_>>()?;
            trials[0].diagnostics = Some(Diagnostics { curve, losses, embedding: Some(embedding) });
        }
        Ok(trials)
    }

    fn evaluate_baselines(&self) -> Result<Vec<MethodResult>> {
        let Self { context: TaskContext { graph, seed, progress, .. }, node_labels, .. } = self;
        let evaluate = |name, score: &dyn Fn(&NodeSplit) -> Result<LabelScores>| -> Result<_> {
            let scores = self.splits.iter().map(|split| score(split).map(select_metrics));
            Ok(MethodResult::from_scores(name, &scores.collect::<Result<Vec<_>>>()?, "baseline"))
        };
        let undirected_graph = graph.undirected();
        let get_neighbors = |node| undirected_graph.neighbors(node).iter().copied();
        let score_majority = |split: &_| Ok(node_labels.score_majority_vote(split, |_| []));
        let score_vote = |split: &_| Ok(node_labels.score_majority_vote(split, get_neighbors));
        let mut baselines = vec![evaluate("commonest labels", &score_majority)?];
        baselines.push(evaluate("neighbours' vote", &score_vote)?);
        if let Some(scaler) = FeatureScaler::fit(graph)
            && let Some(features) = scaler.transform(graph, &mut Report::default())
        {
            let rank = MAX_FEATURE_DIMENSIONS;
            let (_, reduced) =
                FeatureReducer::fit_transform(&features, rank, None, *seed, progress)?;
            let vectors = reduced.into_matrix();
            let score_features = |split: &_| self.score_vectors(&vectors, split);
            baselines.push(evaluate("features alone", &score_features)?);
        }
        Ok(baselines)
    }
}

fn select_metrics(scores: LabelScores) -> TestScores {
    TestScores {
        metrics: [scores.micro_f1, scores.macro_f1],
        binary: scores.roc_auc.zip(scores.average_precision).map(Into::into),
    }
}

/// Moves the last fifth of the training nodes to the validation set, if that is empty.
fn hold_out_validation(split @ NodeSplit { train, val, test }: &NodeSplit) -> NodeSplit {
    if !val.is_empty() {
        return split.clone();
    }
    let (train, val) = train.split_at(train.len() - train.len() / 5);
    NodeSplit { train: train.to_vec(), val: val.to_vec(), test: test.clone() }
}
