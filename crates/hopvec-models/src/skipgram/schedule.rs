//! The batches of a training run, their learning rates, and the sampling distributions.

use std::ops::Range;

use fearless_simd::Level;
use hopvec_core::random::{AliasSampler, Seed};
use hopvec_core::{Progress, Result};
use hopvec_linalg::simd;

use super::corpus::{Corpus, Pairing};
use super::frequencies::{NodeFrequencies, build_noise_sampler, sample_keep};
use super::kernel::TILE_CENTERS;
use super::model::check_memory;
use super::options::SkipGramOptions;
use super::token_batch::TokenBatch;

/// An interval of the whole training, as fractions of it. The learning rate decays linearly from
/// its initial value at 0 to zero at 1.
#[derive(Clone, Copy)]
pub struct TrainingSpan {
    pub start: f64,
    pub end: f64,
}

impl TrainingSpan {
    const FULL: Self = Self { start: 0.0, end: 1.0 };

    pub fn length(self) -> f64 {
        self.end - self.start
    }

    fn interpolate(self, fraction: f64) -> f64 {
        self.start + self.length() * fraction
    }

    /// Divides the span into `step_count` equal steps, and returns the span of `steps`.
    pub fn get_subspan(self, steps: Range<u64>, step_count: u64) -> Self {
        let locate = |step| self.interpolate(step as f64 / step_count as f64);
        Self { start: locate(steps.start), end: locate(steps.end) }
    }
}

pub struct TrainingSchedule<'a> {
    pub(super) corpus: &'a dyn Corpus,
    pub(super) options: &'a SkipGramOptions,
    pub(super) simd_level: Level,
    pub(super) noise_sampler: AliasSampler,
    /// See [`NodeFrequencies`], also for `keep_thresholds`.
    pub(super) max_frequency: f64,
    pub(super) keep_thresholds: Vec<u32>,
    /// The length of every sequence, if they are stars.
    pub(super) star_length: Option<usize>,
    pub(super) is_gap_encoded: bool,
    pub(super) first_context_row: u32,
    /// The number of rows in the model, without scratch rows.
    pub(super) row_count: usize,
    span: TrainingSpan,
    pub(super) sampling_seed: Seed,
    pub(super) initialization_seed: Seed,
}

impl<'a> TrainingSchedule<'a> {
    /// The schedule of a whole training run. Fails if its model would not fit in memory.
    pub fn new(
        corpus: &'a dyn Corpus,
        options: &'a SkipGramOptions,
        progress: &Progress,
    ) -> Result<Self> {
        options.check()?;
        check_memory(corpus.node_count(), 2 * corpus.node_count(), options.dimensions)?;
        Self::for_span(corpus, options, TrainingSpan::FULL, Seed::new(options.seed), progress)
    }

    pub(super) fn for_span(
        corpus: &'a dyn Corpus,
        options: &'a SkipGramOptions,
        span: TrainingSpan,
        seed: Seed,
        progress: &Progress,
    ) -> Result<Self> {
        let simd_level = simd::resolve_level()?;
        let pairing = corpus.pairing();
        let frequencies = NodeFrequencies::estimate(corpus, options.sample, progress)?;
        let is_tied = matches!(pairing, Pairing::Stars { is_tied: true, .. });
        let first_context_row = if is_tied { 0 } else { corpus.node_count() };
        Ok(Self {
            corpus,
            options,
            simd_level,
            noise_sampler: build_noise_sampler(&frequencies.contexts),
            max_frequency: frequencies.max_frequency,
            keep_thresholds: frequencies.keep_thresholds,
            star_length: matches!(pairing, Pairing::Stars { .. }).then(|| corpus.typical_length()),
            is_gap_encoded: matches!(pairing, Pairing::GapEncoded { .. }),
            first_context_row: first_context_row as u32,
            row_count: first_context_row + frequencies.contexts.len(),
            span,
            sampling_seed: seed.named("course"),
            initialization_seed: seed.named("start"),
        })
    }

    /// Returns the tokens in a minibatch of `center_count` windows, or in a minibatch of stars that
    /// references about as many rows.
    pub(super) fn compute_minibatch_length(&self, center_count: usize) -> usize {
        self.star_length.map_or(center_count, |star_length| {
            (2 * center_count).next_multiple_of(TILE_CENTERS * star_length)
        })
    }

    pub(super) fn estimate_pair_count(&self, token_count: usize) -> usize {
        self.star_length.map_or(token_count * (self.options.window + 1), |_| token_count)
    }

    pub(super) fn max_pairs_per_center(&self) -> usize {
        self.star_length.map_or(2 * self.options.window, |length| length - 1)
    }

    pub(super) fn node_count(&self) -> usize {
        self.corpus.node_count()
    }

    /// Over all epochs.
    pub(super) fn total_sequence_count(&self) -> u64 {
        self.corpus.sequence_count().saturating_mul(self.options.epochs as u64)
    }

    /// Over all epochs.
    pub(super) fn total_batch_count(&self) -> u64 {
        self.batches_per_epoch().saturating_mul(self.options.epochs as u64)
    }

    pub(super) fn estimate_tokens_per_batch(&self) -> usize {
        self.corpus.batch_size() as usize * self.corpus.typical_length().max(1)
    }

    fn batches_per_epoch(&self) -> u64 {
        self.corpus.sequence_count().div_ceil(self.corpus.batch_size())
    }

    /// Returns the learning rate at the first of the sequences `indices`, and after the last.
    pub(super) fn compute_learning_rates(&self, epoch: u64, indices: &Range<u64>) -> Range<f32> {
        let compute_rate = |index: u64| {
            let epochs_done = epoch as f64 + index as f64 / self.corpus.sequence_count() as f64;
            let fraction_done = self.span.interpolate(epochs_done / self.options.epochs as f64);
            (self.options.learning_rate * (1.0 - fraction_done)) as f32
        };
        compute_rate(indices.start)..compute_rate(indices.end)
    }

    /// The result depends only on `batch_index` and the seed.
    pub(super) fn load_batch(&self, batch_index: u64) -> TokenBatch {
        let epoch = batch_index / self.batches_per_epoch();
        let index_in_epoch = batch_index % self.batches_per_epoch();
        let indices = self.corpus.get_batch_range(index_in_epoch, self.corpus.sequence_count());
        let learning_rates = self.compute_learning_rates(epoch, &indices);
        let sequences = self.corpus.get_sequences(indices);
        let seed = self.sampling_seed.child(batch_index);
        if self.is_gap_encoded {
            return TokenBatch::from_gap_encoded(&sequences, learning_rates, seed);
        }
        let mut rng = seed.rng();
        let should_keep = |node| sample_keep(&self.keep_thresholds, node, &mut rng);
        TokenBatch::new(&sequences, should_keep, learning_rates, seed)
    }
}
