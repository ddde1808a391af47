//! Training for a small model: each worker updates a replica, and each round merges the replicas.
//!
//! Under Hogwild, a small model costs the workers up to half their time in cache-line transfers.

use fearless_simd::dispatch;
use hopvec_core::{Progress, Result};
use hopvec_linalg::AlignedMatrix;
use rayon::prelude::*;

use super::hogwild::BatchQueue;
use super::{minibatch::Minibatch, schedule::TrainingSchedule, shared_rows::SharedRows};

/// With longer or fewer rounds, the replicas diverge enough to lose accuracy.
const MAX_BATCHES_PER_ROUND: u64 = 24;
const MIN_ROUND_COUNT: u64 = 25;
/// Beyond any of these three limits, merging costs more than it saves.
const MIN_ROUND_TOKENS_PER_NODE: usize = 16;
const MAX_MODEL_BYTES: usize = 16 << 20;
const MAX_WORKER_COUNT: usize = 4;
const MERGE_CHUNK_ROWS: u32 = 256;

pub fn is_faster_than_hogwild(schedule: &TrainingSchedule, worker_count: usize) -> bool {
    let stride = AlignedMatrix::compute_stride(schedule.options.dimensions);
    let batches_per_round = choose_batches_per_round(schedule) as usize;
    let tokens_per_round = batches_per_round * schedule.estimate_tokens_per_batch();
    (2..=MAX_WORKER_COUNT).contains(&worker_count)
        && schedule.row_count * stride * size_of::<f32>() <= MAX_MODEL_BYTES
        && tokens_per_round >= MIN_ROUND_TOKENS_PER_NODE * schedule.node_count()
        && schedule.star_length.is_none()
        && batches_per_round >= 2 * worker_count
}

fn choose_batches_per_round(schedule: &TrainingSchedule) -> u64 {
    (schedule.total_batch_count() / MIN_ROUND_COUNT).min(MAX_BATCHES_PER_ROUND)
}

/// `table` holds the model, followed by scratch rows for `replica_count` replicas.
pub fn train_table(
    schedule: &TrainingSchedule,
    table: &mut AlignedMatrix,
    replica_count: usize,
    progress: &Progress,
) -> Result<()> {
    let rows = SharedRows::new(table);
    let row_count = schedule.row_count as u32;
    let offsets = Vec::from_iter((1..=replica_count as u32).map(|replica| replica * row_count));
    let mut minibatches = Vec::from_iter(offsets.iter().map(|_| Minibatch::default()));
    let batch_count = schedule.total_batch_count();
    let batches_per_round = choose_batches_per_round(schedule);
    for first_batch in (0..batch_count).step_by(batches_per_round as usize) {
        let queue = BatchQueue::new(first_batch..batch_count.min(first_batch + batches_per_round));
        let replicas = minibatches.par_iter_mut().zip(&offsets).with_max_len(1);
        replicas.try_for_each(|(minibatch, &offset)| {
            dispatch!(schedule.simd_level, simd => for row in 0..row_count {
                rows.copy_row(simd, row, offset + row);
            });
            queue.run_worker(schedule, minibatch, progress, |minibatch| {
                minibatch.rows_mut().into_iter().flatten().for_each(|row| *row += offset);
                minibatch.train(schedule, rows);
            })
        })?;
        (0..row_count).into_par_iter().step_by(MERGE_CHUNK_ROWS as usize).for_each(|start| {
            let mut copies = offsets.clone();
            let end = row_count.min(start + MERGE_CHUNK_ROWS);
            dispatch!(schedule.simd_level, simd => for row in start..end {
                copies.iter_mut().zip(&offsets).for_each(|(copy, offset)| *copy = offset + row);
                rows.merge_copies(simd, row, &copies);
            });
        });
    }
    Ok(())
}
