//! Barnes-Hut t-SNE (van der Maaten and Hinton 2008), through the crate `bhtsne`.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bhtsne::{Neighbor, tSNE};
use hopvec_core::{Error, Matrix, Progress, Ranking, Result, random::Seed, with_workers};
use itertools::Itertools;
use rand::RngExt;

const EXAGGERATION_EPOCHS: usize = 125;
const MAX_EXAGGERATION: f32 = 12.0;
/// Up to this many points, epochs are cheap, so there are twice as many, with a lower `theta`.
const MAX_HIGH_ACCURACY_POINTS: usize = 1000;
/// Up to this many points, markers are large, so overlapping points are separated.
const MAX_SEPARATED_POINTS: usize = 100;
/// The minimum distance between separated points, as a fraction of the map's longer side.
const MIN_RELATIVE_DISTANCE: f32 = 0.032;
const SEPARATION_ITERATIONS: usize = 50;
/// The RMS distance of the initial positions from the origin.
const INITIAL_SCALE: f32 = 1e-4;

/// Optimizes the positions from `initial_points`, so that each point is close to its `neighbors`.
pub fn run_tsne(
    initial_points: &Matrix,
    neighbors: &[Ranking],
    perplexity: f32,
    seed: Option<u64>,
    progress: &Progress,
) -> Result<Matrix> {
    let point_count = initial_points.row_count();
    let initial_values = rescale_with_jitter(initial_points, Seed::new(seed).named("layout"));
    let neighbors = Vec::from_iter(neighbors.iter().map(convert_to_distances));

    // Barnes-Hut approximates a cell by one point if its angular size is below `theta`.
    let (epochs, theta) =
        if point_count <= MAX_HIGH_ACCURACY_POINTS { (1000, 0.3) } else { (500, 0.8) };
    // The maximum exaggeration would collapse a small map to a line.
    let exaggeration = (point_count as f32 / 100.0).clamp(1.0, MAX_EXAGGERATION);
    progress.begin("optimizing", epochs as u64, "steps");
    let optimize = || {
        let samples = vec![(); point_count];
        let mut tsne = tSNE::<f32, (), 2>::new(&samples);
        tsne.perplexity(perplexity)
            .epochs(epochs)
            .early_exaggeration(exaggeration)
            .stop_lying_epoch(EXAGGERATION_EPOCHS)
            .momentum_switch_epoch(EXAGGERATION_EPOCHS)
            // A higher learning rate would overshoot at the maximum exaggeration.
            .learning_rate(point_count as f32 / MAX_EXAGGERATION)
            .initial_embedding(initial_values)
            // `bhtsne` has no cancellation, so the callback unwinds with the error as its payload.
            .epoch_callback(|_, _| {
                progress.advance(1).unwrap_or_else(|error| resume_unwind(Box::new(error)))
            })
            .barnes_hut_with_neighbors(theta, &neighbors);
        let mut points = tsne.embedding();
        if point_count <= MAX_SEPARATED_POINTS {
            separate_points(points.as_chunks_mut().0);
        }
        Matrix::new(2, points)
    };
    let try_optimize = || {
        catch_unwind(AssertUnwindSafe(optimize)).map_err(|payload| {
            *payload.downcast::<Error>().unwrap_or_else(|other| resume_unwind(other))
        })
    };
    // The summation order in `bhtsne` depends on the number of threads.
    if seed.is_some() { with_workers(Some(1), try_optimize) } else { try_optimize() }
}

/// The jitter separates identical points, between which the gradient would be 0.
fn rescale_with_jitter(points: &Matrix, seed: Seed) -> Vec<f32> {
    let sum_of_squares: f32 = points.values().iter().map(|value| value * value).sum();
    let rms_norm = (sum_of_squares / points.row_count() as f32).sqrt().max(1e-20);
    let mut rng = seed.rng();
    let rescale = |value: &f32| INITIAL_SCALE * (value / rms_norm + rng.random_range(-0.01..0.01));
    points.values().iter().map(rescale).collect()
}

/// Moves apart each pair of points that is closer than [`MIN_RELATIVE_DISTANCE`].
fn separate_points(points: &mut [[f32; 2]]) {
    let compute_extent = |axis: usize| {
        let range = points.iter().map(|point| point[axis]).minmax().into_option();
        range.map_or(0.0, |(min, max)| max - min)
    };
    let min_distance = MIN_RELATIVE_DISTANCE * compute_extent(0).max(compute_extent(1));
    let pairs = (0..points.len()).array_combinations();
    for [a, b] in std::iter::repeat_n(pairs, SEPARATION_ITERATIONS).flatten() {
        let [dx, dy] = [0, 1].map(|axis| points[b][axis] - points[a][axis]);
        let angle = if [dx, dy] == [0.0; 2] { b as f32 } else { dy.atan2(dx) };
        let (sine, cosine) = angle.sin_cos();
        let shift = (min_distance - dx.hypot(dy)).max(0.0) / 2.0;
        for (index, shift) in [(a, -shift), (b, shift)] {
            let [x, y] = points[index];
            points[index] = [x + shift * cosine, y + shift * sine];
        }
    }
}

/// Subtracts the row's minimum from each squared distance. This leaves the affinities unchanged, and
/// prevents all of them from underflowing.
fn convert_to_distances(ranking: &Ranking) -> Vec<Neighbor<f32>> {
    let build_neighbor = |(&node, cosine): (&u32, &f64)| Neighbor {
        index: node as usize,
        distance: (2.0 * (ranking.scores[0] - cosine)).sqrt() as f32,
    };
    ranking.nodes.iter().zip(&ranking.scores).map(build_neighbor).collect()
}
