//! Everything that is computed once from the training events, and read by each query.

use std::sync::Arc;

use hopvec_core::{Matrix, NodeId, Progress, Result, random::Seed};
use hopvec_graph::{Histories, Interaction};
use hopvec_linalg::CsrMatrix;
use itertools::Itertools;

use super::accumulator::ScoredId;
use super::neighbors::{Neighbor, find_neighbors};
use super::{spectral::Spectrum, trends::Trends};

/// Paths use at most this many of the last items of a user, and of the last users of an item.
const MAX_ROW_LENGTH: usize = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct IndexSettings {
    pub item_count: usize,
    /// The order of the events is meaningful.
    pub is_ordered: bool,
    /// The times are real, not row numbers.
    pub has_times: bool,
    /// The task is the next event, which may repeat an item.
    pub is_sequential: bool,
    /// User `n` is item `n`: the histories are the adjacency lists of an undirected graph.
    pub is_symmetric: bool,
    /// The top of the scale, if the values are ratings.
    pub max_rating: Option<f32>,
}

/// How far retrieval looks.
#[derive(Clone, Copy)]
pub struct Limits {
    pub similar_users: usize,
    pub similar_items: usize,
    /// The items from which a second step through similar items starts.
    pub second_hop_sources: usize,
    pub candidates: usize,
}

impl IndexSettings {
    pub fn get_limits(&self) -> Limits {
        let second_hop_sources = if self.is_sequential { 16 } else { 4 };
        match self.is_symmetric {
            // Paths of two hops already find most of a graph's missing edges.
            true => {
                Limits { similar_users: 120, similar_items: 40, second_hop_sources, candidates: 70 }
            }
            false => Limits {
                similar_users: 200,
                similar_items: 100,
                second_hop_sources,
                candidates: 120,
            },
        }
    }

    /// A rating in the lower half of the scale, or a weight of 0.
    pub fn is_dislike(&self, event: &Interaction) -> bool {
        self.max_rating.map_or(event.value <= 0.0, |max| event.value < max / 2.0)
    }

    pub fn get_min_liked_preference(&self) -> f32 {
        if self.max_rating.is_some() { 0.125 } else { 0.011 }
    }

    /// Returns the distinct items of `events`, most recent last, each with a positive preference
    /// that is 1 for a single plain event.
    pub fn compute_preferences(&self, events: &[Interaction]) -> Vec<(NodeId, f32)> {
        let mut order = Vec::from_iter(0..events.len());
        order.sort_unstable_by_key(|&index| (events[index].item, index));
        let groups = order.chunk_by(|&a, &b| events[a].item == events[b].item).map(|group| {
            let last = group[group.len() - 1];
            let preference = match self.max_rating {
                // An event without a rating is a like.
                Some(_) if events[last].value.is_nan() => 0.5,
                Some(max) => (events[last].value.max(0.0) / max).powi(3).clamp(0.01, 1.0),
                None => {
                    let total: f32 = group
                        .iter()
                        .map(|&index| events[index].value)
                        .map(|weight| if weight.is_nan() { 1.0 } else { weight.max(0.0) })
                        .sum();
                    (1.0 + total).log2().clamp(0.01, 30.0)
                }
            };
            (last, preference)
        });
        let sorted = groups.sorted_unstable_by_key(|group| group.0);
        sorted.map(|(last, preference)| (events[last].item, preference)).collect()
    }
}

pub fn get_tail<T>(row: &[T]) -> &[T] {
    &row[row.len().saturating_sub(MAX_ROW_LENGTH)..]
}

/// The interaction matrix, whose values are preferences, by rows and by columns.
pub struct Incidence {
    pub by_user: CsrMatrix,
    by_item: CsrMatrix,
    /// `degree^-0.5`.
    pub user_roots: Vec<f32>,
    pub item_roots: Vec<f32>,
}

impl Incidence {
    fn new(histories: &Histories, settings: &IndexSettings) -> Self {
        let by_user =
            CsrMatrix::from_rows(histories.iter().map(|row| settings.compute_preferences(row)));
        let by_item = by_user.transposed(settings.item_count, |item| item);
        let [user_roots, item_roots] = [&by_user, &by_item].map(|matrix| {
            let degrees = (0..matrix.row_count()).map(|row| matrix.row_range(row).len().max(1));
            degrees.map(|degree| (degree as f32).sqrt().recip()).collect()
        });
        Self { by_user, by_item, user_roots, item_roots }
    }

    #[inline(always)]
    pub fn get_items(&self, user: NodeId) -> (&[NodeId], &[f32]) {
        let (items, preferences) = self.by_user.row_slices(user);
        (get_tail(items), get_tail(preferences))
    }

    #[inline(always)]
    pub fn get_users(&self, item: NodeId) -> (&[NodeId], &[f32]) {
        let (users, preferences) = self.by_item.row_slices(item);
        (get_tail(users), get_tail(preferences))
    }

    #[inline(always)]
    pub fn get_item_degree(&self, item: NodeId) -> f32 {
        self.by_item.row_range(item as usize).len() as f32
    }
}

pub struct Index {
    pub settings: IndexSettings,
    pub(super) incidence: Incidence,
    pub(super) neighbors: Vec<Box<[Neighbor]>>,
    pub(super) spectrum: Spectrum,
    pub(super) trends: Option<Trends>,
    /// Each item's mean preference, shrunk toward the mean of all.
    pub(super) mean_preferences: Vec<f32>,
    /// The items that have events, with their shares of the recent ones, in descending order.
    pub(super) popular_items: Vec<ScoredId>,
    /// A unit row for each node of a graph, whose cosines become features.
    pub node_vectors: Option<Matrix>,
}

impl Index {
    /// `start` has the [`item_vectors`](Self::item_vectors) of an index of similar events.
    pub fn fit(
        histories: &Histories,
        settings: IndexSettings,
        start: Option<&Matrix>,
        seed: Seed,
        progress: &Progress,
    ) -> Result<Self> {
        let incidence = Incidence::new(histories, &settings);
        let spectrum = Spectrum::fit(&incidence, &settings, start, seed, progress)?;
        Self::new(histories, settings, incidence, spectrum, progress)
    }

    /// Rebuilds the index that had `item_vectors`.
    pub fn restore(
        histories: &Histories,
        settings: IndexSettings,
        item_vectors: Arc<Matrix>,
        progress: &Progress,
    ) -> Result<Self> {
        let incidence = Incidence::new(histories, &settings);
        Self::new(histories, settings, incidence, Spectrum::new(item_vectors), progress)
    }

    fn new(
        histories: &Histories,
        settings: IndexSettings,
        incidence: Incidence,
        spectrum: Spectrum,
        progress: &Progress,
    ) -> Result<Self> {
        let neighbors = find_neighbors(
            &incidence,
            settings.is_ordered.then_some(histories),
            settings.get_limits().similar_items,
            progress,
        )?;
        let trends =
            settings.is_ordered.then(|| Trends::new(histories.events(), settings.item_count));
        let mean_preferences = compute_mean_preferences(&incidence.by_item);
        let recent_counts = trends.as_ref().and_then(|trends| trends.get_counts_before(i64::MAX));
        let items = (0..settings.item_count as NodeId)
            .filter(|&item| incidence.get_item_degree(item) > 0.0);
        let counts = items.map(|item| {
            let count = recent_counts
                .map_or(incidence.get_item_degree(item), |counts| counts[item as usize][1]);
            (item, count * settings.max_rating.map_or(1.0, |_| mean_preferences[item as usize]))
        });
        let total = counts.clone().map(|entry| f64::from(entry.1)).sum::<f64>() as f32;
        let popular_items = counts
            .map(|(item, count)| ScoredId::new(item, count / total))
            .sorted_unstable()
            .collect();
        Ok(Self {
            settings,
            incidence,
            neighbors,
            spectrum,
            trends,
            mean_preferences,
            popular_items,
            node_vectors: None,
        })
    }

    pub fn item_vectors(&self) -> &Arc<Matrix> {
        &self.spectrum.vectors
    }

    /// Whether `item` has an event.
    pub fn has_item(&self, item: NodeId) -> bool {
        (item as usize) < self.settings.item_count && self.incidence.get_item_degree(item) > 0.0
    }
}

fn compute_mean_preferences(by_item: &CsrMatrix) -> Vec<f32> {
    const PRIOR_COUNT: f32 = 3.0;
    let total: f64 = by_item.values.iter().copied().map(f64::from).sum();
    let prior = (total / by_item.values.len().max(1) as f64) as f32;
    let rows = (0..by_item.row_count() as NodeId).map(|item| by_item.row_slices(item).1);
    rows.map(|row| {
        (row.iter().sum::<f32>() + PRIOR_COUNT * prior) / (row.len() as f32 + PRIOR_COUNT)
    })
    .collect()
}
