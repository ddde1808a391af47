//! Features of a node's position in the graph.

use hopvec_core::{NodeId, SparseMatrix};
use hopvec_graph::{Graph, compute_core_numbers, estimate_clustering};
use hopvec_linalg::{AlignedMatrix, CsrMatrix, products::spmm};

const OWN_COUNT: usize = 8;
/// The leading measures are also averaged over two hops.
const TWO_HOP_COUNT: usize = 3;

/// Degrees, clustering and core numbers, and their means over the neighbors. `undirected` is `graph`
/// without direction and self-loops, and `transition` its transition matrix.
pub fn compute_structure(
    graph: &Graph,
    undirected: &Graph,
    transition: &CsrMatrix,
    weight_unit: f64,
) -> AlignedMatrix {
    let (clustering, cores) = (estimate_clustering(undirected), compute_core_numbers(undirected));
    let get_log_degree =
        |arcs: &SparseMatrix, node: NodeId| (arcs.row_range(node).len() as f32).ln_1p();
    let incoming = graph.incoming();
    let own = AlignedMatrix::from_fn(graph.node_count(), OWN_COUNT, |node, row| {
        let degree = get_log_degree(undirected.arcs(), node);
        let strength: f64 =
            undirected.arcs().row(node).map(|arc| (arc.1 / weight_unit).min(1e100)).sum();
        let largest_neighbor = undirected
            .neighbors(node)
            .iter()
            .map(|&other| get_log_degree(undirected.arcs(), other));
        row.copy_from_slice(&[
            degree,
            clustering[node as usize],
            degree * degree,
            (cores[node as usize] as f32).ln_1p(),
            largest_neighbor.fold(0.0, f32::max),
            if graph.is_weighted() { strength.ln_1p() as f32 - degree } else { 0.0 },
            if graph.is_directed() { get_log_degree(graph.arcs(), node) } else { 0.0 },
            if graph.is_directed() { get_log_degree(incoming, node) } else { 0.0 },
        ]);
    });
    let [mut one_hop, mut two_hops] = <[AlignedMatrix; 2]>::default();
    spmm(&mut one_hop, transition, &own);
    spmm(&mut two_hops, transition, &one_hop);
    AlignedMatrix::concat_columns(&[
        (&own, OWN_COUNT),
        (&one_hop, OWN_COUNT),
        (&two_hops, TWO_HOP_COUNT),
    ])
}
