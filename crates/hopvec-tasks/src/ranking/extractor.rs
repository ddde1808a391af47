//! Selects the candidates of a query, and counts the paths to them.
//!
//! Path scores are relative to the best retrieved items, whatever the caller selects, so that a pair's
//! features do not depend on the other candidates.

use hopvec_core::{NodeId, memory::prefetch_slice};
use hopvec_linalg::vectorized;
use hopvec_models::ranker::Features;

use super::accumulator::{Lanes, ScoredId, add_lanes, max_lanes, select_best};
use super::features::{FeatureEncoder, GROUP_SIZE, PATH_COUNT, PathRow};
use super::index::Index;
use super::query::{HistoryItem, Query, Selection};
use super::retrieval::{Retriever, SimilarUser};

type Group = [f32; GROUP_SIZE];

/// The number of items that set the scale of the path scores.
const REFERENCE_COUNT: usize = 30;
const POPULAR_CANDIDATE_COUNT: usize = 10;

#[derive(Clone, Copy, Default)]
struct PathScores {
    through_users: Group,
    through_items: Group,
    /// In a graph.
    even_paths: Group,
}

/// The buffers of one thread.
pub struct Extractor {
    retriever: Retriever,
    is_seen: Vec<bool>,
    /// For each item, 1 more than its index in `items`, or 0.
    slots: Vec<u32>,
    items: Vec<NodeId>,
    paths: Vec<PathScores>,
    /// The result of [`extract`](Self::extract): the retrieved items, then the other required ones.
    pub candidates: Vec<NodeId>,
    pub retrieved_count: usize,
    pub rows: Vec<Features>,
}

impl Extractor {
    pub fn new(index: &Index) -> Self {
        Self {
            retriever: Retriever::new(index),
            is_seen: vec![false; index.settings.item_count],
            slots: vec![0; index.settings.item_count],
            items: Vec::new(),
            paths: Vec::new(),
            candidates: Vec::new(),
            retrieved_count: 0,
            rows: Vec::new(),
        }
    }

    pub fn extract(&mut self, index: &Index, query: &Query, selection: &Selection) {
        let history = query.list_items(index);
        self.mark_seen(index, query, true);
        vectorized!({
            self.retriever.retrieve(index, query, &history, &self.is_seen);
            let reference = self.select_candidates(index, &history, selection);
            self.paths.clear();
            self.paths.resize(self.items.len(), PathScores::default());
            self.add_user_paths(index);
            self.add_item_paths(index, &history);
            self.add_even_paths(index);
            self.fill_rows(index, query, &history, &reference);
        });
        self.mark_seen(index, query, false);
        self.items.drain(..).for_each(|item| self.slots[item as usize] = 0);
    }

    fn mark_seen(&mut self, index: &Index, query: &Query, is_seen: bool) {
        let own_node = query.user.filter(|_| index.settings.is_symmetric);
        for item in query.events.iter().map(|event| event.item).chain(own_node) {
            if let Some(flag) = self.is_seen.get_mut(item as usize) {
                *flag = is_seen;
            }
        }
    }

    /// Fills `candidates`, and `items` with those and the reference items, which it returns.
    #[inline(always)]
    fn select_candidates(
        &mut self,
        index: &Index,
        history: &[HistoryItem],
        selection: &Selection,
    ) -> Vec<NodeId> {
        let Self { retriever, is_seen, slots, items, .. } = self;
        let mut add_item = |item: NodeId| {
            let is_new = slots[item as usize] == 0;
            if is_new {
                items.push(item);
                slots[item as usize] = items.len() as u32;
            }
            is_new
        };
        let reached = &mut retriever.reached;
        reached.retain(|entry| !is_seen[entry.id() as usize]);
        let best = select_best(reached, selection.count.max(REFERENCE_COUNT));
        let reference =
            Vec::from_iter(select_best(best, REFERENCE_COUNT).iter().map(|entry| entry.id()));
        let is_allowed = |entry: &ScoredId| (selection.is_allowed)(entry.id());
        if selection.count > 0 && !best.iter().all(is_allowed) {
            reached.retain(is_allowed);
            select_best(reached, selection.count);
        }
        let mut count =
            reached.iter().take(selection.count).filter(|entry| add_item(entry.id())).count();
        let popular_count =
            POPULAR_CANDIDATE_COUNT.max((selection.count / 2).saturating_sub(count));
        let popular = index
            .popular_items
            .iter()
            .filter(|entry| !is_seen[entry.id() as usize] && is_allowed(entry));
        count += popular
            .take(popular_count.min(selection.count))
            .filter(|entry| add_item(entry.id()))
            .count();
        if selection.includes_seen {
            let liked = history.iter().filter(|source| {
                index.settings.is_sequential
                    || source.preference >= index.settings.get_min_liked_preference()
            });
            let seen = liked.map(|source| source.item).filter(|&item| (selection.is_allowed)(item));
            count += seen.take(selection.count).filter(|&item| add_item(item)).count();
        }
        self.retrieved_count = count;
        count += selection.required.iter().filter(|&&item| add_item(item)).count();
        reference.iter().for_each(|&item| _ = add_item(item));
        self.candidates.clear();
        self.candidates.extend(&self.items[..count]);
        reference
    }

    /// The scores of `user`'s items, divided by their degrees: through users, for the unseen items and
    /// the seen ones, then through the most similar users and through items, for the unseen ones.
    #[inline(always)]
    fn gather_scores(&self, index: &Index, user: NodeId) -> Lanes {
        index.incidence.get_items(user).0.iter().fold([0.0; 4], |total, &item| {
            let root = index.incidence.item_roots[item as usize];
            let [a, b, c, _] = self.retriever.item_sums.get(item);
            let seen = f32::from(self.is_seen[item as usize]);
            let (unseen_factor, seen_factor) = (root * root * (1.0 - seen), root * root * seen);
            add_lanes(
                total,
                [a * unseen_factor, a * seen_factor, b * unseen_factor, c * root * (1.0 - seen)],
            )
        })
    }

    /// Paths of three hops under several weightings, and of five. The ranker can subtract the latter
    /// from the former, as a high-order graph filter does.
    #[inline(always)]
    fn add_user_paths(&mut self, index: &Index) {
        for &SimilarUser { user, similarity, overlap, root } in &self.retriever.similar_users {
            let (items, preferences) = index.incidence.get_items(user);
            prefetch_slice(preferences);
            let far = self.gather_scores(index, user).map(|sum| sum * root * root);
            let square = similarity * similarity;
            let weights = [
                overlap[0] * root * root,
                square,
                square * square,
                // Sessions are numbered by their first row, so this favors the recent ones.
                if index.settings.is_sequential {
                    square * (user as f32 / index.incidence.user_roots.len() as f32).powi(4)
                } else {
                    overlap[1] * overlap[1] * root
                },
                far[0],
                far[1],
                far[2],
                far[3],
            ];
            for (&item, preference) in items.iter().zip(preferences) {
                if let Some(slot) = self.slots[item as usize].checked_sub(1) {
                    let [sums @ .., rated, count] = &mut self.paths[slot as usize].through_users;
                    *sums = add_lanes(*sums, weights);
                    *rated += overlap[3] * root * preference;
                    *count += 1.0;
                }
            }
        }
    }

    #[inline(always)]
    fn add_item_paths(&mut self, index: &Index, history: &[HistoryItem]) {
        for (age, source) in history.iter().enumerate() {
            let last = f32::from(age == 0 && index.settings.is_ordered);
            for neighbor in &index.neighbors[source.item as usize] {
                if let Some(slot) = self.slots[neighbor.item as usize].checked_sub(1) {
                    let [sums @ .., best, _] = &mut self.paths[slot as usize].through_items;
                    let shared = neighbor.cooccurrence;
                    let weights = [
                        shared,
                        shared * shared / source.root,
                        shared * source.recency * source.preference * source.root,
                        shared * last,
                        neighbor.forward * source.recency,
                        neighbor.forward * last,
                        neighbor.backward * source.recency,
                        source.preference,
                    ];
                    *sums = add_lanes(*sums, weights);
                    *best = best.max(shared);
                }
            }
        }
        for (paths, &item) in self.paths.iter_mut().zip(&self.items) {
            paths.through_items[GROUP_SIZE - 1] = self.retriever.item_sums.get(item)[3];
        }
    }

    /// Paths of two hops and of four.
    #[inline(always)]
    fn add_even_paths(&mut self, index: &Index) {
        for slot in (0..self.items.len()).filter(|_| index.settings.is_symmetric) {
            let [a, b, _, c] = self.retriever.user_sums.get(self.items[slot]);
            let [d, e, f, g] = self.gather_scores(index, self.items[slot]);
            self.paths[slot].even_paths[..7].copy_from_slice(&[a, b, c, d, e, f, g]);
        }
    }

    #[inline(always)]
    fn fill_rows(
        &mut self,
        index: &Index,
        query: &Query,
        history: &[HistoryItem],
        reference: &[NodeId],
    ) {
        let get_scores = |item: NodeId| -> PathRow {
            let PathScores { through_users, through_items, even_paths } =
                self.paths[self.slots[item as usize] as usize - 1];
            let groups = [through_users, through_items, even_paths];
            std::array::from_fn(|lane| groups.as_flattened()[lane])
        };
        let maxima = reference
            .iter()
            .fold([0.0; PATH_COUNT], |maxima, &item| max_lanes(maxima, get_scores(item)));
        let encoder = FeatureEncoder::new(index, query, history, maxima);
        self.rows.clear();
        for (position, &item) in self.candidates.iter().enumerate() {
            self.candidates
                .get(position + 1)
                .inspect(|&&upcoming| prefetch_slice(index.spectrum.vectors.row(upcoming)));
            let score = self.retriever.compute_score(index, item);
            self.rows.push(encoder.encode(
                item,
                get_scores(item),
                score,
                self.is_seen[item as usize],
            ));
        }
    }
}
