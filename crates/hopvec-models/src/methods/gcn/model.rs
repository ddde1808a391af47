//! The GCN classifier and its loss: softmax cross-entropy, or binary cross-entropy for multilabel data.

use hopvec_core::{Matrix, NodeId, Result, random::Seed};
use hopvec_linalg::{DataMatrix, SparseOperator};

use super::options::GcnOptions;
use crate::labels::{NodeLabels, rank_classes};
use crate::nn::{Activation, Dropout, InputDropout, Network, cross_entropy};

pub struct GcnModel<'a> {
    pub network: Network<'a>,
    inputs: InputDropout<'a>,
    targets: &'a NodeLabels,
    options: &'a GcnOptions,
}

impl<'a> GcnModel<'a> {
    pub fn new(
        inputs: &'a DataMatrix,
        adjacency: &'a SparseOperator,
        targets: &'a NodeLabels,
        options: &'a GcnOptions,
        seed: Seed,
    ) -> Result<Self> {
        let widths =
            [&[inputs.column_count()], options.hidden_widths(), &[targets.labels.column_count()]]
                .concat();
        let network = Network::convolutional(&widths, adjacency, Activation::Linear, seed)?;
        Ok(Self { network, inputs: InputDropout::new(inputs), targets, options })
    }

    /// Returns the mean cross-entropy of `nodes` and the L2 penalty, and stores their gradients.
    pub fn backpropagate(&mut self, nodes: &[NodeId], seed: Seed) -> [(&'static str, f64); 2] {
        let dropout = Dropout::new(self.options.dropout, seed);
        let input = self.inputs.forward(dropout);
        self.network.forward(input, dropout);
        let loss = compute_mean_loss(&mut self.network, self.targets, nodes);
        self.network.backward(input, None);
        let decay = self.options.resolve_weight_decay(nodes.len()) as f32;
        let penalties = self.network.parameters().map(|weights| weights.add_l2_penalty(decay));
        [("labels", loss), ("penalty", penalties.sum())]
    }

    /// Runs a forward pass without dropout, and returns the validation error of `nodes`.
    ///
    /// That is the mean cross-entropy. For multilabel data, where predicting the base rates already
    /// has a low cross-entropy, it is 1 - Micro-F1, and the cross-entropy only breaks ties.
    pub fn evaluate(&mut self, nodes: &[NodeId]) -> f64 {
        self.network.forward(self.inputs.forward(None), None);
        let loss = compute_mean_loss(&mut self.network, self.targets, nodes);
        if !self.targets.is_multilabel {
            return loss;
        }
        let get_logits =
            |node| &self.network.output().row(node)[..self.targets.labels.column_count()];
        let scores = self
            .targets
            .score(nodes, |node, count| rank_classes(get_logits(node), Some(count)).nodes);
        1.0 - scores.micro_f1 + 1e-3 * loss
    }

    pub fn compute_probabilities(&self) -> Matrix {
        cross_entropy::compute_probabilities(self.network.output(), self.targets.is_multilabel)
    }
}

/// Also fills the gradient with respect to the network's output.
fn compute_mean_loss(network: &mut Network, targets: &NodeLabels, nodes: &[NodeId]) -> f64 {
    let (logits, gradient) = network.output_and_gradient();
    cross_entropy::compute_mean_loss(
        logits,
        targets,
        nodes.iter().map(|&node| (node, node)),
        gradient,
    )
}

#[cfg(test)]
mod tests {
    use hopvec_core::{Attributes, Names, SparseMatrix};
    use itertools::iproduct;

    use super::*;
    use crate::{nn::finite_differences, preprocess::AdjacencyNormalizer};

    #[test]
    fn gradients_match_finite_differences() {
        let shapes = [(vec![0], 0.0, 1), (vec![5], 0.3, 2), (vec![18, 4], 0.2, 1)];
        let graphs = finite_differences::build_graphs();
        let all_inputs = finite_differences::build_inputs();
        for (graph, inputs, (hidden, dropout, labels_per_node)) in
            iproduct!(&graphs, &all_inputs, shapes)
        {
            let labels = SparseMatrix::from_rows(9, 4, false, |node| {
                (0..labels_per_node).map(move |offset| (node % 3 + offset, 1.0))
            });
            let labels =
                Attributes::new(graph.names().clone(), Names::from_range(0, 4), labels).unwrap();
            let targets = NodeLabels::new(graph.names(), &labels).unwrap().0;
            let adjacency = AdjacencyNormalizer::default().normalize(graph, None).unwrap();
            let options =
                GcnOptions { hidden, dropout, weight_decay: Some(0.05), ..Default::default() };
            let seed = Seed::new(Some(1));
            let mut model = GcnModel::new(inputs, &adjacency, &targets, &options, seed).unwrap();
            let loss = |model: &mut GcnModel| {
                model.backpropagate(&[0, 4, 5, 7, 8], seed).iter().map(|(_, value)| value).sum()
            };
            finite_differences::check_gradients(
                &mut model,
                |model| model.network.parameters().collect(),
                loss,
            );
        }
    }
}
