//! A sequence of fully connected or graph-convolutional layers.

use std::sync::Arc;

use hopvec_core::random::Seed;
use hopvec_core::{Error, Matrix, Result, memory::check_available};
use hopvec_linalg::{AlignedMatrix, DataView, SparseOperator, elementwise};

use super::dropout::Dropout;
use super::layer::{Activation, Layer};
use super::parameter::Parameter;
use crate::{delta::GraphDelta, persist::invalid_parameter};

const MAX_LAYERS: usize = 64;

/// A copy of each parameter matrix, in order.
pub type NetworkState = Vec<Arc<Matrix>>;

pub fn copy_parameters<'p>(parameters: impl Iterator<Item = &'p mut Parameter>) -> NetworkState {
    parameters
        .map(|Parameter { values, .. }| values.to_matrix(0..values.row_count()).into())
        .collect()
}

/// If the inputs end with one-hot node IDs, `node_rows` has the delta and the first of those inputs.
pub fn load_parameters<'p>(
    parameters: impl Iterator<Item = &'p mut Parameter>,
    state: &NetworkState,
    node_rows: Option<(&GraphDelta, usize)>,
) -> Result<()> {
    for (index, parameter) in parameters.enumerate() {
        let values = state.get(index).map(|saved| match node_rows {
            Some((delta, first_row)) if index == 0 => delta.remap_last_rows(saved, first_row),
            _ => AlignedMatrix::from_matrix(saved),
        });
        parameter.values = values
            .filter(|values| values.view().shape() == parameter.values.view().shape())
            .ok_or_else(|| invalid_parameter(&format!("weights {index}")))?;
    }
    Ok(())
}

pub fn check_hidden_widths(widths: &[usize]) -> Result<()> {
    if widths.len() > MAX_LAYERS || widths.len() > 1 && widths.contains(&0) {
        let problem = format!("must be 0, or at most {MAX_LAYERS} positive sizes, not {widths:?}");
        return Err(Error::option("hidden", problem));
    }
    Ok(())
}

/// An empty list selects the default, and `[0]` selects no hidden layer.
pub fn resolve_hidden_widths<'a>(given: &'a [usize], default: &'a [usize]) -> &'a [usize] {
    match given {
        [] => default,
        [0] => &[],
        _ => given,
    }
}

/// Without layers, the forward and backward passes do nothing.
pub struct Network<'a> {
    pub layers: Vec<Layer>,
    /// The normalized adjacency matrix, if the layers are graph convolutions.
    adjacency: Option<&'a SparseOperator>,
    /// The dropout of the most recent forward pass.
    dropout: Option<Dropout>,
}

impl<'a> Network<'a> {
    /// `widths` starts with the input width.
    pub fn new(
        widths: &[usize],
        adjacency: Option<&'a SparseOperator>,
        hidden_activation: Activation,
        output_activation: Activation,
        seed: Seed,
    ) -> Self {
        let has_bias = adjacency.is_none();
        let build_layer = |index: usize| {
            let activation =
                if index + 1 == widths.len() { output_activation } else { hidden_activation };
            let seed = seed.child(index as u64);
            Layer::new(widths[index - 1], widths[index], has_bias, activation, seed)
        };
        Self { layers: (1..widths.len()).map(build_layer).collect(), adjacency, dropout: None }
    }

    /// Graph convolutions (Kipf and Welling 2017), with ReLU between them.
    pub fn convolutional(
        widths: &[usize],
        adjacency: &'a SparseOperator,
        output_activation: Activation,
        seed: Seed,
    ) -> Result<Self> {
        let strides = || widths[1..].iter().map(|&width| AlignedMatrix::compute_stride(width));
        let weight_count: usize =
            widths.iter().zip(strides()).map(|(rows, stride)| rows * stride).sum();
        let float_count =
            4 * (weight_count + adjacency.matrix.row_count() * strides().sum::<usize>());
        check_available((float_count * size_of::<f32>()) as u64, "lower the sizes in `hidden`")?;
        Ok(Self::new(widths, Some(adjacency), Activation::Relu, output_activation, seed))
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        self.layers.iter_mut().flat_map(Layer::parameters)
    }

    pub fn copy_state(&mut self) -> NetworkState {
        copy_parameters(self.parameters())
    }

    /// See [`load_parameters`] for `node_rows`.
    pub fn load_state(
        &mut self,
        state: &NetworkState,
        node_rows: Option<(&GraphDelta, usize)>,
    ) -> Result<()> {
        load_parameters(self.parameters(), state, node_rows)
    }

    /// `dropout` applies to the hidden layers, whose activation must be ReLU.
    pub fn forward(&mut self, input: DataView, dropout: Option<Dropout>) {
        self.dropout = dropout;
        let hidden_count = self.layers.len().saturating_sub(1);
        let mut layer_input = input;
        for (index, layer) in self.layers.iter_mut().enumerate() {
            layer.forward(layer_input, self.adjacency);
            if let Some(dropout) = dropout.filter(|_| index < hidden_count) {
                dropout.for_layer(index).apply_mask(&mut layer.output);
            }
            layer_input = DataView::Dense(layer.output.view());
        }
    }

    pub fn output(&self) -> &AlignedMatrix {
        &self.layers.last().expect("the network has a layer").output
    }

    /// The output, and a buffer of its shape that the caller fills with its gradient.
    pub fn output_and_gradient(&mut self) -> (&AlignedMatrix, &mut AlignedMatrix) {
        let Layer { output, gradient, .. } =
            self.layers.last_mut().expect("the network has a layer");
        gradient.reshape(output.row_count(), output.column_count());
        (output, gradient)
    }

    pub fn backward(&mut self, input: DataView, input_gradient: Option<&mut AlignedMatrix>) {
        let mut layers = &mut self.layers[..];
        while let Some((layer, rest)) = layers.split_last_mut() {
            let Some(previous) = rest.last_mut() else {
                return layer.backward(input, self.adjacency, input_gradient);
            };
            let layer_input = DataView::Dense(previous.output.view());
            layer.backward(layer_input, self.adjacency, Some(&mut previous.gradient));
            // A dropped unit is 0, so the derivative of ReLU has already masked its gradient.
            if let Some(dropout) = self.dropout {
                elementwise::scale_matrix(&mut previous.gradient, dropout.scale_factor());
            }
            layers = rest;
        }
    }
}
