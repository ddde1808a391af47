//! The metrics of node classification.

use hopvec_core::{Matrix, NodeId, Ranking, Report, format_count};
use rayon::prelude::*;

use super::predictions::{predict_classes, rank_classes};
use super::{NodeLabels, NodeSplit, count_members};
use crate::metrics::score_links;

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
pub struct LabelScores {
    /// The fraction of the nodes whose labels are all correct.
    pub accuracy: f64,
    pub micro_f1: f64,
    pub macro_f1: f64,
    /// With two classes, the rarer in training, and its ranking metrics.
    pub positive_label: Option<String>,
    pub roc_auc: Option<f64>,
    pub average_precision: Option<f64>,
    /// With several labels a node, the scores of the labels that are predicted without knowing their
    /// number.
    pub thresholded_micro_f1: Option<f64>,
    pub thresholded_macro_f1: Option<f64>,
    /// The scores of always predicting the most frequent training labels, if they were computed.
    pub baseline_micro_f1: Option<f64>,
    pub baseline_macro_f1: Option<f64>,
    /// The scores of a linear model of the features alone, if they were computed.
    pub features_micro_f1: Option<f64>,
    pub features_macro_f1: Option<f64>,
    pub features_roc_auc: Option<f64>,
    /// The labels that are true or predicted for a test node.
    pub classes: Vec<ClassScores>,
}

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
pub struct ClassScores {
    pub label: String,
    /// The number of test nodes that have the label.
    pub support: usize,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl LabelScores {
    pub fn with_feature_baseline(self, baseline: Option<Self>) -> Self {
        let Some(Self { micro_f1, macro_f1, roc_auc, .. }) = baseline else { return self };
        Self {
            features_micro_f1: Some(micro_f1),
            features_macro_f1: Some(macro_f1),
            features_roc_auc: roc_auc,
            ..self
        }
    }

    /// `part` names the nodes, as in "test node".
    pub fn describe(&self, count: usize, part: &str, report: &mut Report) {
        let format_scores = |scores: &[(&str, Option<f64>)]| {
            Vec::from_iter(
                scores.iter().filter_map(|&(name, score)| Some(format!("{name} {:.4}", score?))),
            )
            .join(", ")
        };
        let lines = [
            (
                format!("on {}:", format_count(count, part)),
                format_scores(&[
                    ("accuracy", Some(self.accuracy)),
                    ("Micro-F1", Some(self.micro_f1)),
                    ("Macro-F1", Some(self.macro_f1)),
                    ("ROC AUC", self.roc_auc),
                    ("average precision", self.average_precision),
                ]),
            ),
            (
                "thresholded:".into(),
                format_scores(&[
                    ("Micro-F1", self.thresholded_micro_f1),
                    ("Macro-F1", self.thresholded_macro_f1),
                ]),
            ),
            (
                "the majority baseline has".into(),
                format_scores(&[
                    ("Micro-F1", self.baseline_micro_f1),
                    ("Macro-F1", self.baseline_macro_f1),
                ]),
            ),
            (
                "a linear model of the features alone has".into(),
                format_scores(&[
                    ("Micro-F1", self.features_micro_f1),
                    ("Macro-F1", self.features_macro_f1),
                    ("ROC AUC", self.features_roc_auc),
                ]),
            ),
        ];
        for (prefix, scores) in lines.into_iter().filter(|line| !line.1.is_empty()) {
            report.add_line(format!("{prefix} {scores}"));
        }
    }
}

impl NodeLabels {
    /// Scores the rows of `distribution` for the test nodes, beside the majority baseline.
    pub fn score_distribution(&self, distribution: &Matrix, split: &NodeSplit) -> LabelScores {
        self.score_rows(|node| distribution.row(node), split)
    }

    /// Like [`score_distribution`](Self::score_distribution), given a test node's probabilities.
    pub fn score_rows<'a>(
        &self,
        get_row: impl Fn(NodeId) -> &'a [f32] + Sync,
        split: &NodeSplit,
    ) -> LabelScores {
        let test = &split.test;
        let thresholded = self
            .is_multilabel
            .then(|| self.score(test, |node, _| predict_classes(get_row(node), true).nodes));
        let positive = self.find_positive_class(&split.train);
        let binary = positive.and_then(|positive| {
            let (positives, negatives): (Vec<_>, Vec<_>) =
                test.iter().partition(|&&node| self.labels.row_columns(node) == [positive]);
            let get_scores = |nodes: Vec<NodeId>| {
                nodes.into_iter().map(|node| get_row(node)[positive as usize].into()).collect()
            };
            score_links(get_scores(positives), get_scores(negatives), 1).ok()
        });
        let baseline = self.score_majority_vote(split, |_| []);
        LabelScores {
            positive_label: positive.map(|label| self.classes[label].into()),
            roc_auc: binary.map(|scores| scores.auc),
            average_precision: binary.map(|scores| scores.ap),
            thresholded_micro_f1: thresholded.as_ref().map(|scores| scores.micro_f1),
            thresholded_macro_f1: thresholded.map(|scores| scores.macro_f1),
            baseline_micro_f1: Some(baseline.micro_f1),
            baseline_macro_f1: Some(baseline.macro_f1),
            ..self.score(test, |node, count| rank_classes(get_row(node), Some(count)).nodes)
        }
    }

    fn find_positive_class(&self, train: &[NodeId]) -> Option<u32> {
        let sizes = Vec::from_iter(
            count_members(&self.labels, train).into_iter().zip(0..).filter(|class| class.0 > 0),
        );
        match sizes[..] {
            [first, second] if !self.is_multilabel => {
                Some(if second.0 <= first.0 { second.1 } else { first.1 })
            }
            _ => None,
        }
    }

    /// `predict` gets a node and its true number of labels. Macro-F1 is averaged over the labels that
    /// are true or predicted for a test node.
    pub fn score(
        &self,
        test: &[NodeId],
        predict: impl Fn(NodeId, usize) -> Vec<u32> + Sync,
    ) -> LabelScores {
        let predictions: Vec<_> =
            test.par_iter().map(|&node| predict(node, self.labels.row_range(node).len())).collect();
        let supports = count_members(&self.labels, test);
        let [mut predicted_counts, mut hit_counts] = [(); 2].map(|()| vec![0; supports.len()]);
        let mut correct_count = 0;
        for (&node, predicted) in test.iter().zip(&predictions) {
            let truth = self.labels.row_columns(node);
            predicted.iter().for_each(|&label| predicted_counts[label as usize] += 1);
            let hits = predicted.iter().filter(|label| truth.contains(label));
            hits.clone().for_each(|&label| hit_counts[label as usize] += 1);
            correct_count += usize::from(hits.count() == predicted.len().max(truth.len()));
        }
        let divide =
            |numerator: usize, denominator: usize| numerator as f64 / denominator.max(1) as f64;
        let counts =
            itertools::izip!(self.classes.iter(), &supports, &predicted_counts, &hit_counts);
        let classes = Vec::from_iter(counts.filter(|row| row.1 + row.2 > 0).map(
            |(label, &support, &predicted, &hits)| ClassScores {
                label: label.into(),
                support,
                precision: divide(hits, predicted),
                recall: divide(hits, support),
                f1: divide(2 * hits, support + predicted),
            },
        ));
        LabelScores {
            accuracy: divide(correct_count, test.len()),
            micro_f1: divide(
                2 * hit_counts.iter().sum::<usize>(),
                supports.iter().chain(&predicted_counts).sum(),
            ),
            macro_f1: classes.iter().map(|class| class.f1).sum::<f64>() / classes.len() as f64,
            classes,
            ..Default::default()
        }
    }

    /// Scores the majority vote of each test node's `voters` that are in the training set. Ties go to
    /// the most frequent training label.
    pub fn score_majority_vote<V: IntoIterator<Item = NodeId>>(
        &self,
        NodeSplit { train, test, .. }: &NodeSplit,
        voters: impl Fn(NodeId) -> V + Sync,
    ) -> LabelScores {
        let sizes = count_members(&self.labels, train);
        let mut is_training = vec![false; self.labels.row_count()];
        train.iter().for_each(|&node| is_training[node as usize] = true);
        self.score(test, |node, count| {
            let mut votes: Vec<_> =
                sizes.iter().map(|&size| size as f64 / (train.len() + 1) as f64).collect();
            for voter in voters(node).into_iter().filter(|&voter| is_training[voter as usize]) {
                self.labels
                    .row_columns(voter)
                    .iter()
                    .for_each(|&label| votes[label as usize] += 1.0);
            }
            Ranking::from_candidates((0..).zip(votes), Some(count)).nodes
        })
    }

    pub fn report_protocol(&self, report: &mut Report) {
        if self.is_multilabel {
            report.add_line("multi-label protocol: each node is assigned as many labels as it truly has, as in the papers; the thresholded scores are those of the predictions that a user gets");
        }
    }
}
