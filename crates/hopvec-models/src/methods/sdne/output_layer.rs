//! The decoder's output layer, fused with the reconstruction loss so that `X'` is never materialized.

use faer::MatRef;
use hopvec_core::random::Seed;
use hopvec_linalg::elementwise::{scale_slice, sum_in_order};
use hopvec_linalg::{AlignedMatrix, CsrMatrix, dense::dot, products, vectorized};
use rayon::prelude::*;

use super::batch::{ActiveColumns, Adjacency, Batch};
use crate::nn::Parameter;

pub struct OutputLayer {
    /// A row for each column of `X'`.
    pub weights: Parameter,
    /// `X'` at the batch's sampled columns, which is then overwritten with its gradient.
    sampled_outputs: AlignedMatrix,
    /// `X'` at the batch's edges.
    edge_outputs: Vec<f32>,
}

impl OutputLayer {
    pub fn new(input_width: usize, output_width: usize, seed: Seed) -> Self {
        let weights = Parameter::glorot_uniform(output_width, input_width, seed);
        Self { weights, sampled_outputs: AlignedMatrix::default(), edge_outputs: Vec::new() }
    }

    /// Returns `||(X' - X) * B||^2`, and fills `hidden_gradient` and the weights' gradient.
    pub fn backpropagate(
        &mut self,
        hidden: &AlignedMatrix,
        hidden_gradient: &mut AlignedMatrix,
        adjacency: &Adjacency,
        batch: &Batch,
        beta: f32,
        active: &mut ActiveColumns,
    ) -> f64 {
        let Batch { nodes, first_column, column_stride, .. } = *batch;
        let Self { weights, sampled_outputs, edge_outputs } = self;
        let Parameter { values: weights, gradient, sparse_rows, .. } = weights;
        let batch_hidden = hidden.view().subrows(0, nodes.len());
        let sampled_columns = (first_column as u32..adjacency.width as u32).step_by(column_stride);
        let sampled_count = sampled_columns.len();
        let sampled_weights = MatRef::from_row_major_slice_with_stride(
            &weights.values()[first_column * weights.stride()..],
            sampled_count,
            weights.column_count(),
            column_stride * weights.stride(),
        );
        let mut edges =
            CsrMatrix::from_rows(nodes.iter().map(|&node| adjacency.rows.row(node as usize)));

        products::matmul(sampled_outputs, batch_hidden, sampled_weights.transpose());
        let non_edge_loss = compute_non_edge_loss(sampled_outputs, &edges, batch);
        products::compute_sampled_dots(edge_outputs, &edges, hidden, weights);
        let edge_loss = compute_edge_loss(&mut edges.values, edge_outputs, beta);
        let (edge_gradient, sampled_gradient) = (edges, sampled_outputs.view());

        products::spmm(hidden_gradient, &edge_gradient, weights);
        products::add_matmul(hidden_gradient.view_mut(), sampled_gradient, sampled_weights);
        let edge_columns = edge_gradient.columns.iter().copied();
        active.reset(sampled_columns.chain(adjacency.node_columns(nodes)).chain(edge_columns));
        *sparse_rows = Some(active.columns.clone());
        products::spmm(gradient, &active.transpose(&edge_gradient), hidden);
        let sampled_rows = gradient.view_mut().subrows_mut(0, sampled_count);
        products::add_matmul(sampled_rows, sampled_gradient.transpose(), batch_hidden);
        non_edge_loss + edge_loss
    }
}

/// The weighted squared error of `outputs`, excluding `edges`. Overwrites `outputs` with its gradient.
fn compute_non_edge_loss(outputs: &mut AlignedMatrix, edges: &CsrMatrix, batch: &Batch) -> f64 {
    let Batch { first_column, column_stride, .. } = *batch;
    let stride = outputs.stride();
    let weight = column_stride as f32;
    sum_in_order(outputs.values_mut().par_chunks_mut(stride).enumerate().map(|(index, row)| {
        for column in edges.row(index).map(|(column, _)| column as usize) {
            if column % column_stride == first_column {
                row[column / column_stride] = 0.0;
            }
        }
        vectorized!({
            let loss = weight * dot(row, row);
            scale_slice(row, 2.0 * weight);
            loss
        })
    }))
}

/// The weighted squared error of `outputs`. Overwrites `targets` with the outputs' gradient.
fn compute_edge_loss(targets: &mut [f32], outputs: &[f32], beta: f32) -> f64 {
    let mut loss = 0.0;
    for (target, output) in targets.iter_mut().zip(outputs) {
        let residual = output - *target;
        loss += f64::from(beta * residual).powi(2);
        *target = 2.0 * beta * beta * residual;
    }
    loss
}
