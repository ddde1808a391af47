//! A small neural network that turns the features of a candidate into its probability.
//!
//! The network learns a correction to a prior logit, which is the first feature. With few positive
//! examples, weight decay keeps the ranking near the prior's.

use faer::MatRef;
use hopvec_core::{Matrix, Progress, Result, random::Seed};
use hopvec_linalg::elementwise::{scale_matrix, softplus};
use hopvec_linalg::{DataView, dense::compute_moments, vectorized};
use itertools::izip;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::nn::{Activation, Adam, Network, NetworkState};
use crate::persist::{invalid_parameter, persist};

pub const FEATURE_COUNT: usize = 64;
pub type Features = [f32; FEATURE_COUNT];

/// The networks train in parallel, and their logits are averaged.
const NETWORK_COUNT: u64 = 2;
const HIDDEN_WIDTH: usize = 32;
const EPOCH_COUNT: usize = 5;
const LEARNING_RATE: f32 = 0.01;
const PRIOR_PRECISION: f32 = 10.0;
const BATCH_SIZE: usize = 256;
/// In standard deviations. It bounds the extrapolation to unusual queries.
const MAX_DEVIATION: f32 = 5.0;
const MIN_STEP_COUNT: usize = 200;

pub struct Example {
    pub features: Features,
    pub is_positive: bool,
    pub weight: f32,
    /// `-ln(rate)`, if negatives of this kind were sampled at `rate`. It keeps the logits calibrated.
    pub offset: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ranker {
    /// The features' means, and their reciprocal standard deviations.
    scaling: Matrix,
    intercept: f64,
    first: NetworkState,
    second: NetworkState,
}

persist!(Ranker { scaling: "scaling", intercept: "intercept", first: "first", second: "second" });

impl Ranker {
    pub fn fit(mut examples: Vec<Example>, seed: Seed, progress: &Progress) -> Result<Self> {
        let scaling = fit_scaling(&examples);
        let intercept = fit_intercept(&examples);
        examples.par_iter_mut().for_each(|example| {
            example.offset += example.features[0] + intercept;
            standardize(&scaling, &mut example.features);
        });
        let step_count = match examples.iter().any(|example| example.is_positive) {
            true => (EPOCH_COUNT * examples.len() / BATCH_SIZE).max(MIN_STEP_COUNT),
            false => 0,
        };
        progress.begin("fitting the ranker", NETWORK_COUNT * step_count as u64, "steps");
        let train = |index| train_network(&examples, step_count, seed.child(index), progress);
        let (first, second) = rayon::join(|| train(0), || train(1));
        Ok(Self { scaling, intercept: intercept.into(), first: first?, second: second? })
    }

    /// Returns a scorer for one thread. Fails if a loaded ranker has the wrong shape.
    pub fn create_scorer(&self) -> Result<Scorer<'_>> {
        if (self.scaling.row_count(), self.scaling.column_count()) != (2, FEATURE_COUNT) {
            return Err(invalid_parameter("scaling"));
        }
        let load = |state| {
            let mut network = create_network(Seed::new(Some(0)));
            network.load_state(state, None).map(|()| network)
        };
        Ok(Scorer { ranker: self, networks: [load(&self.first)?, load(&self.second)?] })
    }
}

pub struct Scorer<'a> {
    ranker: &'a Ranker,
    networks: [Network<'static>; NETWORK_COUNT as usize],
}

impl Scorer<'_> {
    /// Returns the logit of each row, and leaves the rows standardized.
    pub fn compute_logits(&mut self, rows: &mut [Features]) -> Vec<f32> {
        let Ranker { scaling, intercept, .. } = self.ranker;
        let mut logits = Vec::from_iter(rows.iter().map(|row| row[0] + *intercept as f32));
        vectorized!(for row in &mut *rows {
            standardize(scaling, row);
        });
        for network in self.networks.iter_mut().filter(|_| !rows.is_empty()) {
            network.forward(view_rows(rows), None);
            for (logit, output) in logits.iter_mut().zip(network.output().view().col(0).iter()) {
                *logit += output / NETWORK_COUNT as f32;
            }
        }
        logits
    }
}

fn create_network(seed: Seed) -> Network<'static> {
    Network::new(
        &[FEATURE_COUNT, HIDDEN_WIDTH, 1],
        None,
        Activation::Relu,
        Activation::Linear,
        seed,
    )
}

fn view_rows(rows: &[Features]) -> DataView<'_> {
    DataView::Dense(MatRef::from_row_major_slice(rows.as_flattened(), rows.len(), FEATURE_COUNT))
}

#[inline(always)]
fn standardize(scaling: &Matrix, row: &mut Features) {
    for (value, mean, scale) in izip!(row, scaling.row(0), scaling.row(1)) {
        *value = ((*value - mean) * scale).clamp(-MAX_DEVIATION, MAX_DEVIATION);
    }
}

/// A constant feature gets the scale 0, since its weights are never trained.
fn fit_scaling(examples: &[Example]) -> Matrix {
    let (means, variances) =
        compute_moments(examples.iter().map(|example| &example.features[..]), FEATURE_COUNT);
    let scales = variances
        .into_iter()
        .map(|variance| if variance > 1e-6 { variance.powf(-0.5) } else { 0.0 });
    Matrix::new(FEATURE_COUNT, means.into_iter().chain(scales).map(|x| x as f32).collect())
}

/// Shifts the prior until it predicts about as many positives as there are.
fn fit_intercept(examples: &[Example]) -> f32 {
    let positives = examples.iter().filter(|example| example.is_positive);
    let actual = 0.5 + positives.map(|example| example.weight).sum::<f32>();
    (0..6).fold(0.0, |intercept, _| {
        let predict = |example: &Example| {
            f64::from(example.weight * softplus(example.features[0] + example.offset + intercept).1)
        };
        intercept + (actual / (0.5 + examples.iter().map(predict).sum::<f64>() as f32)).ln()
    })
}

fn train_network(
    examples: &[Example],
    step_count: usize,
    seed: Seed,
    progress: &Progress,
) -> Result<NetworkState> {
    let mut network = create_network(seed);
    let output_layer = network.layers.last_mut().expect("the network has a layer");
    scale_matrix(&mut output_layer.weights.values, 0.0);
    let total_weight = examples.iter().map(|example| f64::from(example.weight)).sum::<f64>();
    let loss_scale = examples.len() as f32 / (total_weight as f32 * BATCH_SIZE as f32);
    // A Gaussian prior on the weights, whose influence falls with the number of examples.
    let penalty = PRIOR_PRECISION / examples.len() as f32;
    let mut adam = Adam::new(0.0);
    let mut order = Vec::from_iter(examples);
    order.shuffle(&mut seed.named("order").rng());
    let mut stream = order.iter().cycle();
    let (mut batch, mut rows) = (Vec::<&Example>::new(), Vec::new());
    for step in 0..step_count {
        progress.advance(1)?;
        batch.clear();
        batch.extend(stream.by_ref().take(BATCH_SIZE));
        rows.clear();
        rows.extend(batch.iter().map(|example| example.features));
        network.forward(view_rows(&rows), None);
        let (output, gradient) = network.output_and_gradient();
        for (index, example) in (0..).zip(&batch) {
            let probability = softplus(output.row(index)[0] + example.offset).1;
            let error = probability - f32::from(example.is_positive);
            gradient.row_mut(index)[0] = loss_scale * example.weight * error;
        }
        network.backward(view_rows(&rows), None);
        for layer in &mut network.layers {
            layer.weights.add_l2_penalty(penalty);
        }
        adam.learning_rate = LEARNING_RATE * (1.0 - step as f32 / step_count as f32);
        adam.step(network.parameters());
    }
    Ok(network.copy_state())
}

#[cfg(test)]
mod tests {
    use hopvec_linalg::logistic::sigmoid;
    use rand::RngExt;

    use super::*;

    #[test]
    fn probabilities_are_calibrated_although_negatives_are_sampled() {
        let rng = &mut Seed::new(Some(1)).rng();
        let build_row = |x: f32| std::array::from_fn(|column| if column == 1 { x } else { 0.0 });
        let get_probability = |x: f32| sigmoid(f64::from(3.0 * x.abs() - 4.0));
        let examples = (0..100_000).filter_map(|_| {
            let x = rng.random_range(-1.0..1.0);
            let is_positive = rng.random_bool(get_probability(x));
            let example =
                Example { features: build_row(x), is_positive, weight: 1.0, offset: 4f32.ln() };
            (is_positive || rng.random_bool(0.25)).then_some(example)
        });
        let ranker =
            Ranker::fit(examples.collect(), Seed::new(Some(1)), &Progress::default()).unwrap();
        for x in [-0.9, -0.4, 0.3, 0.8] {
            let logit = ranker.create_scorer().unwrap().compute_logits(&mut [build_row(x)])[0];
            assert!((sigmoid(logit.into()) / get_probability(x) - 1.0).abs() < 0.15, "{x}");
        }
    }
}
