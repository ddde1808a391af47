//! Gradient checking by finite differences, and its fixtures.

use hopvec_core::{SparseMatrix, random::Seed};
use hopvec_graph::{EdgeOptions, Graph, GraphBuilder};
use hopvec_linalg::DataMatrix;
use rand::RngExt;

use super::parameter::Parameter;

/// Small weighted graphs, undirected and directed, with a self-loop, a sink and an isolated node.
pub fn build_graphs() -> [Graph; 2] {
    [false, true].map(|directed| {
        let mut builder =
            GraphBuilder::new(&EdgeOptions { directed, ..Default::default() }).unwrap();
        (0..9).for_each(|node| drop(builder.node(&node.to_string())));
        let edges =
            [(0, 1), (1, 2), (2, 0), (0, 3), (3, 4), (4, 1), (5, 5), (5, 0), (6, 2), (4, 7)];
        for (index, (a, b)) in edges.into_iter().enumerate() {
            builder.add_edge_by_id(a, b, Some(0.5 + (index * 7 % 5) as f64)).unwrap();
        }
        builder.finish().unwrap().0
    })
}

/// Sparse and dense features for those graphs. One node has none.
pub fn build_inputs() -> [DataMatrix; 2] {
    [3, 1].map(|step| {
        let value = |node: u32, column: u32| f64::from((node * 5 + column * 3) % 7) / 4.0 - 0.6;
        let row = |node| {
            (node % 2..6)
                .step_by(step)
                .filter(move |_| node != 3)
                .map(move |column| (column, value(node, column)))
        };
        DataMatrix::new(&SparseMatrix::from_rows(9, 6, true, row))
    })
}

/// Compares the gradients that `compute_loss` stores with central differences, for every entry.
pub fn check_gradients<M>(
    model: &mut M,
    parameters: fn(&mut M) -> Vec<&mut Parameter>,
    compute_loss: impl Fn(&mut M) -> f64,
) {
    let rng = &mut Seed::new(Some(5)).rng();
    // Biases are initialized to 0, where ReLU is not differentiable.
    for parameter in parameters(model) {
        faer::zip!(parameter.values.view_mut())
            .for_each(|faer::unzip!(value)| *value += rng.random_range(-0.2..0.2));
    }
    compute_loss(model);
    let gradients: Vec<_> =
        parameters(model).into_iter().map(|parameter| densify_gradient(parameter)).collect();
    for (matrix, gradient) in gradients.iter().enumerate() {
        let max_magnitude = gradient.norm_max();
        assert!(max_magnitude > 0.0, "matrix {matrix} has no gradient");
        for (row, column) in itertools::iproduct!(0..gradient.nrows(), 0..gradient.ncols()) {
            let mut estimate_derivative = |step: f32| {
                let mut perturb = |offset| {
                    parameters(model)[matrix].values.row_mut(row as u32)[column] += offset;
                    compute_loss(model)
                };
                let derivative = (perturb(step) - perturb(-2.0 * step)) / f64::from(2.0 * step);
                perturb(step);
                derivative as f32
            };
            // A large step may cross 0 in a ReLU, and a small one is dominated by rounding error.
            let expected = gradient[(row, column)];
            let is_close =
                |step| (estimate_derivative(step) - expected).abs() < 0.01 * max_magnitude;
            assert!(
                [1e-2, 2e-3, 3e-4].into_iter().any(is_close),
                "matrix {matrix}, {row}, {column}: {expected} != {}",
                estimate_derivative(2e-3)
            );
        }
    }
}

fn densify_gradient(parameter: &Parameter) -> faer::Mat<f32> {
    let Some(rows) = &parameter.sparse_rows else { return parameter.gradient.view().to_owned() };
    let find_index = |row| rows.iter().position(|&stored_row| stored_row as usize == row);
    let entry = |row, column| {
        find_index(row).map_or(0.0, |index| parameter.gradient.row(index as u32)[column])
    };
    faer::Mat::from_fn(parameter.values.row_count(), parameter.values.column_count(), entry)
}
