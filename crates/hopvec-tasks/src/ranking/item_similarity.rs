//! Rankings that need no ranker: similar items, item-kNN and popular items.

use foldhash::{HashMap, HashSet};
use hopvec_core::{NodeId, Ranking};
use hopvec_linalg::dense::dot;

use super::{index::Index, query::Query};

impl Index {
    /// The score is the mean of the relative co-occurrence and the spectral cosine.
    pub fn rank_similar_items(&self, item: NodeId, top: usize) -> Ranking {
        let neighbors = &self.neighbors[item as usize];
        let best =
            neighbors.iter().fold(0.0, |best, neighbor| neighbor.compute_similarity().max(best));
        let scores = neighbors.iter().map(|neighbor| {
            let [a, b] = [item, neighbor.item].map(|item| self.spectrum.vectors.row(item));
            let [norm_a, norm_b] =
                [item, neighbor.item].map(|item| self.spectrum.get_norms(item)[2]);
            let cosine = (dot(a, b) / (norm_a * norm_b)).clamp(0.0, 1.0);
            (neighbor.item, f64::from(neighbor.compute_similarity() / best + cosine) / 2.0)
        });
        Ranking::from_candidates(scores, Some(top))
    }

    /// Ranks by each item's share of the recent events.
    pub fn rank_popular_items(&self, top: usize, is_allowed: impl Fn(NodeId) -> bool) -> Ranking {
        let allowed = self.popular_items.iter().filter(|entry| is_allowed(entry.id()));
        let (nodes, scores) =
            allowed.take(top).map(|entry| (entry.id(), f64::from(entry.score()))).unzip();
        Ranking { nodes, scores }
    }

    /// Returns the lists of two baselines: the popular items, and item-kNN with popular items after its own.
    pub fn rank_by_baselines(
        &self,
        query: &Query,
        top: usize,
        includes_seen: bool,
    ) -> [Vec<NodeId>; 2] {
        let excluded = HashSet::from_iter(
            query.events.iter().map(|event| event.item).filter(|_| !includes_seen),
        );
        let popular = self.rank_popular_items(top, |item| !excluded.contains(&item));
        let mut sums = HashMap::from_iter(
            popular.nodes.iter().zip(&popular.scores).map(|(&item, share)| (item, 1e-9 * share)),
        );
        for source in query.list_items(self) {
            let weight = if self.settings.is_sequential { source.recency } else { 1.0 };
            let neighbors = self.neighbors[source.item as usize]
                .iter()
                .map(|other| (other.item, other.cooccurrence));
            for (item, similarity) in neighbors.chain([(source.item, 1.0)]) {
                *sums.entry(item).or_default() += f64::from(weight * similarity);
            }
        }
        let allowed = sums.into_iter().filter(|entry| !excluded.contains(&entry.0));
        [popular.nodes, Ranking::from_candidates(allowed, Some(top)).nodes]
    }
}
