//! Link prediction: how well vectors separate held-out edges from non-edges.

use std::borrow::Cow;

use hopvec_core::{Embedding, Matrix, Progress, Report, Result, options, random::Seed};
use hopvec_graph::{Graph, HeldOutPairs, LinkHeuristics, Pair, Split, SplitOptions};
use hopvec_linalg::dense::normalize_rows;
use hopvec_models::methods::Method;
use rayon::prelude::*;

use super::link_recall::compute_recalls;
use crate::links::{DotScorer, HadamardScorer, LinkScorer, PathCounter, score_in_parallel};
use crate::metrics::{LinkScores, MeanStd, compute_roc_curve, score_links};

pub fn list_baseline_names(graph: &Graph) -> [&'static str; 3] {
    match graph.node_types() {
        None => ["common neighbours", "Adamic-Adar", "degree product"],
        Some(_) => ["three-hop paths", "L3", "degree product"],
    }
}

hopvec_core::choices! {
    pub enum PairScore {
        /// Logistic regression on the element-wise product of the two vectors
        Hadamard,
        Dot,
        Cosine,
    }
}

options! {
    /// The options of scoring held-out pairs.
    pub struct LinkScoring {
        /// How to score a pair of vectors: hadamard, dot or cosine
        #[arg(value_enum)]
        by: PairScore = PairScore::Hadamard,
        /// The number of top-ranked pairs in precision@k, and of each node's in recall@k
        #[range(1..=u32::MAX as usize)]
        k: usize = 100,
    }
}

options! {
    /// The options of evaluating a method on held-out edges.
    pub struct LinkOptions {
        /// The number of splits to train on and average over
        #[arg(value_name = "N")]
        #[range(1..=10_000)]
        repeats: usize = 3,
    }
    with {
        split: SplitOptions,
        scoring: LinkScoring,
    }
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct LinkEvaluation {
    /// The metrics on the test set.
    #[serde(flatten)]
    pub scores: LinkScores<MeanStd>,
    /// The mean fraction of a node's test edges that are among its `k` best of all candidates.
    pub recall: MeanStd,
    /// The AUC on the validation set, if there is one. Use it to tune options.
    pub val_auc: Option<MeanStd>,
    /// The `k` of precision@k, capped at the number of test edges.
    pub k: usize,
    pub baselines: Vec<LinkBaseline>,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct LinkBaseline {
    pub name: &'static str,
    #[serde(flatten)]
    pub scores: LinkScores<MeanStd>,
    pub recall: MeanStd,
}

/// For each repeat, splits the edges, fits `method` on the training set and scores the held-out sets.
pub fn evaluate_links(
    graph: &Graph,
    method: &Method,
    seed: Option<u64>,
    options: &LinkOptions,
    progress: &Progress,
) -> Result<(LinkEvaluation, Report)> {
    options.check().and(method.check())?;
    let seed = Seed::new(seed);
    let mut report = Report::default();
    let mut repeats = Vec::new();
    for repeat in 0..options.repeats as u64 {
        let split;
        // Only the last repeat's report is kept.
        (split, report) = Split::new(graph, &options.split, seed.child(repeat), progress)?;
        let fitted = method.fit(&split.train, progress)?;
        report.append(fitted.report);
        let vectors = fitted.embedding.vectors();
        repeats.push(RepeatMetrics::compute(vectors, &split, &options.scoring, progress)?);
    }
    Ok((summarize_repeats(graph, &repeats), report))
}

/// Evaluates vectors that any tool trained on `split.train`. A missing vector is treated as zeros.
pub fn evaluate_split(
    embedding: &Embedding,
    split: &Split,
    options: &LinkScoring,
    progress: &Progress,
) -> Result<(LinkEvaluation, Report)> {
    options.check()?;
    let (vectors, report) = embedding.for_nodes(split.train.names())?;
    let metrics = RepeatMetrics::compute(&vectors, split, options, progress)?;
    Ok((summarize_repeats(&split.train, &[metrics]), report))
}

/// What [`evaluate_vectors`] computes beside the metrics of pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    Nothing,
    RocCurve,
    Recalls,
}

pub struct SplitMetrics {
    pub test: LinkScores,
    pub val_auc: Option<f64>,
    pub roc_curve: Option<Vec<[f64; 2]>>,
    recalls: [f64; 4],
    k: usize,
}

pub fn evaluate_vectors(
    vectors: &Matrix,
    split: &Split,
    options: &LinkScoring,
    extra: Extra,
    progress: &Progress,
) -> Result<SplitMetrics> {
    let vectors = if options.by == PairScore::Cosine { &normalize_rows(vectors) } else { vectors };
    let hadamard = (options.by == PairScore::Hadamard)
        .then(|| HadamardScorer::fit(vectors, split, progress))
        .transpose()?;
    let (scorer, weights): (&dyn LinkScorer, _) = match &hadamard {
        Some(scorer) => (scorer, scorer.weights().to_vec()),
        None => (&DotScorer(Cow::Borrowed(vectors)), vec![1.0; vectors.column_count()]),
    };
    let recalls = match extra {
        Extra::Recalls => compute_recalls(vectors, &weights, split, options.k, progress)?,
        _ => Default::default(),
    };
    let score = |pairs: &[Pair]| score_in_parallel(scorer, pairs, progress);
    let (edges, non_edges) = (score(&split.test.edges)?, score(&split.test.non_edges)?);
    let roc_curve =
        (extra == Extra::RocCurve).then(|| compute_roc_curve(edges.clone(), non_edges.clone()));
    let test = score_links(edges, non_edges, options.k)?;
    let mut val_auc = None;
    if !split.val.edges.is_empty() && !split.val.non_edges.is_empty() {
        val_auc = Some(score_links(score(&split.val.edges)?, score(&split.val.non_edges)?, 1)?.auc);
    }
    Ok(SplitMetrics { test, val_auc, roc_curve, recalls, k: options.k.min(split.test.edges.len()) })
}

/// Returns the test metrics of the baselines, in the order of [`list_baseline_names`].
pub fn evaluate_baselines(split: &Split, k: usize) -> Result<Vec<LinkScores>> {
    let graph = split.train.undirected();
    let HeldOutPairs { edges, non_edges } = &split.test;
    let [edges, non_edges] = [edges, non_edges].map(|pairs| score_by_baselines(&graph, pairs));
    let evaluate_baseline = |index: usize| {
        let select = |pairs: &[[f64; 3]]| pairs.iter().map(|scores| scores[index]).collect();
        score_links(select(&edges), select(&non_edges), k)
    };
    (0..3).map(evaluate_baseline).collect()
}

/// The scores are in no particular order.
fn score_by_baselines(graph: &Graph, pairs: &[Pair]) -> Vec<[f64; 3]> {
    let Some(types) = graph.node_types() else {
        let heuristics = pairs.par_iter().map(|&pair| LinkHeuristics::compute(graph, pair));
        return heuristics
            .map(|pair| [pair.common_neighbors, pair.adamic_adar, pair.degrees.iter().product()])
            .collect();
    };
    let mut pairs = Vec::from_iter(
        pairs.iter().map(|&(a, b)| if types.type_of(a) == 0 { (a, b) } else { (b, a) }),
    );
    pairs.sort_unstable();
    let groups = Vec::from_iter(pairs.chunk_by(|a, b| a.0 == b.0));
    let score_group = |counter: &mut PathCounter, group: &&[Pair]| {
        counter.set_source(group[0].0);
        Vec::from_iter(group.iter().map(|pair| counter.score_target(pair.1).map(f64::from)))
    };
    let tasks = groups.par_iter().with_min_len(groups.len() / 64 + 1);
    tasks.map_init(|| PathCounter::new(graph), score_group).flatten_iter().collect()
}

struct RepeatMetrics {
    vectors: SplitMetrics,
    baselines: Vec<LinkScores>,
}

impl RepeatMetrics {
    fn compute(
        vectors: &Matrix,
        split: &Split,
        options: &LinkScoring,
        progress: &Progress,
    ) -> Result<Self> {
        let vectors = evaluate_vectors(vectors, split, options, Extra::Recalls, progress)?;
        Ok(Self { vectors, baselines: evaluate_baselines(split, options.k)? })
    }
}

fn summarize_repeats(graph: &Graph, repeats: &[RepeatMetrics]) -> LinkEvaluation {
    let summarize_recall = |index: usize| {
        MeanStd::from_values(repeats.iter().map(|repeat| repeat.vectors.recalls[index]))
    };
    let summarize_baseline = |(index, name): (usize, _)| LinkBaseline {
        name,
        scores: LinkScores::from_repeats(repeats.iter().map(|repeat| repeat.baselines[index])),
        recall: summarize_recall(index + 1),
    };
    let val_aucs = repeats.iter().filter_map(|repeat| repeat.vectors.val_auc);
    LinkEvaluation {
        scores: LinkScores::from_repeats(repeats.iter().map(|repeat| repeat.vectors.test)),
        recall: summarize_recall(0),
        val_auc: repeats[0].vectors.val_auc.map(|_| MeanStd::from_values(val_aucs)),
        k: repeats[0].vectors.k,
        baselines: list_baseline_names(graph)
            .into_iter()
            .enumerate()
            .map(summarize_baseline)
            .collect(),
    }
}
