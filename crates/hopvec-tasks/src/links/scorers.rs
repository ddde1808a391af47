//! The interface of link predictors, and those that use only the graph or only the vectors.

use std::borrow::Cow;

use hopvec_core::{Matrix, NodeId, Progress, Ranking, Result, memory, random::Seed};
use hopvec_graph::{Graph, LinkHeuristics, Pair, Split};
use hopvec_linalg::dense::dot;
use hopvec_linalg::logistic::{LogisticRegression, LogisticSolver};
use rand::seq::IndexedRandom;
use rayon::prelude::*;

const PAIRS_PER_CHUNK: usize = 1024;
/// The limit on training edges, and on training non-edges. More barely change the classifier.
const MAX_TRAINING_PAIRS: usize = 100_000;

/// Scores node pairs. A higher score means that an edge is more probable.
pub trait LinkScorer: Sync {
    /// Returns one score for each pair. It runs on the calling thread: callers parallelize.
    fn score_pairs(&self, pairs: &[Pair]) -> Vec<f64>;

    /// Returns the `top` highest-scoring `candidates` for an edge from `source`.
    fn rank_candidates(&self, source: NodeId, candidates: &[NodeId], top: usize) -> Ranking {
        let pairs = Vec::from_iter(candidates.iter().map(|&candidate| (source, candidate)));
        let scores = self.score_pairs(&pairs);
        Ranking::from_candidates(candidates.iter().copied().zip(scores), Some(top))
    }
}

pub fn score_in_parallel(
    scorer: &dyn LinkScorer,
    pairs: &[Pair],
    progress: &Progress,
) -> Result<Vec<f64>> {
    progress.begin("scoring", pairs.len() as u64, "pairs");
    let score_chunk =
        |chunk: &[Pair]| progress.advance(chunk.len() as u64).map(|()| scorer.score_pairs(chunk));
    Ok(pairs.par_chunks(PAIRS_PER_CHUNK).map(score_chunk).collect::<Result<Vec<_>>>()?.concat())
}

/// Scores a pair by one of its [`LinkHeuristics`] in an undirected graph.
pub struct HeuristicScorer<'a>(pub &'a Graph, pub fn(&LinkHeuristics) -> f64);

impl LinkScorer for HeuristicScorer<'_> {
    fn score_pairs(&self, pairs: &[Pair]) -> Vec<f64> {
        let Self(graph, heuristic) = self;
        pairs.iter().map(|&pair| heuristic(&LinkHeuristics::compute(graph, pair))).collect()
    }
}

/// Scores a pair by the dot product of its rows, which for unit rows is their cosine similarity.
pub struct DotScorer<'a>(pub Cow<'a, Matrix>);

impl LinkScorer for DotScorer<'_> {
    fn score_pairs(&self, pairs: &[Pair]) -> Vec<f64> {
        pairs.iter().map(|&(a, b)| dot(self.0.row(a), self.0.row(b)).into()).collect()
    }
}

/// Scores a pair by the log-odds of a logistic regression on the Hadamard product of its vectors.
pub struct HadamardScorer<'a> {
    vectors: &'a Matrix,
    classifier: LogisticRegression,
}

impl<'a> HadamardScorer<'a> {
    /// The weight of each dimension in the dot product.
    pub fn weights(&self) -> &[f32] {
        self.classifier.coefficients()
    }

    /// Fits the classifier on a fixed sample of the training edges and non-edges of `split`.
    pub fn fit(vectors: &'a Matrix, split: &Split, progress: &Progress) -> Result<Self> {
        progress.begin("fitting", None, "pairs");
        let rng = &mut Seed::new(Some(0)).rng();
        let edges = Vec::from_iter(split.train.non_loop_edges());
        let mut pairs = Vec::from_iter(edges.sample(rng, MAX_TRAINING_PAIRS).copied());
        drop(edges);
        let mut is_edge = vec![true; pairs.len()];
        pairs.extend(split.train_non_edges.sample(rng, MAX_TRAINING_PAIRS));
        is_edge.resize(pairs.len(), false);

        let dimensions = vectors.column_count();
        let mut products = memory::allocate_zeroed(pairs.len() * dimensions);
        let rows = products.par_chunks_mut(dimensions).zip(&pairs);
        rows.for_each(|(product, &pair)| write_hadamard_product(vectors, pair, product));
        let solver = LogisticSolver::new(Matrix::new(dimensions, products))?;
        Ok(Self { vectors, classifier: solver.fit(&is_edge, progress)? })
    }
}

impl LinkScorer for HadamardScorer<'_> {
    fn score_pairs(&self, pairs: &[Pair]) -> Vec<f64> {
        let mut product = vec![0.0; self.vectors.column_count()];
        let score_pair = |&pair| {
            write_hadamard_product(self.vectors, pair, &mut product);
            self.classifier.decision_function(&product)
        };
        pairs.iter().map(score_pair).collect()
    }
}

#[inline]
fn write_hadamard_product(vectors: &Matrix, (a, b): Pair, product: &mut [f32]) {
    for ((element, x), y) in product.iter_mut().zip(vectors.row(a)).zip(vectors.row(b)) {
        *element = x * y;
    }
}

#[cfg(test)]
mod tests {
    use hopvec_core::Error;

    use super::*;

    /// Scores a pair by the difference of its node IDs.
    struct DifferenceScorer;

    impl LinkScorer for DifferenceScorer {
        fn score_pairs(&self, pairs: &[Pair]) -> Vec<f64> {
            pairs.iter().map(|&(a, b)| a.abs_diff(b).into()).collect()
        }
    }

    #[test]
    fn candidates_are_ranked_by_score_then_by_node_id() {
        let expected = Ranking { nodes: vec![0, 3, 7], scores: vec![5.0, 2.0, 2.0] };
        assert_eq!(DifferenceScorer.rank_candidates(5, &[7, 4, 0, 3], 3), expected);
    }

    #[test]
    fn parallel_scoring_preserves_order_and_is_cancellable() {
        let pairs = Vec::from_iter((0..3 * PAIRS_PER_CHUNK as NodeId + 1).map(|node| (0, node)));
        let progress = Progress::default();
        let score = || score_in_parallel(&DifferenceScorer, &pairs, &progress);
        assert_eq!(score().unwrap(), DifferenceScorer.score_pairs(&pairs));
        progress.cancel();
        assert!(matches!(score(), Err(Error::Cancelled)));
    }
}
