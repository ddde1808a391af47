//! The labels that the classifier may see.

use hopvec_core::random::Seed;
use hopvec_core::{
    Attributes, Error, Matrix, Names, NodeId, Report, Result, SparseMatrix, format_count,
    matching::format_examples,
};
use hopvec_graph::Graph;
use hopvec_linalg::AlignedMatrix;
use itertools::Itertools;
use rand::seq::SliceRandom;

use crate::labels::{NodeLabels, NodeSplit, count_members};
use crate::nn::cross_entropy;

const VAL_FRACTION: f64 = 0.15;
/// If more nodes each have a label of their own, the labels are probably IDs or measurements.
const MAX_SINGLETON_COUNT: usize = 50;
const MIN_CALIBRATION_COUNT: usize = 50;

/// The labels of the training and validation nodes alone. The classes are renumbered in the order of
/// those nodes, so that nothing depends on a test label.
pub struct Targets {
    pub labels: NodeLabels,
    pub train: Vec<NodeId>,
    pub val: Vec<NodeId>,
    /// For each class, its index among all labels.
    pub classes: Vec<u32>,
}

impl Targets {
    /// Moves some training nodes of each class to the validation set, if that is empty.
    pub fn hold_out_validation(labels: &NodeLabels, split: &mut NodeSplit, seed: Seed) {
        if !split.val.is_empty() {
            return;
        }
        split.train.shuffle(&mut seed.rng());
        let mut counts = vec![0.0; labels.labels.column_count()];
        (split.val, split.train) = split.train.iter().partition(|&&node| {
            let count = &mut counts[labels.labels.row_columns(node)[0] as usize];
            *count += 1.0;
            (*count * VAL_FRACTION).round() > ((*count - 1.0) * VAL_FRACTION).round()
        });
        split.train.sort_unstable();
        split.val.sort_unstable();
    }

    pub fn list_classes(labels: &NodeLabels, split: &NodeSplit) -> Result<Vec<u32>> {
        let list_labels = |&node: &NodeId| {
            labels
                .labels
                .row_columns(node)
                .iter()
                .copied()
                .sorted_by_key(|&label| &labels.classes[label])
        };
        let classes =
            split.train.iter().chain(&split.val).flat_map(list_labels).unique().collect_vec();
        let (class_count, node_count) = (classes.len(), split.train.len() + split.val.len());
        match class_count < 2 || class_count == node_count && node_count > MAX_SINGLETON_COUNT {
            true => Err(Error::data(format!(
                "{} have {}; classification needs at least 2 labels that several nodes share",
                format_count(node_count, "training node"),
                format_count(class_count, "distinct label")
            ))),
            false => Ok(classes),
        }
    }

    pub fn new(
        all: &SparseMatrix,
        split: &NodeSplit,
        classes: Vec<u32>,
        is_multilabel: bool,
    ) -> Self {
        let mut indices = vec![None; all.column_count()];
        for (index, &label) in (0..).zip(&classes) {
            indices.get_mut(label as usize).map(|entry| entry.insert(index));
        }
        let nodes = [&split.train[..], &split.val].concat();
        let mut is_visible = vec![false; all.row_count()];
        nodes.iter().for_each(|&node| is_visible[node as usize] = true);
        let labels = SparseMatrix::from_rows(all.row_count(), classes.len(), false, |node| {
            let visible = all.row_columns(node).iter().filter(|_| is_visible[node as usize]);
            visible.filter_map(|&label| indices[label as usize]).sorted().map(|class| (class, 1.0))
        });
        let labels = NodeLabels {
            labels,
            nodes,
            is_multilabel,
            classes: Names::from_range(0, classes.len()),
        };
        Self { labels, train: split.train.clone(), val: split.val.clone(), classes }
    }

    /// `names` are those of all labels.
    pub fn report_sizes(&self, names: &Names, report: &mut Report) {
        report.add_line(format!(
            "trained on {}, and validated on {}{}",
            format_count(self.train.len(), "node"),
            format_count(self.val.len(), "node"),
            if self.val.len() < MIN_CALIBRATION_COUNT {
                ", too few for accurate probabilities or scores"
            } else {
                ""
            }
        ));
        let sizes = count_members(&self.labels.labels, &self.val);
        let missing = self
            .classes
            .iter()
            .zip(sizes)
            .filter(|class| class.1 == 0)
            .map(|class| *class.0)
            .collect_vec();
        if !missing.is_empty() {
            let (count, examples) =
                (format_count(missing.len(), "label"), format_examples(&names.select(&missing)));
            report.add_line(format!("the validation nodes lack {count}, such as {examples}"));
        }
    }

    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    pub fn to_attributes(&self, graph: &Graph) -> Result<Attributes> {
        Attributes::new(
            graph.names().clone(),
            self.labels.classes.clone(),
            self.labels.labels.clone(),
        )
    }

    /// Sets 1 in `row` for each class of `node`. With more classes than columns, several share one.
    #[inline]
    pub fn encode_labels(&self, node: NodeId, row: &mut [f32]) {
        for &class in self.labels.labels.row_columns(node) {
            row[class as usize % row.len()] = 1.0;
        }
    }

    /// Returns `probabilities` with a column for each of `label_count` labels.
    pub fn expand_classes(&self, probabilities: &Matrix, label_count: usize) -> Matrix {
        let fill_row = |node, row: &mut [f32]| {
            self.classes
                .iter()
                .zip(probabilities.row(node))
                .for_each(|(&label, &value)| row[label as usize] = value);
        };
        AlignedMatrix::from_fn(probabilities.row_count(), label_count, fill_row).into_matrix()
    }

    /// The mean cross-entropy of `logits`, which has a row for each validation node.
    pub fn compute_val_loss(&self, logits: &AlignedMatrix, gradient: &mut AlignedMatrix) -> f64 {
        let rows = self.val.iter().enumerate().map(|(row, &node)| (row as u32, node));
        cross_entropy::compute_mean_loss(logits, &self.labels, rows, gradient)
    }

    /// At most `count` training nodes, evenly spread.
    pub fn sample_training_nodes(&self, count: usize) -> Vec<NodeId> {
        let count = count.min(self.train.len());
        (0..count).map(|index| self.train[index * self.train.len() / count]).collect()
    }
}
