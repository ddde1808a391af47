//! Degree normalization of the adjacency matrix.

use hopvec_core::{Error, NodeId, Result, SparseMatrix, options};
use itertools::Itertools;

use crate::Graph;

hopvec_core::choices! {
    pub enum Scaling {
        /// `D^-1/2 A D^-1/2`, with row sums on the left and column sums on the right.
        Symmetric,
        /// `D^-1 A`
        Row,
        /// `A D^-1`
        Column,
    }
}

options! {
    /// How to scale the adjacency matrix.
    pub struct NormalizeOptions {
        /// Which sums to divide by: symmetric, row or column
        #[arg(value_enum)]
        by: Scaling = Scaling::Symmetric,
        /// Add 1 to the diagonal first, as a graph convolution does
        self_loops: bool,
    }
}

/// Returns a weighted graph on the same nodes whose [`arcs`](Graph::arcs) are the normalized
/// matrix. The row of a node without edges stays empty.
pub fn normalize(graph: &Graph, options: &NormalizeOptions) -> Result<Graph> {
    let arcs = graph.arcs();
    let node_count = graph.node_count();
    let diagonal = if options.self_loops { 1.0 } else { 0.0 };
    let row_sums = compute_row_sums(arcs)?;
    let column_sums = &compute_row_sums(graph.incoming())?;
    let row = |source: NodeId| {
        let row_sum = row_sums[source as usize] + diagonal;
        let entries = arcs
            .row(source)
            .merge_by(options.self_loops.then_some((source, 1.0)), |a, b| a.0 <= b.0);
        entries.map(move |(target, weight)| {
            let column_sum = column_sums[target as usize] + diagonal;
            let divisor = match options.by {
                Scaling::Symmetric => row_sum.sqrt() * column_sum.sqrt(),
                Scaling::Row => row_sum,
                Scaling::Column => column_sum,
            };
            (target, (weight / divisor).max(f64::MIN_POSITIVE))
        })
    };
    let directed = graph.is_directed() || options.by != Scaling::Symmetric;
    Ok(Graph::new(
        graph.names().clone(),
        SparseMatrix::from_rows(node_count, node_count, true, row),
        directed,
    ))
}

/// Returns the sum of each row. Fails unless every non-empty row's sum is a normal float.
pub(super) fn compute_row_sums(arcs: &SparseMatrix) -> Result<Vec<f64>> {
    let ranges = (0..arcs.row_count() as NodeId).map(|node| arcs.row_range(node));
    let Some(weights) = arcs.values() else {
        return Ok(ranges.map(|range| range.len() as f64).collect());
    };
    let sums: Vec<f64> = ranges.map(|range| weights[range].iter().sum()).collect();
    if sums.iter().all(|&sum| sum == 0.0 || sum.is_normal()) {
        return Ok(sums);
    }
    Err(Error::data("a node's weighted degree is above 1e308 or below 1e-308; rescale the weights"))
}
