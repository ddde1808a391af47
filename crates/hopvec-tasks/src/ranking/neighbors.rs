//! Each item's most similar items, by co-occurrence and by transitions.

use hopvec_core::{NodeId, Progress, Result, memory::prefetch_slice};
use hopvec_graph::{Histories, Interaction};
use rayon::prelude::*;

use super::accumulator::{Accumulator, ScoredId, select_best};
use super::index::{Incidence, get_tail};

/// Events that are further apart in a history are not a transition.
const MAX_TRANSITION_GAP: usize = 5;

/// Each score is divided by the roots of both items' degrees.
#[derive(Debug, Clone, Copy)]
pub struct Neighbor {
    pub item: NodeId,
    /// The sum over the common users of `degree^-0.5`.
    pub cooccurrence: f32,
    /// The sum of `1 / gap` over the transitions to `item`.
    pub forward: f32,
    /// Likewise, from `item`.
    pub backward: f32,
}

impl Neighbor {
    #[inline(always)]
    pub fn compute_similarity(&self) -> f32 {
        self.cooccurrence + self.forward + 0.5 * self.backward
    }
}

/// Transitions are counted if there are `sequences`.
pub fn find_neighbors(
    incidence: &Incidence,
    sequences: Option<&Histories>,
    count: usize,
    progress: &Progress,
) -> Result<Vec<Box<[Neighbor]>>> {
    let item_count = incidence.item_roots.len();
    progress.begin("finding similar items", item_count as u64, "items");
    let find_row = |(sums, entries): &mut (Accumulator, Vec<ScoredId>), item: NodeId| {
        progress.advance(1)?;
        sums.clear();
        let users = incidence.get_users(item).0;
        for (position, &user) in users.iter().enumerate() {
            users
                .get(position + 2)
                .inspect(|&&upcoming| prefetch_slice(incidence.get_items(upcoming).0));
            let weight = incidence.user_roots[user as usize];
            sums.add_all(
                incidence.get_items(user).0.iter().map(|&other| (other, [weight, 0.0, 0.0, 0.0])),
            );
            if let Some(sequences) = sequences {
                add_transitions(sums, item, get_tail(sequences.get(user)));
            }
        }
        sums.list_touched();
        // A popular item's users are a sample.
        let root = incidence.item_roots[item as usize];
        let scale = (incidence.get_item_degree(item) / users.len().max(1) as f32) * root;
        let build_neighbor = |other: NodeId| {
            let [cooccurrence, forward, backward, _] =
                sums.get(other).map(|sum| sum * scale * incidence.item_roots[other as usize]);
            Neighbor { item: other, cooccurrence, forward, backward }
        };
        entries.clear();
        entries.extend(
            sums.iter()
                .filter(|entry| entry.0 != item)
                .map(|(other, _)| ScoredId::new(other, build_neighbor(other).compute_similarity())),
        );
        let best = select_best(entries, count);
        Ok(best.iter().map(|entry| build_neighbor(entry.id())).collect())
    };
    let items = (0..item_count as NodeId).into_par_iter().with_min_len(item_count / 256 + 1);
    items.map_init(|| (Accumulator::new(item_count), Vec::new()), find_row).collect()
}

fn add_transitions(sums: &mut Accumulator, item: NodeId, events: &[Interaction]) {
    for index in (0..events.len()).filter(|&index| events[index].item == item) {
        let weights = (1..=MAX_TRANSITION_GAP).map(|gap| (gap as f32).recip());
        let later = events[index + 1..].iter().zip(weights.clone());
        sums.add_all(later.map(|(event, weight)| (event.item, [0.0, weight, 0.0, 0.0])));
        let earlier = events[..index].iter().rev().zip(weights);
        sums.add_all(earlier.map(|(event, weight)| (event.item, [0.0, 0.0, weight, 0.0])));
    }
}
