//! The exact diameter, by bounding eccentricities (Takes and Kosters 2011; Crescenzi et al. 2013;
//! for directed graphs Akiba, Iwata and Kawata 2015).
//!
//! A node is a *candidate* while it could be the source of a shortest path longer than the longest
//! found. A search from `s` prunes each `v` in its strong component for which `d(v, s) + ecc(s)` is
//! at most that length. Real-world graphs need a few searches; a vertex-transitive graph, such as a
//! cycle, needs up to one per node.

mod search;

use hopvec_core::{CooMatrix, Error, NodeId, Progress, Result, SparseMatrix, options};

use super::components::{components, label_strong_components};
use crate::Graph;
use search::{MAX_BATCH_SOURCES, ShortestPathSearch, compute_eccentricities};

/// A strong component of up to this many nodes is first bounded by an internal search from each
/// node.
const MAX_SMALL_COMPONENT_SIZE: usize = 64;

options! {
    /// How distances are measured.
    pub struct DiameterOptions {
        /// Use the weights as edge lengths, instead of counting hops
        weighted: bool,
    }
}

/// The longest shortest path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Diameter {
    pub length: f64,
    pub source: NodeId,
    pub target: NodeId,
    /// If false, some pairs have no path, and `length` is the maximum over the reachable pairs.
    pub all_reachable: bool,
}

pub fn diameter(graph: &Graph, options: &DiameterOptions, progress: &Progress) -> Result<Diameter> {
    if options.weighted && !graph.is_weighted() {
        return Err(Error::option("weighted", "needs weights, but the graph is unweighted"));
    } else if options.weighted && graph.origin().has_summed_weights {
        let problem = "needs the shortest of parallel edges, but their weights were summed; build the graph with `min_repeats=true`";
        return Err(Error::option("weighted", problem));
    }
    let component_ids = if graph.is_directed() {
        label_strong_components(graph.arcs())
    } else {
        components(graph).of_node
    };
    let component_count = component_ids.iter().max().map_or(0, |&last| last as usize + 1);
    let members = SparseMatrix::from_entries(
        component_count,
        graph.node_count(),
        CooMatrix::new(component_ids.clone(), graph.nodes().collect(), Vec::new()),
    );
    let mut bounds = EccentricityBounds {
        graph,
        is_weighted: options.weighted,
        component_ids,
        forward: ShortestPathSearch::new(graph.arcs(), graph.incoming(), options.weighted),
        backward: graph
            .is_directed()
            .then(|| ShortestPathSearch::new(graph.incoming(), graph.arcs(), options.weighted)),
        upper: vec![f64::INFINITY; graph.node_count()],
        longest: Diameter {
            length: 0.0,
            source: 0,
            target: 0,
            all_reachable: component_count == 1,
        },
        progress,
    };
    progress.begin("measuring", graph.node_count() as u64, "nodes");
    if graph.is_directed() {
        // An initial lower bound from the highest-degree node prunes most small components.
        graph
            .nodes()
            .max_by_key(|&node| graph.neighbors(node).len())
            .map(|hub| bounds.compute_eccentricity(hub));
    }
    (0..component_count as u32)
        .try_for_each(|component| bounds.process_component(members.row_columns(component)))?;
    if bounds.longest.length == f64::MAX {
        return Err(Error::data(
            "the length of a shortest path exceeds 1e308; rescale the weights",
        ));
    }
    // An edge of length 0 has the smallest positive weight.
    let length = if bounds.longest.length < 1e-290 && graph.origin().edge_options.min_repeats {
        0.0
    } else {
        bounds.longest.length
    };
    Ok(Diameter { length, ..bounds.longest })
}

struct EccentricityBounds<'a> {
    graph: &'a Graph,
    is_weighted: bool,
    component_ids: Vec<u32>,
    forward: ShortestPathSearch<'a>,
    /// `None` in an undirected graph.
    backward: Option<ShortestPathSearch<'a>>,
    /// An upper bound on each node's eccentricity.
    upper: Vec<f64>,
    longest: Diameter,
    progress: &'a Progress,
}

impl EccentricityBounds<'_> {
    /// Prunes or searches from every node of a strong component. All components reachable from it
    /// must have been processed.
    fn process_component(&mut self, members: &[NodeId]) -> Result<()> {
        if members.len() == 1
            || self.backward.is_some() && members.len() <= MAX_SMALL_COMPONENT_SIZE
        {
            members.iter().for_each(|&node| {
                self.upper[node as usize] = self.compute_exit_bound(node, members)
            });
        }
        let is_too_small = !self.is_weighted
            && self.backward.is_none()
            && (members.len() - 1) as f64 <= self.longest.length;
        if is_too_small
            || members.iter().all(|&node| self.upper[node as usize] <= self.longest.length)
        {
            return self.progress.advance(members.len() as u64);
        }

        let mut candidates = members.to_vec();
        // A lower bound on each member's eccentricity, or infinity after a search from that member.
        let mut lower = vec![0.0_f64; members.len()];
        // The minimum eccentricity found, and the distances from the node that has it.
        let mut center_eccentricity = f64::INFINITY;
        let mut center_distances = Vec::new();
        let mut recently_pruned_count = 0;
        let mut next_central_round = 0;
        let mut central_interval = 2;
        for round in 0.. {
            let old_count = candidates.len();
            if round % 8 == 0
                && round > 0
                && self
                    .should_use_batches(std::mem::take(&mut recently_pruned_count), members.len())
            {
                return self.process_in_batches(candidates, &center_distances);
            }
            let is_central = round == next_central_round;
            let start = if is_central {
                self.select_central_node(members, &lower)
            } else {
                self.select_peripheral_node(&candidates)
            };
            let eccentricity = self.compute_eccentricity(start);
            let component = self.component_ids[start as usize];
            self.backward.as_mut().map(|search| {
                search.run(start, |node| self.component_ids[node as usize] == component)
            });
            let from_start = &self.forward;
            let to_start = self.backward.as_ref().unwrap_or(from_start);
            for (&node, lower) in members.iter().zip(&mut lower) {
                let upper = &mut self.upper[node as usize];
                let distance_to_start = to_start.distance(node);
                *upper = upper.min(distance_to_start + eccentricity);
                *lower = if node == start {
                    f64::INFINITY
                } else {
                    lower.max(distance_to_start).max(eccentricity - from_start.distance(node))
                };
            }
            candidates.retain(|&node| self.upper[node as usize] > self.longest.length);
            if self.backward.is_none() {
                self.prune_by_pivot(&mut candidates, |node| self.forward.distance(node));
                if eccentricity < center_eccentricity && members.len() > self.upper.len() / 64 {
                    center_eccentricity = eccentricity;
                    center_distances =
                        self.graph.nodes().map(|node| self.forward.distance(node)).collect();
                } else if !center_distances.is_empty() {
                    self.prune_by_pivot(&mut candidates, |node| center_distances[node as usize]);
                }
            }
            if is_central {
                // Central nodes prune the most at first; back off exponentially once they stop
                // pruning.
                let is_effective = old_count - candidates.len() > 1 || round == 0;
                central_interval = if is_effective { 2 } else { 3 * central_interval };
                next_central_round += central_interval;
            }
            if round % 8 >= 4 {
                recently_pruned_count += old_count - candidates.len();
            }
            self.progress.advance((old_count - candidates.len()) as u64)?;
            if candidates.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Returns the eccentricity of `start`, and updates `self.longest` if it is a new maximum.
    fn compute_eccentricity(&mut self, start: NodeId) -> f64 {
        let target = self.forward.run(start, |_| true);
        let length = self.forward.distance(target);
        if length > self.longest.length {
            self.longest = Diameter { length, source: start, target, ..self.longest };
            // A longer path to `target` may start in a component that has not been processed yet.
            if let Some(backward) = &mut self.backward {
                let source = backward.run(target, |_| true);
                let length = backward.distance(source).max(length);
                self.longest = Diameter { length, source, ..self.longest };
            }
        }
        length
    }

    /// Bounds the eccentricity of `node` by the upper bounds of the arcs that leave its component,
    /// taking the minimum for each successor component.
    fn compute_exit_bound(&mut self, node: NodeId, members: &[NodeId]) -> f64 {
        let component = self.component_ids[node as usize];
        let farthest =
            self.forward.run(node, |other| self.component_ids[other as usize] == component);
        let mut exit_bounds = Vec::new();
        for &member in members {
            let arcs = self.graph.arcs().row(member);
            let exits = arcs.filter(|arc| self.component_ids[arc.0 as usize] != component);
            exit_bounds.extend(exits.map(|(next, weight)| {
                let to_next =
                    self.forward.distance(member) + if self.is_weighted { weight } else { 1.0 };
                (self.component_ids[next as usize], to_next + self.upper[next as usize])
            }));
        }
        exit_bounds.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        exit_bounds
            .chunk_by(|a, b| a.0 == b.0)
            .map(|bounds| bounds[0].1)
            .fold(self.forward.distance(farthest), f64::max)
    }

    /// In an undirected graph, both endpoints of a longer path are candidates. Prunes each
    /// candidate whose `distance` from a pivot, plus the maximum over the candidates, cannot exceed
    /// `self.longest`.
    fn prune_by_pivot(&self, candidates: &mut Vec<NodeId>, distance: impl Fn(NodeId) -> f64) {
        let farthest = candidates.iter().map(|&node| distance(node)).fold(0.0, f64::max);
        candidates.retain(|&node| distance(node) + farthest > self.longest.length);
    }

    fn select_central_node(&self, members: &[NodeId], lower: &[f64]) -> NodeId {
        let min_bound = lower.iter().copied().fold(f64::INFINITY, f64::min);
        let central = members.iter().zip(lower).filter(|(_, lower)| **lower == min_bound);
        let central = central.map(|(&node, _)| node);
        central.max_by_key(|&node| self.graph.neighbors(node).len()).unwrap_or(members[0])
    }

    fn select_peripheral_node(&self, candidates: &[NodeId]) -> NodeId {
        let priority = |&node: &NodeId| {
            (self.upper[node as usize].to_bits(), usize::MAX - self.graph.neighbors(node).len())
        };
        candidates.iter().copied().max_by_key(priority).unwrap_or_default()
    }

    /// Whether a multi-source search would prune more nodes per unit of cost than the last four
    /// searches.
    fn should_use_batches(&self, recently_pruned_count: usize, member_count: usize) -> bool {
        let level_count = self.longest.length + 1.0;
        !self.is_weighted
            && member_count > self.upper.len() / 8
            && recently_pruned_count as f64 / 4.0 < MAX_BATCH_SOURCES as f64 / level_count
    }

    /// Runs multi-source searches in descending order of `center_distances`, if it is not empty, so
    /// that `prune_by_pivot` can remove the remaining candidates.
    fn process_in_batches(
        &mut self,
        mut candidates: Vec<NodeId>,
        center_distances: &[f64],
    ) -> Result<()> {
        candidates.sort_by_key(|&node| {
            center_distances.get(node as usize).map(|distance| distance.to_bits())
        });
        while !candidates.is_empty() {
            let old_count = candidates.len();
            let starts = candidates.split_off(old_count.saturating_sub(MAX_BATCH_SOURCES));
            let hops = compute_eccentricities(self.graph.incoming(), &starts, self.progress)?;
            for (&start, hops) in starts.iter().zip(hops) {
                self.upper[start as usize] = hops.into();
                if f64::from(hops) > self.longest.length {
                    self.compute_eccentricity(start);
                }
            }
            candidates.retain(|&node| self.upper[node as usize] > self.longest.length);
            if !center_distances.is_empty() {
                self.prune_by_pivot(&mut candidates, |node| center_distances[node as usize]);
            }
            self.progress.advance((old_count - candidates.len()) as u64)?;
        }
        Ok(())
    }
}
