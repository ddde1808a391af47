//! Iterates over a graph's edges in chunks, for the writers of all formats.

use hopvec_core::{NodeId, Progress, Result};
use hopvec_graph::Graph;

use crate::Output;

const EDGES_PER_CHUNK: usize = 1 << 20;

/// Formats each edge with `format_edge`, in parallel, and writes the results in order.
pub fn write_edges(
    output: &mut Output,
    graph: &Graph,
    progress: &Progress,
    format_edge: impl Fn(NodeId, NodeId, f64, &mut Vec<u8>) + Sync,
) -> Result<()> {
    for (sources, targets, weights) in iter_edge_chunks(graph) {
        output.write_rows(sources.len(), 3, progress, |index, buffer| {
            format_edge(
                sources[index],
                targets[index],
                weights.get(index).copied().unwrap_or(1.0),
                buffer,
            )
        })?;
    }
    Ok(())
}

/// Returns the sources, targets and weights of the edges, in chunks of whole rows. An unweighted
/// graph has empty weights.
pub fn iter_edge_chunks(
    graph: &Graph,
) -> impl Iterator<Item = (Vec<NodeId>, Vec<NodeId>, Vec<f64>)> {
    let arcs = graph.arcs();
    let mut nodes = graph.nodes();
    std::iter::from_fn(move || {
        let (mut sources, mut targets, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        while targets.len() < EDGES_PER_CHUNK
            && let Some(node) = nodes.next()
        {
            let mut range = arcs.row_range(node);
            if !graph.is_directed() {
                range.start += arcs.row_columns(node).partition_point(|&neighbor| neighbor < node);
            }
            targets.extend(&arcs.columns()[range.clone()]);
            weights.extend(arcs.values().map_or(&[][..], |values| &values[range]));
            sources.resize(targets.len(), node);
        }
        (!targets.is_empty()).then_some((sources, targets, weights))
    })
}
