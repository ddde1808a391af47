use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use hopvec_core::{
    Attributes, Error, NameTable, Names, NodeId, Report, Result, SparseMatrix, format_count,
};
use itertools::Itertools;
use rayon::prelude::*;

use crate::{GraphOrigin, NodeTypes};

pub type Pair = (NodeId, NodeId);

/// A directed or undirected graph with named nodes, no parallel edges, and optional positive
/// weights, features and node types.
///
/// Create one with a [`GraphBuilder`](crate::GraphBuilder).
#[derive(Debug, Clone)]
pub struct Graph {
    names: Arc<Names>,
    /// An undirected edge is stored in both directions, a self-loop once.
    arcs: SparseMatrix,
    directed: bool,
    self_loop_count: usize,
    node_types: Option<Arc<NodeTypes>>,
    /// A row for each node.
    features: Option<Arc<Attributes>>,
    origin: Arc<GraphOrigin>,
    /// The cached transpose of `arcs`, for a directed graph.
    reversed: OnceLock<SparseMatrix>,
}

impl Graph {
    pub(crate) fn new(names: impl Into<Arc<Names>>, arcs: SparseMatrix, directed: bool) -> Self {
        let names = names.into();
        let nodes = (0..names.len() as NodeId).into_par_iter().with_min_len(1 << 14);
        let self_loop_count = nodes.filter(|&node| arcs.find_entry(node, node).is_some()).count();
        Self {
            names,
            arcs,
            directed,
            self_loop_count,
            node_types: None,
            features: None,
            origin: Arc::default(),
            reversed: OnceLock::new(),
        }
    }

    /// Reconstructs a graph from the values of [`names`](Self::names), [`arcs`](Self::arcs) and the
    /// other accessors.
    pub fn from_parts(
        names: Arc<Names>,
        arcs: SparseMatrix,
        directed: bool,
        type_names: Option<Vec<String>>,
        features: Option<Attributes>,
    ) -> Result<Self> {
        let shape = (arcs.row_count(), arcs.column_count());
        if shape != (names.len(), names.len()) {
            let nodes = format_count(names.len(), "node");
            return Err(Error::data(format!(
                "the adjacency matrix has shape {shape:?} for {nodes}"
            )));
        }
        if features.as_ref().is_some_and(|features| features.nodes() != &names) {
            return Err(Error::data("the feature rows do not match the graph's nodes"));
        }
        let node_types = type_names.map(|type_names| NodeTypes::new(type_names, &names));
        Ok(Self::new(names, arcs, directed).with_node_types(node_types).with_features(features))
    }

    /// A graph without edges. `features` must have one row per node, in node order.
    pub fn from_nodes(names: Arc<Names>, features: Option<Attributes>) -> Result<Self> {
        let arcs = SparseMatrix::from_rows(names.len(), names.len(), false, |_| []);
        Self::from_parts(names, arcs, false, None, features)
    }

    pub(crate) fn with_node_types(self, node_types: Option<NodeTypes>) -> Self {
        Self { node_types: node_types.map(Arc::new), ..self }
    }

    /// `features` must have one row per node, in node order.
    pub(crate) fn with_features(self, features: Option<Attributes>) -> Self {
        Self { features: features.map(Arc::new), ..self }
    }

    pub fn origin(&self) -> &GraphOrigin {
        &self.origin
    }

    pub fn origin_mut(&mut self) -> &mut GraphOrigin {
        Arc::make_mut(&mut self.origin)
    }

    /// Returns the graph with every arc reversed.
    pub fn reversed(&self) -> Self {
        self.with_arcs(self.incoming().clone(), self.directed)
    }

    /// Adds each of `names` that is not yet a node, without edges. Returns the number added.
    pub fn add_nodes(&mut self, names: &Names) -> Result<usize> {
        let old_count = self.node_count();
        if names.iter().any(|name| self.names.get(name).is_none()) {
            let mut table = NameTable::from(Names::clone(&self.names));
            names.iter().try_for_each(|name| table.intern(name).map(drop))?;
            let count = table.len();
            self.arcs.grow(count, count);
            self.names = Arc::new(table.finish());
            self.reversed = OnceLock::new();
            self.node_types =
                self.node_types().map(|types| types.with_appended_nodes(&self.names).into());
            self.features = self.features().map(|features| features.for_nodes(&self.names).into());
        }
        Ok(self.node_count() - old_count)
    }

    /// Matches labels or features to the nodes, and adds the nodes that occur only in
    /// `attributes`. `content` is `"labels"` or `"features"`.
    pub fn adopt(&mut self, attributes: &Attributes, content: &str) -> Result<Report> {
        let names = self.names.clone();
        let matching = attributes.match_nodes(&names)?;
        let mut report = matching.check(content)?;
        let added_count = self.add_nodes(&matching.ids)?;
        report.add_count(added_count, "node", "added {} to the graph, without edges");
        Ok(report)
    }

    /// Sets the node features, after adding missing nodes with [`adopt`](Self::adopt).
    pub fn set_features(&mut self, features: &Attributes) -> Result<Report> {
        let report = self.adopt(features, "features")?;
        self.features = Some(features.for_nodes(&self.names).into());
        let imputation = features.origin().imputation.as_ref();
        self.origin_mut().fill_values = imputation.map(|imputation| imputation.fill_values.clone());
        Ok(report)
    }

    /// Returns the graph without the feature that `labels` came from. Fails if another feature equals
    /// them.
    pub fn exclude_labels(&self, labels: &Attributes) -> Result<(Cow<'_, Self>, Report)> {
        let (features, report) = self
            .features()
            .map(|features| features.exclude_labels(labels))
            .transpose()?
            .unwrap_or_default();
        let Some(features) = features else { return Ok((Cow::Borrowed(self), report)) };
        let features = Some(features).filter(|features| !features.columns().is_empty());
        Ok((Cow::Owned(self.clone().with_features(features)), report))
    }

    /// One row per node, in node order.
    pub fn features(&self) -> Option<&Attributes> {
        self.features.as_deref()
    }

    pub fn names(&self) -> &Arc<Names> {
        &self.names
    }

    pub fn node_count(&self) -> usize {
        self.names.len()
    }

    pub fn nodes(&self) -> std::ops::Range<NodeId> {
        0..self.node_count() as NodeId
    }

    /// An undirected edge or a self-loop counts once.
    pub fn edge_count(&self) -> usize {
        if self.directed { self.arcs.len() } else { (self.arcs.len() + self.self_loop_count) / 2 }
    }

    pub fn self_loop_count(&self) -> usize {
        self.self_loop_count
    }

    pub fn is_directed(&self) -> bool {
        self.directed
    }

    pub fn is_weighted(&self) -> bool {
        self.arcs.values().is_some()
    }

    /// `None` unless the graph is bipartite, with one type for the sources and one for the targets.
    #[inline]
    pub fn node_types(&self) -> Option<&NodeTypes> {
        self.node_types.as_deref()
    }

    /// Whether the two nodes' types allow an edge between them.
    #[inline]
    pub fn types_allow_edge(&self, a: NodeId, b: NodeId) -> bool {
        self.node_types().is_none_or(|types| types.type_of(a) != types.type_of(b))
    }

    /// The adjacency matrix: row `i` holds the outgoing arcs of node `i`.
    #[inline(always)]
    pub fn arcs(&self) -> &SparseMatrix {
        &self.arcs
    }

    /// The transposed adjacency matrix: row `i` holds the incoming arcs of node `i`. The first call
    /// computes and caches it, and should precede any parallel loop.
    #[inline]
    pub fn incoming(&self) -> &SparseMatrix {
        if !self.directed {
            return &self.arcs;
        }
        self.reversed.get().unwrap_or_else(|| {
            // Transpose outside the lock: a blocked rayon worker may steal a task that calls this
            // method, which would deadlock.
            let reversed = self.arcs.transposed();
            self.reversed.get_or_init(|| reversed)
        })
    }

    /// The out-neighbors of `node`, in ascending order.
    #[inline(always)]
    pub fn neighbors(&self, node: NodeId) -> &[NodeId] {
        self.arcs.row_columns(node)
    }

    /// Each edge once, as source, target and weight.
    pub fn edges(&self) -> impl Iterator<Item = (NodeId, NodeId, f64)> {
        self.arcs.entries().filter(|&(source, target, _)| self.directed || source <= target)
    }

    /// The endpoints of each edge that is not a self-loop.
    pub fn non_loop_edges(&self) -> impl Iterator<Item = Pair> {
        self.edges().filter(|edge| edge.0 != edge.1).map(|edge| (edge.0, edge.1))
    }

    /// Keeps the arcs for which `keep(source, target)` is true. In an undirected graph, `keep` must
    /// be symmetric.
    pub fn filter_arcs(&self, keep: impl Fn(NodeId, NodeId) -> bool + Sync) -> Self {
        let keep = &keep;
        let node_count = self.node_count();
        let row = |source| self.arcs.row(source).filter(move |arc| keep(source, arc.0));
        let arcs = SparseMatrix::from_rows(node_count, node_count, self.is_weighted(), row);
        self.with_arcs(arcs, self.directed)
    }

    /// Returns each node's weighted out-degree divided by the maximum weight, which avoids
    /// overflow.
    pub fn compute_relative_degrees(&self) -> Vec<f64> {
        let max_weight = self.arcs.max_abs_value();
        self.nodes().map(|node| self.arcs.row(node).map(|arc| arc.1 / max_weight).sum()).collect()
    }

    /// Returns 1 for a graph without weights or edges.
    pub fn compute_mean_weight(&self) -> f64 {
        if !self.is_weighted() || self.arcs.is_empty() {
            return 1.0;
        }
        let relative_sum: f64 = self.compute_relative_degrees().iter().sum();
        self.arcs.max_abs_value() * (relative_sum / self.arcs.len() as f64)
    }

    /// Applies `transform`, which must return positive values, to the weights of a weighted graph.
    pub fn map_weights(&self, transform: impl Fn(f64) -> f64 + Sync) -> Cow<'_, Self> {
        if !self.is_weighted() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(
            self.with_arcs(self.arcs.map_values(|_, _, weight| transform(weight)), self.directed),
        )
    }

    /// Returns the undirected graph. The weights of opposite arcs are summed.
    pub fn undirected(&self) -> Cow<'_, Self> {
        if self.directed {
            Cow::Owned(self.with_arcs(symmetrize(&self.arcs, self.incoming()), false))
        } else {
            Cow::Borrowed(self)
        }
    }

    pub(crate) fn with_arcs(&self, arcs: SparseMatrix, directed: bool) -> Self {
        Self {
            node_types: self.node_types.clone(),
            features: self.features.clone(),
            origin: self.origin.clone(),
            ..Self::new(self.names.clone(), arcs, directed)
        }
    }

    /// Returns the subgraph induced by `nodes`, which must be in ascending order.
    pub fn subgraph(&self, nodes: &[NodeId]) -> Self {
        let mut new_ids = vec![None; self.node_count()];
        (0..).zip(nodes).for_each(|(new, &old)| new_ids[old as usize] = Some(new));
        let row = |new: NodeId| {
            self.arcs
                .row(nodes[new as usize])
                .filter_map(|(old, weight)| Some((new_ids[old as usize]?, weight)))
        };
        let graph = self.select_nodes(nodes, row);
        let features = self.features().map(|features| features.for_nodes(&graph.names));
        graph.with_features(features)
    }

    /// Returns the graph in which node `i` is this graph's node `order[i]`. `order` must be a
    /// permutation. Node types are kept and features are dropped. The names may be placeholders.
    pub fn permute_nodes(&self, order: &[NodeId]) -> Self {
        let mut new_ids = vec![0; order.len()];
        (0..).zip(order).for_each(|(new, &old)| new_ids[old as usize] = new);
        let row = |new: NodeId| {
            let arcs = self.arcs.row(order[new as usize]);
            arcs.map(|(old, weight)| (new_ids[old as usize], weight))
                .sorted_unstable_by_key(|arc| arc.0)
        };
        self.select_nodes(order, row)
    }

    /// Returns the graph with the names and types of `nodes`, and the arcs that `row` yields.
    fn select_nodes<R>(&self, nodes: &[NodeId], row: impl Fn(NodeId) -> R + Sync) -> Self
    where
        R: Iterator<Item = (NodeId, f64)>,
    {
        let arcs = SparseMatrix::from_rows(nodes.len(), nodes.len(), self.is_weighted(), row);
        let node_types = self.node_types().map(|types| types.select(nodes));
        let graph = Self::new(self.names.select(nodes), arcs, self.directed);
        Self { origin: self.origin.clone(), ..graph.with_node_types(node_types) }
    }

    /// The nodes without any edge, not even a self-loop.
    pub fn edgeless_nodes(&self) -> Vec<NodeId> {
        self.isolated_nodes().into_iter().filter(|&node| self.neighbors(node).is_empty()).collect()
    }

    /// The nodes with no edge to or from another node. They may have a self-loop.
    pub fn isolated_nodes(&self) -> Vec<NodeId> {
        let has_out_neighbor = |node| self.neighbors(node).iter().any(|&other| other != node);
        let mut is_connected: Vec<bool> = self.nodes().map(has_out_neighbor).collect();
        if self.directed {
            let non_loop_arcs = self.arcs.entries().filter(|(source, target, _)| source != target);
            non_loop_arcs.for_each(|(_, target, _)| is_connected[target as usize] = true);
        }
        self.nodes().filter(|&node| !is_connected[node as usize]).collect()
    }
}

/// Returns `A + A^T` from `A` and its transpose, without doubling the diagonal.
pub(crate) fn symmetrize(arcs: &SparseMatrix, transposed: &SparseMatrix) -> SparseMatrix {
    let row = |node| {
        let mut has_self_loop = false;
        let merged = arcs.merge_rows(transposed, node);
        merged.filter(move |arc| arc.0 != node || !std::mem::replace(&mut has_self_loop, true))
    };
    SparseMatrix::from_rows(arcs.row_count(), arcs.row_count(), arcs.values().is_some(), row)
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
            && self.arcs == other.arcs
            && self.directed == other.directed
            && self.node_types == other.node_types
            && self.features == other.features
    }
}

impl std::fmt::Display for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}, {}, {}, {}",
            format_count(self.node_count(), "node"),
            format_count(self.edge_count(), "edge"),
            if self.directed { "directed" } else { "undirected" },
            if self.is_weighted() { "weighted" } else { "unweighted" },
        )
    }
}
