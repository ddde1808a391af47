//! Projection of vectors to two dimensions.

mod tsne;

use hopvec_core::{Matrix, NodeId, Progress, Ranking, Report, Result, memory, options};
use hopvec_linalg::AlignedMatrix;
use hopvec_linalg::dense::normalize_rows;
use hopvec_linalg::knn::{Algorithm, KnnSearch};
use hopvec_linalg::pca::Pca;

/// The number of nearest neighbors that a map stores for each point.
pub const NEAREST_COUNT: usize = 10;
/// Above this many points, an exact neighbor search would take longer than t-SNE.
const MAX_EXACT_SEARCH_POINTS: usize = 300_000;
/// With fewer points, the layout falls back to PCA.
const MIN_TSNE_POINTS: usize = 5;

hopvec_core::choices! {
    pub enum Projection {
        /// Preserves local neighborhoods, but not the distances between groups
        Tsne,
        /// The first two principal components
        Pca,
    }
}

options! {
    /// The options of the projection to two dimensions.
    pub struct LayoutOptions {
        /// The projection to two dimensions: tsne or pca
        #[arg(value_enum)]
        layout: Projection = Projection::Tsne,
        /// The effective number of neighbors in t-SNE; capped at a third of the nodes
        #[arg(value_name = "N")]
        #[range(1.0..=300.0)]
        perplexity: f64 = 30.0,
        /// The same seed gives the same map, on any number of workers
        seed: Option<u64>,
    }
}

pub struct Layout {
    /// A row of `x` and `y` for each vector.
    pub points: Matrix,
    /// Each vector's nearest neighbors by cosine similarity. Empty for PCA.
    pub nearest: Vec<Ranking>,
    /// The projection that was used, which can differ from the requested one.
    pub projection: Projection,
}

/// t-SNE uses cosine similarity, as `similar` does, and is initialized by PCA.
pub fn compute_layout(
    vectors: &Matrix,
    options: &LayoutOptions,
    progress: &Progress,
) -> Result<(Layout, Report)> {
    let point_count = vectors.row_count();
    let check_memory = |neighbor_count: usize| {
        let bytes = point_count * (8 * vectors.column_count() + 64 * neighbor_count);
        memory::check_available(bytes as u64, "lower `max_nodes`")
    };
    if options.layout == Projection::Pca || point_count < MIN_TSNE_POINTS {
        check_memory(0)?;
        let points = project_pca_2d(vectors)?;
        let layout = Layout { points, nearest: Vec::new(), projection: Projection::Pca };
        return Ok((layout, Report::default()));
    }

    let perplexity = options.perplexity.min((point_count as f64 - 2.0) / 3.0).max(1.0);
    let neighbor_count = NEAREST_COUNT.max((3.0 * perplexity) as usize);
    check_memory(neighbor_count)?;
    let (neighbors, report) =
        find_nearest_neighbors(vectors, neighbor_count, options.seed, progress)?;
    let initial_points = project_pca_2d(&normalize_rows(vectors))?;
    let points =
        tsne::run_tsne(&initial_points, &neighbors, perplexity as f32, options.seed, progress)?;
    let copy_nearest = |Ranking { nodes, scores }: &Ranking| {
        let count = nodes.len().min(NEAREST_COUNT);
        Ranking { nodes: nodes[..count].to_vec(), scores: scores[..count].to_vec() }
    };
    let mut nearest = Vec::from_iter(neighbors.iter().map(copy_nearest));
    remove_zero_vectors(&mut nearest, vectors);
    Ok((Layout { points, nearest, projection: Projection::Tsne }, report))
}

/// A zero vector has no neighbors, and is no point's neighbor.
pub fn remove_zero_vectors(rankings: &mut [Ranking], vectors: &Matrix) {
    let is_zero = |point: NodeId| vectors.row(point).iter().all(|&value| value == 0.0);
    for (point, ranking) in (0..).zip(rankings) {
        let entries = ranking.nodes.iter().copied().zip(ranking.scores.iter().copied());
        (ranking.nodes, ranking.scores) =
            entries.filter(|entry| !is_zero(point) && !is_zero(entry.0)).unzip();
    }
}

pub fn find_nearest_neighbors(
    vectors: &Matrix,
    top: usize,
    seed: Option<u64>,
    progress: &Progress,
) -> Result<(Vec<Ranking>, Report)> {
    let points = Vec::from_iter(0..vectors.row_count() as NodeId);
    let algorithm =
        if points.len() <= MAX_EXACT_SEARCH_POINTS { Algorithm::Exact } else { Algorithm::Auto };
    KnnSearch { top, algorithm, seed }.find_neighbors(vectors, &points, progress)
}

fn project_pca_2d(vectors: &Matrix) -> Result<Matrix> {
    // Values are scaled to [-1, 1], so that their squares neither overflow nor underflow in f32.
    let magnitude_bits = vectors.values().iter().map(|value| value.abs().to_bits());
    let scale = f32::from_bits(magnitude_bits.fold(f32::MIN_POSITIVE.to_bits(), u32::max));
    let mut rows = AlignedMatrix::from_matrix(vectors);
    rows.for_each_row(|_, row| row.iter_mut().for_each(|value| *value /= scale));
    let (_, mut points) = Pca::fit_transform(&mut rows, 2, 0.0)?;
    points.for_each_row(|_, row| {
        row.iter_mut().for_each(|value| *value = (*value * scale).clamp(f32::MIN, f32::MAX))
    });
    Ok(points.into_matrix())
}
