//! The autoencoder's networks and losses.

use hopvec_core::{Matrix, Result, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::{DataMatrix, SparseOperator};

use super::attribute_loss::AttributeLoss;
use super::edge_loss::EdgeLoss;
use super::sampler::LatentSampler;
use crate::nn::{Activation, Network, Parameter};

pub struct AutoencoderConfig<'a> {
    pub hidden: &'a [usize],
    pub dimensions: usize,
    pub is_variational: bool,
    /// Where the one-hot node IDs start among the inputs, if there are any.
    pub first_id_column: Option<usize>,
    /// The activation of `mu`, `log sigma` and the attribute decoder.
    pub heads: Activation,
    /// The weight of the attribute loss. If it is positive, the inputs must be dense.
    pub alpha: f64,
    pub epochs: usize,
    pub learning_rate: f64,
    pub seed: Seed,
}

pub struct GraphAutoencoder<'a> {
    inputs: &'a DataMatrix,
    /// If the model is variational, its output is `mu` and `log sigma`, concatenated.
    pub encoder: Network<'a>,
    sampler: Option<LatentSampler>,
    edge_loss: EdgeLoss,
    pub attribute_loss: Option<AttributeLoss<'a>>,
}

impl<'a> GraphAutoencoder<'a> {
    pub fn new(
        config: &AutoencoderConfig,
        graph: &Graph,
        adjacency: &'a SparseOperator,
        inputs: &'a DataMatrix,
    ) -> Result<Self> {
        let AutoencoderConfig { hidden, dimensions, is_variational, heads, alpha, .. } = *config;
        let seed = config.seed.named("start");
        let attribute_loss = match inputs {
            DataMatrix::Dense(target) if alpha > 0.0 => {
                let widths = [dimensions, inputs.column_count()];
                let decoder =
                    Network::convolutional(&widths, adjacency, heads, seed.named("decoder"))?;
                Some(AttributeLoss::new(decoder, target, alpha))
            }
            _ => None,
        };
        let output_width = if is_variational { 2 * dimensions } else { dimensions };
        let widths = [&[inputs.column_count()], hidden, &[output_width]].concat();
        Ok(Self {
            inputs,
            encoder: Network::convolutional(&widths, adjacency, heads, seed)?,
            sampler: is_variational.then(|| LatentSampler::new(graph.node_count(), dimensions)),
            edge_loss: EdgeLoss::new(graph, 1.0 - alpha, seed.named("order")),
            attribute_loss,
        })
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        let decoder = self.attribute_loss.iter_mut().flat_map(|loss| loss.decoder.parameters());
        self.encoder.parameters().chain(decoder)
    }

    pub fn encode_means(&mut self, dimensions: usize) -> Matrix {
        self.encoder.forward(self.inputs.view(), None);
        let heads = self.encoder.output();
        heads.to_matrix(0..heads.row_count()).truncate_columns(dimensions)
    }

    /// Returns the named terms of the loss, and stores their gradients.
    pub fn backpropagate(&mut self, seed: Seed) -> Vec<(&'static str, f64)> {
        // Sampling does not depend on the forward pass, so they run in parallel.
        let sample = || {
            self.edge_loss.sample_pairs(seed);
            self.sampler.iter_mut().for_each(|sampler| sampler.sample_noise(seed.named("noise")));
        };
        rayon::join(|| self.encoder.forward(self.inputs.view(), None), sample);
        let (heads, heads_gradient) = self.encoder.output_and_gradient();
        let (z, z_gradient) = match &mut self.sampler {
            Some(sampler) => sampler.forward(heads),
            None => (heads, &mut *heads_gradient),
        };
        let mut terms = vec![("structure", self.edge_loss.backpropagate(z, z_gradient))];
        if let Some(loss) = &mut self.attribute_loss {
            terms.push(("attributes", loss.backpropagate(z, z_gradient)));
        }
        if let Some(sampler) = &self.sampler {
            terms.push(("kl", sampler.backward(heads, heads_gradient)));
        }
        self.encoder.backward(self.inputs.view(), None);
        terms
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::nn::finite_differences;
    use crate::preprocess::AdjacencyNormalizer;

    #[test]
    fn gradients_match_finite_differences() {
        let graphs = finite_differences::build_graphs();
        let [sparse, dense] = finite_differences::build_inputs();
        let linear = Activation::Linear;
        let relu = Activation::Relu;
        let seed = Seed::new(Some(1));
        let cases = [
            (&sparse, &[5][..], false, linear, 0.0, 1),
            (&sparse, &[5], true, linear, 0.0, 2),
            (&dense, &[18, 4], true, linear, 0.6, 3),
            (&dense, &[6, 5], true, relu, 0.5, 3),
        ];
        for (graph, (inputs, hidden, is_variational, heads, alpha, term_count)) in
            iproduct!(&graphs, cases)
        {
            let config = AutoencoderConfig {
                hidden,
                dimensions: 3,
                first_id_column: None,
                is_variational,
                heads,
                alpha,
                epochs: 1,
                learning_rate: 1.0,
                seed,
            };
            let adjacency = AdjacencyNormalizer::default().normalize(graph, None).unwrap();
            let mut model = GraphAutoencoder::new(&config, graph, &adjacency, inputs).unwrap();
            assert_eq!(
                model.backpropagate(seed).iter().filter(|term| term.1 > 0.0).count(),
                term_count
            );
            let loss = |model: &mut GraphAutoencoder| {
                model.backpropagate(seed).iter().map(|term| term.1).sum()
            };
            finite_differences::check_gradients(
                &mut model,
                |model| model.parameters().collect(),
                loss,
            );
        }
    }
}
