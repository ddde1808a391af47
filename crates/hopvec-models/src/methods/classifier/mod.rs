//! Node classification from the graph, the features and the known labels, by an ensemble.
//!
//! No one model suits every graph: smoothing wins with few labels and similar neighbors, trees with
//! tabular features, and a deep network where neighbors differ. Validation data sets their weights.

mod ensemble;
mod features;
mod inputs;
mod linear;
mod network;
mod stacking;
mod structure;
mod targets;
mod trees;

use std::sync::Arc;

use hopvec_core::{Matrix, NodeId, Report, Result, memory::check_available, options, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::{AlignedMatrix, dense::normalize_rows};
use rayon::prelude::*;

use super::gcn::{FittedGcn, GcnOptions};
use super::propagate::{FittedPropagate, PropagateOptions};
use crate::estimator::{
    Dataset, Estimator, FeatureUse, FitContext, FitResult, MethodInfo, UpdateContext,
};
use crate::labels::{NodeSplit, Predictions, SplitSource};
use crate::nn::cross_entropy::compute_probabilities;
use crate::persist::{invalid_parameter, persist};
use ensemble::{Ensemble, EnsembleInputs, convert_to_logits};
pub use features::score_feature_baseline;
use features::{FeatureModel, score_logits};
use inputs::{Inputs, Neighborhood, Sources};
use targets::Targets;

/// With more training nodes, GCN adds nothing to the other models.
const MAX_GCN_TRAINING_COUNT: usize = 1500;
const GCN_EPOCH_COUNT: usize = 200;
const MAX_GCN_NODE_COUNT: usize = 200_000;

options! {
    /// The options of the node classifier.
    pub struct ClassifierOptions {
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
}

pub struct FittedClassifier {
    vectors: FittedPropagate,
    features: Option<FeatureModel>,
    gcn: Option<FittedGcn>,
    scalings: Vec<Arc<Matrix>>,
    ensemble: Ensemble,
    step_count: f64,
    weight_unit: f64,
    classes: Vec<u32>,
    is_multilabel: bool,
    /// Whether the validation labels are inputs of the final predictions.
    uses_val_labels: bool,
    train: Vec<NodeId>,
    val: Vec<NodeId>,
    test: Vec<NodeId>,
}

persist!(FittedClassifier {
    vectors: "vectors",
    features: "features",
    gcn: "gcn",
    scalings: "scalings",
    ensemble: "ensemble",
    step_count: "step_count",
    weight_unit: "weight_unit",
    classes: "classes",
    is_multilabel: "is_multilabel",
    uses_val_labels: "uses_val_labels",
    train: "train",
    val: "val",
    test: "test",
});

impl Estimator for ClassifierOptions {
    type Fitted = FittedClassifier;

    const INFO: MethodInfo = MethodInfo {
        features: FeatureUse::Optional,
        is_supervised: true,
        is_neural: true,
        supports_fine_tuning: false,
    };

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data: data @ Dataset { graph, .. }, progress, .. } = *context;
        let (mut labels, mut report) = data.match_labels()?;
        let mut split = match data.split {
            SplitSource::Random => NodeSplit { train: labels.nodes.clone(), ..Default::default() },
            SplitSource::Table(table) => labels.resolve_split(graph.names(), table, &mut report)?,
            SplitSource::Nodes(split) => split.clone(),
        };
        let (seed, uses_val_labels) = (Seed::new(self.seed), split.val.is_empty());
        Targets::hold_out_validation(&labels, &mut split, seed.named("parts"));
        labels.infer_multilabel(&split);
        let is_multilabel = labels.is_multilabel;
        let targets = Targets::new(
            &labels.labels,
            &split,
            Targets::list_classes(&labels, &split)?,
            is_multilabel,
        );
        let floats_per_node =
            12 * labels.classes.len().max(16) + if graph.features().is_some() { 900 } else { 300 };
        check_available(
            (4 * floats_per_node * graph.node_count()) as u64,
            "use a subgraph, or fewer labels",
        )?;
        targets.report_sizes(&labels.classes, &mut report);

        let neighborhood = Neighborhood::new(graph);
        let (vectors, fitted_vectors) =
            self.compute_vectors(&neighborhood.undirected, context, &mut report)?;
        let (features, outputs) =
            FeatureModel::fit(graph, &targets, seed, &mut report, progress)?.unzip();
        let (dense, feature_logits) =
            outputs.map(|outputs| (outputs.dense, outputs.logits)).unzip();
        let (gcn, gcn_logits) = self.fit_gcn(context, &targets)?.unzip();
        let embedding = vectors.to_matrix(0..graph.node_count());
        let (step_count, weight_unit) =
            (neighborhood.choose_step_count(), graph.compute_mean_weight());
        let mut inputs = Inputs::new(
            &neighborhood,
            Sources { features: dense, vectors, step_count, weight_unit },
            Vec::new(),
            progress,
        )?;
        inputs.set_labels(&neighborhood, &targets, &targets.train)?;
        let mut ensemble_inputs = EnsembleInputs {
            neighborhood: &neighborhood,
            inputs,
            targets: &targets,
            known: &targets.train,
            feature_logits,
            gcn_logits,
            step_count,
        };
        let (ensemble, mut logits) = Ensemble::fit(&ensemble_inputs, seed, &mut report, progress)?;

        let score = |logits: &AlignedMatrix, nodes: &[NodeId], ensemble_inputs: &EnsembleInputs| {
            let part =
                NodeSplit { train: split.train.clone(), val: Vec::new(), test: nodes.into() };
            let baseline = ensemble_inputs
                .feature_logits
                .as_ref()
                .map(|logits| score_logits(logits, &targets, &labels, &part));
            score_logits(logits, &targets, &labels, &part).with_feature_baseline(baseline)
        };
        let val_scores =
            (!split.val.is_empty()).then(|| score(&logits, &split.val, &ensemble_inputs));
        if let Some(scores) = val_scores.as_ref().filter(|_| split.test.is_empty()) {
            scores.describe(split.val.len(), "validation node", &mut report);
        }
        if uses_val_labels {
            ensemble_inputs.known = &targets.labels.nodes;
            ensemble_inputs.inputs.set_labels(&neighborhood, &targets, ensemble_inputs.known)?;
            logits = ensemble.predict(&ensemble_inputs, progress)?;
        }
        let scores =
            (!split.test.is_empty()).then(|| score(&logits, &split.test, &ensemble_inputs));
        scores
            .iter()
            .for_each(|scores| scores.describe(split.test.len(), "test node", &mut report));
        labels.report_protocol(&mut report);

        let predictions =
            Some(build_predictions(&logits, &targets, labels.classes.len(), split.clone()));
        let fitted = FittedClassifier {
            vectors: fitted_vectors,
            features,
            gcn,
            scalings: ensemble_inputs.inputs.scalings,
            ensemble,
            step_count: step_count as f64,
            weight_unit,
            classes: targets.classes.clone(),
            is_multilabel,
            uses_val_labels,
            train: split.train,
            val: split.val,
            test: split.test,
        };
        Ok((
            FitResult {
                predictions,
                scores,
                val_scores,
                ..FitResult::new(graph, embedding, report)?
            },
            Some(fitted),
        ))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data: data @ Dataset { graph, .. }, delta, progress } = *context;
        for nodes in [&mut fitted.train, &mut fitted.val, &mut fitted.test] {
            *nodes = nodes.iter().filter_map(|&old| delta.find_new_id(old)).collect();
        }
        let split = NodeSplit {
            train: fitted.train.clone(),
            val: fitted.val.clone(),
            test: fitted.test.clone(),
        };
        let labels =
            data.labels.ok_or_else(|| invalid_parameter("labels"))?.for_nodes(graph.names());
        let label_count = labels.columns().len();
        if fitted.classes.is_empty()
            || fitted.classes.iter().any(|&label| label as usize >= label_count)
        {
            return Err(invalid_parameter("classes"));
        }
        let targets =
            Targets::new(labels.values(), &split, fitted.classes.clone(), fitted.is_multilabel);
        let neighborhood = Neighborhood::new(graph);
        let vectors = fitted.vectors.update_rows(&neighborhood.undirected, context)?;
        let outputs = fitted
            .features
            .as_ref()
            .map(|model| model.transform(graph, &targets))
            .transpose()?
            .flatten();
        let (features, feature_logits) =
            outputs.map(|outputs| (outputs.dense, outputs.logits)).unzip();
        let update_gcn = |gcn| {
            let data = Dataset { labels: Some(&targets.to_attributes(graph)?), ..data };
            self.configure_gcn()
                .update(gcn, &UpdateContext { data, ..*context })
                .map(|result| extract_logits(result, &targets))
        };
        let gcn_logits = fitted.gcn.as_mut().map(update_gcn).transpose()?;
        let (embedding, step_count) =
            (vectors.to_matrix(0..graph.node_count()), (fitted.step_count as usize).min(100));
        let sources = Sources { features, vectors, step_count, weight_unit: fitted.weight_unit };
        let mut inputs = Inputs::new(&neighborhood, sources, fitted.scalings.clone(), progress)?;
        let known = if fitted.uses_val_labels { &targets.labels.nodes } else { &targets.train };
        inputs.set_labels(&neighborhood, &targets, known)?;
        let ensemble_inputs = EnsembleInputs {
            neighborhood: &neighborhood,
            inputs,
            targets: &targets,
            known,
            feature_logits,
            gcn_logits,
            step_count,
        };
        let logits = fitted.ensemble.predict(&ensemble_inputs, progress)?;
        let predictions = Some(build_predictions(&logits, &targets, label_count, split));
        Ok(FitResult { predictions, ..FitResult::new(graph, embedding, Report::default())? })
    }
}

impl ClassifierOptions {
    fn compute_vectors(
        &self,
        undirected: &Graph,
        context: &FitContext,
        report: &mut Report,
    ) -> Result<(AlignedMatrix, FittedPropagate)> {
        if let Some(embedding) = context.data.vectors {
            let (vectors, matching_report) = embedding.for_nodes(undirected.names())?;
            report.append(matching_report);
            let rows = normalize_rows(&vectors);
            return Ok((AlignedMatrix::from_matrix(&rows), FittedPropagate::from_unit_rows(rows)));
        }
        // Beside features, fewer dimensions suffice.
        let dimensions = if context.data.graph.features().is_some() { 64 } else { 128 };
        let options = PropagateOptions { dimensions, seed: self.seed, ..Default::default() };
        let context = FitContext { keep_state: true, ..*context };
        let (rows, fitted) =
            options.fit_rows(undirected, dimensions, &context, &mut Report::default())?;
        Ok((rows, fitted.expect("the state was requested")))
    }

    fn configure_gcn(&self) -> GcnOptions {
        GcnOptions { seed: self.seed, epochs: Some(GCN_EPOCH_COUNT), ..Default::default() }
    }

    fn fit_gcn(
        &self,
        context: &FitContext,
        targets: &Targets,
    ) -> Result<Option<(FittedGcn, AlignedMatrix)>> {
        let graph = context.data.graph;
        if targets.train.len() > MAX_GCN_TRAINING_COUNT || graph.node_count() > MAX_GCN_NODE_COUNT {
            return Ok(None);
        }
        let split =
            NodeSplit { train: targets.train.clone(), val: targets.val.clone(), test: Vec::new() };
        let data = Dataset {
            labels: Some(&targets.to_attributes(graph)?),
            split: SplitSource::Nodes(&split),
            ..context.data
        };
        let (result, fitted) = self.configure_gcn().fit(&FitContext { data, ..*context })?;
        Ok(fitted.map(|fitted| (fitted, extract_logits(result, targets))))
    }
}

fn extract_logits(result: FitResult, targets: &Targets) -> AlignedMatrix {
    let distribution = result.predictions.and_then(|predictions| predictions.distribution);
    convert_to_logits(
        &distribution.expect("GCN predicts every node"),
        1e-6,
        targets.labels.is_multilabel,
    )
}

fn build_predictions(
    logits: &AlignedMatrix,
    targets: &Targets,
    label_count: usize,
    split: NodeSplit,
) -> Predictions {
    let is_multilabel = targets.labels.is_multilabel;
    let distribution =
        targets.expand_classes(&compute_probabilities(logits, is_multilabel), label_count);
    let nodes = (0..logits.row_count() as NodeId).into_par_iter();
    Predictions { split: Some(split), ..Predictions::new(distribution, nodes, is_multilabel) }
}
