//! The ranker's features for a candidate. Saved rankers depend on these definitions.

use hopvec_core::{Matrix, NodeId};
use hopvec_linalg::dense::{dot, normalize_l2};
use hopvec_linalg::elementwise::{add_scaled, approximate_ln};
use hopvec_models::ranker::{FEATURE_COUNT, Features};

use super::index::{Index, get_tail};
use super::query::{HistoryItem, Query};
use super::spectral::{Bands, compute_band_dots, compute_norms};

/// The path scores are in three groups: through users, through items, and of even length.
pub const GROUP_SIZE: usize = 10;
pub const PATH_COUNT: usize = 3 * GROUP_SIZE;
pub type PathRow = [f32; PATH_COUNT];

const MIN_RELATIVE_SCORE: f32 = 3e-3;
const NANOSECONDS_PER_MINUTE: f32 = 6e10;

/// A weighted sum of the spectral vectors of a history.
struct Profile {
    vector: Vec<f32>,
    norms: Bands,
}

impl Profile {
    #[inline(always)]
    fn new(
        index: &Index,
        history: &[HistoryItem],
        get_weight: impl Fn(&HistoryItem) -> f32,
    ) -> Self {
        let vector = sum_rows(&index.spectrum.vectors, history, get_weight);
        Self { norms: compute_norms(&vector), vector }
    }

    /// Returns the dot products and the cosines.
    #[inline(always)]
    fn compute_similarities(&self, index: &Index, item: NodeId) -> (Bands, Bands) {
        let dots = compute_band_dots(&self.vector, index.spectrum.vectors.row(item));
        let norms = index.spectrum.get_norms(item);
        (dots, std::array::from_fn(|band| dots[band] / (norms[band] * self.norms[band])))
    }
}

/// What the candidates of one query share.
pub struct FeatureEncoder<'a> {
    index: &'a Index,
    history: &'a [HistoryItem],
    path_scales: PathRow,
    query_features: [f32; 12],
    profile: Profile,
    /// Weighted by recency and preference, if those vary.
    weighted_profile: Option<Profile>,
    /// All node vectors, the query's own, and the direction of its neighbors'.
    node_vectors: Option<(&'a Matrix, &'a [f32], Vec<f32>)>,
    trends: Option<&'a [[f32; 2]]>,
}

impl<'a> FeatureEncoder<'a> {
    /// `maxima` has the best path scores of the retrieved items.
    #[inline(always)]
    pub fn new(
        index: &'a Index,
        query: &Query,
        history: &'a [HistoryItem],
        maxima: PathRow,
    ) -> Self {
        let get_weight = |source: &HistoryItem| {
            source.recency * source.preference / index.spectrum.get_norms(source.item)[2]
        };
        let has_weights = index.settings.is_ordered || index.settings.max_rating.is_some();
        let node_vectors = index.node_vectors.as_ref().zip(query.user).map(|(vectors, node)| {
            let mut direction = sum_rows(vectors, history, |source| source.root);
            normalize_l2(&mut direction);
            (vectors, vectors.row(node), direction)
        });
        Self {
            index,
            history,
            path_scales: maxima.map(|max| if max > 1e-12 { max.recip() } else { 1.0 }),
            query_features: describe_query(index, query, history, &maxima),
            profile: Profile::new(index, history, |source| source.root),
            weighted_profile: has_weights.then(|| Profile::new(index, history, get_weight)),
            node_vectors,
            trends: index
                .trends
                .as_ref()
                .and_then(|trends| trends.get_counts_before(query.time.unwrap_or(i64::MAX))),
        }
    }

    #[inline(always)]
    pub fn encode(
        &self,
        item: NodeId,
        paths: PathRow,
        retrieval_score: f32,
        is_seen: bool,
    ) -> Features {
        let index = self.index;
        let relative_paths: PathRow = std::array::from_fn(|lane| {
            approximate_ln(paths[lane] * self.path_scales[lane] + MIN_RELATIVE_SCORE)
        });
        let (dots, cosines) = self.profile.compute_similarities(index, item);
        let weighted_cosines = match &self.weighted_profile {
            Some(profile) => profile.compute_similarities(index, item).1,
            None => Bands::default(),
        };
        let norms = index.spectrum.get_norms(item);
        let [fast_trend, slow_trend] = self.trends.map_or([0.0; 2], |counts| counts[item as usize]);
        let item_features = [
            index.incidence.get_item_degree(item) + 1.0,
            norms[0] + 1e-4,
            norms[1] + 1e-4,
            norms[2] + 1e-4,
            dots[1].max(0.0) + 1e-4,
            dots[2].max(0.0) + 1e-4,
            fast_trend + 0.3,
            slow_trend + 0.3,
            index.mean_preferences[item as usize] + 1e-3,
        ]
        .map(approximate_ln);
        let node_cosines =
            self.node_vectors.as_ref().map_or([0.0; 2], |(vectors, own, neighbors)| {
                [dot(own, vectors.row(item)), dot(neighbors, vectors.row(item))]
            });
        let repeat = match is_seen && index.settings.is_sequential {
            true => self.history.iter().find(|source| source.item == item),
            false => None,
        };
        let repeat_features =
            repeat.map_or([0.0; 3], |source| [1.0, source.recency, source.preference]);
        let prior = 1.5
            * approximate_ln(
                repeat.map_or(retrieval_score + 0.03, |source| 1.0 + 4.0 * source.recency),
            );
        let parts = [
            &[prior][..],
            &relative_paths,
            &self.query_features,
            &item_features,
            &cosines,
            &weighted_cosines,
            &node_cosines,
            &repeat_features,
        ];
        let mut row = [0.0; FEATURE_COUNT];
        let mut rest = &mut row[..];
        for part in parts {
            rest.split_off_mut(..part.len()).expect("the parts fit in a row").copy_from_slice(part);
        }
        row
    }
}

#[inline(always)]
fn sum_rows(
    vectors: &Matrix,
    history: &[HistoryItem],
    get_weight: impl Fn(&HistoryItem) -> f32,
) -> Vec<f32> {
    let mut sum = vec![0.0; vectors.column_count()];
    for source in history {
        add_scaled(&mut sum, get_weight(source), vectors.row(source.item));
    }
    sum
}

fn describe_query(
    index: &Index,
    query: &Query,
    history: &[HistoryItem],
    maxima: &PathRow,
) -> [f32; 12] {
    let settings = &index.settings;
    let idle_time = match (&index.trends, query.events.last()) {
        (Some(trends), Some(last)) if settings.has_times && !settings.is_sequential => {
            query.time.unwrap_or(trends.last_time()).saturating_sub(last.time).max(0) as f32
        }
        _ => 0.0,
    };
    let last = history.first().filter(|_| settings.is_ordered);
    [
        1.0 + history.len() as f32,
        (1 + get_tail(query.events).len()) as f32 / (1 + history.len()) as f32,
        history.iter().map(|source| source.root).sum::<f32>() / history.len().max(1) as f32 + 1e-3,
        last.map_or(1.0, |last| last.preference),
        last.map_or(1.0, |last| last.root),
        1.0 + idle_time / NANOSECONDS_PER_MINUTE,
        1.0 + f32::from(query.user.is_some()),
        maxima[0] + 1e-4,
        maxima[1] + 1e-6,
        maxima[GROUP_SIZE] + 1e-4,
        maxima[2 * GROUP_SIZE + 1] + 1.0,
        maxima[2 * GROUP_SIZE + 2] + 1e-3,
    ]
    .map(approximate_ln)
}
