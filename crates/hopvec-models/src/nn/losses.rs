//! The loss history of a training run.

use hopvec_core::{Error, Progress, Result};
use itertools::Itertools;
use serde::{Serialize, Serializer};

/// Training has diverged if the final loss exceeds this multiple of the initial loss.
const MAX_FINAL_LOSS_RATIO: f64 = 10.0;
/// The limit for every epoch. After such a peak, the loss decreases only because of dead ReLUs.
const MAX_PEAK_LOSS_RATIO: f64 = 1e8;

/// The terms of a loss by name, each with its value in every epoch. Their sum is the loss.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Losses(Vec<(&'static str, Vec<f64>)>);

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn terms(&self) -> impl Iterator<Item = (&'static str, &[f64])> {
        self.0.iter().map(|(name, values)| (*name, values.as_slice()))
    }

    pub fn epochs(&self) -> usize {
        self.0.first().map_or(0, |(_, values)| values.len())
    }

    /// Appends an epoch and reports it to `progress`. Fails if a term is not finite.
    pub(crate) fn record_epoch(
        &mut self,
        terms: &[(&'static str, f64)],
        learning_rate: f64,
        progress: &Progress,
    ) -> Result<()> {
        if self.is_empty() {
            self.0.extend(terms.iter().map(|&(name, _)| (name, Vec::new())));
        }
        self.0.iter_mut().zip(terms).for_each(|((_, values), &(_, value))| values.push(value));
        progress
            .set_detail(terms.iter().map(|(name, value)| format!("{name} {value:.4}")).join(", "));
        let is_finite = terms.iter().all(|(_, value)| value.is_finite());
        is_finite.then_some(()).ok_or(Error::Diverged { learning_rate })
    }

    pub(crate) fn sum_terms(&self, epoch: usize) -> f64 {
        self.terms().map(|(_, values)| values[epoch]).sum()
    }

    /// Fails if the loss grew too far above `initial_loss`, or if one of `outputs` is not finite.
    pub(crate) fn check_divergence(
        &self,
        initial_loss: f64,
        outputs: &[f32],
        learning_rate: f64,
    ) -> Result<()> {
        let is_within = |epoch, ratio: f64| self.sum_terms(epoch) <= ratio * initial_loss.max(1.0);
        let is_stable = is_within(self.epochs().saturating_sub(1), MAX_FINAL_LOSS_RATIO)
            && (0..self.epochs()).all(|epoch| is_within(epoch, MAX_PEAK_LOSS_RATIO))
            && outputs.iter().all(|value| value.is_finite());
        is_stable.then_some(()).ok_or(Error::Diverged { learning_rate })
    }
}

impl Serialize for Losses {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.terms())
    }
}
