use hopvec_core::{Attributes, Error, Progress, Result};
use hopvec_graph::Graph;
use hopvec_models::{FitResult, methods::Method};

use crate::model::{Model, TrainingSummary};

/// The options of a random node split, which an explicit split replaces.
const RANDOM_SPLIT_OPTIONS: [&str; 2] = ["train", "val"];

/// Which inputs accompany the graph.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct OptionalInputs {
    pub has_features: bool,
    pub has_labels: bool,
    pub has_split: bool,
}

impl From<&Graph> for OptionalInputs {
    fn from(graph: &Graph) -> Self {
        Self { has_features: graph.features().is_some(), ..Self::default() }
    }
}

/// Checks the options of `method`, and that it uses exactly these inputs. It needs no data, so it can
/// run before any is read.
pub fn check_method(method: &Method, inputs: OptionalInputs) -> Result<()> {
    method.check()?;
    if inputs.has_features {
        method.check_features()?;
    }
    let name = method.name();
    match (method.info().is_supervised, inputs.has_labels, inputs.has_split) {
        (true, false, _) => Err(Error::option("labels", format!("are required by {name}"))),
        (true, true, true) => check_default_split_options(method),
        (false, true, _) => Err(Error::option("labels", format!("are not used by {name}"))),
        (false, _, true) => Err(Error::option("split", format!("is not used by {name}"))),
        _ => Ok(()),
    }
}

fn check_default_split_options(method: &Method) -> Result<()> {
    let values = serde_json::json!(method);
    let conflict = method.schema().into_iter().find(|option| {
        RANDOM_SPLIT_OPTIONS.contains(&option.name) && values[option.name] != option.default
    });
    conflict.map_or(Ok(()), |option| Err(Error::option(option.name, "cannot be used with `split`")))
}

/// Trains any method, and returns a model that can be saved and updated.
///
/// Features come from [`Graph::set_features`], and are an error if `method` ignores them. A supervised
/// method needs `labels`; [`Graph::adopt`] adds their nodes to the graph. `split` assigns nodes to
/// `train`, `val` or `test`, in place of a random split.
pub fn fit_model(
    method: &Method,
    graph: Graph,
    labels: Option<&Attributes>,
    split: Option<&Attributes>,
    progress: &Progress,
) -> Result<(Model, TrainingSummary)> {
    let inputs = OptionalInputs {
        has_features: graph.features().is_some(),
        has_labels: labels.is_some(),
        has_split: split.is_some(),
    };
    check_method(method, inputs)?;
    Model::fit_with_labels(method, graph, labels, split, progress)
}

/// Trains an unsupervised method like [`fit_model`], but in less memory, because it keeps no parameters.
pub fn embed(method: &Method, graph: &Graph, progress: &Progress) -> Result<FitResult> {
    check_method(method, graph.into())?;
    method.fit(graph, progress)
}
