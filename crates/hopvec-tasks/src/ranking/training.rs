//! Turns queries with held-out items into the ranker's examples.

use hopvec_core::{NodeId, Progress, Result, random::Seed};
use hopvec_graph::Interaction;
use hopvec_models::ranker::Example;
use rand::RngExt;

use super::extractor::Extractor;
use super::index::Index;
use super::pool::ExtractorPool;
use super::query::{Query, Selection};

/// Random negatives represent the items that retrieval does not reach.
const RANDOM_ITEM_COUNT: usize = 4;

pub struct TrainingQuery {
    pub events: Vec<Interaction>,
    pub user: Option<NodeId>,
    pub time: Option<i64>,
    /// The held-out items.
    pub targets: Vec<NodeId>,
    pub weight: f32,
}

/// `is_allowed` says whether a query may get an item. In a graph, the examples represent all pairs, so
/// that any pair can be scored. Otherwise they represent the retrieved items.
pub fn collect_examples(
    index: &Index,
    queries: &[TrainingQuery],
    is_allowed: impl Fn(&TrainingQuery, NodeId) -> bool + Sync,
    seed: Seed,
    progress: &Progress,
) -> Result<Vec<Example>> {
    progress.begin("collecting examples", queries.len() as u64, "queries");
    let (item_count, covers_all) = (index.settings.item_count, index.settings.is_symmetric);
    // The fraction of the retrieved negatives to keep. A session has only one positive.
    let rate: f64 = if index.settings.is_sequential { 0.1 } else { 0.3 };
    let collect_query = |number: usize, extractor: &mut Extractor, _: &mut ()| {
        let query = &queries[number];
        let rng = &mut seed.child(number as u64).rng();
        let is_allowed = |item| is_allowed(query, item);
        let is_unseen = |&item: &NodeId| query.events.iter().all(|event| event.item != item);
        let random_items =
            (0..RANDOM_ITEM_COUNT).map(|_| rng.random_range(0..item_count as NodeId));
        let mut required =
            Vec::from_iter(random_items.filter(|&item| is_allowed(item)).filter(is_unseen));
        required.extend(query.targets.iter().filter(|_| covers_all));
        let selection = Selection {
            includes_seen: index.settings.is_sequential,
            is_allowed: &is_allowed,
            required: &required,
            ..Selection::for_top(index, 0)
        };
        extractor.extract(
            index,
            &Query { events: &query.events, user: query.user, time: query.time },
            &selection,
        );
        let random_rate =
            if covers_all { (RANDOM_ITEM_COUNT as f64 / item_count as f64).min(1.0) } else { 1.0 };
        let candidates = extractor.candidates.iter().zip(&extractor.rows).enumerate();
        let examples = candidates.filter_map(|(position, (item, &features))| {
            let (is_positive, is_retrieved) =
                (query.targets.contains(item), position < extractor.retrieved_count);
            let offset = -(if is_retrieved { rate } else { random_rate }).ln() as f32;
            let is_kept = is_positive || !is_retrieved || rng.random_bool(rate);
            is_kept.then_some(Example { features, is_positive, weight: query.weight, offset })
        });
        Vec::from_iter(examples)
    };
    let histories = queries.iter().map(|query| &query.events[..]);
    let examples = ExtractorPool::default().map_queries(
        index,
        histories,
        progress,
        || Ok(()),
        collect_query,
    )?;
    Ok(examples.into_iter().flatten().collect())
}
