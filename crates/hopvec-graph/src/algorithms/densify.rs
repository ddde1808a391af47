//! LINE's densification: adds edges from low-degree nodes to two-hop neighbors (Tang et al. 2015).

use foldhash::{HashMap, HashMapExt};
use hopvec_core::random::Seed;
use hopvec_core::{CooMatrix, NodeId, Progress, Result, SparseMatrix, memory};
use rand::Rng as _;
use rayon::prelude::*;

use super::normalize::compute_row_sums;
use crate::Graph;

/// A node with more than `max(MIN_FANOUT_LIMIT, 2 * top)` arcs is a hub. Only that many of its arcs
/// are expanded, so that the cost is not quadratic in its degree.
const MIN_FANOUT_LIMIT: usize = 256;

type WeightedArc = (NodeId, f64);

/// Each node `i` with fewer than `top` neighbors gains an edge to the `top` other nodes `j` with the
/// highest `sum_k w_ik w_kj / d_k`, which is the edge's weight.
pub fn densify(graph: &Graph, top: usize, progress: &Progress) -> Result<Graph> {
    let arcs = graph.arcs();
    let node_count = graph.node_count();
    let low_degree_nodes: Vec<_> =
        graph.nodes().filter(|&node| (1..top).contains(&arcs.row_range(node).len())).collect();
    memory::check_available(
        96 * (low_degree_nodes.len() * top.min(node_count)) as u64,
        "lower `densify`",
    )?;
    let search = TwoHopSearch::new(arcs, top)?;
    progress.begin("densifying", low_degree_nodes.len() as u64, "nodes");
    let find_new_edges = |&node: &NodeId| {
        let to_edge = move |(other, weight): WeightedArc| match graph.is_directed() {
            true => (node, other, weight),
            false => (node.min(other), node.max(other), weight),
        };
        progress
            .advance(1)
            .map(|()| search.find_top_neighbors(node).into_iter().map(to_edge).collect::<Vec<_>>())
    };
    let mut new_edges =
        low_degree_nodes.par_iter().map(find_new_edges).collect::<Result<Vec<_>>>()?.concat();
    new_edges.par_sort_by_key(|edge| (edge.0, edge.1));
    new_edges.dedup_by_key(|edge| (edge.0, edge.1));

    let mut entries = CooMatrix::default();
    graph.edges().chain(new_edges).for_each(|(a, b, weight)| entries.push(a, b, Some(weight)));
    if !graph.is_directed() {
        entries.mirror(0..entries.len());
    }
    let arcs = SparseMatrix::from_entries(node_count, node_count, entries);
    Ok(graph.with_arcs(arcs, graph.is_directed()))
}

struct TwoHopSearch<'a> {
    arcs: &'a SparseMatrix,
    degrees: Vec<f64>,
    /// The arcs of each hub, in descending order of weight.
    hubs: HashMap<NodeId, Vec<WeightedArc>>,
    fanout_limit: usize,
    top: usize,
}

impl<'a> TwoHopSearch<'a> {
    fn new(arcs: &'a SparseMatrix, top: usize) -> Result<Self> {
        let fanout_limit = MIN_FANOUT_LIMIT.max(2 * top);
        let sort_row = |hub| {
            let mut row: Vec<WeightedArc> = arcs.row(hub).collect();
            row.sort_by(|a, b| b.1.total_cmp(&a.1));
            (hub, row)
        };
        let hubs = (0..arcs.row_count() as NodeId)
            .filter(|&node| arcs.row_range(node).len() > fanout_limit);
        Ok(Self {
            arcs,
            degrees: compute_row_sums(arcs)?,
            hubs: hubs.map(sort_row).collect(),
            fanout_limit,
            top,
        })
    }

    /// Returns the `top` two-hop neighbors of `node` that are not yet adjacent, with their weights.
    fn find_top_neighbors(&self, node: NodeId) -> Vec<WeightedArc> {
        // Break ties randomly per node; otherwise a hub's lowest-ID neighbors would become hubs.
        let tie_break_seed = Seed::new(Some(node.into()));
        let mut sums = HashMap::<NodeId, f64>::new();
        for (intermediate, first_weight) in self.arcs.row(node) {
            let mut accumulate = |(target, second_weight): WeightedArc| {
                *sums.entry(target).or_default() +=
                    first_weight * (second_weight / self.degrees[intermediate as usize]);
            };
            match self.hubs.get(&intermediate) {
                None => self.arcs.row(intermediate).for_each(&mut accumulate),
                Some(row) => self
                    .select_hub_arcs(row, tie_break_seed.rng().next_u32() as usize)
                    .for_each(&mut accumulate),
            }
        }
        let is_new = |&(target, _): &WeightedArc| {
            target != node && self.arcs.find_entry(node, target).is_none()
        };
        let add_tie_breaker = |(target, sum): WeightedArc| {
            (sum, tie_break_seed.child(target.into()).rng().next_u64(), target)
        };
        let mut candidates: Vec<_> = sums.into_iter().filter(is_new).map(add_tie_breaker).collect();
        if candidates.len() > self.top {
            candidates
                .select_nth_unstable_by(self.top, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            candidates.truncate(self.top);
        }
        candidates
            .into_iter()
            .map(|(_, _, target)| (target, self.compute_weight(node, target)))
            .collect()
    }

    /// Returns the `fanout_limit` highest-weight arcs of a hub. Ties at the cutoff are rotated by
    /// `rotation`.
    fn select_hub_arcs(
        &self,
        row: &[WeightedArc],
        rotation: usize,
    ) -> impl Iterator<Item = WeightedArc> {
        let cutoff_weight = row[self.fanout_limit - 1].1;
        let (above_cutoff, rest) = row.split_at(row.partition_point(|arc| arc.1 > cutoff_weight));
        let tied = &rest[..rest.partition_point(|arc| arc.1 == cutoff_weight)];
        let (before, after) = tied.split_at(rotation % tied.len());
        [above_cutoff, after, before].into_iter().flatten().copied().take(self.fanout_limit)
    }

    /// Sums over all two-hop paths from `node` to `target`, including those that the fan-out limit
    /// skipped.
    fn compute_weight(&self, node: NodeId, target: NodeId) -> f64 {
        let compute_path_weight = |(intermediate, first_weight): WeightedArc| {
            let second_weight = self.arcs.value(self.arcs.find_entry(intermediate, target)?);
            Some(first_weight * (second_weight / self.degrees[intermediate as usize]))
        };
        self.arcs.row(node).filter_map(compute_path_weight).sum::<f64>().max(f64::MIN_POSITIVE)
    }
}
