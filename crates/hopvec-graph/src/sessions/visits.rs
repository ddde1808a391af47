//! Splits a log into visits (sessions), and counts the transitions between consecutive items.

use std::sync::Arc;

use hopvec_core::options::list_changed;
use hopvec_core::{
    Error, Names, NodeId, Progress, Report, Result, Sequences, SparseMatrix, format_count, options,
};
use itertools::Itertools;
use rayon::prelude::*;

use super::log::{Event, Log};
use crate::{Graph, GraphOrigin};

const EVENTS_PER_CHUNK: usize = 1 << 16;

options! {
    /// Options for converting an event log to an item graph.
    pub struct ItemGraphOptions {
        /// A longer gap between events ends a visit: 90s, 30m, 2h, 1d and so on, or "none"
        #[arg(value_name = "DURATION")]
        gap: String = String::from("30m"),
        /// Count transitions in both directions as one undirected edge
        both_directions: bool,
        /// Drop the edges with a lower count than this
        #[arg(value_name = "N")]
        #[range(1..=u64::MAX)]
        min_count: u64 = 1,
        /// The maximum count that one user contributes to an edge, to limit the effect of bots
        #[arg(value_name = "N")]
        #[range(1..=usize::MAX)]
        user_cap: Option<usize>,
    }
    validate(Self::validate)
}

impl ItemGraphOptions {
    fn validate(&self) -> Result<()> {
        self.parse_gap().map(drop)
    }

    /// Parses `gap` to nanoseconds. `none` is `u64::MAX`.
    fn parse_gap(&self) -> Result<u64> {
        match jiff::fmt::friendly::SpanParser::new()
            .parse_span(self.gap.trim())
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
        {
            Ok(duration) if !duration.is_negative() => {
                Ok(duration.as_nanos().try_into().unwrap_or(u64::MAX))
            }
            _ if self.gap.eq_ignore_ascii_case("none") => Ok(u64::MAX),
            _ => Err(Error::option(
                "gap",
                format!(
                    "must be a duration such as 90s, 30m, 2h or 1d, or \"none\", not {:?}",
                    self.gap
                ),
            )),
        }
    }
}

/// Each user's events in time order, split into visits at gaps longer than
/// [`ItemGraphOptions::gap`].
pub struct Visits {
    /// Sorted by length and then bytes, so that item IDs are independent of the log's row order.
    items: Arc<Names>,
    events: Vec<Event>,
    max_gap_nanos: u64,
    options: ItemGraphOptions,
    origin: GraphOrigin,
}

impl Visits {
    /// Events with equal times keep the order of the log.
    pub fn new(log: Log, options: &ItemGraphOptions, progress: &Progress) -> Result<Self> {
        options.check()?;
        if log.events.is_empty() {
            return Err(Error::data("there are no events in the log"));
        }
        progress.begin("sorting", None, "events");
        let mut origin = GraphOrigin {
            logs: vec![log.compute_digest()],
            log_options: list_changed(options),
            ..Default::default()
        };
        origin.log_options.extend(log.read_options.clone());
        let mut order = (0..log.items.len() as NodeId).collect_vec();
        order.par_sort_unstable_by_key(|&item| (log.items[item].len(), &log.items[item]));
        let mut new_ids = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new_id, &item)| new_ids[item as usize] = new_id);

        // Partition the events into buckets of users, then sort each bucket, for cache locality.
        let shift = (log.user_count() / 512).max(1).ilog2();
        let get_bucket = |event: &Event| (event.user >> shift) as usize;
        let mut cursors = vec![0; (log.user_count() >> shift) + 1];
        log.events.iter().for_each(|event| cursors[get_bucket(event)] += 1);
        cursors.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut events = vec![Event::default(); log.events.len()];
        for event in log.events {
            events[cursors[get_bucket(&event)]] =
                Event { item: new_ids[event.item as usize], ..event };
            cursors[get_bucket(&event)] += 1;
        }
        events.par_chunk_by_mut(|a, b| get_bucket(a) == get_bucket(b)).try_for_each(|bucket| {
            bucket.sort_by_key(|event| (event.user, event.time));
            progress.check()
        })?;
        Ok(Self {
            items: log.items.select(&order).into(),
            events,
            max_gap_nanos: options.parse_gap()?,
            options: options.clone(),
            origin,
        })
    }

    pub fn items(&self) -> &Arc<Names> {
        &self.items
    }

    #[inline]
    fn is_same_visit(&self, a: &Event, b: &Event) -> bool {
        a.user == b.user && a.time.abs_diff(b.time) <= self.max_gap_nanos
    }

    /// Returns the items of each visit, with consecutive duplicates removed.
    pub fn sequences(&self) -> Sequences {
        let mut sequences = Sequences::default();
        let mut items = Vec::new();
        for visit in self.events.chunk_by(|a, b| self.is_same_visit(a, b)) {
            items.clear();
            items.extend(visit.iter().map(|event| event.item).dedup());
            sequences.push(&items);
        }
        sequences
    }

    /// Builds the graph with one node per item. An edge's weight is its transition count.
    pub fn graph(&self, progress: &Progress) -> Result<(Graph, Report)> {
        let ItemGraphOptions { both_directions, min_count, user_cap, .. } = self.options;
        progress.begin("counting", None, "events");
        let pack_arc = |source: NodeId, target: NodeId| u64::from(source) << 32 | u64::from(target);
        let add_transitions = |mut transitions: Vec<u64>, events: &[Event]| {
            let start = transitions.len();
            for [a, b] in events.array_windows() {
                if a.item != b.item && self.is_same_visit(a, b) {
                    let arc = pack_arc(a.item, b.item);
                    transitions.push(if both_directions {
                        arc.min(arc.rotate_left(32))
                    } else {
                        arc
                    });
                }
            }
            if let Some(cap) = user_cap {
                let user_counts =
                    transitions.drain(start..).sorted_unstable().dedup_with_count().collect_vec();
                transitions.extend(
                    user_counts
                        .into_iter()
                        .flat_map(|(count, arc)| std::iter::repeat_n(arc, count.min(cap))),
                );
            }
            transitions
        };
        let users = self.events.par_chunk_by(|a, b| a.user == b.user);
        let mut transitions = users
            .fold(|| Vec::with_capacity(EVENTS_PER_CHUNK), add_transitions)
            .collect::<Vec<_>>()
            .concat();
        if both_directions {
            transitions.extend_from_within(..);
            let half = transitions.len() / 2;
            transitions[half..].iter_mut().for_each(|arc| *arc = arc.rotate_left(32));
        }
        progress.check()?;
        transitions.par_sort_unstable();

        let item_count = self.items.len();
        let row = |item: NodeId| {
            let [start, end] = [item, item + 1]
                .map(|source| transitions.partition_point(|&arc| arc < pack_arc(source, 0)));
            let runs = transitions[start..end]
                .chunk_by(u64::eq)
                .filter(|run| run.len() as u64 >= min_count);
            runs.map(|run| (run[0] as NodeId, run.len() as f64))
        };
        let arcs = SparseMatrix::from_rows(item_count, item_count, true, row);
        let mut graph = Graph::new(self.items.clone(), arcs, !both_directions);
        *graph.origin_mut() = self.origin.clone();
        let mut report = Report::default();
        let event_pairs = self.events.par_windows(2);
        let visit_count =
            1 + event_pairs.filter(|pair| !self.is_same_visit(&pair[0], &pair[1])).count();
        report.add_line(format!("{} gave {graph}", format_count(visit_count, "visit")));
        Ok((graph, report))
    }
}
