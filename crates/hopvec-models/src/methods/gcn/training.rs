//! The training loop of GCN, with early stopping.

use hopvec_core::{Progress, Result, random::Seed};

use super::{model::GcnModel, options::GcnOptions};
use crate::delta::GraphDelta;
use crate::labels::NodeSplit;
use crate::nn::{Adam, Losses};

/// From the paper. It is also the minimum with early stopping, because the loss may plateau at first.
const DEFAULT_EPOCHS: usize = 200;
const MAX_EPOCHS: usize = 1000;

/// Restores the parameters of the best epoch, and returns its number, counted from 1.
pub fn run_epochs(
    model: &mut GcnModel,
    NodeSplit { train, val, .. }: &NodeSplit,
    options: &GcnOptions,
    delta: Option<&GraphDelta>,
    progress: &Progress,
) -> Result<(usize, Losses)> {
    let stops_early = options.epochs.is_none() && !val.is_empty();
    let epochs = options.epochs.unwrap_or(if stops_early { MAX_EPOCHS } else { DEFAULT_EPOCHS });
    let (epochs, learning_rate) = match delta {
        Some(delta) => delta.get_fine_tune_schedule(options.learning_rate),
        None => (epochs, options.learning_rate),
    };
    let seed = Seed::new(options.seed).named("dropout");
    let mut adam = Adam::new(learning_rate);
    let mut losses = Losses::default();
    let (mut best_epoch, mut best_state, mut best_error) = (epochs, Vec::new(), f64::INFINITY);
    progress.begin("training", epochs as u64, "epochs");
    for epoch in 1..=epochs {
        let terms = model.backpropagate(train, seed.child(epoch as u64));
        adam.step(model.network.parameters());
        losses.record_epoch(&terms, learning_rate, progress)?;
        progress.advance(1)?;
        if stops_early {
            let error = model.evaluate(val);
            if error < best_error {
                (best_epoch, best_state, best_error) = (epoch, model.network.copy_state(), error);
            } else if epoch >= DEFAULT_EPOCHS.max(best_epoch + options.patience) {
                break;
            }
        }
    }
    if !best_state.is_empty() {
        model.network.load_state(&best_state, None)?;
    }
    Ok((best_epoch, losses))
}
