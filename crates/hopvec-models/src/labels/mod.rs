//! Node labels: splitting them, and scoring predictions of them.

mod predictions;
mod scores;

use std::sync::Arc;

use hopvec_core::{Attributes, Error, Names, NodeId, Report, Result, SparseMatrix};
use hopvec_core::{matching::format_examples, random::Seed};
use itertools::Itertools;
use rand::seq::SliceRandom;

pub use predictions::{Predictions, rank_classes};
pub use scores::{ClassScores, LabelScores};

/// The accepted names of each part of a split. Messages use the first.
pub const PART_NAMES: [&[&str]; 3] =
    [&["train", "training"], &["val", "valid", "validation", "dev"], &["test", "testing"]];

/// Labeled nodes by their role.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NodeSplit {
    pub train: Vec<NodeId>,
    pub val: Vec<NodeId>,
    pub test: Vec<NodeId>,
}

impl NodeSplit {
    pub fn check_test_nodes(&self) -> Result<()> {
        match self.test.is_empty() {
            true => Err(Error::data(r#"the split has no labeled node in the part "test""#)),
            false => Ok(()),
        }
    }

    /// Returns each node's index into [`PART_NAMES`], or `u32::MAX` for a node in no part.
    pub fn list_parts(&self, node_count: usize) -> Vec<u32> {
        let mut parts = vec![u32::MAX; node_count];
        for (part, nodes) in (0..).zip([&self.train, &self.val, &self.test]) {
            nodes.iter().for_each(|&node| parts[node as usize] = part);
        }
        parts
    }
}

/// Where a supervised method gets its [`NodeSplit`].
#[derive(Clone, Copy)]
pub enum SplitSource<'a> {
    /// By the fractions in the method's options.
    Random,
    /// A table that assigns nodes to `train`, `val` or `test`.
    Table(&'a Attributes),
    Nodes(&'a NodeSplit),
}

impl<'a> From<Option<&'a Attributes>> for SplitSource<'a> {
    fn from(table: Option<&'a Attributes>) -> Self {
        table.map_or(Self::Random, Self::Table)
    }
}

pub struct NodeLabels {
    /// A row for each node, matched by name.
    pub labels: SparseMatrix,
    /// The nodes that have a label.
    pub nodes: Vec<NodeId>,
    pub is_multilabel: bool,
    /// The name of each label.
    pub classes: Names,
}

impl NodeLabels {
    pub fn new(names: &Arc<Names>, labels: &Attributes) -> Result<(Self, Report)> {
        let mut report = labels.compare_nodes(names, "labels")?;
        let classes = labels.columns().clone();
        let labels = labels.for_nodes(names).values().clone();
        let has_label = |&node: &NodeId| !labels.row_range(node).is_empty();
        let nodes = Vec::from_iter((0..labels.row_count() as NodeId).filter(has_label));
        let sizes = count_members(&labels, &nodes);
        let class_count = sizes.iter().filter(|&&size| size > 0).count();
        if class_count < 2 || nodes.len() < 2 {
            return Err(Error::data(format!(
                "classification needs at least 2 labeled nodes and 2 distinct labels, not {} and {class_count}",
                nodes.len()
            )));
        }
        report.add_count(
            sizes.iter().filter(|&&size| size == 1).count(),
            "label",
            "found {} with one member, which cannot be in both the training and the test set",
        );
        let is_multilabel = labels.len() > nodes.len();
        Ok((Self { labels, nodes, is_multilabel, classes }, report))
    }

    /// `table` has a row for each node. A node in both `train` and `val` is allowed, since some
    /// callers ignore `val`.
    pub fn split_by_table(&self, table: &Attributes) -> Result<NodeSplit> {
        let [train, val, test] = PART_NAMES.map(|names| {
            let is_part = |&part: &u32| names.contains(&&*table.columns()[part].to_lowercase());
            let is_member = |&node: &NodeId| table.values().row_columns(node).iter().any(is_part);
            Vec::from_iter(self.nodes.iter().copied().filter(is_member))
        });
        if train.is_empty() {
            return Err(Error::data(r#"the split has no labeled node in the part "train""#));
        }
        check_disjoint(table.nodes(), ("train", &train), ("test", &test))?;
        check_disjoint(table.nodes(), ("val", &val), ("test", &test))?;
        Ok(NodeSplit { train, val, test })
    }

    /// A random `train_fraction` of the nodes for training and the rest for the test. Neither is empty.
    pub fn split_randomly(&self, train_fraction: f64, seed: Seed) -> NodeSplit {
        let mut train = self.nodes.clone();
        train.shuffle(&mut seed.rng());
        let train_count = (train_fraction * train.len() as f64) as usize;
        let test = train.split_off(train_count.clamp(1, train.len() - 1));
        NodeSplit { train, val: Vec::new(), test }
    }

    /// Like [`split_by_table`](Self::split_by_table), for a table in any order, with disjoint parts.
    pub fn resolve_split(
        &self,
        names: &Arc<Names>,
        table: &Attributes,
        report: &mut Report,
    ) -> Result<NodeSplit> {
        let unknown = table.nodes().iter().filter(|name| names.get(name).is_none());
        report.add_count(unknown.count(), "unknown node", "the split names {}");
        let split = self.split_by_table(&table.for_nodes(names))?;
        check_disjoint(names, ("train", &split.train), ("val", &split.val))?;
        if let [label] = count_members(&self.labels, &split.train)
            .iter()
            .positions(|&size| size > 0)
            .collect_vec()[..]
        {
            return Err(Error::data(format!(
                "every training node has the label {:?}; add nodes of another label",
                &self.classes[label as u32]
            )));
        }
        let unused_count =
            self.nodes.len() - split.train.len() - split.val.len() - split.test.len();
        report.add_count(
            unused_count,
            "labeled node",
            r#"ignored {} outside the parts "train", "val" and "test""#,
        );
        Ok(split)
    }

    /// Decides from the training and validation nodes alone whether a node may have several labels.
    pub fn infer_multilabel(&mut self, NodeSplit { train, val, .. }: &NodeSplit) {
        self.is_multilabel =
            train.iter().chain(val).any(|&node| self.labels.row_range(node).len() > 1);
    }

    /// Returns the index of the label `name`.
    pub fn find_class(classes: &Names, name: &str) -> Result<u32> {
        classes.get(name).ok_or_else(|| {
            Error::option(
                "positive_label",
                format!(
                    "is {name:?}, which is not a label; the labels include {}",
                    format_examples(classes)
                ),
            )
        })
    }
}

/// Each argument is a part's name and its sorted nodes.
fn check_disjoint(
    names: &Names,
    (first_name, first): (&str, &[NodeId]),
    (second_name, second): (&str, &[NodeId]),
) -> Result<()> {
    let Some(&node) = second.iter().find(|node| first.binary_search(node).is_ok()) else {
        return Ok(());
    };
    Err(Error::data(format!(
        "the split has {:?} in both {first_name:?} and {second_name:?}; remove it from one",
        &names[node]
    )))
}

pub(crate) fn count_members(labels: &SparseMatrix, nodes: &[NodeId]) -> Vec<usize> {
    let mut counts = vec![0; labels.column_count()];
    for &label in nodes.iter().flat_map(|&node| labels.row_columns(node)) {
        counts[label as usize] += 1;
    }
    counts
}
