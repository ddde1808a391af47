//! Candidate generation: scores the items that short paths reach from a query.

use hopvec_core::{
    NodeId,
    memory::{prefetch, prefetch_slice},
};

use super::accumulator::{Accumulator, Lanes, ScoredId, add_lanes, max_lanes, select_best};
use super::index::Index;
use super::query::{HistoryItem, Query};

const TINY: f32 = 1e-20;
/// In rows.
const PREFETCH_DISTANCE: usize = 3;

/// A user who shares items with the query.
pub struct SimilarUser {
    pub user: NodeId,
    pub similarity: f32,
    /// The sums of [`Retriever::user_sums`].
    pub overlap: Lanes,
    /// `degree^-0.5`.
    pub root: f32,
}

/// The buffers of one thread, which hold the result for its last query.
pub struct Retriever {
    /// Over the shared items: `degree^-0.5`, 1, the query's weight, and the product of the preferences
    /// divided by the degree.
    pub user_sums: Accumulator,
    /// The scores through similar users, through the most similar users, through similar items, and
    /// through their similar items.
    pub item_sums: Accumulator,
    pub similar_users: Vec<SimilarUser>,
    /// The best items after one step through similar items, from which a second step starts.
    pub second_hop_sources: Vec<ScoredId>,
    /// Every item that was reached, seen or not, with its combined score.
    pub reached: Vec<ScoredId>,
    /// Per lane of `item_sums`, the reciprocal of the best unseen item's score.
    scales: Lanes,
    /// The same for the scores in `user_sums`, in a graph.
    two_hop_scale: f32,
}

impl Retriever {
    pub fn new(index: &Index) -> Self {
        Self {
            user_sums: Accumulator::new(index.incidence.user_roots.len()),
            item_sums: Accumulator::new(index.settings.item_count),
            similar_users: Vec::new(),
            second_hop_sources: Vec::new(),
            reached: Vec::new(),
            scales: [0.0; 4],
            two_hop_scale: 0.0,
        }
    }

    #[inline(always)]
    pub fn retrieve(
        &mut self,
        index: &Index,
        query: &Query,
        history: &[HistoryItem],
        is_seen: &[bool],
    ) {
        self.item_sums.clear();
        self.find_similar_users(index, query, history);
        self.follow_similar_items(index, history, is_seen);
        for (position, &SimilarUser { user, similarity, overlap, root }) in
            self.similar_users.iter().enumerate()
        {
            if let Some(upcoming) = self.similar_users.get(position + PREFETCH_DISTANCE) {
                prefetch_slice(index.incidence.get_items(upcoming.user).0);
            }
            let weights = [overlap[0] * root * root, similarity * similarity, 0.0, 0.0];
            self.item_sums
                .add_all(index.incidence.get_items(user).0.iter().map(|&item| (item, weights)));
        }
        if index.settings.is_symmetric {
            let unseen = self.similar_users.iter().filter(|other| !is_seen[other.user as usize]);
            self.two_hop_scale = 2.0 / unseen.fold(TINY, |best, other| other.overlap[3].max(best));
            self.item_sums.add_all(self.similar_users.iter().map(|other| (other.user, [0.0; 4])));
        }
        self.item_sums.list_touched();
        let unseen = self.item_sums.iter().filter(|entry| !is_seen[entry.0 as usize]);
        let maxima = unseen.fold([TINY.sqrt(); 4], |maxima, (item, sums)| {
            max_lanes(maxima, discount_by_degree(index, item, sums))
        });
        self.scales = maxima.map(f32::recip);
        let mut reached = std::mem::take(&mut self.reached);
        reached.clear();
        reached.extend(
            self.item_sums
                .iter()
                .map(|(item, _)| ScoredId::new(item, self.compute_score(index, item))),
        );
        self.reached = reached;
    }

    /// The combined score, which is about 1 to 4 for the best item.
    #[inline(always)]
    pub fn compute_score(&self, index: &Index, item: NodeId) -> f32 {
        let [a, b, c, d] = discount_by_degree(index, item, self.item_sums.get(item));
        let [scale_a, scale_b, scale_c, scale_d] = self.scales;
        let two_hop = if index.settings.is_symmetric { self.user_sums.get(item)[3] } else { 0.0 };
        (a * scale_a + b * scale_b)
            + (c * scale_c + 0.5 * d * scale_d)
            + two_hop * self.two_hop_scale
    }

    #[inline(always)]
    fn find_similar_users(&mut self, index: &Index, query: &Query, history: &[HistoryItem]) {
        let (incidence, sums) = (&index.incidence, &mut self.user_sums);
        sums.clear();
        let mut totals = [TINY; 4];
        for (position, &HistoryItem { item, preference, recency, root }) in
            history.iter().enumerate()
        {
            if let Some(upcoming) = history.get(position + 1) {
                let (users, preferences) = incidence.get_users(upcoming.item);
                prefetch_slice(users);
                prefetch_slice(preferences);
            }
            let weights = [root, 1.0, recency * preference * root.sqrt(), preference * root * root];
            totals = add_lanes(totals, weights);
            let (users, preferences) = incidence.get_users(item);
            let [a, b, c, d] = weights;
            sums.add_all(
                users
                    .iter()
                    .zip(preferences)
                    .map(|(&user, preference)| (user, [a, b, c, d * preference])),
            );
        }
        sums.list_touched();
        let scales = [0.3 / totals[0], 0.7 / totals[2]];
        let others = sums.iter().filter(|entry| Some(entry.0) != query.user);
        self.reached.clear();
        self.reached.extend(others.map(|(user, overlap)| {
            let share = overlap[0] * scales[0] + overlap[2] * scales[1];
            ScoredId::new(user, share * incidence.user_roots[user as usize])
        }));
        self.similar_users.clear();
        for entry in select_best(&mut self.reached, index.settings.get_limits().similar_users) {
            let user = entry.id();
            prefetch(incidence.get_items(user).0.as_ptr());
            let root = incidence.user_roots[user as usize];
            self.similar_users.push(SimilarUser {
                user,
                similarity: entry.score(),
                overlap: sums.get(user),
                root,
            });
        }
    }

    #[inline(always)]
    fn follow_similar_items(&mut self, index: &Index, history: &[HistoryItem], is_seen: &[bool]) {
        for (position, source) in history.iter().enumerate() {
            history
                .get(position + 1)
                .inspect(|upcoming| prefetch_slice(&index.neighbors[upcoming.item as usize]));
            let weight = source.recency * source.preference;
            let neighbors = index.neighbors[source.item as usize].iter();
            self.item_sums.add_all(
                neighbors.map(|other| {
                    (other.item, [0.0, 0.0, weight * other.compute_similarity(), 0.0])
                }),
            );
        }
        self.item_sums.list_touched();
        let unseen = self.item_sums.iter().filter(|entry| !is_seen[entry.0 as usize]);
        self.second_hop_sources.clear();
        self.second_hop_sources.extend(unseen.map(|(item, sums)| ScoredId::new(item, sums[2])));
        let source_count = select_best(
            &mut self.second_hop_sources,
            index.settings.get_limits().second_hop_sources,
        )
        .len();
        self.second_hop_sources.truncate(source_count);
        if index.settings.is_symmetric {
            // Sources at two hops reach those at four, which a sparse graph needs for enough candidates.
            self.reached.retain(|entry| !is_seen[entry.id() as usize]);
            self.second_hop_sources.extend(&*select_best(
                &mut self.reached,
                2 * index.settings.get_limits().second_hop_sources,
            ));
        }
        for (position, source) in self.second_hop_sources.iter().enumerate() {
            self.second_hop_sources
                .get(position + 1)
                .inspect(|upcoming| prefetch_slice(&index.neighbors[upcoming.id() as usize]));
            let (neighbors, weight) =
                (index.neighbors[source.id() as usize].iter(), source.score());
            self.item_sums.add_all(
                neighbors.map(|other| {
                    (other.item, [0.0, 0.0, 0.0, weight * other.compute_similarity()])
                }),
            );
        }
    }
}

/// The scores through users favor popular items, so they are divided by the fourth root of the degree.
#[inline(always)]
fn discount_by_degree(index: &Index, item: NodeId, [a, b, c, d]: Lanes) -> Lanes {
    let factor = index.incidence.item_roots[item as usize].sqrt();
    [a * factor, b * factor, c, d]
}
