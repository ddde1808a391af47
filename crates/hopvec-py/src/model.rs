use std::{path::PathBuf, sync::Arc};

use hopvec::commands::{self, OptionalInputs, UpdateOptions};
use hopvec::{FeatureUse, TrainingSummary};
use hopvec_core::{Report, with_workers};
use hopvec_graph::Edit;
use hopvec_io::{EditKind, ReadOptions};
use pyo3::prelude::*;

use crate::attributes::Attributes;
use crate::embedding::Embedding;
use crate::error::to_exception;
use crate::frame::TableInput;
use crate::graph::Graph;
use crate::log::LogKeywords;
use crate::name_column::NameColumn;
use crate::options::{Keywords, find_method, parse_method, parse_options};
use crate::predict::{PredictionColumns, to_prediction_columns};
use crate::run::{Run, run_and_report, run_job};

/// A model, with the other outputs of its training or update.
#[pyclass(frozen, get_all, module = "hopvec._core")]
pub struct TrainingResult {
    model: Model,
    /// The name of each loss term, and its value in each epoch.
    losses: Vec<(&'static str, Vec<f64>)>,
    predictions: Option<PredictionColumns>,
    /// The probability of each label, for every node.
    distribution: Option<Embedding>,
    /// The training, validation and test nodes of a supervised method.
    split: Option<[Vec<u32>; 3]>,
    /// As JSON; `null` without test nodes.
    scores: String,
}

impl TrainingResult {
    fn from_parts((model, mut summary): (hopvec::Model, TrainingSummary)) -> (Self, Report) {
        let split = summary.predictions.as_mut().and_then(|predictions| predictions.split.take());
        let distribution =
            summary.predictions.as_mut().and_then(|predictions| predictions.distribution.take());
        let distribution = distribution
            .and_then(|rows| hopvec::Embedding::new(model.graph().names().clone(), rows).ok());
        let result = Self {
            scores: hopvec::json::flatten_summary_scores(&summary).to_string(),
            distribution: distribution.map(|rows| Embedding(rows.into())),
            model: Model(model.into()),
            losses: summary.losses.terms().map(|(name, values)| (name, values.to_vec())).collect(),
            split: split.map(|split| [split.train, split.val, split.test]),
            predictions: summary.predictions.map(to_prediction_columns),
        };
        (result, summary.report)
    }
}

/// Pickles refer to this class by name, and hold the arguments of its constructor.
#[derive(Clone)]
#[pyclass(frozen, module = "hopvec._core")]
pub struct Model(Arc<hopvec::Model>);

#[pymethods]
impl Model {
    #[new]
    fn new(manifest: &[u8], tensors: &[u8]) -> PyResult<Self> {
        let model = with_workers(Some(1), || hopvec::Model::from_bytes(manifest, tensors));
        Ok(Self(model.map_err(to_exception)?.into()))
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>, Vec<u8>)> {
        self.0.to_bytes().map(Into::into).map_err(to_exception)
    }

    #[staticmethod]
    #[pyo3(signature = (graph, method, options, run, labels = None, split = None, vectors = None))]
    fn fit(
        graph: Graph,
        method: &str,
        options: &Keywords,
        run: &Run,
        labels: Option<Attributes>,
        split: Option<Attributes>,
        vectors: Option<Embedding>,
    ) -> PyResult<TrainingResult> {
        let method = parse_method(method, options)?;
        run_and_report(run, move |progress| {
            let graph = hopvec::Graph::clone(&graph);
            let (labels, split) = (labels.as_deref(), split.as_deref());
            let inputs = OptionalInputs {
                has_labels: labels.is_some(),
                has_split: split.is_some(),
                ..(&graph).into()
            };
            commands::check_method(&method, inputs)?;
            hopvec::Model::fit_with_vectors(
                &method,
                graph,
                labels,
                split,
                vectors.as_deref(),
                progress,
            )
            .map(TrainingResult::from_parts)
        })
    }

    #[staticmethod]
    fn load(directory: PathBuf, run: &Run) -> PyResult<TrainingResult> {
        run_job(run, move |progress| {
            let model = hopvec::Model::load(directory, progress)?;
            // Predictions are not saved; an empty update recomputes them.
            let parts = if model.method().info().is_supervised {
                model.updated(&Edit::default(), &UpdateOptions::default(), progress)?
            } else {
                (model, TrainingSummary::default())
            };
            Ok(TrainingResult::from_parts(parts).0)
        })
    }

    fn save(
        &self,
        directory: PathBuf,
        has_integer_nodes: bool,
        label_type: Option<String>,
        run: &Run,
    ) -> PyResult<()> {
        let mut model = self.0.clone();
        run_job(run, move |progress| {
            if has_integer_nodes != model.has_integer_nodes() {
                Arc::make_mut(&mut model).set_integer_nodes(has_integer_nodes);
            }
            if label_type.as_deref() != model.label_type() {
                Arc::make_mut(&mut model).set_label_type(label_type);
            }
            model.save(directory, progress)
        })
    }

    /// Returns `None` if the input has no rows.
    fn read_edit(&self, input: TableInput, is_removal: bool, run: &Run) -> PyResult<Option<Graph>> {
        let model = self.0.clone();
        let kind = if is_removal { EditKind::Remove } else { EditKind::Add };
        let graph = run_and_report(run, move |progress| {
            hopvec_io::read_edit(input, model.graph(), kind, &ReadOptions::default(), progress)
        })?;
        Ok(graph.map(Graph::from))
    }

    /// Returns `None` if the log has no new events.
    fn read_log_edit(
        &self,
        input: TableInput,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<Option<Graph>> {
        let LogKeywords { graph, columns, table } = parse_options(options)?;
        let given: Vec<String> = options.keys().extract()?;
        let model = self.0.clone();
        let edges = run_and_report(run, move |progress| {
            commands::read_log_edit(input, &model, (&columns, &table, &graph), &given, progress)
        })?;
        Ok(edges.map(Graph::from))
    }

    fn update(
        &self,
        add: Option<Graph>,
        remove: Option<Graph>,
        remove_nodes: NameColumn,
        features: Option<Attributes>,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<TrainingResult> {
        let options = parse_options(options)?;
        let model = self.0.clone();
        run_and_report(run, move |progress| {
            let edit = Edit {
                add: add.as_deref(),
                remove: remove.as_deref(),
                remove_nodes: Some(&remove_nodes.into_names()?),
                features: features.as_deref(),
            };
            model.updated(&edit, &options, progress).map(TrainingResult::from_parts)
        })
    }

    fn embedding(&self) -> Embedding {
        Embedding(self.0.embedding().clone())
    }

    fn label_names(&self) -> Vec<&str> {
        self.0.labels().into_iter().flat_map(|labels| labels.columns().iter()).collect()
    }

    /// As JSON, with the method's name under `method`.
    #[getter]
    fn options(&self) -> String {
        self.0.options().to_string()
    }

    /// How the graph was read, as JSON.
    #[getter]
    fn origin(&self) -> String {
        serde_json::json!(self.0.graph().origin()).to_string()
    }

    #[getter]
    fn has_integer_nodes(&self) -> bool {
        self.0.has_integer_nodes()
    }

    #[getter]
    fn label_type(&self) -> Option<&str> {
        self.0.label_type()
    }

    #[getter]
    fn is_directed(&self) -> bool {
        self.0.graph().is_directed()
    }

    #[getter]
    fn is_bipartite(&self) -> bool {
        self.0.graph().node_types().is_some()
    }
}

#[pyfunction]
pub fn uses_features(method: &str) -> PyResult<bool> {
    Ok(find_method(method)?.info().features != FeatureUse::Ignored)
}

/// Fails if `method` ignores features.
#[pyfunction]
pub fn check_features(method: &str) -> PyResult<()> {
    find_method(method)?.check_features().map_err(to_exception)
}
