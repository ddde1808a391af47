//! SDNE's input matrix, and its mini-batches.

use hopvec_core::{NodeId, random::Rng};
use hopvec_graph::{Graph, NeighborSampler};
use hopvec_linalg::CsrMatrix;

pub struct Adjacency<'a> {
    graph: &'a Graph,
    sampler: NeighborSampler<'a>,
    /// `X`. In a directed graph, a node's incoming arcs follow
    /// its outgoing ones, so that sinks have distinct rows.
    pub rows: CsrMatrix,
    pub width: usize,
}

impl<'a> Adjacency<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let arcs = graph.arcs();
        let node_count = graph.node_count();
        let build_row = |node| {
            let incoming =
                graph.is_directed().then(|| graph.incoming().row(node)).into_iter().flatten();
            let incoming =
                incoming.map(move |(source, weight)| (source + node_count as u32, weight));
            let entries = arcs.row(node).chain(incoming);
            entries.map(move |(column, weight)| (column, weight as f32))
        };
        let rows = CsrMatrix::from_rows(graph.nodes().map(build_row));
        let width = if graph.is_directed() { 2 * node_count } else { node_count };
        Self { graph, sampler: NeighborSampler::new(arcs), rows, width }
    }

    pub fn node_count(&self) -> usize {
        self.graph.node_count()
    }

    /// An epoch's first-order pairs, with a row for each node.
    ///
    /// Each node samples one arc, which is weighted by the node's weighted out-degree. The pair is stored
    /// at the endpoint with the longer row, so that a hub is not encoded once for each neighbor.
    pub fn sample_pairs(&self, rng: &mut Rng) -> CsrMatrix {
        let out_degree = |node| self.graph.neighbors(node).len();
        let sources: Vec<_> = self.graph.nodes().filter(|&node| out_degree(node) > 0).collect();
        let targets = self.sampler.sample_neighbors(sources.iter().copied(), rng);
        let sort_endpoints = |arc: usize| {
            let mut endpoints = [sources[arc], targets[arc]];
            endpoints.sort_by_key(|&node| self.rows.row_range(node as usize).len());
            endpoints
        };
        let weighted_degree = |node| {
            self.rows.row(node as usize).take(out_degree(node)).map(|(_, weight)| weight).sum()
        };
        let owners =
            (0..sources.len()).map(|arc| [(sort_endpoints(arc)[1], weighted_degree(sources[arc]))]);
        // Transposing groups the arcs by owner, with arc indices as columns.
        let mut pairs = CsrMatrix::from_rows(owners).transposed(self.node_count(), |owner| owner);
        pairs.columns.iter_mut().for_each(|column| *column = sort_endpoints(*column as usize)[0]);
        pairs
    }

    /// The L2-normalized rows of `X + I` for `nodes`. The self-loop makes the rows of neighbors similar,
    /// and the normalization keeps hubs from saturating the activations.
    pub fn build_inputs(&self, nodes: impl Iterator<Item = NodeId>) -> CsrMatrix {
        CsrMatrix::from_rows(nodes.map(|node| {
            let others =
                move || self.rows.row(node as usize).filter(move |&(column, _)| column != node);
            let norm = others().fold(1.0, |sum, (_, value)| sum + value * value).sqrt();
            others().chain([(node, 1.0)]).map(move |(column, value)| (column, value / norm))
        }))
    }

    /// The columns of `nodes`: one each, or two in a directed graph.
    pub fn node_columns(&self, nodes: &[NodeId]) -> impl Iterator<Item = u32> {
        let offsets = (0..self.width as u32).step_by(self.node_count());
        offsets.flat_map(move |offset| nodes.iter().map(move |node| node + offset))
    }
}

/// A term of the first-order loss.
pub struct Pair {
    /// An index into [`Batch::nodes`].
    pub index: usize,
    pub neighbor: NodeId,
    pub weight: f32,
}

pub struct Batch<'a> {
    pub nodes: &'a [NodeId],
    pub pairs: Vec<Pair>,
    /// The loss includes the zeros in every `column_stride`-th column from `first_column` on, with the
    /// weight `column_stride`.
    pub column_stride: usize,
    pub first_column: usize,
}

impl<'a> Batch<'a> {
    /// `pairs` is from [`Adjacency::sample_pairs`].
    pub fn new(
        nodes: &'a [NodeId],
        pairs: &CsrMatrix,
        column_stride: usize,
        first_column: usize,
    ) -> Self {
        let pairs = nodes.iter().enumerate().flat_map(|(index, &node)| {
            pairs.row(node as usize).map(move |(neighbor, weight)| Pair { index, neighbor, weight })
        });
        Self { nodes, pairs: pairs.collect(), column_stride, first_column }
    }
}

/// Assigns consecutive indices to the columns that a step uses, in order of first occurrence.
pub struct ActiveColumns {
    /// `u32::MAX` for an inactive column.
    indices: Vec<u32>,
    pub columns: Vec<u32>,
}

impl ActiveColumns {
    pub fn new(width: usize) -> Self {
        Self { indices: vec![u32::MAX; width], columns: Vec::new() }
    }

    pub fn reset(&mut self, columns: impl Iterator<Item = u32>) {
        self.columns.drain(..).for_each(|column| self.indices[column as usize] = u32::MAX);
        for column in columns {
            if self.indices[column as usize] == u32::MAX {
                self.indices[column as usize] = self.columns.len() as u32;
                self.columns.push(column);
            }
        }
    }

    pub fn get_index(&self, column: u32) -> u32 {
        self.indices[column as usize]
    }

    /// The transpose of `matrix`, with a row for each active column.
    pub fn transpose(&self, matrix: &CsrMatrix) -> CsrMatrix {
        matrix.transposed(self.columns.len(), |column| self.get_index(column))
    }
}
