//! Node classification from vectors, by one-vs-rest logistic regression.

use hopvec_core::{
    Attributes, Embedding, Matrix, NodeId, Progress, Report, Result, memory::check_available,
};
use hopvec_linalg::logistic::{LogisticRegression, LogisticSolver, sigmoid};
use hopvec_models::labels::{LabelScores, NodeLabels, NodeSplit, Predictions};
use rayon::prelude::*;

/// One binary model for each label.
struct Classifier(Vec<LogisticRegression>);

impl Classifier {
    fn fit(
        vectors: &Matrix,
        node_labels: &NodeLabels,
        train_nodes: &[NodeId],
        progress: &Progress,
    ) -> Result<Self> {
        let solver = LogisticSolver::new(vectors.select_rows(train_nodes))?;
        let fit_label = |label| {
            let has_label = |&node| node_labels.labels.find_entry(node, label).is_some();
            let model = solver.fit(&Vec::from_iter(train_nodes.iter().map(has_label)), progress)?;
            progress.advance(1).map(|()| model)
        };
        let labels = (0..node_labels.labels.column_count() as u32).into_par_iter().with_max_len(1);
        labels.map(fit_label).collect::<Result<_>>().map(Self)
    }

    /// Returns each label's probability for each of `nodes`. With one label a node, they sum to 1.
    fn predict(&self, vectors: &Matrix, nodes: &[NodeId], is_multilabel: bool) -> Matrix {
        let predict_node = |&node: &NodeId| {
            let probabilities = Vec::from_iter(
                self.0.iter().map(|model| sigmoid(model.decision_function(vectors.row(node)))),
            );
            let total = if is_multilabel {
                1.0
            } else {
                probabilities.iter().sum::<f64>().max(f64::MIN_POSITIVE)
            };
            probabilities.into_iter().map(move |probability| (probability / total) as f32)
        };
        Matrix::new(self.0.len(), nodes.par_iter().flat_map_iter(predict_node).collect())
    }
}

/// Fits a classifier on `split.train` and scores it on `split.test`. `progress` advances by 1 for
/// each label.
pub(crate) fn evaluate_classifier(
    vectors: &Matrix,
    node_labels: &NodeLabels,
    split: &NodeSplit,
    progress: &Progress,
) -> Result<LabelScores> {
    let classifier = Classifier::fit(vectors, node_labels, &split.train, progress)?;
    let distribution = classifier.predict(vectors, &split.test, node_labels.is_multilabel);
    let mut rows = vec![0; vectors.row_count()];
    (0..).zip(&split.test).for_each(|(row, &node)| rows[node as usize] = row);
    Ok(node_labels.score_rows(|node| distribution.row(rows[node as usize]), split))
}

/// Predicts labels for the nodes that have a vector and no label.
///
/// Each node gets its most probable label and, in a multi-label problem, every other label with a
/// probability above 0.5.
pub fn classify(
    embedding: &Embedding,
    labels: &Attributes,
    progress: &Progress,
) -> Result<(Predictions, Report)> {
    let ((predictions, _), report) = classify_with_split(embedding, labels, None, progress)?;
    Ok((predictions, report))
}

/// Like [`classify`]. With a `split`, it fits on the part `train`, predicts every node, and scores the
/// part `test`.
pub fn classify_with_split(
    embedding: &Embedding,
    labels: &Attributes,
    split: Option<&Attributes>,
    progress: &Progress,
) -> Result<((Predictions, Option<LabelScores>), Report)> {
    let (mut node_labels, mut report) = NodeLabels::new(embedding.names(), labels)?;
    let split = split
        .map(|table| node_labels.resolve_split(embedding.names(), table, &mut report))
        .transpose()?;
    split.iter().for_each(|split| node_labels.infer_multilabel(split));
    let vectors = embedding.vectors();
    check_available(
        (4 * vectors.row_count() * labels.columns().len()) as u64,
        "use fewer nodes or labels",
    )?;
    progress.begin("fitting", labels.columns().len() as u64, "labels");
    let train = split.as_ref().map_or(&node_labels.nodes, |split| &split.train);
    let nodes = Vec::from_iter(0..vectors.row_count() as NodeId);
    let distribution = Classifier::fit(vectors, &node_labels, train, progress)?.predict(
        vectors,
        &nodes,
        node_labels.is_multilabel,
    );
    let scores = split.as_ref().filter(|split| !split.test.is_empty()).map(|split| {
        let scores = node_labels.score_distribution(&distribution, split);
        scores.describe(split.test.len(), "test node", &mut report);
        scores
    });
    let requested = nodes
        .into_par_iter()
        .filter(|&node| split.is_some() || node_labels.labels.row_range(node).is_empty());
    let predictions = Predictions::new(distribution, requested, node_labels.is_multilabel);
    if predictions.nodes.is_empty() {
        report.add_line("every node has a label, so there are no predictions");
    }
    Ok(((Predictions { split, ..predictions }, scores), report))
}
