//! A trained model that can be saved, loaded and updated.

use std::{path::Path, sync::Arc};

use hopvec_core::{Attributes, Embedding, Error, Progress, Report, Result, StateDict, options};
use hopvec_graph::{Edit, Graph};
use hopvec_io::{Lineage, ModelDirectory, PendingSave, SavedModel, Stored};
use hopvec_models::labels::{LabelScores, Predictions};
use hopvec_models::{Dataset, FitResult, GraphDelta, Losses, UpdateContext, methods::Method};
use serde::Deserialize;

options! {
    /// The options of an update.
    pub struct UpdateOptions {
        /// Also train the whole model this many epochs further, if its method supports fine-tuning
        #[arg(value_name = "EPOCHS")]
        #[range(0..=100_000)]
        fine_tune: usize = 0,
        /// The same seed gives the same result, on any number of workers [default: the model's]
        seed: Option<u64>,
    }
}

/// A method's vectors, with its graph and its learned parameters.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    method: Method,
    saved: SavedModel,
}

/// What training or an update returns beside the model.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct TrainingSummary {
    pub report: Report,
    /// Of the training or the fine-tuning of a neural network.
    pub losses: Losses,
    /// Of a supervised method, for every node.
    pub predictions: Option<Predictions>,
    /// Of a supervised method, if there are test nodes.
    pub scores: Option<LabelScores>,
    /// Of the node classifier, if there are validation nodes.
    pub val_scores: Option<LabelScores>,
}

impl Model {
    /// Trains an unsupervised method.
    pub fn fit(
        method: &Method,
        graph: Graph,
        progress: &Progress,
    ) -> Result<(Self, Report, Losses)> {
        let (model, summary) = Self::fit_with_labels(method, graph, None, None, progress)?;
        Ok((model, summary.report, summary.losses))
    }

    /// Trains any method. A supervised one needs `labels`, and takes a `split` as [`gcn`](crate::gcn) does.
    /// Unlike [`fit_model`](crate::commands::fit_model), it ignores inputs that the method does not use.
    pub fn fit_with_labels(
        method: &Method,
        graph: Graph,
        labels: Option<&Attributes>,
        split: Option<&Attributes>,
        progress: &Progress,
    ) -> Result<(Self, TrainingSummary)> {
        Self::fit_with_vectors(method, graph, labels, split, None, progress)
    }

    /// Like [`fit_with_labels`](Self::fit_with_labels). The node classifier uses `vectors` in place of its own.
    pub fn fit_with_vectors(
        method: &Method,
        mut graph: Graph,
        labels: Option<&Attributes>,
        split: Option<&Attributes>,
        vectors: Option<&Embedding>,
        progress: &Progress,
    ) -> Result<(Self, TrainingSummary)> {
        let labels = labels.filter(|_| method.info().is_supervised);
        let mut report = Report::default();
        if let Some(labels) = labels {
            let (checked, label_report) = graph.exclude_labels(labels)?;
            (graph, report) = (checked.into_owned(), label_report);
        }
        let mut state = StateDict::default();
        let data = Dataset { graph: &graph, labels, split: split.into(), vectors };
        let mut result = method.fit_dataset(data, Some(&mut state), progress)?;
        report.append(std::mem::take(&mut result.report));
        result.report = report;
        Ok(Self::new(method.clone(), graph, labels, state, result))
    }

    fn new(
        method: Method,
        graph: Graph,
        labels: Option<&Attributes>,
        state: StateDict,
        result: FitResult,
    ) -> (Self, TrainingSummary) {
        let FitResult { embedding, report, losses, predictions, scores, val_scores, .. } = result;
        let saved = SavedModel {
            recipe: serde_json::json!(method),
            labels: labels.map(|labels| labels.for_nodes(graph.names())),
            graph,
            embedding: embedding.into(),
            state,
            has_integer_nodes: false,
            label_type: None,
            lineage: Lineage::default(),
        };
        (
            Self { method, saved },
            TrainingSummary { report, losses, predictions, scores, val_scores },
        )
    }

    fn from_saved(saved: SavedModel) -> Result<Self> {
        let method = Method::deserialize(&saved.recipe).map_err(|cause| {
            Error::data(format!(
                "the model's method is unknown to this version ({cause}); upgrade hopvec"
            ))
        })?;
        Ok(Self { method, saved })
    }

    pub fn method(&self) -> &Method {
        &self.method
    }

    pub fn graph(&self) -> &Graph {
        &self.saved.graph
    }

    pub fn embedding(&self) -> &Arc<Embedding> {
        &self.saved.embedding
    }

    /// The labels that a supervised method was given.
    pub fn labels(&self) -> Option<&Attributes> {
        self.saved.labels.as_ref()
    }

    /// The options, with the method's name under `method`.
    pub fn options(&self) -> &serde_json::Value {
        &self.saved.recipe
    }

    /// Whether the nodes were integers, not strings, in the program that trained the model.
    pub fn has_integer_nodes(&self) -> bool {
        self.saved.has_integer_nodes
    }

    pub fn set_integer_nodes(&mut self, are_integers: bool) {
        self.saved.has_integer_nodes = are_integers;
    }

    /// The name of the labels' type in the program that trained the model, if they were not strings.
    pub fn label_type(&self) -> Option<&str> {
        self.saved.label_type.as_deref()
    }

    pub fn set_label_type(&mut self, name: Option<String>) {
        self.saved.label_type = name;
    }

    /// Atomically replaces the model in `directory`, unless that is this model with an update that this
    /// copy lacks.
    pub fn save(&self, directory: impl AsRef<Path>, progress: &Progress) -> Result<()> {
        self.prepare_save(&ModelDirectory::create(directory.as_ref())?, progress)?.commit()
    }

    /// For a job with other outputs, which replaces no file until all are written.
    pub fn prepare_save(
        &self,
        directory: &ModelDirectory,
        progress: &Progress,
    ) -> Result<PendingSave> {
        directory.prepare(&self.saved, progress)
    }

    pub fn load(directory: impl AsRef<Path>, progress: &Progress) -> Result<Self> {
        Self::from_saved(ModelDirectory::read(directory.as_ref(), progress)?)
    }

    /// The contents of the two files of a saved model.
    pub fn to_bytes(&self) -> Result<[Vec<u8>; 2]> {
        self.saved.to_bytes()
    }

    pub fn from_bytes(manifest: &[u8], tensors: &[u8]) -> Result<Self> {
        Self::from_saved(SavedModel::from_bytes(manifest, tensors)?)
    }

    /// The model for the edited graph, in the same vector space.
    pub fn updated(
        &self,
        edit: &Edit,
        options: &UpdateOptions,
        progress: &Progress,
    ) -> Result<(Self, TrainingSummary)> {
        options.check()?;
        let info = self.method.info();
        edit.features.map_or(Ok(()), |_| self.method.check_features())?;
        if options.fine_tune > 0 && !info.supports_fine_tuning {
            let problem =
                format!("must be 0 for {}, not {}", self.method.name(), options.fine_tune);
            return Err(Error::option("fine_tune", problem));
        }
        let (edited, report) = self.graph().apply_edit(edit)?;
        let is_unchanged = edited.is_unchanged() && options.fine_tune == 0;
        // A supervised model runs even without a change, because its predictions are not saved.
        if is_unchanged && !info.is_supervised {
            return Ok((self.clone(), TrainingSummary { report, ..Default::default() }));
        }
        let data = Dataset { labels: self.labels(), ..(&edited.graph).into() };
        let method =
            options.seed.map_or(self.method.clone(), |seed| self.method.with_seed(Some(seed)));
        let mut state = self.saved.state.clone();
        let delta = GraphDelta::new(self.graph(), &edited, options.fine_tune);
        let result = method.update(&mut state, &UpdateContext { data, delta: &delta, progress })?;
        let (mut model, summary) =
            Self::new(self.method.clone(), edited.graph, self.labels(), state, result);
        model.set_integer_nodes(self.has_integer_nodes());
        model.set_label_type(self.label_type().map(String::from));
        let lineage = &self.saved.lineage;
        model.saved.lineage = if is_unchanged { lineage.clone() } else { lineage.with_update() };
        Ok((model, TrainingSummary { report, ..summary }))
    }
}
