//! Divides a log into training events and test cases.

use hopvec_core::{Error, NodeId, Report, Result, format_count, random::Seed};
use hopvec_graph::{Histories, Interaction, Interactions};

use super::{RecommendationOptions, SplitBy};

pub struct LogSplit {
    pub train: Interactions,
    /// With the IDs of `train`, and further ones.
    pub test: Histories,
    /// Whether a user's test events follow that user's training events.
    pub is_continuation: bool,
}

impl LogSplit {
    pub fn new(
        log: &Interactions,
        options: &RecommendationOptions,
        report: &mut Report,
    ) -> Result<Self> {
        let (is_sequential, fraction) = (options.model.next, options.test_fraction);
        let is_ordered = log.has_times || is_sequential;
        let split_by =
            options.split_by.unwrap_or(if is_ordered { SplitBy::Time } else { SplitBy::Random });
        if split_by == SplitBy::Time && !is_ordered {
            return Err(Error::option(
                "split_by",
                "cannot be time, since the log has no times; name their column with `time`",
            ));
        }
        let mut times = Vec::from_iter(log.histories.events().iter().map(|event| event.time));
        let position = ((1.0 - fraction) * times.len() as f64) as usize;
        let cutoff =
            if position < times.len() { *times.select_nth_unstable(position).1 } else { i64::MAX };
        let seed = Seed::new(options.model.seed).named("split");
        let is_test = |user: NodeId, event: &Interaction| match split_by {
            SplitBy::Time => event.time >= cutoff,
            // All events of a pair, or of a session, stay together.
            SplitBy::Random => {
                let group = seed.child(user.into()).child(if is_sequential {
                    0
                } else {
                    event.item.into()
                });
                (group.bits() as f64) < fraction * u64::MAX as f64
            }
        };
        let mut train =
            log.with_histories(log.histories.filter(|user, event| !is_test(user, event)));
        // Random items are not the later ones, which a model with times would predict.
        train.has_times &= split_by == SplitBy::Time || is_sequential;
        if train.event_count() == 0 {
            return Err(Error::data(
                "no event is left for training; lower `test_fraction`, or pass `split_by=random`",
            ));
        }
        let test = log.histories.filter(is_test);
        let count = format_count(test.events().len(), "event");
        report.add_line(match split_by {
            SplitBy::Time => format!("held out the last {count} for testing"),
            SplitBy::Random => format!("held out {count} at random for testing"),
        });
        Ok(Self { train, test, is_continuation: true })
    }

    pub fn from_parts(
        train: &Interactions,
        test: &Interactions,
        is_sequential: bool,
        report: &mut Report,
    ) -> Result<Self> {
        let (aligned, alignment_report) = train.align(test)?;
        report.append(alignment_report);
        let new = train.remove_known_events(&aligned, is_sequential);
        let overlap = test.event_count() - new.events().len();
        report.add_count(overlap, "test event", "skipped {} that the training data has too");
        let has_times = train.has_times && test.has_times;
        if let Some(end) =
            train.histories.events().iter().map(|event| event.time).max().filter(|_| has_times)
        {
            let early_count = new.events().iter().filter(|event| event.time < end).count();
            report.add_count(
                early_count,
                "test event",
                "the training data continues after {}, so the scores may be optimistic",
            );
        }
        // Without times, equal IDs in two files of sessions are usually just two numberings.
        let is_continuation =
            !is_sequential || has_times || new.iter().all(|events| events.len() < 2);
        if !is_continuation {
            report.add_line("without times, each test session is a new one, even if a training session has its ID");
        }
        Ok(Self { train: train.clone(), test: new, is_continuation })
    }
}
