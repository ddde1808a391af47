//! The steps after any method. In smoothing, averaging over neighbors cancels most of a node's noise.

use hopvec_core::{Embedding, Matrix, Progress, Result, memory::check_available, options};
use hopvec_graph::Graph;
use hopvec_linalg::products::apply_polynomial;
use hopvec_linalg::{
    AlignedMatrix,
    dense::{dot, normalize_l2},
    elementwise::scale_matrix,
    pca::Pca,
};

use crate::estimator::FeatureUse;
use crate::persist::persist;
use crate::preprocess::{FeatureScaler, build_transition_matrix};

/// `P X + 2 P^2 X + 2 P^3 X`, for the transition matrix `P`.
const COEFFICIENTS: [f32; 4] = [0.0, 1.0, 2.0, 2.0];
const WHITENING: f64 = 0.5;
const MAX_SAMPLED_ARCS: usize = 1000;
const MEMORY_HINT: &str = "lower `dimensions`";

options! {
    /// The options that apply to any method's vectors after training.
    pub struct PostprocessOptions {
        /// Average each vector over the node's neighbors, then whiten partially and normalize
        smooth: bool,
    }
}

/// Propagation, PCA with partial whitening, and normalization to one norm.
pub struct Smoother {
    pca: Pca,
    norm: f64,
}

persist!(Smoother { pca: "", norm: "length" });

impl Smoother {
    /// Smoothing holds three matrices and a copy of the graph, which is more than training does. So
    /// this is called before training.
    pub fn check_memory(graph: &Graph, dimensions: usize) -> Result<()> {
        let matrix =
            graph.node_count() * AlignedMatrix::compute_stride(dimensions) * size_of::<f32>();
        check_available((3 * matrix + 8 * graph.arcs().len()) as u64, MEMORY_HINT)
    }

    /// `graph` is undirected.
    pub fn fit_transform(
        vectors: Matrix,
        graph: &Graph,
        dimensions: usize,
        progress: &Progress,
    ) -> Result<(Self, AlignedMatrix)> {
        // `P` preserves a constant vector, so centering can follow propagation.
        let (pca, mut rows) =
            Pca::fit_transform(&mut propagate(vectors, graph, progress)?, dimensions, WHITENING)?;
        rows.for_each_row(|_, row| normalize_l2(row));
        let norm = choose_norm(&rows, graph);
        scale_matrix(&mut rows, norm as f32);
        Ok((Self { pca, norm }, rows))
    }

    pub fn transform(
        &self,
        vectors: Matrix,
        graph: &Graph,
        progress: &Progress,
    ) -> Result<AlignedMatrix> {
        let mut rows = self.pca.transform(&mut propagate(vectors, graph, progress)?);
        rows.for_each_row(|_, row| normalize_l2(row));
        scale_matrix(&mut rows, self.norm as f32);
        Ok(rows)
    }
}

fn propagate(vectors: Matrix, graph: &Graph, progress: &Progress) -> Result<AlignedMatrix> {
    // Checked again, because a retained model has allocated memory since `check_memory`.
    check_available((2 * size_of_val(vectors.values())) as u64, MEMORY_HINT)?;
    progress.begin("smoothing", None, "nodes");
    let rows = AlignedMatrix::from_matrix(&vectors);
    drop(vectors);
    apply_polynomial(&build_transition_matrix(graph)?, &COEFFICIENTS, rows, progress)
}

/// A larger norm weakens a classifier's regularization, which helps where neighbors are similar. The
/// constants were fitted on validation splits.
pub fn choose_norm(unit_rows: &AlignedMatrix, graph: &Graph) -> f64 {
    let arcs = graph.arcs();
    let sample = (0..arcs.len()).step_by(1 + arcs.len() / MAX_SAMPLED_ARCS);
    let get_endpoints = |index| {
        (
            arcs.offsets().partition_point(|&offset| offset <= index) as u32 - 1,
            arcs.columns()[index],
        )
    };
    let pairs = sample.map(get_endpoints).filter(|(source, target)| source != target);
    let cosines = Vec::from_iter(
        pairs.map(|(source, target)| dot(unit_rows.row(source), unit_rows.row(target))),
    );
    let mean = cosines.iter().copied().map(f64::from).sum::<f64>() / cosines.len().max(1) as f64;
    (4.0 * mean - 0.2).clamp(1.6, 3.0)
}

pub fn clear_isolated_nodes(rows: &mut AlignedMatrix, graph: &Graph) {
    graph.isolated_nodes().into_iter().for_each(|node| rows.row_mut(node).fill(0.0));
}

/// Zeroes the vectors of the nodes with neither an edge nor features that the method uses, which would
/// otherwise be noise.
pub fn clear_uninformed_nodes(
    embedding: Embedding,
    graph: &Graph,
    feature_use: FeatureUse,
) -> Result<Embedding> {
    let mut nodes = graph.isolated_nodes();
    if let Some(features) =
        graph.features().filter(|_| feature_use != FeatureUse::Ignored && !nodes.is_empty())
        && FeatureScaler::fit(graph).is_some_and(|scaler| scaler.count_informative() > 0)
    {
        nodes.retain(|&node| features.values().row_range(node).is_empty());
    }
    if nodes.is_empty() {
        return Ok(embedding);
    }
    let mut vectors = embedding.into_vectors();
    nodes.into_iter().for_each(|node| vectors.clear_row(node));
    Embedding::new(graph.names().clone(), vectors)
}
