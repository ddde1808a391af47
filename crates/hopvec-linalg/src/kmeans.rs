//! Spherical k-means: Lloyd's algorithm with cosine similarity, initialized by k-means++ (Arthur and
//! Vassilvitskii 2007).

use hopvec_core::random::{AliasSampler, Seed};
use hopvec_core::{Matrix, Progress, Result};
use itertools::Itertools;
use rayon::prelude::*;

use crate::dense::{compute_pairwise_dots, normalize_rows};
use crate::elementwise::add_scaled;

/// scikit-learn's `n_init`.
const INIT_COUNT: u64 = 4;
const MAX_ITERATIONS: usize = 50;
const ROWS_PER_CHUNK: usize = 1024;

/// A sample's nearest centroid.
struct Assignment {
    label: usize,
    similarity: f32,
}

/// Each row's label, below `cluster_count`, like `KMeans.fit_predict`.
pub fn cluster_rows(
    vectors: &Matrix,
    cluster_count: usize,
    seed: Seed,
    progress: &Progress,
) -> Result<Vec<u32>> {
    progress.begin("clustering", INIT_COUNT, "starts");
    let samples = normalize_rows(&vectors.clone().center_columns().0);
    let mut runs = Vec::new();
    for run in 0..INIT_COUNT {
        let centroids = init_plus_plus(&samples, cluster_count, seed.child(run));
        let centroids = run_lloyd(&samples, centroids, MAX_ITERATIONS, progress)?;
        runs.push(assign_labels(&samples, &centroids));
        progress.advance(1)?;
    }
    let score = |run: &[Assignment]| -> f64 {
        run.iter().map(|nearest| f64::from(nearest.similarity)).sum()
    };
    let best = runs.into_iter().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or_default();
    Ok(best.iter().map(|assignment| assignment.label as u32).collect())
}

/// Samples each centroid in proportion to its squared distance from the nearest earlier one.
fn init_plus_plus(samples: &Matrix, cluster_count: usize, seed: Seed) -> Vec<f32> {
    let mut rng = seed.rng();
    let mut centroids = Vec::new();
    let mut weights = vec![1.0; samples.row_count()];
    for _ in 0..cluster_count {
        centroids.extend(samples.row(AliasSampler::new(weights.into_iter()).sample(&mut rng)));
        let to_weight = |nearest: &Assignment| f64::from(1.0 - nearest.similarity).max(1e-12);
        weights = assign_labels(samples, &centroids).iter().map(to_weight).collect();
    }
    centroids
}

/// Returns the centroids. The rows of `samples` have unit L2 norm.
pub(crate) fn run_lloyd(
    samples: &Matrix,
    mut centroids: Vec<f32>,
    max_iterations: usize,
    progress: &Progress,
) -> Result<Vec<f32>> {
    let dimensions = samples.column_count();
    for _ in 0..max_iterations {
        progress.check()?;
        let mut sums = vec![0.0; centroids.len()];
        for (assignment, sample) in assign_labels(samples, &centroids).iter().zip(samples.rows()) {
            add_scaled(&mut sums[assignment.label * dimensions..][..dimensions], 1.0, sample);
        }
        let updated = normalize_rows(&Matrix::new(dimensions, sums)).into_values();
        if std::mem::replace(&mut centroids, updated) == centroids {
            break;
        }
    }
    Ok(centroids)
}

fn assign_labels(samples: &Matrix, centroids: &[f32]) -> Vec<Assignment> {
    let dimensions = samples.column_count();
    let find_nearest = |similarities: &[f32]| {
        let label = similarities.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
        Assignment { label, similarity: similarities[label] }
    };
    let assign_chunk = |chunk: &[f32]| {
        let mut similarities = Vec::new();
        compute_pairwise_dots(chunk, centroids, dimensions, &mut similarities);
        similarities.chunks(centroids.len() / dimensions).map(find_nearest).collect_vec()
    };
    samples.values().par_chunks(ROWS_PER_CHUNK * dimensions).flat_map_iter(assign_chunk).collect()
}
