//! Hogwild (Recht et al. 2011): all workers update one model without locks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hopvec_core::{Progress, Result};
use hopvec_linalg::AlignedMatrix;
use rayon::prelude::*;

use super::{minibatch::Minibatch, schedule::TrainingSchedule, shared_rows::SharedRows};

const CENTERS_PER_MINIBATCH: usize = 1024;

pub fn train_table(
    schedule: &TrainingSchedule,
    table: &mut AlignedMatrix,
    progress: &Progress,
) -> Result<()> {
    let rows = SharedRows::new(table);
    let queue = BatchQueue::new(0..schedule.total_batch_count());
    (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).try_for_each(|_| {
        let train = |minibatch: &mut Minibatch| minibatch.train(schedule, rows);
        queue.run_worker(schedule, &mut Minibatch::default(), progress, train)
    })
}

/// Distributes batch indices in order, so that the learning rate decays for all workers together.
pub struct BatchQueue {
    next: AtomicU64,
    end: u64,
}

impl BatchQueue {
    pub fn new(batch_indices: std::ops::Range<u64>) -> Self {
        Self { next: batch_indices.start.into(), end: batch_indices.end }
    }

    /// Calls `train` on each minibatch until the queue is empty. `minibatch` is a reusable buffer.
    pub fn run_worker(
        &self,
        schedule: &TrainingSchedule,
        minibatch: &mut Minibatch,
        progress: &Progress,
        train: impl Fn(&mut Minibatch),
    ) -> Result<()> {
        let minibatch_length = schedule.compute_minibatch_length(CENTERS_PER_MINIBATCH);
        while let batch_index = self.next.fetch_add(1, Relaxed)
            && batch_index < self.end
        {
            let batch = schedule.load_batch(batch_index);
            for tokens in batch.split_ranges(minibatch_length) {
                progress.check()?;
                minibatch.prepare(schedule, &batch, tokens);
                train(minibatch);
            }
            progress.advance(batch.sequence_count)?;
        }
        Ok(())
    }
}
