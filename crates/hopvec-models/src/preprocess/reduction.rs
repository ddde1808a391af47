//! Dense, low-dimensional features with about the same dot products as the sparse ones.

use std::borrow::Cow;

use hopvec_core::{Matrix, Progress, Result, SparseMatrix, memory::check_available, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::{AlignedMatrix, DataMatrix, pca, svd::find_row_space};

use super::features::{FeatureKind, Features};
use super::weighting::{apply_weights, compute_weights};
use crate::persist::persist;

/// TF-IDF weighting of counts, randomized SVD, and centering. A node without features gets zeros.
pub struct FeatureReducer {
    /// Only for counts.
    weights: Option<Vec<f64>>,
    /// `None` if there are no more features than dimensions.
    basis: Option<Matrix>,
    mean: Matrix,
}

persist!(FeatureReducer { weights: "factors", basis: "basis", mean: "mean" });

impl FeatureReducer {
    /// Returns the features as they are before the projection.
    pub(crate) fn weight<'a>(&self, features: &'a Features) -> Cow<'a, SparseMatrix> {
        weight_features(features, self.weights.as_deref())
    }

    /// Given a `graph`, counts are also weighted by their homophily.
    pub fn fit_transform(
        features: &Features,
        max_dimensions: usize,
        graph: Option<&Graph>,
        seed: Seed,
        progress: &Progress,
    ) -> Result<(Self, AlignedMatrix)> {
        let weights = (features.kind == FeatureKind::Counts)
            .then(|| compute_weights(&features.values, graph));
        let values = weight_features(features, weights.as_deref());
        let dimensions = max_dimensions.min(values.column_count());
        let bytes = 16 * (values.row_count() + values.column_count()) * dimensions;
        check_available(bytes as u64, "lower `dimensions`")?;
        let (basis, mut rows) = if dimensions == values.column_count() {
            (None, AlignedMatrix::from_sparse(&values))
        } else {
            progress.begin("reducing features", None, "nodes");
            let data = DataMatrix::new(&values);
            let basis = find_row_space(&data, dimensions, seed, progress)?;
            let rows = data.project(&basis);
            (Some(basis), rows)
        };
        let mean = pca::center(&mut rows);
        Ok((Self { weights, basis, mean }, clear_missing_rows(rows, &values)))
    }

    pub fn transform(&self, features: &Features) -> AlignedMatrix {
        let values = weight_features(features, self.weights.as_deref());
        let mut rows = match &self.basis {
            Some(basis) => DataMatrix::new(&values).project(basis),
            None => AlignedMatrix::from_sparse(&values),
        };
        pca::subtract_mean(&mut rows, &self.mean);
        clear_missing_rows(rows, &values)
    }
}

fn weight_features<'a>(features: &'a Features, weights: Option<&[f64]>) -> Cow<'a, SparseMatrix> {
    let values = &features.values;
    weights.map_or(Cow::Borrowed(values), |weights| Cow::Owned(apply_weights(values, weights)))
}

fn clear_missing_rows(mut rows: AlignedMatrix, values: &SparseMatrix) -> AlignedMatrix {
    rows.for_each_row(|node, row| {
        if values.row_range(node).is_empty() {
            row.fill(0.0)
        }
    });
    rows
}
