//! The node features: reduced to dense columns, and as a linear model of their own.

use std::borrow::Cow;

use hopvec_core::{NodeId, Progress, Report, Result, SparseMatrix, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::{AlignedMatrix, DataMatrix};

use super::linear::{LinearModel, MAX_TRAINING_ROWS};
use super::targets::Targets;
use crate::labels::{LabelScores, NodeLabels, NodeSplit};
use crate::nn::cross_entropy::compute_probabilities;
use crate::persist::persist;
use crate::preprocess::{FeatureKind, FeatureReducer, FeatureScaler, Features};

/// Wider features are reduced to this many columns.
const MAX_WIDTH: usize = 128;
/// In a smaller graph, they are reduced to twice as many.
const MAX_DOUBLE_WIDTH_NODE_COUNT: usize = 100_000;
const ROWS_PER_CHUNK: usize = 1 << 16;

pub struct FeatureModel {
    scaler: FeatureScaler,
    reducer: Option<FeatureReducer>,
    linear: LinearModel,
}

persist!(FeatureModel { scaler: "scaler", reducer: "reducer", linear: "linear" });

/// Each has a row for every node.
pub struct FeatureOutputs {
    pub dense: AlignedMatrix,
    /// Of the linear model.
    pub logits: AlignedMatrix,
}

impl FeatureModel {
    /// Returns `None` if the graph has no features that vary.
    pub fn fit(
        graph: &Graph,
        targets: &Targets,
        seed: Seed,
        report: &mut Report,
        progress: &Progress,
    ) -> Result<Option<(Self, FeatureOutputs)>> {
        let Some(scaler) = FeatureScaler::fit(graph) else { return Ok(None) };
        let Some(features) = scaler.transform(graph, report) else { return Ok(None) };
        let width = if graph.node_count() <= MAX_DOUBLE_WIDTH_NODE_COUNT {
            2 * MAX_WIDTH
        } else {
            MAX_WIDTH
        };
        let reduce = || FeatureReducer::fit_transform(&features, width, None, seed, progress);
        let (reducer, reduced) =
            (features.values.column_count() > MAX_WIDTH).then(reduce).transpose()?.unzip();
        progress.begin("fitting the features alone", None, "steps");
        let values = convert_values(&features, reducer.as_ref());
        let nodes = targets.sample_training_nodes(MAX_TRAINING_ROWS);
        let [train, val] = [&nodes, &targets.val].map(|nodes| select_rows(&values, nodes));
        let linear = LinearModel::fit(train.view(), &nodes, val.view(), targets, progress)?;
        let model = Self { scaler, reducer, linear };
        let outputs = model.compute_outputs(&values, reduced, targets)?;
        Ok(Some((model, outputs)))
    }

    pub fn transform(&self, graph: &Graph, targets: &Targets) -> Result<Option<FeatureOutputs>> {
        let Some(features) = self.scaler.transform(graph, &mut Report::default()) else {
            return Ok(None);
        };
        let reduced = self.reducer.as_ref().map(|reducer| reducer.transform(&features));
        self.compute_outputs(&convert_values(&features, self.reducer.as_ref()), reduced, targets)
            .map(Some)
    }

    fn compute_outputs(
        &self,
        values: &SparseMatrix,
        reduced: Option<AlignedMatrix>,
        targets: &Targets,
    ) -> Result<FeatureOutputs> {
        let shape = (values.column_count(), targets.class_count());
        let logits =
            map_chunks(&Vec::from_iter(0..values.row_count() as NodeId), shape.1, |nodes| {
                self.linear.predict(select_rows(values, nodes).view(), shape)
            })?;
        Ok(FeatureOutputs {
            dense: reduced.unwrap_or_else(|| AlignedMatrix::from_sparse(values)),
            logits,
        })
    }
}

/// Counts become unit rows of TF-IDF if there is a `reducer`, and logarithms otherwise.
fn convert_values<'a>(
    features: &'a Features,
    reducer: Option<&FeatureReducer>,
) -> Cow<'a, SparseMatrix> {
    match (reducer, features.kind) {
        (Some(reducer), _) => reducer.weight(features),
        (None, FeatureKind::Counts) => {
            Cow::Owned(features.values.map_values(|_, _, count| count.ln_1p()))
        }
        (None, FeatureKind::Continuous) => Cow::Borrowed(&features.values),
    }
}

fn select_rows(values: &SparseMatrix, nodes: &[NodeId]) -> DataMatrix {
    DataMatrix::new(&SparseMatrix::from_rows(nodes.len(), values.column_count(), true, |row| {
        values.row(nodes[row as usize])
    }))
}

/// Stacks the results of `predict` for chunks of `nodes`, which bounds the memory of its inputs.
pub fn map_chunks(
    nodes: &[NodeId],
    width: usize,
    predict: impl Fn(&[NodeId]) -> Result<AlignedMatrix>,
) -> Result<AlignedMatrix> {
    let mut result = AlignedMatrix::zeros(nodes.len(), width);
    let chunk_length = ROWS_PER_CHUNK * result.stride();
    for (nodes, values) in
        nodes.chunks(ROWS_PER_CHUNK).zip(result.values_mut().chunks_mut(chunk_length))
    {
        values.copy_from_slice(predict(nodes)?.values());
    }
    Ok(result)
}

/// The baseline of a linear model of the features. `None` if the graph has none.
pub fn score_feature_baseline(
    graph: &Graph,
    labels: &NodeLabels,
    split: &NodeSplit,
    progress: &Progress,
) -> Result<Option<LabelScores>> {
    let (mut parts, seed) = (split.clone(), Seed::new(Some(0)));
    Targets::hold_out_validation(labels, &mut parts, seed);
    let Ok(classes) = Targets::list_classes(labels, &parts) else { return Ok(None) };
    let targets = Targets::new(&labels.labels, &parts, classes, labels.is_multilabel);
    let fitted = FeatureModel::fit(graph, &targets, seed, &mut Report::default(), progress)?;
    Ok(fitted.map(|(_, outputs)| score_logits(&outputs.logits, &targets, labels, split)))
}

pub fn score_logits(
    logits: &AlignedMatrix,
    targets: &Targets,
    labels: &NodeLabels,
    split: &NodeSplit,
) -> LabelScores {
    let probabilities = compute_probabilities(logits, targets.labels.is_multilabel);
    labels.score_distribution(&targets.expand_classes(&probabilities, labels.classes.len()), split)
}
