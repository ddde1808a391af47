//! How popular each item was shortly before a given time.

use hopvec_graph::Interaction;

/// The periods have equal numbers of events.
const PERIOD_COUNT: usize = 32;
/// The factors by which a fast and a slow count decay in each period.
const DECAY: [f32; 2] = [0.4, 0.85];
const MAX_SAMPLED_TIMES: usize = 1 << 14;

pub struct Trends {
    /// The latest time in each period.
    period_ends: Vec<i64>,
    /// For each period, each item's decayed counts up to its end.
    counts: Vec<Vec<[f32; 2]>>,
}

impl Trends {
    pub fn new(events: &[Interaction], item_count: usize) -> Self {
        let step = events.len() / MAX_SAMPLED_TIMES + 1;
        let mut times = Vec::from_iter(events.iter().step_by(step).map(|event| event.time));
        times.extend(events.iter().map(|event| event.time).max());
        times.sort_unstable();
        let mut period_ends = Vec::from_iter(
            times
                .chunks(times.len().div_ceil(PERIOD_COUNT).max(1))
                .map(|chunk| chunk[chunk.len() - 1]),
        );
        period_ends.dedup();
        let mut counts = vec![vec![[0.0; 2]; item_count]; period_ends.len()];
        for event in events {
            let period = period_ends.partition_point(|&end| end < event.time);
            counts[period][event.item as usize].iter_mut().for_each(|count| *count += 1.0);
        }
        for period in 1..counts.len() {
            let (earlier, later) = counts.split_at_mut(period);
            for (count, previous) in later[0].iter_mut().zip(&earlier[period - 1]) {
                *count = [0, 1].map(|lane| count[lane] + DECAY[lane] * previous[lane]);
            }
        }
        Self { period_ends, counts }
    }

    pub fn last_time(&self) -> i64 {
        self.period_ends.last().copied().unwrap_or(0)
    }

    /// Returns each item's counts in the periods that end before `time`, if there are any.
    pub fn get_counts_before(&self, time: i64) -> Option<&[[f32; 2]]> {
        let period = self.period_ends.partition_point(|&end| end < time).checked_sub(1)?;
        Some(&self.counts[period])
    }
}
