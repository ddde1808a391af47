//! The difference between a model's graph and an edited one.

use std::borrow::Cow;

use hopvec_core::{Matrix, NodeId, random::Seed};
use hopvec_graph::{EditedGraph, Graph};
use hopvec_linalg::{AlignedMatrix, elementwise::add_scaled};
use rand::RngExt;

const FINE_TUNE_LEARNING_RATE_FACTOR: f64 = 0.1;

pub struct GraphDelta<'a> {
    pub(crate) old_graph: &'a Graph,
    edited: &'a EditedGraph,
    undirected: Cow<'a, Graph>,
    pub(crate) fine_tune_epochs: usize,
}

impl<'a> GraphDelta<'a> {
    pub fn new(old_graph: &'a Graph, edited: &'a EditedGraph, fine_tune_epochs: usize) -> Self {
        Self { old_graph, edited, undirected: edited.graph.undirected(), fine_tune_epochs }
    }

    /// The epoch count and learning rate that fine-tune a network trained at `learning_rate`.
    pub(crate) fn get_fine_tune_schedule(&self, learning_rate: f64) -> (usize, f64) {
        (self.fine_tune_epochs, learning_rate * FINE_TUNE_LEARNING_RATE_FACTOR)
    }

    /// Each node, with the fraction of its edges and features that changed.
    pub(crate) fn changed_fractions(&self) -> impl Iterator<Item = (NodeId, f64)> {
        (0..).zip(self.edited.changed_fractions.iter().copied())
    }

    /// `None` if the node was removed.
    pub(crate) fn find_new_id(&self, old_id: NodeId) -> Option<NodeId> {
        self.edited.old_ids.binary_search(&old_id).ok().map(|index| index as NodeId)
    }

    /// Like [`Self::remap_rows`], for the rows from `first_row` on. The earlier ones are kept.
    pub(crate) fn remap_last_rows(&self, old: &Matrix, first_row: usize) -> AlignedMatrix {
        let width = old.column_count();
        let last_rows = old.values().get(first_row * width..).unwrap_or_default();
        let remapped = self.remap_rows(&Matrix::new(width, last_rows.into()));
        AlignedMatrix::from_fn(
            first_row.min(old.row_count()) + remapped.row_count(),
            width,
            |index, row| {
                row.copy_from_slice(match index.checked_sub(first_row as u32) {
                    Some(node) => &remapped.row(node)[..width],
                    None => old.row(index),
                })
            },
        )
    }

    /// Maps one or more stacked blocks with a row for each old node to the new nodes.
    ///
    /// An added node gets the weighted mean of its neighbors' rows, in breadth-first order from the
    /// old nodes. An unreachable one gets a small random row, or zeros if it has no edges.
    pub(crate) fn remap_rows(&self, old: &Matrix) -> AlignedMatrix {
        let EditedGraph { old_ids, old_node_count, .. } = self.edited;
        let graph = &*self.undirected;
        let node_count = graph.node_count();
        let block_count = old.row_count() / old_node_count;
        let bound = 0.3 / (old.column_count() as f32).sqrt();
        let fill_row = |index: u32, row: &mut [f32]| match old_ids.get(index as usize % node_count)
        {
            Some(old_id) => {
                let block_start = index as usize / node_count * old_node_count;
                row.copy_from_slice(old.row(block_start as u32 + old_id));
            }
            None if graph.neighbors(index % node_count as u32).is_empty() => {}
            None => {
                let mut rng = Seed::new(Some(index.into())).rng();
                row.fill_with(|| rng.random_range(-bound..bound));
            }
        };
        let mut rows =
            AlignedMatrix::from_fn(block_count * node_count, old.column_count(), fill_row);
        let mut is_set = Vec::from_iter((0..node_count).map(|node| node < old_ids.len()));
        let mut frontier = Vec::from_iter(old_ids.len() as NodeId..node_count as NodeId);
        while !frontier.is_empty() {
            let has_row = |&node: &NodeId| is_set[node as usize];
            frontier.retain(|node| !has_row(node) && graph.neighbors(*node).iter().any(has_row));
            for (&node, block) in itertools::iproduct!(&frontier, 0..block_count) {
                let block_start = (block * node_count) as u32;
                let arcs = graph.arcs().row(node).filter(|(neighbor, _)| has_row(neighbor));
                let total: f64 = arcs.clone().map(|(_, weight)| weight).sum();
                let mut mean = vec![0.0; rows.stride()];
                for (neighbor, weight) in arcs {
                    add_scaled(
                        &mut mean,
                        (weight / total) as f32,
                        rows.row(block_start + neighbor),
                    );
                }
                rows.row_mut(block_start + node).copy_from_slice(&mean);
            }
            frontier.iter().for_each(|&node| is_set[node as usize] = true);
            frontier = frontier.iter().flat_map(|&node| graph.neighbors(node)).copied().collect();
            frontier.sort_unstable();
            frontier.dedup();
        }
        rows
    }
}
