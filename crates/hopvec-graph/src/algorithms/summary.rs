use crate::{Graph, components, strong_components};

/// Summary statistics of a graph. The optional fields are `None` for an undirected graph.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub nodes: usize,
    pub edges: usize,
    pub directed: bool,
    pub weighted: bool,
    pub self_loops: usize,
    /// The number of nodes with no edge to or from another node.
    pub isolated_nodes: usize,
    /// The number of nodes with out-degree 0.
    pub dead_ends: Option<usize>,
    /// Degrees are unweighted out-degrees.
    pub min_degree: usize,
    pub median_degree: usize,
    pub mean_degree: f64,
    pub max_degree: usize,
    pub max_in_degree: Option<usize>,
    /// The number of weakly connected components.
    pub components: usize,
    pub largest_component: usize,
    pub connected: bool,
    pub strong_components: Option<usize>,
    pub largest_strong_component: Option<usize>,
    pub strongly_connected: Option<bool>,
}

pub fn summarize(graph: &Graph) -> Summary {
    let nodes = graph.node_count();
    let directed = graph.is_directed();
    let mut degrees: Vec<_> = graph.nodes().map(|node| graph.neighbors(node).len()).collect();
    degrees.sort_unstable();
    let (weak, strong) =
        rayon::join(|| components(graph), || directed.then(|| strong_components(graph)));
    let in_degrees = || graph.nodes().map(|node| graph.incoming().row_range(node).len());
    Summary {
        nodes,
        edges: graph.edge_count(),
        directed,
        weighted: graph.is_weighted(),
        self_loops: graph.self_loop_count(),
        isolated_nodes: graph.isolated_nodes().len(),
        dead_ends: directed.then(|| degrees.partition_point(|&degree| degree == 0)),
        min_degree: degrees[0],
        median_degree: degrees[(nodes - 1) / 2],
        mean_degree: graph.arcs().len() as f64 / nodes as f64,
        max_degree: degrees[nodes - 1],
        max_in_degree: directed.then(|| in_degrees().fold(0, usize::max)),
        components: weak.count(),
        largest_component: weak.sizes[0] as usize,
        connected: weak.count() == 1,
        strong_components: strong.as_ref().map(|strong| strong.count()),
        largest_strong_component: strong.as_ref().map(|strong| strong.sizes[0] as usize),
        strongly_connected: strong.map(|strong| strong.count() == 1),
    }
}
