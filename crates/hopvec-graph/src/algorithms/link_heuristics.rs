//! Neighborhood-based link prediction scores for a pair of nodes.

use crate::{Graph, Pair};

/// Weights and self-loops are ignored.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LinkHeuristics {
    /// The number of common neighbors.
    pub common_neighbors: f64,
    /// The sum of `1 / ln(degree)` over the common neighbors (Adamic and Adar 2003).
    pub adamic_adar: f64,
    /// The resource allocation index: the sum of `1 / degree` over the common neighbors (Zhou, Lü
    /// and Zhang 2009).
    pub resource_allocation: f64,
    pub degrees: [f64; 2],
}

impl LinkHeuristics {
    /// `graph` must be undirected.
    pub fn compute(graph: &Graph, (a, b): Pair) -> Self {
        let has_self_loop =
            |node| graph.self_loop_count() > 0 && graph.arcs().find_entry(node, node).is_some();
        let degree = |node| (graph.neighbors(node).len() - usize::from(has_self_loop(node))) as f64;
        let mut heuristics = Self {
            common_neighbors: 0.0,
            adamic_adar: 0.0,
            resource_allocation: 0.0,
            degrees: [degree(a), degree(b)],
        };
        let mut rows = [graph.neighbors(a), graph.neighbors(b)];
        rows.sort_by_key(|row| row.len());
        let [shorter_row, longer_row] = rows;
        for &common_neighbor in shorter_row
            .iter()
            .filter(|&&node| longer_row.binary_search(&node).is_ok() && node != a && node != b)
        {
            let degree = degree(common_neighbor).max(2.0);
            heuristics.common_neighbors += 1.0;
            heuristics.adamic_adar += degree.ln().recip();
            heuristics.resource_allocation += degree.recip();
        }
        heuristics
    }
}
