//! Node classification, by the protocol of DeepWalk (Perozzi, Al-Rfou and Skiena 2014).

use hopvec_core::random::Seed;
use hopvec_core::{Attributes, Embedding, Error, Progress, Report, Result, options};
use hopvec_graph::Graph;
use hopvec_models::labels::{ClassScores, LabelScores, NodeLabels, NodeSplit};
use hopvec_models::methods::score_feature_baseline;
use itertools::Itertools;

use crate::classify::evaluate_classifier;
use crate::metrics::MeanStd;

const DEFAULT_TRAIN_FRACTION: f64 = 0.5;

options! {
    /// The options of splitting the labeled nodes.
    pub struct NodeOptions {
        /// The fraction of the labeled nodes to train on; each value gives one row [default: 0.5]
        #[arg(value_name = "FRACTION", num_args = 1.., value_delimiter = ',')]
        #[range(1e-6..=0.999)]
        train: Vec<f64>,
        /// The number of random splits to average over
        #[arg(value_name = "N")]
        #[range(1..=10_000)]
        repeats: usize = 10,
        /// The same seed gives the same splits
        seed: Option<u64>,
    }
}

impl NodeOptions {
    /// Rejects the options of random splits, which a fixed split would ignore.
    pub fn check_for_fixed_split(&self) -> Result<()> {
        let option = if !self.train.is_empty() {
            "train"
        } else if self.repeats != Self::default().repeats {
            "repeats"
        } else {
            return Ok(());
        };
        Err(Error::option(option, "conflicts with `split`; pass only one"))
    }
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct NodeEvaluation {
    /// The fraction of the labeled nodes in the training set.
    pub train: f64,
    pub micro_f1: MeanStd,
    pub macro_f1: MeanStd,
    /// With several labels a node, the scores of the labels that `classify` would give.
    pub thresholded_micro_f1: Option<MeanStd>,
    pub thresholded_macro_f1: Option<MeanStd>,
    /// The fraction of the test nodes whose labels are all correct.
    pub accuracy: MeanStd,
    /// The baseline always predicts the most frequent labels of the training set.
    pub baseline_micro_f1: MeanStd,
    pub baseline_macro_f1: MeanStd,
    /// With two classes.
    pub roc_auc: Option<MeanStd>,
    pub average_precision: Option<MeanStd>,
    /// With features, the scores of a linear model of them alone.
    pub features_micro_f1: Option<MeanStd>,
    pub features_macro_f1: Option<MeanStd>,
    pub features_roc_auc: Option<MeanStd>,
    /// The means over the repeats.
    pub classes: Vec<ClassScores>,
}

/// Returns one result for each fraction in `options.train`.
///
/// `split` replaces the random splits: it assigns nodes to `train` or `test`, and other nodes are
/// ignored. `options.train` and `options.repeats` must then have their defaults.
pub fn evaluate_nodes(
    embedding: &Embedding,
    labels: &Attributes,
    split: Option<&Attributes>,
    options: &NodeOptions,
    progress: &Progress,
) -> Result<(Vec<NodeEvaluation>, Report)> {
    evaluate_nodes_with_features(embedding, labels, split, None, options, progress)
}

/// Like [`evaluate_nodes`], with the baseline of a linear model of `features`.
pub fn evaluate_nodes_with_features(
    embedding: &Embedding,
    labels: &Attributes,
    split: Option<&Attributes>,
    features: Option<&Attributes>,
    options: &NodeOptions,
    progress: &Progress,
) -> Result<(Vec<NodeEvaluation>, Report)> {
    options.check()?;
    if split.is_some() {
        options.check_for_fixed_split()?;
    }
    let (node_labels, mut report) = NodeLabels::new(embedding.names(), labels)?;
    node_labels.report_protocol(&mut report);
    let attach_features = |features: &Attributes| {
        report.append(features.compare_nodes(embedding.names(), "features")?);
        let graph = Graph::from_nodes(
            embedding.names().clone(),
            Some(features.for_nodes(embedding.names())),
        )?;
        let (checked, exclusion_report) = graph.exclude_labels(labels)?;
        report.append(exclusion_report);
        Result::Ok(checked.into_owned())
    };
    let featured_nodes = features.map(attach_features).transpose()?;
    let label_count = labels.columns().len() as u64;
    let score_split = |split: NodeSplit| {
        let scores = evaluate_classifier(embedding.vectors(), &node_labels, &split, progress)?;
        let score_features = |graph| score_feature_baseline(graph, &node_labels, &split, progress);
        Ok(scores.with_feature_baseline(
            featured_nodes.as_ref().map(score_features).transpose()?.flatten(),
        ))
    };

    if let Some(table) = split {
        let split = node_labels.split_by_table(&table.for_nodes(embedding.names()))?;
        split.check_test_nodes()?;
        progress.begin("fitting", label_count, "labels");
        let fraction = split.train.len() as f64 / node_labels.nodes.len() as f64;
        return Ok((vec![summarize_repeats(fraction, &[score_split(split)?])], report));
    }

    let seed = Seed::new(options.seed);
    let fractions =
        if options.train.is_empty() { &[DEFAULT_TRAIN_FRACTION][..] } else { &options.train };
    progress.begin("fitting", (fractions.len() * options.repeats) as u64 * label_count, "labels");
    let evaluate_fraction = |&fraction: &f64| {
        let repeats = (0..options.repeats as u64)
            .map(|repeat| score_split(node_labels.split_randomly(fraction, seed.child(repeat))))
            .collect::<Result<Vec<_>>>()?;
        Ok(summarize_repeats(fraction, &repeats))
    };
    Ok((fractions.iter().map(evaluate_fraction).collect::<Result<_>>()?, report))
}

fn summarize_repeats(train_fraction: f64, repeats: &[LabelScores]) -> NodeEvaluation {
    let summarize =
        |metric: fn(&LabelScores) -> f64| MeanStd::from_values(repeats.iter().map(metric));
    let summarize_optional = |metric: fn(&LabelScores) -> Option<f64>| {
        let values = repeats.iter().filter_map(metric);
        values.clone().next().map(|_| MeanStd::from_values(values))
    };
    let by_label = repeats
        .iter()
        .flat_map(|scores| &scores.classes)
        .sorted_by_key(|class| &class.label)
        .collect_vec();
    let summarize_class = |group: &[&ClassScores]| {
        let compute_mean = |metric: fn(&ClassScores) -> f64| {
            MeanStd::from_values(group.iter().copied().map(metric)).mean
        };
        ClassScores {
            label: group[0].label.clone(),
            support: group.iter().map(|class| class.support).sum::<usize>().div_ceil(repeats.len()),
            precision: compute_mean(|class| class.precision),
            recall: compute_mean(|class| class.recall),
            f1: compute_mean(|class| class.f1),
        }
    };
    NodeEvaluation {
        train: train_fraction,
        micro_f1: summarize(|scores| scores.micro_f1),
        macro_f1: summarize(|scores| scores.macro_f1),
        roc_auc: summarize_optional(|scores| scores.roc_auc),
        average_precision: summarize_optional(|scores| scores.average_precision),
        thresholded_micro_f1: summarize_optional(|scores| scores.thresholded_micro_f1),
        thresholded_macro_f1: summarize_optional(|scores| scores.thresholded_macro_f1),
        accuracy: summarize(|scores| scores.accuracy),
        baseline_micro_f1: summarize(|scores| scores.baseline_micro_f1.unwrap_or(0.0)),
        baseline_macro_f1: summarize(|scores| scores.baseline_macro_f1.unwrap_or(0.0)),
        features_micro_f1: summarize_optional(|scores| scores.features_micro_f1),
        features_macro_f1: summarize_optional(|scores| scores.features_macro_f1),
        features_roc_auc: summarize_optional(|scores| scores.features_roc_auc),
        classes: by_label.chunk_by(|a, b| a.label == b.label).map(summarize_class).collect(),
    }
}
