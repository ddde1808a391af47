//! A graph network of residual blocks, `H + relu((H + A H V) W + b)`.
//!
//! A node and its neighbors get separate weights, so the neighbors need not resemble it.

use hopvec_core::random::Seed;
use hopvec_linalg::elementwise::{add_scaled_matrix, scale_matrix};
use hopvec_linalg::{AlignedMatrix, DataView, SparseOperator};

use super::dropout::Dropout;
use super::layer::{Activation, Layer};
use super::parameter::Parameter;

struct Block {
    input: AlignedMatrix,
    convolution: Layer,
    mixer: Layer,
}

pub struct ResidualNetwork<'a> {
    adjacency: &'a SparseOperator,
    encoder: Layer,
    blocks: Vec<Block>,
    /// The output of the last block.
    hidden: AlignedMatrix,
    decoder: Layer,
    dropout: Option<Dropout>,
}

impl<'a> ResidualNetwork<'a> {
    /// `widths` are those of the input, the hidden layers and the output.
    pub fn new(
        widths: [usize; 3],
        depth: usize,
        adjacency: &'a SparseOperator,
        seed: Seed,
    ) -> Self {
        let [input_width, width, output_width] = widths;
        let build_block = |index: usize| {
            let seed = seed.child(index as u64);
            let mut mixer = Layer::new(width, width, true, Activation::Relu, seed.named("mixer"));
            // Without normalization, small updates keep the depth from inflating the activations.
            scale_matrix(&mut mixer.weights.values, 0.5);
            let convolution = Layer::new(width, width, false, Activation::Linear, seed);
            Block { input: AlignedMatrix::default(), convolution, mixer }
        };
        Self {
            adjacency,
            encoder: Layer::new(
                input_width,
                width,
                true,
                Activation::Linear,
                seed.named("encoder"),
            ),
            blocks: (0..depth).map(build_block).collect(),
            hidden: AlignedMatrix::default(),
            decoder: Layer::new(
                width,
                output_width,
                true,
                Activation::Linear,
                seed.named("decoder"),
            ),
            dropout: None,
        }
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        let blocks =
            self.blocks.iter_mut().flat_map(|block| [&mut block.convolution, &mut block.mixer]);
        [&mut self.encoder, &mut self.decoder].into_iter().chain(blocks).flat_map(Layer::parameters)
    }

    /// Returns the output, and a buffer that the caller fills with its gradient.
    pub fn forward(
        &mut self,
        input: DataView,
        dropout: Option<Dropout>,
    ) -> (&AlignedMatrix, &mut AlignedMatrix) {
        self.dropout = dropout;
        self.encoder.forward(input, None);
        self.hidden.copy_from(&self.encoder.output);
        for (index, Block { input, convolution, mixer }) in self.blocks.iter_mut().enumerate() {
            input.copy_from(&self.hidden);
            convolution.forward(DataView::Dense(input.view()), Some(self.adjacency));
            add_scaled_matrix(&mut convolution.output, 1.0, input);
            mixer.forward(DataView::Dense(convolution.output.view()), None);
            dropout.inspect(|dropout| dropout.for_layer(index).apply_mask(&mut mixer.output));
            add_scaled_matrix(&mut self.hidden, 1.0, &mixer.output);
        }
        self.decoder.forward(DataView::Dense(self.hidden.view()), None);
        (&self.decoder.output, &mut self.decoder.gradient)
    }

    pub fn backward(&mut self, input: DataView) {
        let gradient = &mut self.encoder.gradient;
        self.decoder.backward(DataView::Dense(self.hidden.view()), None, Some(gradient));
        for Block { input, convolution, mixer } in self.blocks.iter_mut().rev() {
            mixer.gradient.copy_from(gradient);
            // A dropped unit is 0, so the derivative of ReLU masks its gradient.
            self.dropout
                .inspect(|dropout| scale_matrix(&mut mixer.gradient, dropout.scale_factor()));
            mixer.backward(
                DataView::Dense(convolution.output.view()),
                None,
                Some(&mut convolution.gradient),
            );
            add_scaled_matrix(gradient, 1.0, &convolution.gradient);
            convolution.backward(
                DataView::Dense(input.view()),
                Some(self.adjacency),
                Some(&mut mixer.gradient),
            );
            add_scaled_matrix(gradient, 1.0, &mixer.gradient);
        }
        self.encoder.backward(input, None, None);
    }
}

#[cfg(test)]
mod tests {
    use hopvec_linalg::elementwise::compute_frobenius_norm;

    use super::*;
    use crate::nn::finite_differences;

    #[test]
    fn gradients_match_finite_differences() {
        let (seed, graphs) = (Seed::new(Some(1)), finite_differences::build_graphs());
        let input = AlignedMatrix::glorot_uniform(9, 4, seed);
        for graph in &graphs {
            let adjacency = graph.arcs().into();
            let compute_loss = |network: &mut ResidualNetwork| {
                let (output, gradient) =
                    network.forward(DataView::Dense(input.view()), Dropout::new(0.2, seed));
                gradient.copy_from(output);
                let loss = compute_frobenius_norm(output).powi(2) / 2.0;
                network.backward(DataView::Dense(input.view()));
                loss
            };
            let mut network = ResidualNetwork::new([4, 5, 3], 2, &adjacency, seed);
            finite_differences::check_gradients(
                &mut network,
                |network| network.parameters().collect(),
                compute_loss,
            );
        }
    }
}
