//! The recommender's ranker on a graph, fitted on held-out edges.
//!
//! A pair is scored from each of its nodes, and its probability combines the two.

use std::{borrow::Cow, f64::consts::FRAC_1_SQRT_2};

use hopvec_core::random::Seed;
use hopvec_core::{Embedding, Error, NodeId, Progress, Ranking, Report, Result, options};
use hopvec_graph::{Graph, Histories, Pair};
use hopvec_models::ranker::{Example, Ranker, Scorer};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::scorers::LinkScorer;
use super::vectors::{append_vectors, compute_node_vectors};
use crate::ranking::{
    Extractor, ExtractorPool, Index, IndexSettings, Query, Selection, TrainingQuery,
    collect_examples,
};

const HELD_OUT_FRACTION: f64 = 0.1;
const MIN_EDGE_COUNT: usize = 10;
const QUERY_COUNT: usize = 6000;
/// Further folds are added only while they have fewer edges than this in total.
const MAX_FOLD_EDGES: usize = 40_000;
const MAX_FOLD_COUNT: usize = 4;
/// Limits the memory of [`LinkModel::suggest`].
const MAX_PAIRS_PER_BATCH: usize = 1 << 25;

options! {
    /// The options of the link model.
    pub struct LinkModelOptions {
        /// The same seed gives the same model
        seed: Option<u64>,
    }
}

/// Predicts missing edges from paths and vectors.
pub struct LinkModel<'a> {
    /// Undirected.
    graph: Cow<'a, Graph>,
    neighbors: Histories,
    index: Index,
    ranker: Ranker,
    extractors: ExtractorPool,
}

impl<'a> LinkModel<'a> {
    /// `embedding` is optional.
    pub fn fit<'e>(
        embedding: impl Into<Option<&'e Embedding>>,
        graph: &'a Graph,
        options: &LinkModelOptions,
        progress: &Progress,
    ) -> Result<(Self, Report)> {
        let mut graph = graph.undirected();
        if graph.self_loop_count() > 0 {
            graph = Cow::Owned(graph.filter_arcs(|a, b| a != b));
        }
        let edge_count = graph.edge_count();
        if edge_count < MIN_EDGE_COUNT {
            return Err(Error::data(format!(
                "the link model needs at least {MIN_EDGE_COUNT} edges between distinct nodes, not {edge_count}"
            )));
        }
        let seed = Seed::new(options.seed);
        let embedding = embedding.into();
        let uses_vectors = embedding.is_some();
        let (neighbors, mut index) = build_index(&graph, uses_vectors, seed, progress)?;
        let mut report = Report::default();
        if let Some((embedding, vectors)) = embedding.zip(index.node_vectors.as_mut()) {
            (*vectors, report) = append_vectors(vectors, embedding, &graph, seed)?;
        }
        // A small graph needs several folds for enough examples.
        let fold_count = (MAX_FOLD_EDGES / edge_count).clamp(1, MAX_FOLD_COUNT);
        let mut examples = Vec::new();
        for fold in 0..fold_count {
            let query_count = QUERY_COUNT / fold_count;
            examples.extend(collect_fold(
                &graph,
                uses_vectors,
                query_count,
                seed.child(fold as u64),
                progress,
            )?);
        }
        let ranker = Ranker::fit(examples, seed.named("ranker"), progress)?;
        Ok((Self { graph, neighbors, index, ranker, extractors: ExtractorPool::default() }, report))
    }

    /// Returns the probability that the pair is a missing edge, if a tenth of all edges are missing.
    /// Direction is ignored. A self-loop scores 0, and so do two nodes of one type in a bipartite
    /// graph. An edge of the graph scores 1.
    pub fn score(&self, pair: Pair) -> f64 {
        self.score_pairs(&[pair])[0]
    }

    /// Like [`score`](Self::score), for many pairs in parallel.
    pub fn score_all(&self, pairs: &[Pair], progress: &Progress) -> Result<Vec<f64>> {
        let get_fixed_score = |(a, b): Pair| match is_valid_pair(&self.graph, a, b) {
            true => self.graph.arcs().find_entry(a, b).map(|_| 1.0),
            false => Some(0.0),
        };
        let unscored_pairs =
            Vec::from_iter(pairs.iter().copied().filter(|&pair| get_fixed_score(pair).is_none()));
        let arcs = Vec::from_iter(unscored_pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]));
        let odds = self.score_arcs(&arcs, progress)?;
        let mut combined = odds.as_chunks().0.iter().map(|&[a, b]| combine_odds(a, b));
        Ok(pairs
            .iter()
            .filter_map(|&pair| get_fixed_score(pair).or_else(|| combined.next()))
            .collect())
    }

    /// Fails if `top` is out of range for [`suggest`](Self::suggest).
    pub fn check_top(top: usize) -> Result<()> {
        options::check_range("top", top, 1..=10_000)
    }

    /// Passes batches of all nodes to `consume`, with the `top` most probable new neighbors of each.
    pub fn suggest(
        &self,
        top: usize,
        progress: &Progress,
        consume: impl FnMut(&[NodeId], Vec<Ranking>) -> Result<()>,
    ) -> Result<Report> {
        self.suggest_for(&Vec::from_iter(self.graph.nodes()), top, progress, consume)?;
        Ok(Report::default())
    }

    /// Like [`suggest`](Self::suggest), for `nodes`.
    pub fn suggest_for(
        &self,
        nodes: &[NodeId],
        top: usize,
        progress: &Progress,
        mut consume: impl FnMut(&[NodeId], Vec<Ranking>) -> Result<()>,
    ) -> Result<()> {
        Self::check_top(top)?;
        let shortlist_length = top + top / 2 + 5;
        for nodes in nodes.chunks(MAX_PAIRS_PER_BATCH / shortlist_length) {
            progress.begin("ranking", nodes.len() as u64, "nodes");
            let shortlists = self.map_nodes(nodes, progress, |number, score_selection| {
                let node = nodes[number];
                let is_allowed = |other| is_valid_pair(&self.graph, node, other);
                let scores = score_selection(&Selection {
                    is_allowed: &is_allowed,
                    ..Selection::for_top(&self.index, top)
                });
                Ranking::from_candidates(scores, Some(shortlist_length))
            })?;
            let lists = nodes.iter().zip(&shortlists);
            let reversed = Vec::from_iter(
                lists.flat_map(|(&node, list)| list.nodes.iter().map(move |&other| (other, node))),
            );
            let mut reverse_scores = self.score_arcs(&reversed, progress)?.into_iter();
            let rankings = shortlists.into_iter().map(|Ranking { nodes, scores }| {
                let combined = scores
                    .into_iter()
                    .zip(reverse_scores.by_ref())
                    .map(|(a, b)| combine_odds(a, b));
                Ranking::from_candidates(nodes.into_iter().zip(combined), Some(top))
            });
            consume(nodes, rankings.collect())?;
        }
        Ok(())
    }

    /// Returns the odds of each arc, from its first node.
    fn score_arcs(&self, arcs: &[Pair], progress: &Progress) -> Result<Vec<f64>> {
        let mut sorted = arcs.to_vec();
        sorted.par_sort_unstable();
        sorted.dedup();
        let groups = Vec::from_iter(sorted.chunk_by(|a, b| a.0 == b.0));
        progress.begin("scoring", groups.len() as u64, "nodes");
        let sources = Vec::from_iter(groups.iter().map(|group| group[0].0));
        let scores = self.map_nodes(&sources, progress, |number, score_selection| {
            let required = Vec::from_iter(groups[number].iter().map(|arc| arc.1));
            let selection =
                Selection { count: 0, required: &required, ..Selection::for_top(&self.index, 0) };
            Vec::from_iter(score_selection(&selection).into_iter().map(|entry| entry.1))
        })?;
        let scores = scores.concat();
        Ok(arcs.par_iter().map(|arc| scores[sorted.partition_point(|other| other < arc)]).collect())
    }

    /// Calls `handle_node` in parallel with the index of each of `nodes`, and with a function that scores a
    /// selection of that node's candidates.
    fn map_nodes<Output: Send>(
        &self,
        nodes: &[NodeId],
        progress: &Progress,
        handle_node: impl Fn(usize, &mut dyn FnMut(&Selection) -> Vec<(NodeId, f64)>) -> Output + Sync,
    ) -> Result<Vec<Output>> {
        let handle_query = |number: usize, extractor: &mut Extractor, scorer: &mut Scorer| {
            let query = Query {
                events: self.neighbors.get(nodes[number]),
                user: Some(nodes[number]),
                time: None,
            };
            handle_node(number, &mut |selection| {
                extractor.extract(&self.index, &query, selection);
                let logits = scorer.compute_logits(&mut extractor.rows);
                extractor
                    .candidates
                    .iter()
                    .copied()
                    .zip(logits.into_iter().map(|logit| f64::from(logit).exp()))
                    .collect()
            })
        };
        let histories = nodes.iter().map(|&node| self.neighbors.get(node));
        self.extractors.map_queries(
            &self.index,
            histories,
            progress,
            || self.ranker.create_scorer(),
            handle_query,
        )
    }
}

/// Returns a pair's probability, given its odds from each of its nodes.
///
/// The ranker's negatives include the edges that the graph itself lacks, about as many as were held
/// out. So it is the ranker's odds, not its probability, that estimate the chance of a missing edge.
fn combine_odds(first: f64, second: f64) -> f64 {
    let estimate = (first.hypot(second) * FRAC_1_SQRT_2 / (1.0 - HELD_OUT_FRACTION)).max(1e-30);
    // A smooth minimum with 1 keeps the order.
    (1.0 + estimate.powi(-4)).powf(-0.25)
}

impl LinkScorer for LinkModel<'_> {
    fn score_pairs(&self, pairs: &[Pair]) -> Vec<f64> {
        self.score_all(pairs, &Progress::default()).expect("only cancellation fails")
    }
}

fn is_valid_pair(graph: &Graph, a: NodeId, b: NodeId) -> bool {
    a != b && graph.types_allow_edge(a, b)
}

fn build_index(
    graph: &Graph,
    uses_vectors: bool,
    seed: Seed,
    progress: &Progress,
) -> Result<(Histories, Index)> {
    let neighbors = Histories::from_pattern(graph.arcs());
    let settings =
        IndexSettings { item_count: graph.node_count(), is_symmetric: true, ..Default::default() };
    let mut index = Index::fit(&neighbors, settings, None, seed, progress)?;
    index.node_vectors =
        uses_vectors.then(|| compute_node_vectors(graph, seed, progress)).transpose()?;
    Ok((neighbors, index))
}

fn collect_fold(
    graph: &Graph,
    uses_vectors: bool,
    query_count: usize,
    seed: Seed,
    progress: &Progress,
) -> Result<Vec<Example>> {
    let is_held_out = |a: NodeId, b: NodeId| {
        let hash = seed.child(u64::from(a.min(b)) << 32 | u64::from(a.max(b))).bits();
        (hash as f64) < HELD_OUT_FRACTION * u64::MAX as f64
    };
    let (remaining, index) =
        build_index(&graph.filter_arcs(|a, b| !is_held_out(a, b)), uses_vectors, seed, progress)?;
    let list_targets = |node: NodeId| {
        graph.neighbors(node).iter().copied().filter(move |&other| is_held_out(node, other))
    };
    // Nodes without a held-out edge are needed for calibration, but few of them suffice.
    let (active, inactive): (Vec<_>, Vec<_>) =
        graph.nodes().partition(|&node| list_targets(node).next().is_some());
    let rng = &mut seed.named("queries").rng();
    let mut queries = Vec::new();
    for (mut nodes, count) in [(active, query_count * 2 / 3), (inactive, query_count / 3)] {
        let weight = (nodes.len() as f32 / count as f32).max(1.0);
        queries.extend(nodes.partial_shuffle(rng, count).0.iter().map(|&node| TrainingQuery {
            events: remaining.get(node).to_vec(),
            user: Some(node),
            time: None,
            targets: list_targets(node).collect(),
            // Hubs would otherwise dominate the loss.
            weight: weight
                * (1.0 + HELD_OUT_FRACTION as f32 * remaining.get(node).len() as f32).powf(-0.3),
        }));
    }
    let is_allowed = |query: &TrainingQuery, other| {
        query.user.is_some_and(|node| is_valid_pair(graph, node, other))
    };
    collect_examples(&index, &queries, is_allowed, seed, progress)
}
