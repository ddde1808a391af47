//! Node frequencies, and the subsampling and noise distributions that follow from them.

use hopvec_core::random::{AliasSampler, Rng};
use hopvec_core::{NodeId, Progress, Result};
use rand::Rng as _;
use rayon::prelude::*;

use super::corpus::{Corpus, Pairing};

/// Negatives are sampled in proportion to their frequency to this power.
pub const NOISE_EXPONENT: f64 = 0.75;

pub struct NodeFrequencies {
    /// The relative frequency of each context, before subsampling.
    pub contexts: Vec<f64>,
    /// The highest relative frequency of any node, after subsampling.
    pub max_frequency: f64,
    /// Each node's probability of being kept, scaled to `u32::MAX`. Empty if all are kept.
    pub keep_thresholds: Vec<u32>,
}

impl NodeFrequencies {
    /// `subsampling_threshold` is the option `sample`.
    pub fn estimate(
        corpus: &dyn Corpus,
        subsampling_threshold: f64,
        progress: &Progress,
    ) -> Result<Self> {
        match corpus.pairing() {
            Pairing::Windows { sample_size } => {
                let counts = count_nodes(corpus, sample_size, progress)?;
                let frequencies = normalize_sum(counts.into_iter().map(|count| count as f64));
                Ok(Self::with_subsampling(frequencies, subsampling_threshold))
            }
            pairing @ (Pairing::Stars { center_frequencies, context_frequencies, .. }
            | Pairing::GapEncoded { center_frequencies, context_frequencies }) => {
                let centers = normalize_sum(center_frequencies.iter().copied());
                let contexts = normalize_sum(context_frequencies.iter().copied());
                // In a walk, every context is also a center.
                let is_star = matches!(pairing, Pairing::Stars { .. });
                let leaves = if is_star { &contexts[..] } else { &[] };
                let max_frequency = centers.iter().chain(leaves).copied().fold(0.0, f64::max);
                Ok(Self { contexts, max_frequency, keep_thresholds: Vec::new() })
            }
        }
    }

    /// Applies word2vec's rule, except that `threshold` is raised to the mean frequency.
    fn with_subsampling(contexts: Vec<f64>, threshold: f64) -> Self {
        let effective_threshold = threshold.max(1.0 / contexts.len() as f64);
        let keep_probability = |frequency: f64| {
            let ratio = effective_threshold / frequency;
            if threshold == 0.0 { 1.0 } else { (ratio.sqrt() + ratio).min(1.0) }
        };
        let probabilities = contexts.iter().copied().map(keep_probability);
        let mut keep_thresholds = Vec::new();
        if probabilities.clone().any(|probability| probability < 1.0) {
            keep_thresholds.extend(probabilities.map(|p| (p * f64::from(u32::MAX)) as u32));
        }
        let kept = contexts.iter().map(|&frequency| frequency * keep_probability(frequency));
        let max_frequency = kept.clone().fold(0.0, f64::max) / kept.sum::<f64>();
        Self { contexts, max_frequency, keep_thresholds }
    }

    /// Returns each frequency times its keep probability, without renormalizing.
    pub fn compute_subsampled(&self) -> Vec<f64> {
        let keep_probability = |node: usize| {
            let threshold = self.keep_thresholds.get(node).copied().unwrap_or(u32::MAX);
            f64::from(threshold) / f64::from(u32::MAX)
        };
        let frequencies = self.contexts.iter().enumerate();
        frequencies.map(|(node, frequency)| frequency * keep_probability(node)).collect()
    }
}

/// Samples whether one occurrence of `node` is kept.
#[inline]
pub fn sample_keep(keep_thresholds: &[u32], node: NodeId, rng: &mut Rng) -> bool {
    keep_thresholds.get(node as usize).is_none_or(|&threshold| rng.next_u32() <= threshold)
}

pub fn build_noise_sampler(frequencies: &[f64]) -> AliasSampler {
    AliasSampler::new(frequencies.iter().map(|frequency| frequency.powf(NOISE_EXPONENT)))
}

/// Returns the uniform distribution if all the counts are 0.
fn normalize_sum(counts: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = counts.collect();
    let total = values.iter().sum::<f64>();
    let uniform = (values.len() as f64).recip();
    for value in &mut values {
        *value = if total > 0.0 { *value / total } else { uniform };
    }
    values
}

/// Counts each node's occurrences in the first `sample_size` sequences.
fn count_nodes(corpus: &dyn Corpus, sample_size: u64, progress: &Progress) -> Result<Vec<u64>> {
    let worker_count = rayon::current_num_threads();
    let batch_count = sample_size.div_ceil(corpus.batch_size());
    progress.begin("counting", sample_size, "walks");
    let count_on_worker = |worker: usize| {
        let mut counts = vec![0; corpus.node_count()];
        for batch_index in (worker as u64..batch_count).step_by(worker_count) {
            let sequences = corpus.get_sequences(corpus.get_batch_range(batch_index, sample_size));
            // A node that is never in a pair is not sampled as a negative either.
            let paired = sequences.iter().filter(|sequence| sequence.len() > 1).flatten();
            paired.for_each(|&node| counts[node as usize] += 1);
            progress.advance(sequences.len() as u64)?;
        }
        Ok(counts)
    };
    let add_counts = |mut totals: Vec<u64>, counts: Vec<u64>| {
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        Ok(totals)
    };
    let counts = (0..worker_count).into_par_iter().map(count_on_worker);
    counts.try_reduce_with(add_counts).unwrap_or(Ok(Vec::new()))
}
