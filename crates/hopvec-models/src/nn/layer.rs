//! A fully connected layer `act(X W + b)`, or a graph convolution `act(A X W)` with the normalized
//! adjacency matrix `A`.

use faer::MatRef;
use hopvec_core::random::Seed;
use hopvec_linalg::elementwise::{add_scaled, tanh};
use hopvec_linalg::{AlignedMatrix, DataView, SparseOperator, products, vectorized};
use rayon::prelude::*;

use super::parameter::Parameter;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    Linear,
    Relu,
    Tanh,
}

pub struct Layer {
    pub weights: Parameter,
    bias: Option<Parameter>,
    activation: Activation,
    pub output: AlignedMatrix,
    /// With respect to `output`. The caller fills it, and `backward` overwrites it.
    pub gradient: AlignedMatrix,
    /// In a graph convolution, `X W` after `forward`, and its gradient after `backward`.
    projected: AlignedMatrix,
}

impl Layer {
    pub fn new(
        input_width: usize,
        output_width: usize,
        has_bias: bool,
        activation: Activation,
        seed: Seed,
    ) -> Self {
        Self {
            weights: Parameter::glorot_uniform(input_width, output_width, seed),
            bias: has_bias.then(|| Parameter::zeros(1, output_width)),
            activation,
            output: AlignedMatrix::default(),
            gradient: AlignedMatrix::default(),
            projected: AlignedMatrix::default(),
        }
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        [&mut self.weights].into_iter().chain(&mut self.bias)
    }

    pub fn forward(&mut self, input: DataView, adjacency: Option<&SparseOperator>) {
        let product = if adjacency.is_some() { &mut self.projected } else { &mut self.output };
        input.multiply(product, &self.weights.values);
        if let Some(adjacency) = adjacency {
            products::spmm(&mut self.output, &adjacency.matrix, &self.projected);
        }
        let bias = self.bias.as_ref().map(|bias| bias.values.row(0));
        let activation = self.activation;
        self.output.blocks_mut().for_each(|block| {
            vectorized!({
                if let Some(bias) = bias {
                    block.chunks_exact_mut(bias.len()).for_each(|row| add_scaled(row, 1.0, bias));
                }
                match activation {
                    Activation::Linear => {}
                    Activation::Relu => {
                        block.iter_mut().for_each(|y| *y = if *y < 0.0 { 0.0 } else { *y })
                    }
                    Activation::Tanh => {
                        for y in block {
                            *y = tanh(*y)
                        }
                    }
                }
            })
        });
    }

    /// Computes the gradients of the parameters, and fills `input_gradient` if it is given.
    pub fn backward(
        &mut self,
        input: DataView,
        adjacency: Option<&SparseOperator>,
        input_gradient: Option<&mut AlignedMatrix>,
    ) {
        let activation = self.activation;
        self.gradient.blocks_mut().zip(self.output.blocks()).for_each(|(gradient, output)| {
            let pairs = gradient.iter_mut().zip(output);
            vectorized!(match activation {
                Activation::Linear => {}
                Activation::Relu => pairs.for_each(|(g, &y)| *g = if y > 0.0 { *g } else { 0.0 }),
                Activation::Tanh => pairs.for_each(|(g, y)| *g *= 1.0 - y * y),
            })
        });
        if let Some(bias) = &mut self.bias {
            let ones = MatRef::from_repeated_ref(&1.0, 1, self.gradient.row_count());
            products::matmul(&mut bias.gradient, ones, self.gradient.view());
        }
        if let Some(adjacency) = adjacency {
            products::spmm(&mut self.projected, &adjacency.transposed, &self.gradient);
        }
        let gradient = if adjacency.is_some() { &self.projected } else { &self.gradient };
        input.multiply_transposed(&mut self.weights.gradient, gradient);
        if let Some(input_gradient) = input_gradient {
            products::matmul(
                input_gradient,
                gradient.view(),
                self.weights.values.view().transpose(),
            );
        }
    }
}
