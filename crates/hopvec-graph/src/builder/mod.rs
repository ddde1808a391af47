//! Graph construction: resolves duplicate edges, weights and direction for every input format.

mod batch;
mod matrix;
mod options;
mod sides;

use hopvec_core::{
    CooMatrix, Error, NameTable, Names, NodeId, Report, Result, SparseMatrix, memory,
};
use itertools::Itertools;
use rayon::prelude::*;

use crate::{Graph, NodeTypes, TypeId, graph::symmetrize};
pub use batch::EdgeBatch;
pub use matrix::MatrixNames;
pub use options::{Direction, EdgeOptions};

/// Collects nodes and edges.
///
/// ```
/// use hopvec_graph::{EdgeOptions, GraphBuilder};
///
/// let mut builder = GraphBuilder::new(&EdgeOptions::default())?;
/// builder.edge("a", "b", Some(3.0))?;
/// builder.node("c")?;
/// let (graph, _report) = builder.finish()?;
/// assert_eq!(graph.to_string(), "3 nodes, 1 edge, undirected, weighted");
/// # Ok::<(), hopvec_core::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct GraphBuilder {
    options: EdgeOptions,
    direction: Direction,
    /// For each change of direction: the length of `entries` at the change, and the previous
    /// direction.
    direction_changes: Vec<(usize, Direction)>,
    /// The source and target types of a bipartite graph. Nodes are assigned to them in `finish`.
    node_types: Option<NodeTypes>,
    /// The types that the input declares for names that already have prefixes.
    type_prefixes: Option<[String; 2]>,
    sides: Option<sides::Sides>,
    names: NameTable,
    entries: CooMatrix,
    /// Edges supplied in CSR format, which skip sorting unless more edges are added.
    csr: Option<SparseMatrix>,
    min_node_count: usize,
    weighted_count: usize,
    unweighted_count: usize,
    zero_weight_count: usize,
    below_min_weight_count: usize,
}

impl GraphBuilder {
    pub fn new(options: &EdgeOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { options: options.clone(), ..Self::default() })
    }

    pub fn options(&self) -> &EdgeOptions {
        &self.options
    }

    pub fn node_count(&self) -> usize {
        self.names.len()
    }

    /// Sets the direction of the edges that follow.
    #[inline]
    pub fn declare_direction(&mut self, direction: Direction) {
        if self.csr.is_some() {
            self.convert_csr_to_entries();
        }
        if direction != self.direction && !self.entries.is_empty() {
            self.direction_changes.push((self.entries.len(), self.direction));
        }
        self.direction = direction;
    }

    /// Makes the graph bipartite, with these names for the source and target types.
    /// [`edge`](Self::edge) then stores each node as `type:name`.
    pub fn set_node_types(&mut self, type_names: [String; 2]) {
        self.node_types = Some(NodeTypes::new(type_names.into(), &Names::default()));
    }

    /// Sets the names of node IDs 0, 1, 2 and so on, replacing any existing names.
    pub fn set_names(&mut self, names: Names) {
        self.names = names.into();
    }

    /// Returns the ID of the node `name`, adding it if it is new.
    #[inline]
    pub fn node(&mut self, name: &str) -> Result<NodeId> {
        self.names.intern(name)
    }

    #[inline]
    pub fn edge(&mut self, source: &str, target: &str, weight: Option<f64>) -> Result<()> {
        let source = self.intern_endpoint(NodeTypes::SOURCE, source)?;
        let target = self.intern_endpoint(NodeTypes::TARGET, target)?;
        self.add_edge_by_id(source, target, weight)
    }

    /// `type_id` applies only in a bipartite graph.
    #[inline]
    fn intern_endpoint(&mut self, type_id: TypeId, name: &str) -> Result<NodeId> {
        match &self.node_types {
            Some(types) => self.names.intern(&types.format_name(type_id, name)),
            None => self.names.intern(name),
        }
    }

    /// Adds an edge by node IDs. The names may be set later.
    #[inline(always)]
    pub fn add_edge_by_id(
        &mut self,
        source: NodeId,
        target: NodeId,
        weight: Option<f64>,
    ) -> Result<()> {
        if self.csr.is_some() {
            self.convert_csr_to_entries();
        }
        self.min_node_count = self.min_node_count.max(source.max(target) as usize + 1);
        if (self.entries.len() + 1).is_power_of_two() {
            let bytes_per_edge = if self.entries.has_values() { 64 } else { 24 };
            let bytes = self.entries.len() as u64 * bytes_per_edge;
            memory::check_available(bytes, "use a subset of the edges")?;
        }
        let Some(weight) = weight else {
            self.unweighted_count += 1;
            self.entries.push(source, target, None);
            return Ok(());
        };
        self.weighted_count += 1;
        self.options.check_weight(weight)?;
        if self.options.is_below_min_weight(weight) {
            self.below_min_weight_count += 1;
        } else if self.options.unweighted {
            self.entries.push(source, target, None);
        } else if weight == 0.0 && self.options.min_repeats {
            // The weight is a length, and weights must be positive.
            self.entries.push(source, target, Some(f64::MIN_POSITIVE));
        } else if weight == 0.0 {
            self.zero_weight_count += 1;
        } else {
            self.entries.push(source, target, Some(weight));
        }
        Ok(())
    }

    /// Stores a square `matrix` without sorting, if that is equivalent to adding each entry as an
    /// edge. Returns whether it did.
    fn try_set_csr(&mut self, matrix: &SparseMatrix, is_weighted: bool) -> bool {
        let options = &self.options;
        let is_valid_weight = |&weight: &f64| weight > 0.0 && weight.is_finite();
        let needs_no_filtering = options.min_weight.is_none()
            && !options.count_repeats
            && !options.min_repeats
            && matrix.values().is_none_or(|weights| weights.iter().all(is_valid_weight));
        if !needs_no_filtering || self.csr.is_some() || !self.entries.is_empty() {
            return false;
        }
        let has_weights = is_weighted && !options.unweighted;
        self.min_node_count = self.min_node_count.max(matrix.row_count());
        self.csr = Some(if has_weights { matrix.clone() } else { matrix.pattern() });
        true
    }

    /// Moves the CSR edges into `entries`. Required before adding an edge or changing direction.
    #[cold]
    fn convert_csr_to_entries(&mut self) {
        let Some(csr) = self.csr.take() else { return };
        for (source, target, weight) in csr.entries() {
            self.entries.push(source, target, csr.values().map(|_| weight));
        }
        self.unweighted_count += csr.values().map_or(csr.len(), |_| 0);
    }

    pub fn finish(mut self) -> Result<(Graph, Report)> {
        if self.min_node_count > self.names.len() {
            let (index, count) = (self.min_node_count - 1, self.names.len());
            let problem = format!("node index {index} is out of range for {count} nodes");
            return Err(Error::data(problem));
        }
        let mut report = self.build_weight_report()?;
        self.resolve_mixed_directions(&mut report);
        let Self {
            options, direction, node_types, type_prefixes, names, mut entries, mut csr, ..
        } = self;
        let names = names.finish();
        let entry_count = csr.as_ref().map_or(entries.len(), SparseMatrix::len);
        if names.is_empty() {
            return Err(Error::data("there are no nodes or edges"));
        }
        if options.count_repeats {
            entries.count_repeats();
        }
        if options.min_repeats && entries.has_values() {
            let is_undirected = direction == Direction::Undirected
                || direction == Direction::Unspecified && !options.directed;
            entries.keep_minimums(is_undirected || options.undirected);
        }
        if let Some(csr) = &mut csr {
            csr.grow(names.len(), names.len());
        }
        let forward =
            csr.unwrap_or_else(|| SparseMatrix::from_entries(names.len(), names.len(), entries));
        let arc_count = forward.len();
        let OrientedArcs { arcs, directed, is_mirrored } =
            orient_arcs(forward, direction, &options);
        if arcs.values().is_some_and(|weights| weights.contains(&f64::INFINITY)) {
            return Err(Error::data(
                "the summed weight of a repeated edge exceeds 1e308; rescale the weights",
            ));
        }

        let node_types = node_types.map(|types| types.with_appended_nodes(&names));
        let declared_types =
            type_prefixes.map(|prefixes| NodeTypes::new(prefixes.into(), &names)).filter(|types| {
                names.iter().all(|name| types.parse_name(name).is_some())
                    && arcs
                        .entries()
                        .all(|(source, target, _)| types.type_of(source) != types.type_of(target))
            });
        let node_types = node_types.or(declared_types);
        if let Some(types) = &node_types {
            let mut prefixes =
                types.names().iter().map(|name| format!("{:?}", NodeTypes::format_prefix(name)));
            report.add_line(format!("bipartite: names begin with {}", prefixes.join(" or ")));
        }
        let mut graph = Graph::new(names, arcs, directed).with_node_types(node_types);
        let mirrored_count = if is_mirrored && !options.min_repeats {
            arc_count.saturating_sub(graph.edge_count())
        } else {
            0
        };
        if direction != Direction::Matrix {
            report.add_count(
                mirrored_count,
                "edge",
                "found {} in both directions, and counted each once",
            );
        }
        let duplicate_count = entry_count.saturating_sub(graph.edge_count() + mirrored_count);
        let template = match (graph.is_weighted(), options.min_repeats) {
            (true, true) => "merged {}, keeping the smallest weight",
            (true, false) => "merged {}, summing weights",
            (false, _) => "merged {}",
        };
        report.add_count(duplicate_count, "repeated edge", template);
        graph.origin_mut().has_summed_weights = graph.is_weighted()
            && duplicate_count > 0
            && !options.min_repeats
            && !options.count_repeats;
        graph.origin_mut().edge_options = options;
        report.add_count(graph.self_loop_count(), "self-loop", "kept {}");
        let isolated_count = graph.isolated_nodes().len();
        report.add_count(isolated_count, "node", "kept {} with no edge to another node");
        Ok((graph, report))
    }

    /// If the input mixes directed and undirected edges, converts each undirected edge to two arcs.
    fn resolve_mixed_directions(&mut self, report: &mut Report) {
        if self.direction_changes.is_empty() || self.options.undirected {
            return;
        }
        self.direction_changes.push((self.entries.len(), self.direction));
        let mut start = 0;
        for &(end, direction) in &self.direction_changes {
            if direction != Direction::Directed {
                self.entries.mirror(start..end);
            }
            start = end;
        }
        report.add_count(
            self.entries.len() - start,
            "undirected edge",
            "converted {} to two arcs each, as other edges are directed",
        );
        self.direction = Direction::Directed;
    }

    fn build_weight_report(&self) -> Result<Report> {
        let mut report = Report::default();
        if self.options.min_weight.is_some() && self.weighted_count == 0 {
            return Err(Error::option("min_weight", "needs weights, but the edges are unweighted"));
        }
        if self.entries.has_values() {
            report.add_count(self.unweighted_count, "edge", "used weight 1 for {} without one");
        }
        report.add_count(self.zero_weight_count, "edge", "dropped {} of weight 0");
        report.add_count(self.below_min_weight_count, "edge", "dropped {} below `min_weight`");
        Ok(report)
    }
}

struct OrientedArcs {
    arcs: SparseMatrix,
    directed: bool,
    /// Whether an edge that was listed in both directions counts once.
    is_mirrored: bool,
}

/// Resolves the graph's direction from the input's `direction`, `options` and the symmetry of
/// `forward`, and symmetrizes the arcs if required.
fn orient_arcs(forward: SparseMatrix, direction: Direction, options: &EdgeOptions) -> OrientedArcs {
    let keep_directed = |arcs| OrientedArcs { arcs, directed: true, is_mirrored: false };
    match direction {
        Direction::Directed if !options.undirected => return keep_directed(forward),
        Direction::Unspecified | Direction::Matrix if options.directed => {
            return keep_directed(forward);
        }
        _ => {}
    }
    let backward = forward.transposed();
    let is_matrix = direction == Direction::Matrix;
    match forward == backward {
        true if is_matrix || !options.count_repeats => {
            OrientedArcs { arcs: forward, directed: options.directed, is_mirrored: true }
        }
        false if is_matrix && !options.undirected => keep_directed(forward),
        false
            if direction == Direction::Unspecified
                && !options.count_repeats
                && has_mirrored_weights(&forward, &backward) =>
        {
            let size = forward.row_count();
            let row = |node| {
                forward
                    .row(node)
                    .merge_by(backward.row(node), |a, b| a.0 <= b.0)
                    .dedup_by(|a, b| a.0 == b.0)
            };
            OrientedArcs {
                arcs: SparseMatrix::from_rows(size, size, true, row),
                directed: false,
                is_mirrored: true,
            }
        }
        _ => OrientedArcs {
            arcs: symmetrize(&forward, &backward),
            directed: options.directed,
            is_mirrored: false,
        },
    }
}

/// Returns whether the edges that are listed in both directions repeat one weight, and are not two
/// flows. Counts of 1 are equal by chance, so they must be most of the arcs.
fn has_mirrored_weights(forward: &SparseMatrix, backward: &SparseMatrix) -> bool {
    let count_in_row = |node: NodeId| {
        let arcs = forward.row(node).merge_join_by(backward.row(node), |a, b| a.0.cmp(&b.0));
        let mut pairs = arcs.filter_map(|arcs| arcs.both()).filter(|(arc, _)| arc.0 != node);
        pairs.try_fold((0, false), |(count, has_other), (arc, reverse)| {
            (arc.1 == reverse.1).then_some((count + 1, has_other || arc.1 != 1.0))
        })
    };
    let nodes = (0..forward.row_count() as NodeId).into_par_iter().with_min_len(1 << 10);
    let count_mirrored =
        || nodes.map(count_in_row).try_reduce(|| (0, false), |a, b| Some((a.0 + b.0, a.1 || b.1)));
    forward.values().is_some()
        && count_mirrored()
            .is_some_and(|(count, has_other_weight)| has_other_weight || 2 * count > forward.len())
}
