//! The models that read the inputs, and the two stages that combine them.

use hopvec_core::{Matrix, NodeId, Progress, Report, Result, random::Seed};
use hopvec_linalg::{AlignedMatrix, DataView, products::spmm};
use itertools::Itertools;

use super::features::map_chunks;
use super::inputs::{ColumnLimits, InputKind, Inputs, Neighborhood, sample_node};
use super::linear::{LinearModel, MAX_TRAINING_ROWS};
use super::network::LabelNetwork;
use super::stacking::Stacking;
use super::targets::Targets;
use super::trees::{self, Trees};
use crate::nn::{NetworkState, cross_entropy::compute_probabilities};
use crate::persist::persist;

const ALL_COLUMNS: ColumnLimits = |_| usize::MAX;
/// With few labels, a model does better on one smooth input than on all of them.
const SMOOTH_FEATURES: ColumnLimits =
    |kind| if kind == InputKind::SmoothFeatures { usize::MAX } else { 0 };
/// The leading columns of the vectors are the smoothest.
const VECTORS: ColumnLimits = |kind| if kind == InputKind::Vectors { 24 } else { 0 };
const MODEL_PRECISION: f32 = 10.0;
/// It is lower, since the second stage also sets the temperature.
const SMOOTHING_PRECISION: f32 = 3.0;
const MAX_FEW_LABEL_COUNT: usize = 3000;
const INPUT_GROUPS: [(&str, &[InputKind]); 5] = [
    ("own features", &[InputKind::Features]),
    ("neighbours' features", &[InputKind::NeighborFeatures, InputKind::SmoothFeatures]),
    ("vectors", &[InputKind::Vectors]),
    ("structure", &[InputKind::Structure]),
    ("neighbours' labels", &[InputKind::NeighborLabels]),
];

/// Everything that the models read.
pub struct EnsembleInputs<'a> {
    pub neighborhood: &'a Neighborhood<'a>,
    pub inputs: Inputs,
    pub targets: &'a Targets,
    /// The nodes whose labels are inputs.
    pub known: &'a [NodeId],
    /// The logits of the models that do not use `inputs`, for every node.
    pub feature_logits: Option<AlignedMatrix>,
    pub gcn_logits: Option<AlignedMatrix>,
    pub step_count: usize,
}

struct Models {
    linear: LinearModel,
    smooth_linear: Option<LinearModel>,
    vector_linear: Option<LinearModel>,
    trees: Option<Trees>,
    /// Empty without a network.
    network: NetworkState,
}

persist!(Models {
    linear: "linear",
    smooth_linear: "smooth_linear",
    vector_linear: "vector_linear",
    trees: "trees",
    network: "network"
});

impl Models {
    fn fit(context: &EnsembleInputs, seed: Seed, progress: &Progress) -> Result<Self> {
        let EnsembleInputs { neighborhood, inputs, targets, .. } = context;
        progress.begin("fitting linear models", None, "steps");
        let nodes = targets.sample_training_nodes(MAX_TRAINING_ROWS);
        let fit_linear = |limits| {
            let [train, val] =
                [&nodes, &targets.val].map(|nodes| inputs.gather(nodes, limits, 0, &[]));
            LinearModel::fit(
                DataView::Dense(train.view()),
                &nodes,
                DataView::Dense(val.view()),
                targets,
                progress,
            )
        };
        let linear = fit_linear(ALL_COLUMNS)?;
        let has_few_labels = nodes.len() <= MAX_FEW_LABEL_COUNT;
        let smooth_linear = (has_few_labels && inputs.has_kind(InputKind::SmoothFeatures))
            .then(|| fit_linear(SMOOTH_FEATURES))
            .transpose()?;
        let vector_linear = has_few_labels.then(|| fit_linear(VECTORS)).transpose()?;
        let trees = Trees::is_suitable(targets)
            .then(|| Trees::fit(inputs, targets, seed, progress))
            .transpose()?;
        let mut models = Self { linear, smooth_linear, vector_linear, trees, network: Vec::new() };
        if LabelNetwork::is_suitable(inputs, targets) {
            let baseline_logits = models.predict(context, &targets.val, &[])?.1;
            let losses = baseline_logits
                .iter()
                .map(|logits| targets.compute_val_loss(logits, &mut AlignedMatrix::default()));
            let network = LabelNetwork::new(neighborhood, inputs, targets, &[], seed);
            models.network = network.fit(losses.fold(f64::INFINITY, f64::min), seed, progress)?;
        }
        Ok(models)
    }

    /// Returns each model's name, and its logits for `nodes`.
    fn predict(
        &self,
        context: &EnsembleInputs,
        nodes: &[NodeId],
        shuffled: &[InputKind],
    ) -> Result<(Vec<&'static str>, Vec<AlignedMatrix>)> {
        let EnsembleInputs { neighborhood, inputs, targets, known, .. } = context;
        let class_count = targets.class_count();
        let mut outputs = Vec::new();
        let linear_models = [
            ("linear", Some(&self.linear), ALL_COLUMNS),
            ("linear on smoothed features", self.smooth_linear.as_ref(), SMOOTH_FEATURES),
            ("linear on vectors", self.vector_linear.as_ref(), VECTORS),
        ];
        for (name, model, limits) in linear_models {
            let Some(model) = model else { continue };
            let predict = |nodes: &[NodeId]| {
                let rows = inputs.gather(nodes, limits, 0, shuffled);
                model.predict(DataView::Dense(rows.view()), (rows.column_count(), class_count))
            };
            outputs.push((name, map_chunks(nodes, class_count, predict)?));
        }
        if let Some(model) = &self.trees {
            let predict = |nodes: &[NodeId]| {
                model.predict(&inputs.gather(nodes, trees::limit_columns, 0, shuffled), targets)
            };
            outputs.push(("boosted trees", map_chunks(nodes, class_count, predict)?));
        }
        if !self.network.is_empty() {
            let known = if shuffled.contains(&InputKind::NeighborLabels) { &[] } else { *known };
            let network =
                LabelNetwork::new(neighborhood, inputs, targets, shuffled, Seed::new(Some(0)));
            outputs.push(("residual network", network.predict(&self.network, known, nodes)?));
        }
        if let Some(logits) = &context.feature_logits {
            let others =
                Vec::from_iter((0..nodes.len() as u32).map(|index| sample_node(nodes, index)));
            let rows = if shuffled.contains(&InputKind::Features) { &others } else { nodes };
            outputs.push(("linear on features alone", logits.select_rows(rows)));
        }
        outputs
            .extend(context.gcn_logits.as_ref().map(|logits| ("GCN", logits.select_rows(nodes))));
        Ok(outputs.into_iter().unzip())
    }
}

pub struct Ensemble {
    models: Models,
    stacking: Stacking,
    /// Stacks the result with its means over the neighbors.
    smoothing: Stacking,
}

persist!(Ensemble { models: "models", stacking: "stacking", smoothing: "smoothing" });

impl Ensemble {
    /// Also returns the logits of every node.
    pub fn fit(
        context: &EnsembleInputs,
        seed: Seed,
        report: &mut Report,
        progress: &Progress,
    ) -> Result<(Self, AlignedMatrix)> {
        let targets = context.targets;
        let models = Models::fit(context, seed, progress)?;
        progress.begin("combining", None, "models");
        let select_val = |logits: &[AlignedMatrix]| {
            logits.iter().map(|rows| rows.select_rows(&targets.val)).collect_vec()
        };
        let (names, logits) = models.predict(context, &context.list_nodes(), &[])?;
        // Without much evidence from validation, the prior is less confident than the models.
        let confidence = (targets.val.len() as f64 + 10.0) / (targets.val.len() as f64 + 30.0);
        let prior = vec![confidence / names.len() as f64; names.len()];
        let stacking =
            Stacking::fit(&select_val(&logits), (&prior, MODEL_PRECISION), targets, progress)?;
        let stages = smooth_logits(stacking.combine(&logits)?, context, progress)?;
        let smoothing = Stacking::fit(
            &select_val(&stages),
            (&[1.0, 0.0, 0.0], SMOOTHING_PRECISION),
            targets,
            progress,
        )?;
        report_shares(
            "the models' weights:",
            names.into_iter().zip(stacking.weights.iter().copied()),
            report,
        );
        let ensemble = Self { models, stacking, smoothing };
        ensemble.report_importance(context, report, progress)?;
        let logits = ensemble.smoothing.combine(&stages)?;
        Ok((ensemble, logits))
    }

    pub fn predict(&self, context: &EnsembleInputs, progress: &Progress) -> Result<AlignedMatrix> {
        progress.begin("predicting", None, "nodes");
        let logits = self.models.predict(context, &context.list_nodes(), &[])?.1;
        self.smoothing.combine(&smooth_logits(self.stacking.combine(&logits)?, context, progress)?)
    }

    /// An input's importance is the rise of the validation loss when it is shuffled.
    fn report_importance(
        &self,
        context: &EnsembleInputs,
        report: &mut Report,
        progress: &Progress,
    ) -> Result<()> {
        let targets = context.targets;
        let compute_loss = |shuffled| {
            progress.check()?;
            let logits =
                self.stacking.combine(&self.models.predict(context, &targets.val, shuffled)?.1)?;
            Result::Ok(targets.compute_val_loss(&logits, &mut AlignedMatrix::default()))
        };
        if !targets.val.is_empty() {
            let loss = compute_loss(&[])?;
            let groups =
                INPUT_GROUPS.into_iter().filter(|group| context.inputs.has_kind(group.1[0]));
            let loss_increases: Vec<_> = groups
                .map(|(name, kinds)| {
                    compute_loss(kinds).map(|other| (name, (other - loss).max(0.0)))
                })
                .try_collect()?;
            report_shares("the inputs' importance:", loss_increases.into_iter(), report);
        }
        Ok(())
    }
}

impl EnsembleInputs<'_> {
    fn list_nodes(&self) -> Vec<NodeId> {
        (0..self.inputs.node_count() as NodeId).collect()
    }
}

/// Returns `logits`, and the logits of the mean prediction over one hop and over many. A known node
/// contributes its labels (Huang et al. 2021).
fn smooth_logits(
    logits: AlignedMatrix,
    context: &EnsembleInputs,
    progress: &Progress,
) -> Result<[AlignedMatrix; 3]> {
    let EnsembleInputs { neighborhood, targets, .. } = context;
    let is_multilabel = targets.labels.is_multilabel;
    let mut probabilities =
        AlignedMatrix::from_matrix(&compute_probabilities(&logits, is_multilabel));
    for &node in context.known {
        let row = &mut probabilities.row_mut(node)[..targets.class_count()];
        row.fill(0.0);
        targets.encode_labels(node, row);
    }
    let mut one_hop = AlignedMatrix::default();
    spmm(&mut one_hop, &neighborhood.transition.matrix, &probabilities);
    let diffused = neighborhood.diffuse(probabilities, context.step_count, progress)?;
    let [one_hop, diffused] =
        [one_hop, diffused].map(|rows| convert_to_logits(&rows.into_matrix(), 0.02, is_multilabel));
    Ok([logits, one_hop, diffused])
}

/// `floor` is added to each probability.
pub fn convert_to_logits(probabilities: &Matrix, floor: f32, is_multilabel: bool) -> AlignedMatrix {
    AlignedMatrix::from_fn(probabilities.row_count(), probabilities.column_count(), |node, row| {
        for (logit, probability) in row.iter_mut().zip(probabilities.row(node)) {
            *logit = ((probability + floor)
                / if is_multilabel { 1.0 + floor - probability.min(1.0) } else { 1.0 })
            .ln();
        }
    })
}

fn report_shares<'a>(
    prefix: &str,
    values: impl Iterator<Item = (&'a str, f64)> + Clone,
    report: &mut Report,
) {
    let total: f64 = values.clone().map(|entry| entry.1).sum();
    let sorted = values.sorted_by(|a, b| b.1.total_cmp(&a.1));
    let shares =
        sorted.map(|(name, value)| format!("{name} {:.0}%", 100.0 * value / total)).join(", ");
    if total > 0.0 {
        report.add_line(format!("{prefix} {shares}"));
    }
}
