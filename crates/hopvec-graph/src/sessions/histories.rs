//! Each user's events, in time order.

use hopvec_core::{NodeId, SparseMatrix};
use rayon::prelude::*;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Interaction {
    pub item: NodeId,
    /// A rating or a weight, or NaN if there is none.
    pub value: f32,
    /// In nanoseconds, or the row number in a log without times.
    pub time: i64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Histories {
    /// The exclusive end of each user's events.
    ends: Vec<usize>,
    events: Vec<Interaction>,
}

impl Histories {
    /// Groups `(user, event)` pairs. Events with equal times keep their order.
    pub fn from_events(
        user_count: usize,
        pairs: impl Iterator<Item = (NodeId, Interaction)> + Clone,
    ) -> Self {
        let mut ends = vec![0; user_count];
        pairs.clone().for_each(|(user, _)| ends[user as usize] += 1);
        let total = ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut events = vec![Interaction::default(); total];
        for (user, event) in pairs {
            events[ends[user as usize]] = event;
            ends[user as usize] += 1;
        }
        let (mut rest, mut start) = (&mut events[..], 0);
        let rows = ends
            .iter()
            .filter_map(|&end| rest.split_off_mut(..end - std::mem::replace(&mut start, end)));
        Vec::from_iter(rows).into_par_iter().for_each(|row| row.sort_by_key(|event| event.time));
        Self { ends, events }
    }

    /// Each row's columns become its items.
    pub fn from_pattern(matrix: &SparseMatrix) -> Self {
        let events = matrix.columns().iter().map(|&item| Interaction { item, value: 1.0, time: 0 });
        Self { ends: matrix.offsets()[1..].to_vec(), events: events.collect() }
    }

    /// Keeps every user, and the events that `keep` accepts.
    pub fn filter(&self, keep: impl Fn(NodeId, &Interaction) -> bool) -> Self {
        let mut kept = Self::default();
        for (user, events) in (0..).zip(self.iter()) {
            kept.push(events.iter().copied().filter(|event| keep(user, event)));
        }
        kept
    }

    /// Validates the parts of saved histories.
    pub fn from_parts(
        ends: Vec<usize>,
        events: Vec<Interaction>,
        item_count: usize,
    ) -> Option<Self> {
        let is_valid_event =
            |event: &Interaction| (event.item as usize) < item_count && !event.value.is_infinite();
        let is_valid = ends.is_sorted()
            && ends.last() == Some(&events.len())
            && events.iter().all(is_valid_event);
        is_valid.then_some(Self { ends, events })
    }

    pub fn ends(&self) -> &[usize] {
        &self.ends
    }

    /// Appends a user. `events` must be in time order.
    pub fn push(&mut self, events: impl IntoIterator<Item = Interaction>) {
        self.events.extend(events);
        self.ends.push(self.events.len());
    }

    pub fn user_count(&self) -> usize {
        self.ends.len()
    }

    /// A user beyond the last has no events.
    #[inline]
    pub fn get(&self, user: NodeId) -> &[Interaction] {
        let Some(&end) = self.ends.get(user as usize) else { return &[] };
        let start = user.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.events[start..end]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Interaction]> + Clone {
        (0..self.ends.len() as NodeId).map(|user| self.get(user))
    }

    /// Iterates over `(user, event)`.
    pub fn pairs(&self) -> impl Iterator<Item = (NodeId, Interaction)> + Clone {
        (0..).zip(self.iter()).flat_map(|(user, row)| row.iter().map(move |&event| (user, event)))
    }

    /// All events, by user.
    pub fn events(&self) -> &[Interaction] {
        &self.events
    }
}
