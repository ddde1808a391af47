//! Connected, weak and strong components, in linear time and without recursion.

use std::cmp::Reverse;

use hopvec_core::{NodeId, SparseMatrix};

use super::union_find::UnionFind;
use crate::Graph;

/// A partition of the nodes. Components are numbered by descending size, then by lowest node ID.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Components {
    /// The component of each node.
    pub of_node: Vec<u32>,
    pub sizes: Vec<u32>,
}

impl Components {
    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    pub fn members(&self, component: u32) -> Vec<NodeId> {
        let labeled_nodes = (0..).zip(&self.of_node);
        labeled_nodes.filter(|&(_, &label)| label == component).map(|(node, _)| node).collect()
    }

    /// Renumbers `labels`, each of which must be less than the node count, by descending size.
    fn from_labels(mut labels: Vec<u32>) -> Self {
        let mut sizes = vec![0; labels.len()];
        let mut distinct = Vec::new();
        for run in labels.chunk_by(u32::eq) {
            let size = &mut sizes[run[0] as usize];
            if *size == 0 {
                distinct.push(run[0]);
            }
            *size += run.len() as u32;
        }
        // Singletons are often the majority, and need no sorting.
        let (mut order, singletons): (Vec<_>, Vec<_>) =
            distinct.iter().partition(|&&label| sizes[label as usize] > 1);
        order.sort_by_key(|&label: &u32| Reverse(sizes[label as usize]));
        order.extend(singletons);
        let mut ranks = sizes;
        let sizes = (0..)
            .zip(order)
            .map(|(rank, label)| std::mem::replace(&mut ranks[label as usize], rank))
            .collect();
        labels.iter_mut().for_each(|label| *label = ranks[*label as usize]);
        Self { of_node: labels, sizes }
    }
}

/// Returns the connected components, or the weakly connected components of a directed graph.
///
/// Uses union-find with neighbor sampling (Afforest; Sutton, Ben-Nun and Barak 2018): two arcs per
/// node connect most of a giant component, whose remaining arcs are then skipped.
pub fn components(graph: &Graph) -> Components {
    const SAMPLED_ARC_COUNT: usize = 2;
    let mut sets = UnionFind::new(graph.node_count());
    if !graph.is_directed() && graph.edge_count() < SAMPLED_ARC_COUNT * graph.node_count() {
        // Sampling saves no work in a graph this sparse.
        union_all_edges(graph, &mut sets);
        return Components::from_labels(sets.into_roots());
    }
    for node in graph.nodes() {
        let sampled = graph.neighbors(node).iter().take(SAMPLED_ARC_COUNT);
        sampled.for_each(|&neighbor| _ = sets.union(node, neighbor));
    }
    sets.compress_paths();
    let mut sample: Vec<_> =
        sets.parents().iter().copied().step_by(graph.node_count() / 64 + 1).collect();
    sample.sort_unstable();
    let giant_root = sample.chunk_by(u32::eq).max_by_key(|run| run.len()).map(|run| run[0]);
    for node in graph.nodes() {
        // An undirected edge that leaves the giant is also seen from its other end.
        if graph.is_directed() || Some(sets.parents()[node as usize]) != giant_root {
            let remaining = graph.neighbors(node).iter().skip(SAMPLED_ARC_COUNT);
            remaining.for_each(|&neighbor| _ = sets.union(node, neighbor));
        }
    }
    Components::from_labels(sets.into_roots())
}

/// Merges the endpoints of each edge of an undirected graph, once per edge.
fn union_all_edges(graph: &Graph, sets: &mut UnionFind) {
    const NODES_PER_CHUNK: NodeId = 1024;
    let offsets = graph.arcs().offsets();
    for start in graph.nodes().step_by(NODES_PER_CHUNK as usize) {
        let end = graph.nodes().end.min(start.saturating_add(NODES_PER_CHUNK));
        // Filter without a branch, which would be mispredicted for half of the arcs.
        let mut edges = vec![(0, 0); offsets[end as usize] - offsets[start as usize] + 1];
        let mut edge_count = 0;
        for node in start..end {
            for &neighbor in graph.neighbors(node) {
                edges[edge_count] = (node, neighbor);
                edge_count += usize::from(neighbor < node);
            }
        }
        edges[..edge_count].iter().for_each(|&(node, neighbor)| _ = sets.union(node, neighbor));
    }
}

/// Returns the strongly connected components.
pub fn strong_components(graph: &Graph) -> Components {
    if graph.is_directed() {
        Components::from_labels(label_strong_components(graph.arcs()))
    } else {
        components(graph)
    }
}

/// Labels the strongly connected components from 0 in reverse topological order: no arc leads to a
/// higher label.
///
/// Tarjan's algorithm with one array (Pearce 2016). `indices` holds a node's 1-based stack index
/// while it is on the stack, and then its component, counted down from `u32::MAX` so that it cannot
/// reduce a low-link.
pub(super) fn label_strong_components(arcs: &SparseMatrix) -> Vec<u32> {
    const UNVISITED: u32 = 0;
    let mut next_component = u32::MAX;
    let mut indices = vec![UNVISITED; arcs.row_count()];
    for (index, [start, end]) in indices.iter_mut().zip(arcs.offsets().array_windows()) {
        let is_sink = u32::from(start == end);
        *index = is_sink * next_component;
        next_component -= is_sink;
    }
    // Each frame holds a node's stack index, low-link and unvisited arcs.
    let mut frames = Vec::new();
    let mut stack = Vec::new();
    for root in 0..arcs.row_count() as NodeId {
        if indices[root as usize] != UNVISITED {
            continue;
        }
        let (mut stack_index, mut low_link) = (1, 1);
        let mut unvisited_arcs = arcs.row_columns(root).iter();
        indices[root as usize] = stack_index;
        stack.push(root);
        loop {
            if let Some(&next) = unvisited_arcs.next() {
                if indices[next as usize] != UNVISITED {
                    low_link = low_link.min(indices[next as usize]);
                    continue;
                }
                frames.push((stack_index, low_link, unvisited_arcs));
                stack.push(next);
                stack_index = stack.len() as u32;
                unvisited_arcs = arcs.row_columns(next).iter();
                (low_link, indices[next as usize]) = (stack_index, stack_index);
                continue;
            }
            if low_link == stack_index {
                stack
                    .drain(stack_index as usize - 1..)
                    .for_each(|member| indices[member as usize] = next_component);
                next_component -= 1;
            }
            let Some(parent) = frames.pop() else { break };
            let child_low_link = low_link;
            (stack_index, low_link, unvisited_arcs) = parent;
            low_link = low_link.min(child_low_link);
        }
    }
    indices.iter_mut().for_each(|index| *index = u32::MAX - *index);
    indices
}
