//! The baselines of link prediction, from one node to all others.

use hopvec_core::NodeId;
use hopvec_graph::Graph;

/// Paths through a node of higher degree are skipped: they are costly and uninformative.
const MAX_INTERMEDIATE_DEGREE: usize = 10_000;

/// The shortest paths between nodes that may be joined have two hops, or three in a bipartite graph.
pub struct PathCounter<'a> {
    /// Undirected.
    graph: &'a Graph,
    source: NodeId,
    /// For each node, the number of two-hop paths from `source`, and their weighted sum.
    sums: Vec<[f32; 2]>,
}

impl<'a> PathCounter<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, source: NodeId::MAX, sums: vec![[0.0; 2]; graph.node_count()] }
    }

    pub fn set_source(&mut self, source: NodeId) {
        if self.source != NodeId::MAX {
            self.visit_paths(|sums, _| *sums = [0.0; 2]);
        }
        self.source = source;
        self.visit_paths(|[count, sum], weight| (*count, *sum) = (*count + 1.0, *sum + weight));
    }

    fn visit_paths(&mut self, update: impl Fn(&mut [f32; 2], f32)) {
        let intermediates =
            self.graph.neighbors(self.source).iter().filter(|&&node| node != self.source);
        for targets in intermediates
            .map(|&node| self.graph.neighbors(node))
            .filter(|row| row.len() <= MAX_INTERMEDIATE_DEGREE)
        {
            let degree = targets.len() as f32;
            let weight = if self.graph.node_types().is_some() {
                degree.sqrt()
            } else {
                degree.max(2.0).ln()
            }
            .recip();
            targets.iter().for_each(|&target| update(&mut self.sums[target as usize], weight));
        }
    }

    /// Returns the number of paths to `target`, their Adamic-Adar index or with three hops their L3
    /// index (Kovács et al. 2019), and the product of the degrees.
    pub fn score_target(&self, target: NodeId) -> [f32; 3] {
        let get_degree = |node| self.graph.neighbors(node).len() as f32;
        let [count, sum] = match self.graph.node_types() {
            None => self.sums[target as usize],
            Some(_) => self.graph.neighbors(target).iter().fold([0.0; 2], |[count, sum], &node| {
                let [paths, weight] = self.sums[node as usize];
                [count + paths, sum + weight / get_degree(node).sqrt()]
            }),
        };
        [count, sum, get_degree(self.source) * get_degree(target)]
    }
}
