//! The inputs of the methods that see a node only through its features.
//!
//! Few or noisy features cannot tell nodes apart, so one-hot node IDs then replace or follow them.

use hopvec_core::{Report, SparseMatrix};
use hopvec_graph::{Graph, Pair};
use itertools::Itertools;
use rayon::prelude::*;

use super::features::{FeatureKind, FeatureScaler, Features};
use crate::persist::persist;

const MIN_FEATURE_COUNT: usize = 8;
const MIN_HOMOPHILY_Z_SCORE: f64 = 4.0;
const MAX_SAMPLED_EDGES: usize = 10_000;

pub struct InputEncoder {
    scaler: Option<FeatureScaler>,
    /// `None` in format version 1, which appended none.
    pub appends_ids: Option<bool>,
}

persist!(InputEncoder { scaler: "", appends_ids: "appends_ids" });

/// A row for each node.
pub struct Inputs {
    pub values: SparseMatrix,
    /// Where the one-hot node IDs start, if there are any.
    pub first_id_column: Option<usize>,
}

impl InputEncoder {
    pub fn fit(graph: &Graph) -> Self {
        let scaler = FeatureScaler::fit(graph);
        let are_weak = |scaler: &FeatureScaler| {
            scaler.transform(graph, &mut Report::default()).is_some_and(|features| {
                scaler.count_informative() < MIN_FEATURE_COUNT
                    || estimate_homophily_z_score(graph, &features.values) < MIN_HOMOPHILY_Z_SCORE
            })
        };
        Self { appends_ids: Some(scaler.as_ref().is_some_and(are_weak)), scaler }
    }

    pub fn without_ids(&self) -> Self {
        Self { scaler: self.scaler.clone(), appends_ids: Some(false) }
    }

    /// `convert` turns the scaled features into the method's own columns.
    pub fn transform(
        &self,
        graph: &Graph,
        report: &mut Report,
        convert: impl FnOnce(Features) -> SparseMatrix,
    ) -> Inputs {
        let node_count = graph.node_count();
        let Some(features) =
            self.scaler.as_ref().and_then(|scaler| scaler.transform(graph, report))
        else {
            report.add_line("there are no features; using one-hot node IDs");
            return Inputs { values: SparseMatrix::identity(node_count), first_id_column: Some(0) };
        };
        let values = convert(features);
        if self.appends_ids != Some(true) {
            return Inputs { values, first_id_column: None };
        }
        report.add_line("the features are few, or unrelated to the edges; added one-hot node IDs");
        let width = values.column_count();
        let row = |node| values.row(node).chain([(width as u32 + node, 1.0)]);
        Inputs {
            values: SparseMatrix::from_rows(node_count, width + node_count, true, row),
            first_id_column: Some(width),
        }
    }

    /// Like [`transform`](Self::transform), with continuous features scaled to weigh as much as an ID.
    pub fn transform_balanced(
        &self,
        graph: &Graph,
        report: &mut Report,
        convert_counts: fn(SparseMatrix) -> SparseMatrix,
    ) -> Inputs {
        self.transform(graph, report, |Features { values, kind }| match kind {
            FeatureKind::Counts => convert_counts(values),
            FeatureKind::Continuous if self.appends_ids == Some(true) => {
                let norm = (values.column_count() as f64).sqrt();
                values.map_values(|_, _, value| value / norm)
            }
            FeatureKind::Continuous => values,
        })
    }
}

/// How many standard errors the features of neighbors are more similar than those of other pairs.
pub fn estimate_homophily_z_score(graph: &Graph, values: &SparseMatrix) -> f64 {
    let edges =
        graph.non_loop_edges().step_by(1 + graph.edge_count() / MAX_SAMPLED_EDGES).collect_vec();
    let compute_cosine = |(a, b): Pair| {
        let shared = values
            .row(a)
            .merge_join_by(values.row(b), |a, b| a.0.cmp(&b.0))
            .filter_map(|entries| entries.both());
        let [a_norm, b_norm] =
            [a, b].map(|node| values.row(node).map(|entry| entry.1 * entry.1).sum::<f64>().sqrt());
        shared.map(|(a, b)| a.1 * b.1).sum::<f64>() / (a_norm * b_norm).max(f64::MIN_POSITIVE)
    };
    let compute_difference = |(index, &(source, target)): (usize, &Pair)| {
        let other_target = edges[(index + edges.len() / 2) % edges.len()].1;
        compute_cosine((source, target)) - compute_cosine((source, other_target))
    };
    let differences: Vec<f64> = edges.par_iter().enumerate().map(compute_difference).collect();
    let squares: f64 = differences.iter().map(|difference| difference * difference).sum();
    differences.iter().sum::<f64>() / squares.sqrt().max(f64::MIN_POSITIVE)
}
