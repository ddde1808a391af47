//! The SDNE autoencoder, and its loss on a mini-batch.

use hopvec_core::{Matrix, NodeId, Progress, Result, random::Seed};
use hopvec_linalg::elementwise::{add_scaled, scale_slice};
use hopvec_linalg::{AlignedMatrix, DataView, SparseOperator, dense::dot};
use itertools::izip;

use super::batch::{ActiveColumns, Adjacency, Batch, Pair};
use super::{options::SdneOptions, output_layer::OutputLayer};
use crate::nn::Activation::{Relu, Tanh};
use crate::nn::{Network, Parameter};

pub const LOSS_TERMS: [&str; 3] = ["reconstruction", "first_order", "penalty"];
const INFERENCE_BATCH_SIZE: usize = 4096;

pub struct SdneModel<'a> {
    options: &'a SdneOptions,
    pub encoder: Network<'a>,
    /// The decoder's hidden layers, if any.
    decoder: Network<'a>,
    output_layer: OutputLayer,
    active_columns: ActiveColumns,
    /// With respect to the batch's rows of `y`.
    reconstruction_gradient: AlignedMatrix,
}

impl<'a> SdneModel<'a> {
    /// The memory for the weights, their two moments, and the largest buffers of a step.
    pub fn estimate_bytes(widths: &[usize], batch_size: usize, column_stride: usize) -> u64 {
        let weight_count: usize = widths
            .array_windows()
            .map(|&[input, output]| input * AlignedMatrix::compute_stride(output))
            .sum();
        let buffer_len =
            batch_size * (widths[0] / column_stride + 6 * widths[1..].iter().sum::<usize>());
        let float_count = 6 * weight_count + 2 * weight_count / column_stride + buffer_len;
        (float_count * size_of::<f32>()) as u64
    }

    /// `widths` are the encoder's, from the input to the embedding.
    pub fn new(widths: &[usize], options: &'a SdneOptions, seed: Seed) -> Self {
        let decoder_widths: Vec<_> = widths[1..].iter().rev().copied().collect();
        Self {
            options,
            encoder: Network::new(widths, None, Tanh, Tanh, seed.named("encoder")),
            decoder: Network::new(&decoder_widths, None, Relu, Relu, seed.named("decoder")),
            output_layer: OutputLayer::new(widths[1], widths[0], seed.named("last")),
            active_columns: ActiveColumns::new(widths[0]),
            reconstruction_gradient: AlignedMatrix::default(),
        }
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        let decoder = self.decoder.parameters().chain([&mut self.output_layer.weights]);
        self.encoder.parameters().chain(decoder)
    }

    /// Returns the batch's value for each of [`LOSS_TERMS`], and stores their gradients.
    pub fn backpropagate(&mut self, adjacency: &Adjacency, batch: &Batch) -> [f64; 3] {
        let (alpha, beta) = (self.options.alpha as f32, self.options.beta as f32);
        let active = &mut self.active_columns;
        let neighbors = batch.pairs.iter().map(|pair| pair.neighbor);
        let inputs = adjacency.build_inputs(batch.nodes.iter().copied().chain(neighbors));
        active.reset(adjacency.node_columns(batch.nodes).chain(inputs.columns.iter().copied()));
        self.encoder.layers[0].weights.sparse_rows = Some(active.columns.clone());
        let x = SparseOperator { transposed: active.transpose(&inputs), matrix: inputs };
        self.encoder.forward(DataView::Sparse(&x), None);

        let (y, y_gradient) = self.encoder.output_and_gradient();
        let batch_y = DataView::Dense(y.view().subrows(0, batch.nodes.len()));
        self.decoder.forward(batch_y, None);
        let (hidden, hidden_gradient) = if self.decoder.layers.is_empty() {
            (y, &mut self.reconstruction_gradient)
        } else {
            self.decoder.output_and_gradient()
        };
        let reconstruction = self.output_layer.backpropagate(
            hidden,
            hidden_gradient,
            adjacency,
            batch,
            beta,
            active,
        );
        self.decoder.backward(batch_y, Some(&mut self.reconstruction_gradient));
        let batch_gradient = &mut y_gradient.values_mut()[..batch.nodes.len() * y.stride()];
        batch_gradient.copy_from_slice(self.reconstruction_gradient.values());
        let first_order = add_first_order_loss(y, y_gradient, batch, alpha);
        self.encoder.backward(DataView::Sparse(&x), None);

        [reconstruction, first_order, self.add_l2_penalty(adjacency, batch.nodes)]
    }

    /// Penalizes the rows of `nodes` in the input and output layers, and the inner layers in proportion
    /// to the batch size, so that an epoch penalizes each weight once.
    fn add_l2_penalty(&mut self, adjacency: &Adjacency, nodes: &[NodeId]) -> f64 {
        let nu = self.options.nu as f32;
        let batch_fraction = nodes.len() as f32 / adjacency.node_count() as f32;
        let (input_layer, inner_layers) = self.encoder.layers.split_at_mut(1);
        let inner_layers = inner_layers.iter_mut().chain(&mut self.decoder.layers);
        // The input layer's gradient starts with the rows of `nodes`.
        let input_rows = 0..adjacency.node_columns(nodes).count() as u32;
        let output_rows =
            adjacency.node_columns(nodes).map(|column| self.active_columns.get_index(column));
        input_layer[0].weights.add_row_l2_penalty(input_rows, nu)
            + self.output_layer.weights.add_row_l2_penalty(output_rows, nu)
            + inner_layers
                .map(|layer| layer.weights.add_l2_penalty(nu * batch_fraction))
                .sum::<f64>()
    }

    pub fn encode_nodes(&mut self, adjacency: &Adjacency, progress: &Progress) -> Result<Matrix> {
        let node_count = adjacency.node_count();
        let mut values = Vec::new();
        progress.begin("encoding", node_count as u64, "nodes");
        for start in (0..node_count).step_by(INFERENCE_BATCH_SIZE) {
            let nodes = start as u32..node_count.min(start + INFERENCE_BATCH_SIZE) as u32;
            let matrix = adjacency.build_inputs(nodes.clone());
            let x = SparseOperator { matrix, ..Default::default() };
            self.encoder.forward(DataView::Sparse(&x), None);
            values.extend(self.encoder.output().to_matrix(0..nodes.len()).into_values());
            progress.advance(nodes.len() as u64)?;
        }
        Ok(Matrix::new(self.options.dimensions, values))
    }
}

/// Returns `alpha sum s_ij ||y_i - y_j||^2`. `y` has a row for each node of `batch`, then for each pair's
/// neighbor. The nodes' rows of `y_gradient` are added to, and the neighbors' rows are overwritten.
fn add_first_order_loss(
    y: &AlignedMatrix,
    y_gradient: &mut AlignedMatrix,
    batch: &Batch,
    alpha: f32,
) -> f64 {
    let stride = y.stride();
    let mut loss = 0.0;
    let (node_gradients, neighbor_gradients) =
        y_gradient.values_mut().split_at_mut(batch.nodes.len() * stride);
    let rows =
        izip!(&batch.pairs, batch.nodes.len() as u32.., neighbor_gradients.chunks_mut(stride));
    for (&Pair { index, weight, .. }, neighbor_row, difference) in rows {
        difference.copy_from_slice(y.row(neighbor_row));
        add_scaled(difference, -1.0, y.row(index as u32));
        loss += f64::from(alpha * weight * dot(difference, difference));
        scale_slice(difference, 2.0 * alpha * weight);
        add_scaled(&mut node_gradients[index * stride..], -1.0, difference);
    }
    loss
}
