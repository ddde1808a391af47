//! SDNE (Wang, Cui and Zhu 2016): a deep autoencoder of the rows of the adjacency matrix.
//!
//! ```text
//! L = ||(X' - X) * B||^2 + alpha sum_ij s_ij ||y_i - y_j||^2 + nu sum_W ||W||^2 / 2
//! ```
//!
//! `B` is `beta` at edges and 1 elsewhere. Each step computes an unbiased estimate of a mini-batch's
//! part of the loss.

mod batch;
mod model;
mod options;
mod output_layer;
#[cfg(test)]
mod tests;
mod weights;

use hopvec_core::{Progress, Report, Result, format_count, memory::check_available, random::Seed};
use rand::{RngExt, seq::SliceRandom};

use crate::estimator::{Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::nn::{Adam, Losses, NetworkState, resolve_hidden_widths};
use crate::persist::persist;
use batch::{Adjacency, Batch};
use model::{LOSS_TERMS, SdneModel};
pub use options::SdneOptions;
use weights::WeightScaler;

/// The approximate number of columns whose zeros a step of the sampled loss includes.
const SAMPLED_COLUMN_COUNT: usize = 1024;
/// The default epoch count satisfies both minimums.
const MIN_DEFAULT_EPOCHS: usize = 20;
const MIN_DEFAULT_STEPS: usize = 200;
/// The inner layers are updated in every step, but a node's rows only a few times in an epoch. With more
/// batches than this, the inner layers' learning rate is reduced, so that they do not saturate first.
const MAX_FULL_RATE_BATCHES: f32 = 150.0;
/// The learning rate decays to 0 over this last part of training. At a constant rate, a batch with hubs
/// can make the loss jump, and training may end before it recovers.
const DECAY_FRACTION: f64 = 0.5;

pub struct FittedSdne {
    /// `None` in format version 1, whose scale was linear.
    scaler: Option<WeightScaler>,
    encoder: NetworkState,
}

persist!(FittedSdne { scaler: "weights", encoder: "encoder" });

impl Estimator for SdneOptions {
    type Fitted = FittedSdne;

    const INFO: MethodInfo = MethodInfo { is_neural: true, ..MethodInfo::STRUCTURAL };

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data, keep_state, progress } = *context;
        let mut report = Report::default();
        let scaler = WeightScaler::fit(data.graph, &mut report);
        let graph = scaler.transform(data.graph);
        let adjacency = Adjacency::new(&graph);
        let mut model = self.build_model(&adjacency)?;
        let losses = self.train(&mut model, &adjacency, &mut report, progress)?;
        let fitted = keep_state
            .then(|| FittedSdne { scaler: Some(scaler), encoder: model.encoder.copy_state() });
        let vectors = model.encode_nodes(&adjacency, progress)?;
        Ok((FitResult { losses, ..FitResult::new(data.graph, vectors, report)? }, fitted))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data, delta, progress } = *context;
        let scaler = fitted.scaler.get_or_insert_with(|| WeightScaler::fit_linear(delta.old_graph));
        let graph = scaler.transform(data.graph);
        let adjacency = Adjacency::new(&graph);
        let mut model = self.build_model(&adjacency)?;
        model.encoder.load_state(&fitted.encoder, Some((delta, 0)))?;
        fitted.encoder = model.encoder.copy_state();
        FitResult::new(data.graph, model.encode_nodes(&adjacency, progress)?, Report::default())
    }
}

impl SdneOptions {
    /// The loss includes the zeros of one in this many columns.
    fn choose_column_stride(&self, adjacency: &Adjacency) -> usize {
        if adjacency.node_count() <= self.exact_up_to {
            return 1;
        }
        adjacency.width.div_ceil(SAMPLED_COLUMN_COUNT).max(2).min(adjacency.width)
    }

    fn build_model(&self, adjacency: &Adjacency) -> Result<SdneModel<'_>> {
        let hidden = resolve_hidden_widths(&self.hidden, &[256]);
        let widths = [&[adjacency.width], hidden, &[self.dimensions]].concat();
        let column_stride = self.choose_column_stride(adjacency);
        let bytes = SdneModel::estimate_bytes(&widths, self.batch_size, column_stride);
        check_available(bytes, "lower the sizes in `hidden`")?;
        Ok(SdneModel::new(&widths, self, Seed::new(self.seed).named("start")))
    }

    fn train(
        &self,
        model: &mut SdneModel,
        adjacency: &Adjacency,
        report: &mut Report,
        progress: &Progress,
    ) -> Result<Losses> {
        let seed = Seed::new(self.seed);
        let node_count = adjacency.node_count();
        let column_stride = self.choose_column_stride(adjacency);
        let batch_count = node_count.div_ceil(self.batch_size);
        let epochs =
            self.epochs.unwrap_or(MIN_DEFAULT_STEPS.div_ceil(batch_count).max(MIN_DEFAULT_EPOCHS));
        let loss = match column_stride {
            1 => "exact loss".into(),
            _ => format!("sampled loss: every edge, and 1 in {column_stride} zeros"),
        };
        report.add_line(format!("trained {} on the {loss}", format_count(epochs, "epoch")));

        let mut adam = Adam::new(self.learning_rate);
        let mut losses = Losses::default();
        let rng = &mut seed.named("batches").rng();
        let mut nodes = Vec::from_iter(0..node_count as u32);
        adam.dense_rate_factor = (MAX_FULL_RATE_BATCHES / batch_count as f32).min(1.0);
        let mut first_loss = None;
        progress.begin("training", (epochs * node_count) as u64, "nodes");
        let mut remaining_steps = (epochs * batch_count) as f64;
        let decay_steps = DECAY_FRACTION * remaining_steps;
        for _ in 0..epochs {
            nodes.shuffle(rng);
            let pairs = adjacency.sample_pairs(rng);
            let mut means = [0.0; LOSS_TERMS.len()];
            for nodes in nodes.chunks(node_count.div_ceil(batch_count)) {
                let batch =
                    Batch::new(nodes, &pairs, column_stride, rng.random_range(0..column_stride));
                let terms = model.backpropagate(adjacency, &batch);
                first_loss.get_or_insert(terms.iter().sum::<f64>() / nodes.len() as f64);
                adam.learning_rate =
                    (self.learning_rate * (remaining_steps / decay_steps).min(1.0)) as f32;
                remaining_steps -= 1.0;
                adam.step(model.parameters());
                for (mean, term) in means.iter_mut().zip(terms) {
                    *mean += term / node_count as f64;
                }
                progress.advance(nodes.len() as u64)?;
            }
            let terms = Vec::from_iter(LOSS_TERMS.into_iter().zip(means));
            losses.record_epoch(&terms, self.learning_rate, progress)?;
        }
        // The first batch may have no high-degree nodes, so the loss of an all-zero output is added.
        let zero_output_loss =
            self.beta.powi(2) * adjacency.rows.values.len() as f64 / node_count as f64;
        let initial_loss = first_loss.unwrap_or(0.0) + zero_output_loss;
        losses.check_divergence(initial_loss, &[], self.learning_rate)?;
        Ok(losses)
    }
}
