//! A graph as the sparse matrices that the kernels multiply by.

use std::borrow::Cow;

use hopvec_core::{Result, SparseMatrix};
use hopvec_graph::{Graph, NormalizeOptions, Scaling, normalize};
use hopvec_linalg::{CsrMatrix, SparseOperator};

use crate::persist::persist;

/// The unit of the weights, which is their mean in training. It sets the influence of the self-loops,
/// so an update must keep it.
#[derive(Default)]
pub struct AdjacencyNormalizer {
    /// `None` before training, and in format version 1.
    mean_weight: Option<f64>,
}

persist!(AdjacencyNormalizer { mean_weight: "mean_weight" });

impl AdjacencyNormalizer {
    /// Returns `D^-1/2 (A + I) D^-1/2`. Without a unit, it takes that of `old_graph`, or else of `graph`.
    pub fn normalize(
        &mut self,
        graph: &Graph,
        old_graph: Option<&Graph>,
    ) -> Result<SparseOperator> {
        let unit = *self
            .mean_weight
            .get_or_insert_with(|| old_graph.unwrap_or(graph).compute_mean_weight());
        let options = NormalizeOptions { by: Scaling::Symmetric, self_loops: true };
        Ok(normalize(&divide_weights(graph, unit), &options)?.arcs().into())
    }
}

fn divide_weights(graph: &Graph, unit: f64) -> Cow<'_, Graph> {
    graph.map_weights(|weight| (weight / unit).clamp(1e-100, 1e100))
}

/// `D^-1 A`, with a self-loop at each node without edges.
pub fn build_transition_matrix(graph: &Graph) -> Result<CsrMatrix> {
    let options = NormalizeOptions { by: Scaling::Row, self_loops: false };
    let normalized = normalize(&divide_weights(graph, graph.compute_mean_weight()), &options)?;
    let row = |node| {
        normalized.arcs().row(node).chain(graph.neighbors(node).is_empty().then_some((node, 1.0)))
    };
    Ok((&SparseMatrix::from_rows(graph.node_count(), graph.node_count(), true, row)).into())
}
