//! Gradient-boosted trees: one booster for each class against the rest.

use std::sync::Arc;

use forust_ml::{GradientBooster, sampler::SampleMethod};
use hopvec_core::{Error, Matrix, NodeId, Progress, Result, random::Seed};
use hopvec_linalg::{AlignedMatrix, elementwise::softplus};
use rayon::prelude::*;

use super::inputs::{InputKind, Inputs};
use super::targets::Targets;
use crate::persist::{invalid_parameter, persist};

const MAX_CLASS_COUNT: usize = 8;
const MIN_TRAINING_COUNT: usize = 200;
/// The rows of all boosters together.
const MAX_TOTAL_ROWS: usize = 60_000;

pub fn limit_columns(kind: InputKind) -> usize {
    match kind {
        InputKind::Features => 128,
        InputKind::NeighborFeatures => 16,
        InputKind::SmoothFeatures => 0,
        InputKind::Vectors => 16,
        InputKind::Structure | InputKind::NeighborLabels => usize::MAX,
    }
}

pub struct Trees {
    /// A matrix for each booster, with a row for each tree node: the feature, the threshold or the
    /// leaf's value, the rows of the two children or 0 in a leaf, and in a root the next tree's row.
    boosters: Vec<Arc<Matrix>>,
    /// Each booster's initial logit.
    intercepts: Vec<f64>,
}

persist!(Trees { boosters: "boosters", intercepts: "intercepts" });

impl Trees {
    pub fn is_suitable(targets: &Targets) -> bool {
        targets.class_count() <= MAX_CLASS_COUNT
            && targets.train.len() >= MIN_TRAINING_COUNT
            && !targets.val.is_empty()
    }

    pub fn fit(
        inputs: &Inputs,
        targets: &Targets,
        seed: Seed,
        progress: &Progress,
    ) -> Result<Self> {
        progress.begin("boosting", targets.class_count() as u64, "classes");
        let nodes = targets.sample_training_nodes(MAX_TOTAL_ROWS / targets.class_count());
        let val_nodes = &targets.val[..targets.val.len().min(nodes.len())];
        let [train, val] = [&nodes[..], val_nodes].map(|nodes| {
            let rows = inputs.gather(nodes, limit_columns, 0, &[]);
            Vec::from_iter(
                rows.view()
                    .col_iter()
                    .flat_map(|column| column.iter().map(|&value| f64::from(value))),
            )
        });
        let width = train.len() / nodes.len();
        let fit_class = |class: u32| {
            progress.check()?;
            let [labels, val_labels] = [&nodes[..], val_nodes].map(|nodes| {
                Vec::from_iter(nodes.iter().map(|&node| {
                    f64::from(targets.labels.labels.find_entry(node, class).is_some())
                }))
            });
            let positive_count = labels.iter().sum::<f64>();
            let mut booster = GradientBooster::default()
                .set_iterations(400)
                .set_early_stopping_rounds(Some(20))
                .set_learning_rate(0.07)
                .set_max_depth(5)
                .set_nbins(48)
                .set_l2(10.0)
                .set_min_leaf_weight(2.0)
                .set_sample_method(SampleMethod::Random)
                .set_subsample(0.7)
                .set_colsample_bytree(0.4)
                .set_initialize_base_score(false)
                .set_base_score(
                    ((positive_count + 0.5) / (nodes.len() as f64 - positive_count + 0.5)).ln(),
                )
                .set_seed(seed.child(class.into()).bits())
                .set_parallel(false);
            let weights = vec![1.0; val_nodes.len()];
            let validation = vec![(
                forust_ml::Matrix::new(&val, val_nodes.len(), width),
                &val_labels[..],
                &weights[..],
            )];
            let result = booster.fit_unweighted(
                &forust_ml::Matrix::new(&train, nodes.len(), width),
                &labels,
                Some(validation),
            );
            result.map_err(|cause| Error::data(format!("boosting failed: {cause}")))?;
            progress.advance(1).map(|()| (flatten_trees(&booster).into(), booster.base_score))
        };
        let classes = (0..targets.class_count() as u32).into_par_iter().with_max_len(1);
        let (boosters, intercepts) = classes.map(fit_class).collect::<Result<_>>()?;
        Ok(Self { boosters, intercepts })
    }

    /// Returns logits or, for one label a node, log-probabilities.
    pub fn predict(&self, rows: &AlignedMatrix, targets: &Targets) -> Result<AlignedMatrix> {
        let is_valid = |nodes: &Arc<Matrix>| are_valid_trees(nodes, rows.column_count());
        if [self.boosters.len(), self.intercepts.len()] != [targets.class_count(); 2]
            || !self.boosters.iter().all(is_valid)
        {
            return Err(invalid_parameter("trees"));
        }
        Ok(AlignedMatrix::from_fn(rows.row_count(), targets.class_count(), |index, logits| {
            for (logit, nodes, &intercept) in
                itertools::izip!(logits, &self.boosters, &self.intercepts)
            {
                let sum = intercept as f32 + sum_leaves(nodes, rows.row(index));
                *logit = if targets.labels.is_multilabel { sum } else { -softplus(-sum).0 };
            }
        }))
    }
}

/// The saved format must not depend on the library's version.
fn flatten_trees(booster: &GradientBooster) -> Matrix {
    let mut values = Vec::new();
    for tree in booster.trees.iter().take(booster.prediction_iteration.unwrap_or(usize::MAX)) {
        let root = values.len() / 5;
        for node in &tree.nodes {
            let [left, right, next] = [node.left_child, node.right_child, tree.nodes.len()]
                .map(|row| (root + row) as f32);
            values.extend(match node.is_leaf {
                true => [0.0, node.weight_value, 0.0, 0.0, next],
                false => [node.split_feature as f32, node.split_value as f32, left, right, next],
            });
        }
    }
    Matrix::new(5, values)
}

/// Every reference must point forward, so that a traversal ends.
fn are_valid_trees(nodes: &Matrix, width: usize) -> bool {
    let is_valid_row = |(row, node): (usize, &[f32])| {
        let is_child = |&child: &f32| (row + 1..nodes.row_count()).contains(&(child as usize));
        (node[0] as usize) < width
            && node[4] as usize > row
            && (node[2] == 0.0 || node[2..4].iter().all(is_child))
    };
    nodes.column_count() == 5 && nodes.rows().enumerate().all(is_valid_row)
}

fn sum_leaves(nodes: &Matrix, inputs: &[f32]) -> f32 {
    let (mut root, mut sum) = (0, 0.0);
    while (root as usize) < nodes.row_count() {
        let mut node = nodes.row(root);
        root = node[4] as NodeId;
        while node[2] != 0.0 {
            node = nodes.row(node[2 + usize::from(inputs[node[0] as usize] >= node[1])] as u32);
        }
        sum += node[1];
    }
    sum
}
