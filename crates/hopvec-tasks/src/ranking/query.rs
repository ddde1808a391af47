//! A query, and the selection of its candidates.

use hopvec_core::NodeId;
use hopvec_graph::Interaction;

use super::index::{Index, get_tail};

#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// In time order.
    pub events: &'a [Interaction],
    /// The row of the index that has these events, which must not count as a similar user.
    pub user: Option<NodeId>,
    /// When the answer is needed. `None` is after the last event of the index.
    pub time: Option<i64>,
}

/// Which items get features.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// The number of items to retrieve.
    pub count: usize,
    pub includes_seen: bool,
    pub is_allowed: &'a (dyn Fn(NodeId) -> bool + Sync),
    /// Further items, which need not be allowed.
    pub required: &'a [NodeId],
}

impl Selection<'_> {
    /// Retrieves enough items for a list of `top`.
    pub fn for_top(index: &Index, top: usize) -> Self {
        Self {
            count: index.settings.get_limits().candidates.max(2 * top),
            includes_seen: false,
            is_allowed: &|_| true,
            required: &[],
        }
    }
}

/// A distinct item of a query.
#[derive(Clone, Copy)]
pub struct HistoryItem {
    pub item: NodeId,
    pub preference: f32,
    /// 1 for the last item, and less for earlier ones if the order is meaningful.
    pub recency: f32,
    /// `degree^-0.5`.
    pub root: f32,
}

impl Query<'_> {
    /// Returns the most recent items first, without those that the index lacks.
    pub fn list_items(&self, index: &Index) -> Vec<HistoryItem> {
        let settings = &index.settings;
        let decay: f32 = match (settings.is_sequential, settings.is_ordered) {
            (true, _) => 0.7,
            (_, true) => 0.9,
            _ => 1.0,
        };
        let preferences = settings.compute_preferences(get_tail(self.events));
        let known = preferences.into_iter().rev().filter(|entry| index.has_item(entry.0));
        let build_item = |(age, (item, preference))| HistoryItem {
            item,
            preference,
            recency: decay.powi(age).max(1e-3),
            root: index.incidence.item_roots[item as usize],
        };
        (0..).zip(known).map(build_item).collect()
    }
}
