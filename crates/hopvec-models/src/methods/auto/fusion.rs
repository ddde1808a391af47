//! The two ways in which `auto` combines features with its structural vectors, which both replace in
//! place. The norms and the polynomials were chosen on validation splits.

use hopvec_core::{Matrix, Progress, Result};
use hopvec_graph::Graph;
use hopvec_linalg::dense::normalize_l2;
use hopvec_linalg::elementwise::{compute_frobenius_norm, scale_matrix};
use hopvec_linalg::pca::{Pca, compute_components, project};
use hopvec_linalg::{AlignedMatrix, CsrMatrix, products::apply_polynomial};

use crate::persist::persist;
use crate::preprocess::{AdjacencyNormalizer, FeatureReducer, Features};

/// The norm of the structure, beside 1 for the propagated features.
const STRUCTURE_NORM: f64 = 0.5;
const VERSION_1_STRUCTURE_NORM: f64 = 0.45;
const OUTPUT_NORM: f64 = 2.0;
const CONCATENATED_NORM: f64 = 0.5;
const FEATURE_COEFFICIENTS: [f32; 4] = [1.0; 4];
const OUTPUT_COEFFICIENTS: [f32; 2] = [0.5; 2];

/// PCA of the structure and the propagated features together, then one more step of propagation.
pub struct PropagatedFeatures {
    reducer: FeatureReducer,
    normalizer: AdjacencyNormalizer,
    feature_rms: f64,
    structure_rms: f64,
    structure_norm: Option<f64>,
    pca: Pca,
    output_rms: f64,
}

persist!(PropagatedFeatures {
    reducer: "features",
    normalizer: "adjacency",
    feature_rms: "auto.spread.scale",
    structure_rms: "auto.structure.scale",
    structure_norm: "auto.structure.norm",
    pca: "auto.mixed",
    output_rms: "auto.mixed.scale",
});

impl PropagatedFeatures {
    pub fn fit_transform(
        (reducer, features): (FeatureReducer, AlignedMatrix),
        rows: &mut AlignedMatrix,
        graph: &Graph,
        progress: &Progress,
    ) -> Result<Self> {
        let mut normalizer = AdjacencyNormalizer::default();
        let adjacency = normalizer.normalize(graph, None)?.matrix;
        let features = apply_polynomial(&adjacency, &FEATURE_COEFFICIENTS, features, progress)?;
        let [feature_rms, structure_rms] = [&features, rows].map(compute_rms_norm);
        let width = rows.column_count();
        let mut joined = concat_rescaled(
            features,
            feature_rms,
            std::mem::take(rows),
            structure_rms,
            STRUCTURE_NORM,
        );
        let (pca, projected) = Pca::fit_transform(&mut joined, width, 0.0)?;
        *rows = smooth_output(projected, &adjacency, progress)?;
        let output_rms = compute_rms_norm(rows);
        rescale(rows, output_rms, OUTPUT_NORM);
        Ok(Self {
            reducer,
            normalizer,
            feature_rms,
            structure_rms,
            structure_norm: Some(STRUCTURE_NORM),
            pca,
            output_rms,
        })
    }

    pub fn transform(
        &mut self,
        features: &Features,
        rows: &mut AlignedMatrix,
        graph: &Graph,
        old_graph: &Graph,
        progress: &Progress,
    ) -> Result<()> {
        let adjacency = self.normalizer.normalize(graph, Some(&old_graph.undirected()))?.matrix;
        let features = self.reducer.transform(features);
        let features = apply_polynomial(&adjacency, &FEATURE_COEFFICIENTS, features, progress)?;
        let mut joined = concat_rescaled(
            features,
            self.feature_rms,
            std::mem::take(rows),
            self.structure_rms,
            self.structure_norm.unwrap_or(VERSION_1_STRUCTURE_NORM),
        );
        *rows = smooth_output(self.pca.transform(&mut joined), &adjacency, progress)?;
        rescale(rows, self.output_rms, OUTPUT_NORM);
        Ok(())
    }
}

fn concat_rescaled(
    mut features: AlignedMatrix,
    feature_rms: f64,
    mut structure: AlignedMatrix,
    structure_rms: f64,
    structure_norm: f64,
) -> AlignedMatrix {
    rescale(&mut features, feature_rms, 1.0);
    rescale(&mut structure, structure_rms, structure_norm);
    AlignedMatrix::concat_columns(&[&features, &structure].map(|part| (part, part.column_count())))
}

fn smooth_output(
    mut rows: AlignedMatrix,
    adjacency: &CsrMatrix,
    progress: &Progress,
) -> Result<AlignedMatrix> {
    rows.for_each_row(|_, row| normalize_l2(row));
    apply_polynomial(adjacency, &OUTPUT_COEFFICIENTS, rows, progress)
}

/// The features' principal components, in place of the last fifth of the structure's.
pub struct ConcatenatedFeatures {
    reducer: FeatureReducer,
    components: Matrix,
    rms: f64,
}

persist!(ConcatenatedFeatures {
    reducer: "features",
    components: "auto.apart.directions",
    rms: "auto.apart.scale"
});

impl ConcatenatedFeatures {
    pub fn fit_transform(
        (reducer, features): (FeatureReducer, AlignedMatrix),
        rows: &mut AlignedMatrix,
    ) -> Result<Self> {
        let count = (rows.column_count() / 5).clamp(1, features.column_count());
        let components = compute_components(&features, count, 0.0)?;
        let projected = project(&features, &components);
        let fusion = Self { reducer, components, rms: compute_rms_norm(&projected) };
        fusion.replace_last_columns(rows, projected);
        Ok(fusion)
    }

    pub fn transform(&self, features: &Features, rows: &mut AlignedMatrix) {
        self.replace_last_columns(
            rows,
            project(&self.reducer.transform(features), &self.components),
        );
    }

    pub fn dimensions(&self) -> usize {
        self.components.column_count()
    }

    fn replace_last_columns(&self, rows: &mut AlignedMatrix, mut projected: AlignedMatrix) {
        rescale(&mut projected, self.rms, CONCATENATED_NORM);
        let count = self.dimensions();
        *rows = AlignedMatrix::concat_columns(&[
            (rows, rows.column_count() - count),
            (&projected, count),
        ]);
    }
}

/// The root mean square of the rows' norms.
fn compute_rms_norm(rows: &AlignedMatrix) -> f64 {
    compute_frobenius_norm(rows) / (rows.row_count() as f64).sqrt()
}

fn rescale(rows: &mut AlignedMatrix, rms: f64, target_rms: f64) {
    scale_matrix(rows, if rms > 0.0 { (target_rms / rms) as f32 } else { 0.0 });
}
