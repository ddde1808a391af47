use itertools::iproduct;

use super::*;
use crate::nn::{Parameter, finite_differences};

fn build_options() -> SdneOptions {
    SdneOptions { dimensions: 3, alpha: 0.7, beta: 2.0, nu: 0.3, ..Default::default() }
}

#[test]
fn gradients_match_finite_differences() {
    let options = build_options();
    let seed = Seed::new(Some(1));
    let shapes = [(&[][..], 1), (&[5], 2), (&[18, 4], 4)];
    for (graph, (hidden, column_stride)) in iproduct!(&finite_differences::build_graphs(), shapes) {
        let adjacency = Adjacency::new(graph);
        let mut model =
            SdneModel::new(&[&[adjacency.width], hidden, &[3]].concat(), &options, seed);
        let batch = Batch::new(
            &[4, 0, 8, 5, 7],
            &adjacency.sample_pairs(&mut seed.rng()),
            column_stride,
            column_stride - 1,
        );
        let loss = |model: &mut SdneModel| model.backpropagate(&adjacency, &batch).iter().sum();
        finite_differences::check_gradients(&mut model, |model| model.parameters().collect(), loss);
    }
}

/// The paper's three terms, for a model without hidden layers, computed over the full matrices.
fn compute_exact_loss(
    graph: &hopvec_graph::Graph,
    adjacency: &Adjacency,
    model: &mut SdneModel,
) -> [f64; 3] {
    let SdneOptions { alpha, beta, nu, .. } = build_options();
    let y = model.encode_nodes(adjacency, &Progress::default()).unwrap();
    let parameters: Vec<&mut Parameter> = model.parameters().collect();
    let (input_weights, output_weights) = (&parameters[0].values, &parameters[2].values);
    let x = |i: u32, j: u32| {
        let entry = adjacency.rows.row(i as usize).find(|&(column, _)| column == j);
        entry.map_or(0.0, |(_, value)| f64::from(value))
    };
    let error = |(i, j)| {
        let prediction: f32 = y.row(i).iter().zip(output_weights.row(j)).map(|(y, w)| y * w).sum();
        ((f64::from(prediction) - x(i, j)) * if x(i, j) > 0.0 { beta } else { 1.0 }).powi(2)
    };
    let distance =
        |i, j| y.row(i).iter().zip(y.row(j)).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>();
    [
        iproduct!(graph.nodes(), 0..adjacency.width as u32).map(error).sum(),
        alpha * graph.arcs().entries().map(|(i, j, _)| x(i, j) * distance(i, j)).sum::<f64>(),
        nu / 2.0
            * f64::from(
                input_weights.view().squared_norm_l2() + output_weights.view().squared_norm_l2(),
            ),
    ]
}

#[test]
fn batch_losses_are_an_unbiased_estimate_of_the_exact_loss() {
    let options = build_options();
    let seed = Seed::new(Some(1));
    let epochs = 1500;
    for (graph, column_stride) in iproduct!(&finite_differences::build_graphs(), [1, 4]) {
        let adjacency = Adjacency::new(graph);
        let rng = &mut seed.rng();
        let mut model = SdneModel::new(&[adjacency.width, 3], &options, seed);
        let mut means = [0.0; 3];
        for _ in 0..epochs {
            let pairs = adjacency.sample_pairs(rng);
            for nodes in [&[3, 1, 8, 6][..], &[0, 5], &[2, 4, 7]] {
                let batch =
                    Batch::new(nodes, &pairs, column_stride, rng.random_range(0..column_stride));
                let terms = model.backpropagate(&adjacency, &batch);
                means
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(mean, term)| *mean += term / f64::from(epochs));
            }
        }
        let tolerances = [if column_stride == 1 { 1e-5 } else { 0.01 }, 0.02, 1e-5];
        for (mean, expected, tolerance) in
            itertools::izip!(means, compute_exact_loss(graph, &adjacency, &mut model), tolerances)
        {
            assert!(
                (mean / expected - 1.0).abs() < tolerance,
                "1 in {column_stride}: {mean} != {expected}"
            );
        }
    }
}
