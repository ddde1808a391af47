//! Holds out events of the training data, which the ranker then learns to find.

use hopvec_core::NodeId;
use hopvec_core::random::{Rng, Seed};
use hopvec_graph::{Histories, Interaction};
use rand::{RngExt, seq::SliceRandom};

use crate::ranking::{IndexSettings, TrainingQuery, get_tail};

const USER_QUERY_COUNT: usize = 8000;
const SESSION_QUERY_COUNT: usize = 40_000;
const HELD_OUT_FRACTION: f64 = 0.2;
const MAX_FOLD_COUNT: usize = 6;
/// Further folds are added only while their indexes have fewer events than this in total.
const MAX_FOLD_EVENTS: usize = 500_000;
const MAX_PREFIXES_PER_SESSION: usize = 20;
const MAX_TARGET_COUNT: usize = 30;

/// The events that remain for the index, and the queries that ask for the others.
pub struct Fold {
    pub histories: Histories,
    pub queries: Vec<TrainingQuery>,
}

/// A small log gives several folds, so that the ranker has enough examples.
pub fn generate_folds(
    histories: &Histories,
    settings: &IndexSettings,
    seed: Seed,
) -> impl Iterator<Item = Fold> {
    let fold_limit = (MAX_FOLD_EVENTS / histories.events().len().max(1)).clamp(1, MAX_FOLD_COUNT);
    let mut remaining: usize =
        if settings.is_sequential { SESSION_QUERY_COUNT } else { USER_QUERY_COUNT };
    let min_remaining_count = remaining / 2;
    (0..fold_limit as u64).map_while(move |number| {
        (remaining > min_remaining_count).then(|| {
            let fold = build_fold(histories, settings, remaining, &mut seed.child(number).rng());
            remaining = remaining.saturating_sub(fold.queries.len());
            fold
        })
    })
}

fn build_fold(
    histories: &Histories,
    settings: &IndexSettings,
    query_count: usize,
    rng: &mut Rng,
) -> Fold {
    let mut users = Vec::from_iter(
        (0..histories.user_count() as NodeId).filter(|&user| histories.get(user).len() > 1),
    );
    // Most of the log must remain, or the index would be unlike the final one.
    let user_limit = users.len().div_ceil(if settings.is_sequential { 5 } else { 2 });
    if settings.is_sequential {
        users.sort_by_key(|&user| {
            std::cmp::Reverse(histories.get(user).last().map(|event| event.time))
        });
        users.truncate((2 * user_limit).min(query_count));
    }
    users.shuffle(rng);
    let mut remainders = vec![None; histories.user_count()];
    let mut queries = Vec::new();
    for &user in users.iter().take(user_limit) {
        if queries.len() >= query_count {
            break;
        }
        let events = histories.get(user);
        remainders[user as usize] = Some(if settings.is_sequential {
            hold_out_session(user, events, &mut queries, rng)
        } else {
            hold_out_items(user, events, settings, &mut queries, rng)
        });
    }
    let mut remaining = Histories::default();
    for (events, remainder) in histories.iter().zip(remainders) {
        remaining.push(remainder.as_deref().unwrap_or(events).iter().copied());
    }
    Fold { histories: remaining, queries }
}

/// A session is either continued by one event, or new to the index, and then each prefix is a query.
fn hold_out_session(
    user: NodeId,
    events: &[Interaction],
    queries: &mut Vec<TrainingQuery>,
    rng: &mut Rng,
) -> Vec<Interaction> {
    let is_known = rng.random_bool(0.4);
    let mut lengths = Vec::from_iter(1..events.len());
    let count = if is_known { 1 } else { MAX_PREFIXES_PER_SESSION };
    let lengths = lengths.partial_shuffle(rng, count).0;
    queries.extend(lengths.iter().map(|&length| TrainingQuery {
        events: get_tail(&events[..length]).to_vec(),
        user: is_known.then_some(user),
        time: Some(events[length].time),
        targets: vec![events[length].item],
        weight: 1.0,
    }));
    events[..if is_known { lengths[0] } else { 0 }].to_vec()
}

/// Holds out the events after a random time, or, without times, random items.
fn hold_out_items(
    user: NodeId,
    events: &[Interaction],
    settings: &IndexSettings,
    queries: &mut Vec<TrainingQuery>,
    rng: &mut Rng,
) -> Vec<Interaction> {
    let expected_count = HELD_OUT_FRACTION * events.len() as f64;
    let count = ((expected_count + rng.random::<f64>()) as usize).clamp(1, MAX_TARGET_COUNT);
    let (kept, held_out, time) = if settings.is_ordered {
        let (length, time) = choose_cutoff(events, count, rng);
        (
            events[..length].to_vec(),
            Vec::from_iter(events[length..].iter().take(count).copied()),
            Some(time),
        )
    } else {
        let mut shuffled = events.to_vec();
        let held_out = shuffled.partial_shuffle(rng, count).0.to_vec();
        let is_kept = |event: &Interaction| held_out.iter().all(|other| other.item != event.item);
        (events.iter().copied().filter(is_kept).collect(), held_out, None)
    };
    let liked = held_out.iter().filter(|event| !settings.is_dislike(event)).map(|event| event.item);
    let targets = Vec::from_iter(liked.filter(|&item| kept.iter().all(|event| event.item != item)));
    if targets.is_empty() || kept.is_empty() {
        return events.to_vec();
    }
    // Heavy users count more than light ones, but less than in proportion.
    let weight = (targets.len() as f32).powf(-0.2);
    queries.push(TrainingQuery { events: kept.clone(), user: Some(user), time, targets, weight });
    kept
}

/// Returns the number of events before the cutoff, and its time. Half of the cutoffs are uniform in
/// time, so they fall between visits, as the end of a log does. The others are near the history's end.
fn choose_cutoff(events: &[Interaction], target_count: usize, rng: &mut Rng) -> (usize, i64) {
    let (first, last) = (events[events.len() / 4].time, events[events.len() - 1].time);
    if first < last && rng.random_bool(0.5) {
        let time = rng.random_range(first + 1..=last);
        return (events.partition_point(|event| event.time < time), time);
    }
    let latest = events.len() - target_count;
    let length = rng.random_range(latest.div_ceil(2)..=latest);
    (length, events[length].time)
}
