//! Predicted labels, and the tables that users get of them.

use hopvec_core::{Matrix, NodeId, Ranking};
use rayon::prelude::*;

use super::NodeSplit;

/// One row for each predicted label.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Predictions {
    /// Indexes into the names of the embedding or graph.
    pub nodes: Vec<NodeId>,
    /// Indexes into the columns of the labels.
    pub labels: Vec<u32>,
    pub probabilities: Vec<f64>,
    /// The labeled nodes by their role, if the predictions include them.
    pub split: Option<NodeSplit>,
    /// The probability of each label, with a row for every node.
    pub distribution: Option<Matrix>,
}

impl Predictions {
    /// Gives each of `nodes` its most probable label and, in a multi-label problem, every other label
    /// with a probability above 0.5.
    pub fn new(
        distribution: Matrix,
        nodes: impl ParallelIterator<Item = NodeId>,
        is_multilabel: bool,
    ) -> Self {
        let predict = |node| {
            let Ranking { nodes: labels, scores } =
                predict_classes(distribution.row(node), is_multilabel);
            labels.into_iter().zip(scores).map(move |prediction| (node, prediction))
        };
        let (nodes, (labels, probabilities)) = nodes.flat_map_iter(predict).unzip();
        Self { nodes, labels, probabilities, split: None, distribution: Some(distribution) }
    }

    /// Returns a row for every node, by descending probability of `label`.
    pub fn rank_by_label(&self, label: u32) -> Self {
        let rows = self.distribution.iter().flat_map(Matrix::rows);
        let Ranking { nodes, scores } =
            Ranking::from_candidates((0..).zip(rows.map(|row| row[label as usize].into())), None);
        Self {
            labels: vec![label; nodes.len()],
            nodes,
            probabilities: scores,
            split: self.split.clone(),
            distribution: None,
        }
    }
}

/// Ranks the labels by their probabilities or logits.
pub fn rank_classes(scores: &[f32], top: Option<usize>) -> Ranking {
    Ranking::from_candidates((0..).zip(scores.iter().copied().map(f64::from)), top)
}

pub(super) fn predict_classes(probabilities: &[f32], is_multilabel: bool) -> Ranking {
    let likely_count =
        probabilities.iter().filter(|&&probability| is_multilabel && probability > 0.5).count();
    rank_classes(probabilities, Some(likely_count.max(1)))
}
