//! The interface that every method implements.

use hopvec_core::{Attributes, Embedding, Error, Matrix, Progress, Report, Result};
use hopvec_graph::Graph;

use crate::labels::{LabelScores, NodeLabels, Predictions, SplitSource};
use crate::{delta::GraphDelta, nn::Losses, persist::Persist};

/// A method, implemented on its options struct. The options have been checked.
pub trait Estimator {
    /// The learned parameters that an update needs.
    type Fitted: Persist;

    const INFO: MethodInfo;

    /// The parameters may be `None` only if `context.keep_state` is false.
    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)>;

    /// Embeds an edited graph in the vector space of `fitted`, and adapts `fitted` to it.
    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult>;
}

#[derive(Clone, Copy)]
pub struct FitContext<'a> {
    pub data: Dataset<'a>,
    /// False if the model will be neither saved nor updated, so large parameters can be freed.
    pub keep_state: bool,
    pub progress: &'a Progress,
}

#[derive(Clone, Copy)]
pub struct UpdateContext<'a> {
    /// With the edited graph.
    pub data: Dataset<'a>,
    pub delta: &'a GraphDelta<'a>,
    pub progress: &'a Progress,
}

/// The capabilities of a method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MethodInfo {
    pub features: FeatureUse,
    /// It needs labels, and predicts them.
    pub is_supervised: bool,
    /// Training takes minutes on a large graph.
    pub is_neural: bool,
    pub supports_fine_tuning: bool,
}

impl MethodInfo {
    /// An unsupervised, shallow method that uses the edges alone.
    pub(crate) const STRUCTURAL: Self = Self {
        features: FeatureUse::Ignored,
        is_supervised: false,
        is_neural: false,
        supports_fine_tuning: false,
    };

    /// An unsupervised graph neural network.
    pub(crate) const GNN: Self = Self {
        features: FeatureUse::Expected,
        is_neural: true,
        supports_fine_tuning: true,
        ..Self::STRUCTURAL
    };
}

/// How a method uses [`Graph::features`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureUse {
    Ignored,
    Optional,
    /// Without features, it falls back to one-hot node IDs.
    Expected,
}

/// What a method is trained on.
#[derive(Clone, Copy)]
pub struct Dataset<'a> {
    pub graph: &'a Graph,
    /// For a supervised method. They are matched to the nodes by name.
    pub labels: Option<&'a Attributes>,
    pub split: SplitSource<'a>,
    /// For the node classifier, which otherwise computes its own.
    pub vectors: Option<&'a Embedding>,
}

impl Dataset<'_> {
    pub(crate) fn match_labels(&self) -> Result<(NodeLabels, Report)> {
        let labels = self
            .labels
            .ok_or_else(|| Error::option("labels", "are required by a supervised method"))?;
        NodeLabels::new(self.graph.names(), labels)
    }
}

impl<'a> From<&'a Graph> for Dataset<'a> {
    fn from(graph: &'a Graph) -> Self {
        Self { graph, labels: None, split: SplitSource::Random, vectors: None }
    }
}

/// The output of training or of an update.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FitResult {
    pub embedding: Embedding,
    /// What the method chose.
    pub report: Report,
    /// Empty unless the method is a neural network.
    pub losses: Losses,
    /// Of a supervised method, for every node.
    pub predictions: Option<Predictions>,
    /// Of a supervised method, if there are test nodes.
    pub scores: Option<LabelScores>,
    /// Of the node classifier, if there are validation nodes.
    pub val_scores: Option<LabelScores>,
}

impl FitResult {
    pub(crate) fn new(graph: &Graph, vectors: Matrix, report: Report) -> Result<Self> {
        let embedding = Embedding::new(graph.names().clone(), vectors)?;
        Ok(Self {
            embedding,
            report,
            losses: Losses::default(),
            predictions: None,
            scores: None,
            val_scores: None,
        })
    }
}
