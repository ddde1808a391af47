use std::cmp::Ordering;

use crate::NodeId;

/// Nodes and their scores, in descending order of score. Ties are ordered by node ID.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranking {
    pub nodes: Vec<NodeId>,
    pub scores: Vec<f64>,
}

impl Ranking {
    /// Keeps the `top` highest-scoring candidates, or all if `top` is `None`.
    pub fn from_candidates(
        candidates: impl IntoIterator<Item = (NodeId, f64)>,
        top: Option<usize>,
    ) -> Self {
        let mut top_k = TopK::new(top);
        candidates.into_iter().for_each(|(node, score)| top_k.push(node, score));
        top_k.finish()
    }

    /// Ranks by `scores`, indexed by node ID, omitting the `excluded` nodes.
    pub fn from_scores(
        mut scores: Vec<f64>,
        top: Option<usize>,
        excluded: impl IntoIterator<Item = NodeId>,
    ) -> Self {
        excluded.into_iter().for_each(|node| scores[node as usize] = f64::NAN);
        Self::from_candidates((0..).zip(scores), top)
    }
}

/// A streaming top-k selector that buffers at most `2 * top` candidates.
#[derive(Debug, Clone)]
pub struct TopK {
    top: usize,
    candidates: Vec<(NodeId, f64)>,
    threshold: f64,
}

impl TopK {
    pub fn new(top: Option<usize>) -> Self {
        Self {
            top: top.unwrap_or(usize::MAX),
            candidates: Vec::new(),
            threshold: f64::NEG_INFINITY,
        }
    }

    /// A lower bound on the scores in the final ranking.
    #[inline]
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// Ignores a NaN score.
    #[inline]
    pub fn push(&mut self, node: NodeId, score: f64) {
        if score >= self.threshold {
            self.candidates.push((node, score));
            if self.candidates.len() > self.top.saturating_mul(2) {
                self.threshold =
                    self.candidates.select_nth_unstable_by(self.top, compare_by_rank).1.1;
                self.candidates.truncate(self.top);
            }
        }
    }

    pub fn finish(mut self) -> Ranking {
        self.candidates.sort_unstable_by(compare_by_rank);
        let (nodes, scores) = self.candidates.into_iter().take(self.top).unzip();
        Ranking { nodes, scores }
    }
}

fn compare_by_rank(a: &(NodeId, f64), b: &(NodeId, f64)) -> Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}
