//! Training that gives the same bytes on any number of workers, as a series of [`Round`]s.
//!
//! The size of a round depends on the data, never on the number of workers.

use hopvec_core::{Progress, Result};
use hopvec_linalg::AlignedMatrix;
use rayon::prelude::*;

use super::schedule::TrainingSchedule;
use super::{minibatch::Minibatch, round::Round, shared_rows::SharedRows};

const CENTERS_PER_MINIBATCH: usize = 160;
/// Bounds the learning rate times the pairs of the most frequent node in a round. The minibatches
/// of a round compute their gradients from stale rows, so further updates would be wasted.
const MAX_ROUND_STEP_SIZE: f64 = 3.0;
/// With fewer nodes per minibatch of a round, most rows conflict, which is slow.
const MIN_NODES_PER_MINIBATCH: usize = 2048;
/// That limit never reduces a round below this many minibatches.
const MIN_PARALLELISM: usize = 8;
/// Bounds the memory of the minibatches that are prepared in advance.
const MAX_PREPARED_ROWS: usize = 3 << 19;

/// Returns the rows that the table needs after those of the model, for copies.
pub fn count_scratch_rows(schedule: &TrainingSchedule) -> usize {
    let length = schedule.compute_minibatch_length(CENTERS_PER_MINIBATCH);
    choose_round_size(schedule)
        * Minibatch::compute_max_row_count(length, schedule).min(schedule.row_count)
}

/// Returns the number of minibatches in a round.
fn choose_round_size(schedule: &TrainingSchedule) -> usize {
    let length = schedule.compute_minibatch_length(CENTERS_PER_MINIBATCH);
    let pair_count = schedule.max_frequency * schedule.estimate_pair_count(length) as f64;
    let max_stable = (MAX_ROUND_STEP_SIZE / (pair_count * schedule.options.learning_rate)) as usize;
    let max_efficient = (schedule.node_count() / MIN_NODES_PER_MINIBATCH)
        .clamp(MIN_PARALLELISM, Round::MAX_MINIBATCHES);
    1 << max_stable.clamp(1, max_efficient).ilog2()
}

pub fn train_table(
    schedule: &TrainingSchedule,
    table: &mut AlignedMatrix,
    progress: &Progress,
) -> Result<()> {
    let rows = SharedRows::new(table);
    let round_size = choose_round_size(schedule);
    let length = schedule.compute_minibatch_length(CENTERS_PER_MINIBATCH);
    let rows_per_batch = schedule.estimate_tokens_per_batch().div_ceil(length)
        * Minibatch::compute_max_row_count(length, schedule);
    let batches_per_chunk = (MAX_PREPARED_ROWS / rows_per_batch).max(1);
    let batch_count = schedule.total_batch_count();
    let mut rounds: Vec<Round> = Vec::new();
    for first_batch in (0..batch_count).step_by(batches_per_chunk) {
        let indices = first_batch..batch_count.min(first_batch + batches_per_chunk as u64);
        let batches: Vec<_> =
            indices.into_par_iter().map(|index| schedule.load_batch(index)).collect();
        let slices: Vec<_> = batches
            .iter()
            .flat_map(|batch| batch.split_ranges(length).map(move |tokens| (batch, tokens)))
            .collect();
        rounds.resize_with(slices.len().div_ceil(round_size), Round::default);
        rounds
            .par_iter_mut()
            .zip(slices.par_chunks(round_size))
            .for_each(|(round, slices)| round.prepare(schedule, slices));
        let mut unreported: u64 = batches.iter().map(|batch| batch.sequence_count).sum();
        for (round, rounds_left) in rounds.iter().zip((1..=rounds.len() as u64).rev()) {
            round.train(schedule, rows);
            progress.advance(unreported / rounds_left)?;
            unreported -= unreported / rounds_left;
        }
        progress.advance(unreported)?;
    }
    Ok(())
}
