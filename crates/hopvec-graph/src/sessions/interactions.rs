//! The input of a recommender: named users and items, and the users' histories.

use std::sync::Arc;

use foldhash::HashMap;
use hopvec_core::matching::respell_ids;
use hopvec_core::options::OptionValues;
use hopvec_core::{AttributeOrigin, Error, NameTable, Names, NodeId, Report, Result};
use itertools::Itertools;

use super::histories::{Histories, Interaction};
use super::log::Log;

/// Users and items are separate name spaces, so user 1 is not item 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Interactions {
    pub users: Arc<Names>,
    pub items: Arc<Names>,
    pub histories: Histories,
    pub has_times: bool,
    /// Whether the values are ratings, of which a low one is a dislike, rather than weights.
    pub has_ratings: bool,
    /// The options that the log was read with, without those at their defaults.
    pub read_options: OptionValues,
}

impl Interactions {
    pub fn new(log: Log, has_ratings: bool) -> Self {
        let has_times = log.events.iter().any(|event| event.time != 0);
        let pairs = log.events.iter().enumerate().map(|(row, event)| {
            let value =
                log.values.get(row).copied().filter(|value| !value.is_nan()).unwrap_or(f32::NAN);
            let time = if has_times { event.time } else { row as i64 };
            (event.user, Interaction { item: event.item, value, time })
        });
        Self {
            histories: Histories::from_events(log.users.len(), pairs),
            users: log.users.into(),
            items: log.items.into(),
            has_times,
            has_ratings: has_ratings && log.values.iter().any(|value| !value.is_nan()),
            read_options: log.read_options,
        }
    }

    pub fn event_count(&self) -> usize {
        self.histories.events().len()
    }

    /// Returns the same users and items with other events.
    pub fn with_histories(&self, histories: Histories) -> Self {
        let (users, items) = (self.users.clone(), self.items.clone());
        Self { users, items, histories, read_options: self.read_options.clone(), ..*self }
    }

    /// Returns `other` with the IDs of `self`. Its unknown users and items get the next IDs.
    pub fn align(&self, other: &Self) -> Result<(Self, Report)> {
        let mut report = Report::default();
        let (users, user_ids) = merge_names(&self.users, &other.users, "users", &mut report)?;
        let (items, item_ids) = merge_names(&self.items, &other.items, "items", &mut report)?;
        let pairs = other.histories.pairs().map(|(user, event)| {
            let value = self.convert_value(event.value, other);
            (
                user_ids[user as usize],
                Interaction { item: item_ids[event.item as usize], value, ..event },
            )
        });
        let histories = Histories::from_events(users.len(), pairs);
        Ok((
            Self { users, items, has_ratings: self.has_ratings, ..other.with_histories(histories) },
            report,
        ))
    }

    /// Adds the events of `other` that `self` lacks, so a repeated or cumulative log counts once.
    /// `is_sequential` says whether the order of events without times matters.
    pub fn merge(&self, other: &Self, is_sequential: bool) -> Result<(Self, Report)> {
        if self.has_times && !other.has_times && other.event_count() > 0 {
            return Err(Error::data(
                "the model's log has times, and this log has none; add that column",
            ));
        }
        let (added, mut report) = self.align(other)?;
        let first_row =
            self.histories.events().iter().map(|event| event.time + 1).max().unwrap_or(0);
        let new = self.remove_known_events(&added, is_sequential);
        let new_pairs = Vec::from_iter(new.pairs().map(|(user, event)| {
            let time =
                if self.has_times { event.time } else { first_row.saturating_add(event.time) };
            (user, Interaction { time, ..event })
        }));
        let skipped_count = other.event_count() - new_pairs.len();
        report.add_count(skipped_count, "event", "skipped {} that the model already counts");
        report.add_count(new_pairs.len(), "event", "added {}");
        report.add_count(added.users.len() - self.users.len(), "user", "added {}");
        report.add_count(added.items.len() - self.items.len(), "item", "added {}");
        let pairs = self.histories.pairs().chain(new_pairs.iter().copied());
        let histories = Histories::from_events(added.users.len(), pairs);
        Ok((
            Self { users: added.users, items: added.items, ..self.with_histories(histories) },
            report,
        ))
    }

    /// Returns a value of `other`, or NaN if one log has ratings and the other weights.
    pub fn convert_value(&self, value: f32, other: &Self) -> f32 {
        if self.has_ratings == other.has_ratings { value } else { f32::NAN }
    }

    /// Returns the histories of `aligned` without the events that `self` has.
    pub fn remove_known_events(&self, aligned: &Self, is_sequential: bool) -> Histories {
        let uses_times = self.has_times && aligned.has_times;
        let pairs = (0..).zip(aligned.histories.iter()).map(|(user, events)| {
            (if events.is_empty() { &[] } else { self.histories.get(user) }, events)
        });
        let compares_sequences = is_sequential && !uses_times;
        // One equal event may be a repeat view, unless the whole log is known.
        let is_repeated = compares_sequences
            && pairs.clone().all(|(old, events)| count_overlap(old, events, 1) == events.len());
        let mut new = Histories::default();
        for (old, events) in pairs {
            match compares_sequences {
                true => new.push(
                    events[count_overlap(old, events, if is_repeated { 1 } else { 2 })..]
                        .iter()
                        .copied(),
                ),
                false => new.push(subtract_events(events, old, uses_times)),
            }
        }
        new
    }
}

/// The multiset difference.
fn subtract_events(
    events: &[Interaction],
    old: &[Interaction],
    uses_times: bool,
) -> Vec<Interaction> {
    let get_key =
        |event: &Interaction| (event.item, event.value.to_bits(), uses_times.then_some(event.time));
    let mut counts = HashMap::default();
    old.iter().for_each(|event| *counts.entry(get_key(event)).or_insert(0_isize) += 1);
    let is_new = |event: &Interaction| {
        counts
            .get_mut(&get_key(event))
            .is_none_or(|count| std::mem::replace(count, *count - 1) <= 0)
    };
    events.iter().copied().filter(is_new).collect()
}

/// The number of leading `new` events that `old` has: all of them anywhere, or some at its end. An
/// overlap shorter than `min_count` counts only if it is all of `old`, and `new` goes on.
fn count_overlap(old: &[Interaction], new: &[Interaction], min_count: usize) -> usize {
    let is_match = |start: &usize| old[*start..].iter().zip(new).all(|(a, b)| a.item == b.item);
    let count = (0..old.len()).find(is_match).map_or(0, |start| new.len().min(old.len() - start));
    if count >= min_count || count == old.len() && count < new.len() { count } else { 0 }
}

/// Returns `known` followed by the new ones among `names`, and the ID of each of `names`.
fn merge_names(
    known: &Names,
    names: &Names,
    content: &str,
    report: &mut Report,
) -> Result<(Arc<Names>, Vec<NodeId>)> {
    let (names, respelled) = respell_ids(names, known, &AttributeOrigin::default(), content)?;
    report.append(respelled);
    let mut table = NameTable::default();
    known.iter().try_for_each(|name| table.insert_new(name).map(drop))?;
    let ids = names.iter().map(|name| table.intern(name)).try_collect()?;
    Ok((table.finish().into(), ids))
}
