//! Runs a training schedule on a GPU, in batches whose size adapts to the device's speed.

use std::time::Instant;

use hopvec_core::{Error, Progress, Report, Result};
use hopvec_gpu::{Gpu, SequenceSampler, SkipGramBatch, SkipGramConfig, SkipGramTrainer};
use hopvec_linalg::AlignedMatrix;

use super::minibatch::{LEARNING_RATE_CAPS, compute_negatives_per_pair};
use super::model::{SkipGramModel, compute_initial_bound};
use super::schedule::TrainingSchedule;

/// Short enough for prompt cancellation, and for the operating system's GPU watchdog.
const TARGET_BATCH_SECONDS: f64 = 0.05;
const MAX_BATCH_GROWTH_FACTOR: f64 = 8.0;

pub fn train_models(
    gpu: &Gpu,
    schedules: &[TrainingSchedule],
    report: &mut Report,
    progress: &Progress,
) -> Result<Vec<SkipGramModel>> {
    report.add_line(format!("trained on {}", gpu.name()));
    if schedules.iter().any(|schedule| schedule.options.seed.is_some()) {
        report
            .add_line("GPU updates are nondeterministic, so the same seed may give other vectors");
    }
    schedules.iter().map(|schedule| train_model(gpu, schedule, progress)).collect()
}

fn create_trainer<'a>(gpu: &'a Gpu, schedule: &TrainingSchedule) -> Result<SkipGramTrainer<'a>> {
    let Some(source) = schedule.corpus.gpu_source() else {
        return Err(Error::option("device", "must be cpu for this method"));
    };
    let options = schedule.options;
    let config = SkipGramConfig {
        dimensions: options.dimensions,
        stride: AlignedMatrix::compute_stride(options.dimensions),
        row_count: schedule.row_count,
        first_context_row: schedule.first_context_row,
        initial_bound: compute_initial_bound(options.dimensions),
        window: options.window,
        negative: options.negative,
        negatives_per_pair: compute_negatives_per_pair(schedule),
        noise_sampler: &schedule.noise_sampler,
        learning_rate_caps: LEARNING_RATE_CAPS,
    };
    let sampler =
        SequenceSampler::new(gpu, source, &schedule.keep_thresholds, schedule.sampling_seed)?;
    SkipGramTrainer::new(sampler, &config)
}

fn train_model(
    gpu: &Gpu,
    schedule: &TrainingSchedule,
    progress: &Progress,
) -> Result<SkipGramModel> {
    let trainer = create_trainer(gpu, schedule)?;
    let sequence_count = schedule.corpus.sequence_count();
    let (min_batch_size, max_batch_size) = trainer.batch_size_range().into_inner();
    let mut batch_size = min_batch_size;
    for epoch in 0..schedule.options.epochs as u64 {
        let mut start = 0;
        while start < sequence_count {
            let start_time = Instant::now();
            let count = (sequence_count - start).min(batch_size as u64);
            let indices = start..start + count;
            let learning_rates = schedule.compute_learning_rates(epoch, &indices);
            trainer.train_batch(&SkipGramBatch { epoch: epoch as u32, indices, learning_rates })?;
            progress.advance(count)?;
            start += count;
            let growth_factor = (TARGET_BATCH_SECONDS / start_time.elapsed().as_secs_f64())
                .min(MAX_BATCH_GROWTH_FACTOR);
            batch_size =
                ((count as f64 * growth_factor) as usize).clamp(min_batch_size, max_batch_size);
        }
    }
    let mut table = AlignedMatrix::zeros(schedule.row_count, schedule.options.dimensions);
    trainer.download_model(table.values_mut(), progress)?;
    let model =
        SkipGramModel { table, node_count: schedule.node_count(), row_count: schedule.row_count };
    model.check_converged(schedule.options.learning_rate).map(|()| model)
}

#[cfg(test)]
mod tests;
