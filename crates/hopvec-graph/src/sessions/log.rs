//! An event log of `(user, item, time)` rows.

use hopvec_core::{NameBatch, NameTable, Names, NodeId, Result, memory, options::OptionValues};
use itertools::{Itertools, izip};

/// Events in input order.
#[derive(Debug, Clone, PartialEq)]
pub struct Log {
    pub(super) items: Names,
    pub(super) users: Names,
    pub(super) events: Vec<Event>,
    /// A rating or a weight for each event, or none at all.
    pub(super) values: Vec<f32>,
    /// The options that it was read with, without those at their defaults.
    pub read_options: OptionValues,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Event {
    pub user: u32,
    pub item: NodeId,
    pub time: i64,
}

impl Log {
    pub fn event_count(&self) -> usize {
        self.events.len()
    }

    pub fn user_count(&self) -> usize {
        self.users.len()
    }

    pub fn items(&self) -> &Names {
        &self.items
    }

    /// Replaces the events' timestamps, in input order.
    pub fn set_times(&mut self, times: impl IntoIterator<Item = i64>) {
        self.events.iter_mut().zip(times).for_each(|(event, time)| event.time = time);
    }
}

/// Events that one worker collects.
#[derive(Debug, Default)]
pub struct LogBatch {
    users: NameBatch,
    items: NameBatch,
    times: Vec<i64>,
    values: Vec<f32>,
}

impl LogBatch {
    /// `time` is in nanoseconds. If the log has no timestamps, pass a constant.
    #[inline]
    pub fn push(&mut self, user: &str, item: &str, time: i64) {
        self.users.push("", user);
        self.items.push("", item);
        self.times.push(time);
    }

    /// Sets the rating or weight of the last event. Either all events have one, or none.
    #[inline]
    pub fn push_value(&mut self, value: f32) {
        self.values.push(value);
    }
}

#[derive(Debug, Default)]
pub struct LogBuilder {
    users: NameTable,
    items: NameTable,
    events: Vec<Event>,
    values: Vec<f32>,
}

impl LogBuilder {
    pub fn extend(&mut self, batches: &[&LogBatch]) -> Result<()> {
        let count =
            self.events.len() + batches.iter().map(|batch| batch.times.len()).sum::<usize>();
        if count > self.events.capacity() {
            memory::check_available(48 * count as u64, "use a subset of the log")?;
        }
        let (users, items) = rayon::join(
            || self.users.intern_all(&batches.iter().map(|batch| &batch.users).collect_vec()),
            || self.items.intern_all(&batches.iter().map(|batch| &batch.items).collect_vec()),
        );
        for (batch, users, items) in izip!(batches, users?, items?) {
            self.values.extend(&batch.values);
            self.events.extend(
                izip!(users, items, &batch.times).map(|(user, item, &time)| Event {
                    user,
                    item,
                    time,
                }),
            );
        }
        Ok(())
    }

    pub fn finish(self) -> Log {
        Log {
            items: self.items.finish(),
            users: self.users.finish(),
            events: self.events,
            values: self.values,
            read_options: OptionValues::new(),
        }
    }
}
