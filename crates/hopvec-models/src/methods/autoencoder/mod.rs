//! The graph autoencoder that implements GAE, VGAE and NEAT-VGA.
//!
//! ```text
//! mu, log sigma = GCN(X)        Z = mu + eps * sigma        L = (1 - alpha) L_s + alpha L_a + KL
//! ```
//!
//! `L_s` is in `edge_loss`, `L_a` in `attribute_loss`, and KL in `sampler`. A non-variational
//! autoencoder has `Z = mu`, and no KL term.

mod attribute_loss;
mod edge_loss;
mod model;
mod sampler;

use hopvec_core::{Error, Matrix, Progress, Result};
use hopvec_graph::Graph;
use hopvec_linalg::DataMatrix;

use crate::delta::GraphDelta;
use crate::nn::{Adam, Losses, NetworkState};
use crate::persist::persist;
use crate::preprocess::AdjacencyNormalizer;
pub use model::AutoencoderConfig;
use model::GraphAutoencoder;

/// The fraction of the epochs with learning rate warmup. Adam's first steps move the weights of all
/// of a node's features in the same direction; with many features, the full rate causes dead ReLUs.
const WARMUP_FRACTION: f64 = 0.5;

#[derive(Default)]
pub struct AutoencoderState {
    normalizer: AdjacencyNormalizer,
    encoder: NetworkState,
    /// Empty without an attribute loss.
    decoder: NetworkState,
}

persist!(AutoencoderState { normalizer: "adjacency", encoder: "encoder", decoder: "decoder" });

impl AutoencoderConfig<'_> {
    /// Returns `mu`, and stores the parameters in `state`. With a `delta`, it fine-tunes those in `state`.
    pub fn train(
        &self,
        graph: &Graph,
        inputs: &DataMatrix,
        state: &mut AutoencoderState,
        delta: Option<&GraphDelta>,
        progress: &Progress,
    ) -> Result<(Matrix, Losses)> {
        let adjacency = state.normalizer.normalize(graph, delta.map(|delta| delta.old_graph))?;
        let mut model = GraphAutoencoder::new(self, graph, &adjacency, inputs)?;
        let (mut epochs, mut learning_rate) = (self.epochs, self.learning_rate);
        if let Some(delta) = delta {
            model.encoder.load_state(&state.encoder, Some(delta).zip(self.first_id_column))?;
            if let Some(loss) = &mut model.attribute_loss {
                loss.decoder.load_state(&state.decoder, None)?;
            }
            (epochs, learning_rate) = delta.get_fine_tune_schedule(learning_rate);
        }
        let initial_nonzero_count = count_nonzero_rows(&model.encode_means(self.dimensions));

        let mut adam = Adam::new(learning_rate);
        let mut losses = Losses::default();
        progress.begin("training", epochs as u64, "epochs");
        for epoch in 0..epochs {
            let terms = model.backpropagate(self.seed.named("epochs").child(epoch as u64));
            let factor = self.compute_rate_factor(epoch as f64, epochs as f64);
            adam.learning_rate = (learning_rate * factor) as f32;
            adam.step(model.parameters());
            losses.record_epoch(&terms, learning_rate, progress)?;
            progress.advance(1)?;
        }
        let means = model.encode_means(self.dimensions);
        losses.check_divergence(losses.sum_terms(0), means.values(), learning_rate)?;
        // Dead ReLUs produce zero vectors while the loss stays bounded.
        if 2 * count_nonzero_rows(&means) < initial_nonzero_count {
            return Err(Error::Diverged { learning_rate });
        }
        state.encoder = model.encoder.copy_state();
        state.decoder =
            model.attribute_loss.map(|mut loss| loss.decoder.copy_state()).unwrap_or_default();
        Ok((means, losses))
    }

    /// Linear warmup times linear decay. The decay averages out the sampling noise.
    fn compute_rate_factor(&self, epoch: f64, epochs: f64) -> f64 {
        let warmup = if self.first_id_column == Some(0) {
            1.0
        } else {
            (epoch + 1.0) / (WARMUP_FRACTION * epochs)
        };
        warmup.min(1.0) * (1.0 - epoch / epochs)
    }
}

fn count_nonzero_rows(matrix: &Matrix) -> usize {
    matrix.rows().filter(|row| row.iter().any(|&value| value != 0.0)).count()
}
