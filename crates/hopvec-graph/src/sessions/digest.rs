//! Recognizes events that a graph already counts, so that a log is not applied twice.

use hopvec_core::{Error, Names, Result, format_count, random::Seed};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::log::{Event, Log};

/// An overlap of up to this many events is not taken for a repetition.
const MAX_LATE_EVENTS: usize = 2;

/// The time range of a log, and a hash of its events that ignores their order. It is saved with a
/// model, so the hash must not change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogDigest {
    start: i64,
    end: i64,
    count: usize,
    hash: u64,
}

impl LogDigest {
    fn contains(&self, event: &Event) -> bool {
        (self.start..=self.end).contains(&event.time)
    }
}

struct EventHasher {
    users: Vec<u64>,
    items: Vec<u64>,
}

impl EventHasher {
    fn new(log: &Log) -> Self {
        let hash_names = |names: &Names| {
            let ids = (0..names.len() as u32).into_par_iter();
            // FNV-1a.
            let add_byte = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            ids.map(|id| names[id].bytes().fold(0xcbf2_9ce4_8422_2325, add_byte)).collect()
        };
        Self { users: hash_names(&log.users), items: hash_names(&log.items) }
    }

    fn hash_events<'a>(&self, events: impl ParallelIterator<Item = &'a Event>) -> u64 {
        let hash_event = |event: &Event| {
            let user = Seed::new(Some(self.users[event.user as usize]));
            user.child(self.items[event.item as usize]).child(event.time as u64).bits()
        };
        events.map(hash_event).reduce(|| 0, u64::wrapping_add)
    }
}

impl Log {
    pub(super) fn compute_digest(&self) -> LogDigest {
        let times = self.events.iter().map(|event| event.time);
        let (start, end) = times.minmax().into_option().unwrap_or_default();
        LogDigest {
            start,
            end,
            count: self.events.len(),
            hash: EventHasher::new(self).hash_events(self.events.par_iter()),
        }
    }

    /// Removes the events in the time range of each of `digests` if they are that log's, as in a
    /// repeated or cumulative export. Returns their number. Fails if the log mostly overlaps one in time, with other events.
    pub fn remove_known_events(&mut self, digests: &[LogDigest]) -> Result<usize> {
        let (hasher, old_count) = (EventHasher::new(self), self.events.len());
        for digest in digests {
            let events = self.events.par_iter().filter(|event| digest.contains(event));
            if hasher.hash_events(events) == digest.hash {
                self.events.retain(|event| !digest.contains(event));
            }
        }
        for digest in digests.iter().filter(|digest| digest.start < digest.end) {
            let count = self.events.par_iter().filter(|event| digest.contains(event)).count();
            if 2 * count > digest.count.min(self.events.len()) && count > MAX_LATE_EVENTS {
                return Err(Error::data(format!(
                    "{} fall in the period of a log that the model already counts, but differ from its events; remove them, or, if they are new, pass the output of item-graph as `add`",
                    format_count(count, "event")
                )));
            }
        }
        Ok(old_count - self.events.len())
    }
}
