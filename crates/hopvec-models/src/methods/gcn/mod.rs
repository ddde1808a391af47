//! GCN (Kipf and Welling 2017): semi-supervised node classification by graph convolutions.

mod model;
mod options;
mod training;

use hopvec_core::{
    Attributes, Embedding, NodeId, Progress, Report, Result, format_count, format_thousands,
    random::Seed,
};
use hopvec_graph::Graph;
use hopvec_linalg::DataMatrix;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::classifier::score_feature_baseline;
use crate::delta::GraphDelta;
use crate::estimator::{Dataset, Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::labels::{LabelScores, NodeLabels, NodeSplit, Predictions, SplitSource};
use crate::nn::{Losses, NetworkState};
use crate::persist::persist;
use crate::postprocess::clear_uninformed_nodes;
use crate::preprocess::{AdjacencyNormalizer, InputEncoder, Inputs, normalize_row_sums};
use model::GcnModel;
pub use options::GcnOptions;

/// The output of [`gcn`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GcnResult {
    /// For every node.
    pub predictions: Predictions,
    /// On the test set, if there is one.
    pub scores: Option<LabelScores>,
    /// The last hidden layer, or the output if there is none.
    pub embedding: Embedding,
    pub losses: Losses,
}

/// Uses the graph's [features](Graph::set_features), if it has any. `split` assigns nodes to `train`,
/// `val` or `test`; without it, the labeled nodes are split at random.
pub fn gcn(
    graph: &Graph,
    labels: &Attributes,
    split: Option<&Attributes>,
    options: &GcnOptions,
    progress: &Progress,
) -> Result<(GcnResult, Report)> {
    options.check().and(hopvec_linalg::simd::resolve_level())?;
    let (graph, mut report) = graph.exclude_labels(labels)?;
    let data = Dataset { labels: Some(labels), split: split.into(), ..(&*graph).into() };
    let FitResult { embedding, report: training_report, losses, predictions, scores, .. } =
        options.fit(&FitContext { data, keep_state: false, progress })?.0;
    report.append(training_report);
    let embedding = clear_uninformed_nodes(embedding, &graph, GcnOptions::INFO.features)?;
    Ok((
        GcnResult { predictions: predictions.unwrap_or_default(), scores, embedding, losses },
        report,
    ))
}

pub struct FittedGcn {
    encoder: InputEncoder,
    normalizer: AdjacencyNormalizer,
    network: NetworkState,
    /// Fine-tuning must not see the validation or test labels.
    train_nodes: Vec<NodeId>,
    /// `None` in format version 1.
    val_nodes: Option<Vec<NodeId>>,
    test_nodes: Option<Vec<NodeId>>,
}

persist!(FittedGcn {
    encoder: "features",
    normalizer: "adjacency",
    network: "gcn",
    train_nodes: "gcn.train",
    val_nodes: "gcn.val",
    test_nodes: "gcn.test",
});

impl Estimator for GcnOptions {
    type Fitted = FittedGcn;

    const INFO: MethodInfo = MethodInfo { is_supervised: true, ..MethodInfo::GNN };

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data, progress, .. } = *context;
        let (mut labels, mut report) = data.match_labels()?;
        let split = match data.split {
            SplitSource::Random => self.split_randomly(labels.nodes.clone()),
            SplitSource::Table(table) => {
                labels.resolve_split(data.graph.names(), table, &mut report)?
            }
            SplitSource::Nodes(split) => split.clone(),
        };
        labels.infer_multilabel(&split);
        let train_with = |encoder| {
            let NodeSplit { train, val, test } = split.clone();
            let (normalizer, network) = Default::default();
            let mut fitted = FittedGcn {
                encoder,
                normalizer,
                network,
                train_nodes: train,
                val_nodes: Some(val),
                test_nodes: Some(test),
            };
            let (result, val_error) =
                self.train(&mut fitted, data.graph, &labels, &split, None, progress)?;
            Result::Ok((result, fitted, val_error))
        };
        let (mut result, mut fitted, val_error) = train_with(InputEncoder::fit(data.graph))?;
        // Features that say little about the edges may still determine the labels, and IDs then overfit.
        if fitted.encoder.appends_ids == Some(true) && !split.val.is_empty() {
            let without_ids = train_with(fitted.encoder.without_ids())?;
            if without_ids.2 <= val_error {
                (result, fitted, _) = without_ids;
            }
        }
        report.append(result.report);
        if let Some(scores) = result.scores.take() {
            let baseline = score_feature_baseline(data.graph, &labels, &split, progress)?;
            let scores = result.scores.insert(scores.with_feature_baseline(baseline));
            scores.describe(split.test.len(), "test node", &mut report);
            labels.report_protocol(&mut report);
        }
        result.report = report;
        Ok((result, Some(fitted)))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data, delta, progress } = *context;
        let parts =
            [Some(&mut fitted.train_nodes), fitted.val_nodes.as_mut(), fitted.test_nodes.as_mut()];
        for nodes in parts.into_iter().flatten() {
            *nodes = nodes.iter().filter_map(|&old| delta.find_new_id(old)).collect();
        }
        let mut labels = data.match_labels()?.0;
        let split = NodeSplit { train: fitted.train_nodes.clone(), ..Default::default() };
        // Format version 1 has no validation nodes, and decided from all labels.
        if let Some(val) = fitted.val_nodes.clone() {
            labels.infer_multilabel(&NodeSplit { val, ..split.clone() });
        }
        Ok(self.train(fitted, data.graph, &labels, &split, Some(delta), progress)?.0)
    }
}

impl GcnOptions {
    fn split_randomly(&self, mut train: Vec<NodeId>) -> NodeSplit {
        train.shuffle(&mut Seed::new(self.seed).named("parts").rng());
        let count = train.len();
        let to_index = |fraction: f64| ((fraction * count as f64).round() as usize).clamp(1, count);
        let test = train.split_off(to_index(self.train + self.val));
        let val = train.split_off(to_index(self.train));
        NodeSplit { train, val, test }
    }

    /// With a `delta`, fine-tunes the network in `fitted`. Also returns the validation error.
    fn train(
        &self,
        fitted: &mut FittedGcn,
        graph: &Graph,
        labels: &NodeLabels,
        split: &NodeSplit,
        delta: Option<&GraphDelta>,
        progress: &Progress,
    ) -> Result<(FitResult, f64)> {
        let mut report = Report::default();
        let Inputs { values, first_id_column } =
            fitted
                .encoder
                .transform_balanced(graph, &mut report, |counts| normalize_row_sums(&counts));
        let inputs = DataMatrix::new(&values);
        drop(values);
        let adjacency = fitted.normalizer.normalize(graph, delta.map(|delta| delta.old_graph))?;
        let seed = Seed::new(self.seed).named("start");
        let mut model = GcnModel::new(&inputs, &adjacency, labels, self, seed)?;
        if delta.is_some() {
            model.network.load_state(&fitted.network, delta.zip(first_id_column))?;
        }
        let (best_epoch, losses) = training::run_epochs(&mut model, split, self, delta, progress)?;
        fitted.network = model.network.copy_state();
        report.add_line(format!(
            "trained on {} for {}, and kept epoch {}",
            format_count(split.train.len(), "node"),
            format_count(losses.epochs(), "epoch"),
            format_thousands(best_epoch)
        ));

        let val_error = model.evaluate(&split.val);
        losses.check_divergence(
            losses.sum_terms(0),
            model.network.output().values(),
            self.learning_rate,
        )?;
        let distribution = model.compute_probabilities();
        let scores =
            (!split.test.is_empty()).then(|| labels.score_distribution(&distribution, split));
        let [val, test] =
            [&fitted.val_nodes, &fitted.test_nodes].map(|nodes| nodes.clone().unwrap_or_default());
        let predictions = Some(Predictions {
            split: Some(NodeSplit { train: split.train.clone(), val, test }),
            ..Predictions::new(distribution, graph.nodes().into_par_iter(), labels.is_multilabel)
        });
        let layers = &model.network.layers;
        let hidden = layers[layers.len().saturating_sub(2)].output.to_matrix(0..graph.node_count());
        Ok((
            FitResult { losses, predictions, scores, ..FitResult::new(graph, hidden, report)? },
            val_error,
        ))
    }
}
