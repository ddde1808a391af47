//! Skip-gram with negative sampling. The model stays on the device; the caller owns the schedule.

use std::ops::{Range, RangeInclusive};

use hopvec_core::random::AliasSampler;
use hopvec_core::{Error, Progress, Result};

use super::batch::{BATCH_WGSL, BatchParameters};
use super::sequences::SequenceSampler;
use crate::runtime::{DeviceArray, MAX_WORKGROUPS_PER_DISPATCH, Pipeline, wgsl_constants};

const MAX_DIMENSIONS: usize = 512;
/// One workgroup trains one minibatch.
const CENTERS_PER_MINIBATCH: usize = 128;
/// Concurrent minibatches overwrite each other's updates of a shared row. With this many nodes for
/// each, an average row is in use a few percent of the time.
const NODES_PER_CONCURRENT_MINIBATCH: usize = 256;
/// About as many workgroups as the largest devices run concurrently. A higher limit has no effect.
const SATURATING_WORKGROUP_COUNT: usize = 2048;

pub fn check_dimensions(dimensions: usize) -> Result<()> {
    if dimensions > MAX_DIMENSIONS {
        let problem = format!(
            "must be at most {MAX_DIMENSIONS} on a GPU, not {dimensions}; or use `device` cpu"
        );
        return Err(Error::option("dimensions", problem));
    }
    Ok(())
}

/// The shape of a model, and its hyperparameters.
pub struct SkipGramConfig<'a> {
    pub dimensions: usize,
    /// The floats in a padded row; a multiple of four.
    pub stride: usize,
    pub row_count: usize,
    pub first_context_row: u32,
    /// Input vectors are initialized uniformly in `-bound..bound`, and context vectors to 0.
    pub initial_bound: f32,
    pub window: usize,
    /// The total weight of a pair's negatives.
    pub negative: usize,
    /// How many sampled negatives share that weight.
    pub negatives_per_pair: f32,
    pub noise_sampler: &'a AliasSampler,
    /// Indexed by how many of the six pairs of a tile's centers are equal.
    pub learning_rate_caps: [f32; 7],
}

pub struct SkipGramBatch {
    pub epoch: u32,
    /// Of the sequences, within the epoch.
    pub indices: Range<u64>,
    /// At the first sequence, and after the last.
    pub learning_rates: Range<f32>,
}

pub struct SkipGramTrainer<'a> {
    sampler: SequenceSampler<'a>,
    model: DeviceArray,
    pipeline: Pipeline<BatchParameters>,
    first_context_row: u32,
}

impl<'a> SkipGramTrainer<'a> {
    /// Allocates and initializes the model.
    pub fn new(sampler: SequenceSampler<'a>, config: &SkipGramConfig) -> Result<Self> {
        check_dimensions(config.dimensions)?;
        let gpu = sampler.gpu;
        let chunks_per_row = config.stride / 4;
        let model = DeviceArray::zeros::<[f32; 4]>(
            gpu,
            "model",
            "vec4f",
            config.row_count,
            Some(chunks_per_row),
        )?;
        let noise_aliases = config.noise_sampler.entries();
        let noise = DeviceArray::from_slice(gpu, "noise_alias", "vec2u", noise_aliases)?;
        let workgroup_size = chunks_per_row.next_multiple_of(32);
        // Each thread stores 16 bytes per center and for each of 8 targets; the indices take 1 KiB.
        let fits_in_workgroup = |tile_count: &usize| {
            (4 * tile_count + 8) * workgroup_size * 16 + 1024 <= gpu.max_workgroup_memory_bytes()
        };
        let tiles_per_block = [4, 2, 1].into_iter().find(fits_in_workgroup).ok_or_else(|| {
            Error::Device(format!(
                "{} has too little workgroup memory for {} dimensions; lower `dimensions`, or use `device` cpu",
                gpu.name(),
                config.dimensions
            ))
        })?;
        let constants = wgsl_constants! {
            WORKGROUP_SIZE: u32 = workgroup_size,
            CHUNKS_PER_ROW: u32 = chunks_per_row,
            DIMENSIONS: u32 = config.dimensions,
            INITIAL_BOUND: f32 = config.initial_bound,
            TILES_PER_BLOCK: u32 = tiles_per_block,
            MINIBATCH_SIZE: u32 = CENTERS_PER_MINIBATCH,
            MAX_LENGTH: u32 = sampler.max_length,
            HAS_STARS: bool = sampler.has_stars,
            WINDOW: u32 = config.window,
            NEGATIVE: f32 = config.negative,
            // Rounded, since it depends on the graph and each value compiles another shader.
            NEGATIVES_PER_PAIR: f32 = (config.negatives_per_pair * 10.0).round() / 10.0,
        } + &format!(
            "const LEARNING_RATE_CAPS = array<f32, 7>({});\n",
            config.learning_rate_caps.map(|cap| format!("{:?}", cap.min(1e30))).join(", ")
        );
        let arrays = [&model, &noise, &sampler.sequences, &sampler.truncation_flag];
        let compile = |shader| Pipeline::new(gpu, &[&constants, BATCH_WGSL, shader], arrays);
        let initializer = compile(include_str!("initialize.wgsl"))?;
        let pipeline = compile(include_str!("train.wgsl"))?;
        let parameters = sampler.build_parameters(0, &(0..0));
        gpu.run_commands(|encoder| {
            initializer.dispatch(
                encoder,
                sampler.node_count,
                MAX_WORKGROUPS_PER_DISPATCH,
                |first| parameters.with_first_workgroup(first),
            )
        })?;
        Ok(Self { sampler, model, pipeline, first_context_row: config.first_context_row })
    }

    /// From the number of sequences that train concurrently, below which a batch is no faster, to
    /// the capacity of the sampler.
    pub fn batch_size_range(&self) -> RangeInclusive<usize> {
        let SequenceSampler { has_stars, max_length, max_batch_size, .. } = self.sampler;
        let minibatch_count = self.max_concurrent_minibatches().min(SATURATING_WORKGROUP_COUNT);
        let min_batch_size = match has_stars {
            true => minibatch_count * CENTERS_PER_MINIBATCH,
            false => minibatch_count.div_ceil(max_length.div_ceil(CENTERS_PER_MINIBATCH)),
        };
        min_batch_size.min(max_batch_size)..=max_batch_size
    }

    fn max_concurrent_minibatches(&self) -> usize {
        match self.sampler.node_count / NODES_PER_CONCURRENT_MINIBATCH {
            SATURATING_WORKGROUP_COUNT.. => MAX_WORKGROUPS_PER_DISPATCH,
            count => count.max(1),
        }
    }

    /// Samples the sequences of `batch`, and trains on them.
    pub fn train_batch(&self, batch: &SkipGramBatch) -> Result<()> {
        let Self { sampler, pipeline, .. } = self;
        let sequence_count = (batch.indices.end - batch.indices.start) as usize;
        let rates = &batch.learning_rates;
        let parameters = BatchParameters {
            first_context_row: self.first_context_row,
            learning_rate: rates.start,
            learning_rate_decay: (rates.start - rates.end) / sequence_count as f32,
            ..sampler.build_parameters(batch.epoch, &batch.indices)
        };
        let minibatch_count = match sampler.has_stars {
            true => sequence_count.div_ceil(CENTERS_PER_MINIBATCH),
            false => sequence_count * sampler.max_length.div_ceil(CENTERS_PER_MINIBATCH),
        };
        sampler.gpu.run_commands(|encoder| {
            sampler.dispatch(encoder, parameters);
            pipeline.dispatch(
                encoder,
                minibatch_count,
                self.max_concurrent_minibatches(),
                |first| parameters.with_first_workgroup(first),
            );
        })?;
        sampler.check_not_truncated()
    }

    /// `values` includes the padding of each row.
    pub fn upload_model(&self, values: &[f32]) -> Result<()> {
        self.model.upload(self.sampler.gpu, values)
    }

    /// `values` includes the padding of each row.
    pub fn download_model(&self, values: &mut [f32], progress: &Progress) -> Result<()> {
        self.model.download(self.sampler.gpu, values, progress)
    }
}
