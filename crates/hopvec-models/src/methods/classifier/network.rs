//! The residual graph network, with known labels among its inputs.
//!
//! Each epoch shows a random part of the training labels, and predicts the others (Shi et al. 2021).

use hopvec_core::{NodeId, Progress, Result, random::Seed};
use hopvec_linalg::elementwise::scale_matrix;
use hopvec_linalg::{AlignedMatrix, DataView};
use rand::seq::SliceRandom;

use super::inputs::{InputKind, Inputs, MAX_LABEL_COLUMNS, Neighborhood};
use super::targets::Targets;
use crate::nn::cross_entropy::compute_mean_loss;
use crate::nn::{Adam, Dropout, NetworkState, ResidualNetwork, copy_parameters, load_parameters};

const MIN_TRAINING_COUNT: usize = 500;
/// Every epoch visits the whole graph.
const MAX_NODE_COUNT: usize = 300_000;
/// In multiplications.
const COST_BUDGET: usize = 25_000_000_000;
const MIN_EPOCH_COUNT: usize = 60;
const MAX_EPOCH_COUNT: usize = 250;
const MAX_LOSS_RATIO: f64 = 1.1;
const MASKED_LABEL_FRACTION: f64 = 0.3;
const DROPOUT_RATE: f64 = 0.15;
const PRIOR_PRECISION: f32 = 4.0;
const LEARNING_RATE: f32 = 0.02;
const INPUT_SCALE: f32 = 2.0;
const EPOCHS_PER_CHECK: usize = 5;

fn limit_columns(kind: InputKind) -> usize {
    // The vectors identify the nodes, so the network would overfit on them.
    if matches!(kind, InputKind::Features | InputKind::Structure) { 128 } else { 0 }
}

pub struct LabelNetwork<'a> {
    network: ResidualNetwork<'a>,
    input: AlignedMatrix,
    targets: &'a Targets,
    /// The approximate time of an epoch, in multiplications.
    epoch_cost: usize,
}

impl<'a> LabelNetwork<'a> {
    pub fn is_suitable(inputs: &Inputs, targets: &Targets) -> bool {
        targets.train.len() >= MIN_TRAINING_COUNT
            && inputs.node_count() <= MAX_NODE_COUNT
            && !targets.val.is_empty()
    }

    pub fn new(
        neighborhood: &'a Neighborhood,
        inputs: &Inputs,
        targets: &'a Targets,
        shuffled: &[InputKind],
        seed: Seed,
    ) -> Self {
        let nodes = Vec::from_iter(0..inputs.node_count() as NodeId);
        let mut input = inputs.gather(
            &nodes,
            limit_columns,
            targets.class_count().min(MAX_LABEL_COLUMNS),
            shuffled,
        );
        scale_matrix(&mut input, INPUT_SCALE);
        // Few classes need little width, which leaves time for more hops.
        let (width, depth) = if targets.class_count() <= 4 { (16, 5) } else { (32, 3) };
        let widths = [input.column_count(), width, targets.class_count()];
        let node_cost = widths[0] + 3 * depth * width + widths[2];
        let epoch_cost =
            width * (nodes.len() * node_cost + 4 * depth * neighborhood.undirected.arcs().len());
        Self {
            network: ResidualNetwork::new(widths, depth, &neighborhood.transition, seed),
            input,
            targets,
            epoch_cost,
        }
    }

    fn set_input_labels(&mut self, nodes: &[NodeId]) {
        let end = self.input.column_count();
        let start = end - self.targets.class_count().min(MAX_LABEL_COLUMNS);
        for &node in &self.targets.labels.nodes {
            self.input.row_mut(node)[start..end].fill(0.0);
        }
        for &node in nodes {
            self.targets.encode_labels(node, &mut self.input.row_mut(node)[start..end]);
        }
    }

    /// Returns the parameters of the epoch with the lowest validation loss. Training ends early if that
    /// stays well above `baseline_loss`.
    pub fn fit(
        mut self,
        baseline_loss: f64,
        seed: Seed,
        progress: &Progress,
    ) -> Result<NetworkState> {
        let Targets { labels, train, val, .. } = self.targets;
        let epoch_count = (COST_BUDGET / self.epoch_cost).clamp(MIN_EPOCH_COUNT, MAX_EPOCH_COUNT);
        progress.begin("training the network", epoch_count as u64, "epochs");
        let (mut adam, mut order, rng) = (Adam::new(0.0), train.clone(), &mut seed.rng());
        let (mut best_state, mut best_loss, mut best_epoch) =
            (copy_parameters(self.network.parameters()), f64::INFINITY, 0);
        for epoch in 1..=epoch_count {
            progress.advance(1)?;
            let (masked, unmasked) =
                order.partial_shuffle(rng, (train.len() as f64 * MASKED_LABEL_FRACTION) as usize);
            self.set_input_labels(unmasked);
            let input = DataView::Dense(self.input.view());
            let (logits, gradient) =
                self.network.forward(input, Dropout::new(DROPOUT_RATE, seed.child(epoch as u64)));
            compute_mean_loss(logits, labels, masked.iter().map(|&node| (node, node)), gradient);
            self.network.backward(input);
            let penalty = PRIOR_PRECISION / train.len() as f32;
            self.network.parameters().for_each(|parameter| _ = parameter.add_l2_penalty(penalty));
            let remaining = 1.0 - (epoch - 1) as f32 / epoch_count as f32;
            adam.learning_rate = LEARNING_RATE * (epoch as f32 / 8.0).min(2.0 * remaining).min(1.0);
            adam.step(self.network.parameters());
            if (epoch_count - epoch).is_multiple_of(EPOCHS_PER_CHECK) {
                self.set_input_labels(train);
                let (logits, scratch) =
                    self.network.forward(DataView::Dense(self.input.view()), None);
                let loss = compute_mean_loss(
                    logits,
                    labels,
                    val.iter().map(|&node| (node, node)),
                    scratch,
                );
                if loss < best_loss {
                    (best_state, best_loss, best_epoch) =
                        (copy_parameters(self.network.parameters()), loss, epoch);
                }
                if epoch > 2 * best_epoch + 10
                    || 3 * epoch >= epoch_count && best_loss > MAX_LOSS_RATIO * baseline_loss
                {
                    break;
                }
            }
        }
        Ok(best_state)
    }

    /// Returns the logits of `nodes`, given the labels of `known`.
    pub fn predict(
        mut self,
        state: &NetworkState,
        known: &[NodeId],
        nodes: &[NodeId],
    ) -> Result<AlignedMatrix> {
        load_parameters(self.network.parameters(), state, None)?;
        self.set_input_labels(known);
        Ok(self.network.forward(DataView::Dense(self.input.view()), None).0.select_rows(nodes))
    }
}
