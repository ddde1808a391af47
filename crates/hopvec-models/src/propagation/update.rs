//! Fold-in for propagated vectors. They are smooth, so a node's vector is close to the mean of its
//! neighbors', and only the nodes near a change need to move.

use hopvec_core::{Matrix, NodeId, Progress, Result, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::elementwise::{add_scaled, scale_slice};
use hopvec_linalg::{AlignedMatrix, dense::normalize_l2, vectorized};
use rayon::prelude::*;

use super::{SELF_WEIGHT, WEIGHT_EXPONENT, fill_random};
use crate::delta::GraphDelta;

/// Several sweeps let adjacent new nodes agree.
const SWEEP_COUNT: usize = 4;
/// A change spreads this many hops, to the nodes that it reaches with at least `MIN_SPREAD_FRACTION`.
const HOP_COUNT: usize = 2;
const MIN_SPREAD_FRACTION: f32 = 0.05;
/// A node among new nodes gets a random part, or a new subgraph would copy the node that it joins.
const NOISE_WEIGHT: f32 = 0.2;

/// Moves each changed node's row toward its neighbors', by the root of its changed fraction.
/// `graph` is undirected, and the nonzero rows have the length `norm`.
pub fn update_rows(
    old: &Matrix,
    norm: f32,
    graph: &Graph,
    delta: &GraphDelta,
    progress: &Progress,
) -> Result<AlignedMatrix> {
    let mut rows = delta.remap_rows(old);
    let width = rows.column_count();
    let mut changed = Vec::new();
    let fractions = spread_changes(graph, delta);
    for node in graph.nodes().filter(|&node| fractions[node as usize] > 0.0) {
        let fraction = fractions[node as usize].sqrt();
        let mut noise = vec![0.0; width];
        fill_random(&mut noise, Seed::new(Some(0)).named(&graph.names()[node]));
        normalize_l2(&mut noise);
        let neighbors = graph.neighbors(node);
        let new_count = neighbors.iter().filter(|&&other| fractions[other as usize] == 1.0).count();
        let mut fixed_part = vec![0.0; width];
        add_scaled(&mut fixed_part, 1.0 - fraction, rows.row(node));
        add_scaled(
            &mut fixed_part,
            NOISE_WEIGHT * norm * new_count as f32 / neighbors.len().max(1) as f32 * fraction,
            &noise,
        );
        changed.push((node, fraction, fixed_part));
    }
    progress.begin("updating", (SWEEP_COUNT * changed.len()) as u64, "nodes");
    for _ in 0..SWEEP_COUNT {
        let compute_row = |(node, fraction, fixed_part): &(NodeId, f32, Vec<f32>)| {
            let mut row = vectorized!(average_neighbors(graph, &rows, *node));
            scale_slice(&mut row, fraction * norm);
            add_scaled(&mut row, fraction * SELF_WEIGHT, rows.row(*node));
            add_scaled(&mut row, 1.0, fixed_part);
            normalize_l2(&mut row);
            scale_slice(&mut row, norm);
            progress.advance(1).map(|()| row)
        };
        let new_rows: Vec<_> = changed.par_iter().map(compute_row).collect::<Result<_>>()?;
        for ((node, ..), row) in changed.iter().zip(new_rows) {
            rows.row_mut(*node)[..width].copy_from_slice(&row);
        }
    }
    Ok(rows)
}

/// Returns the fraction of each node's edges that changed, or the mean over its neighbors if that is more.
fn spread_changes(graph: &Graph, delta: &GraphDelta) -> Vec<f32> {
    let mut fractions = Vec::from_iter(delta.changed_fractions().map(|entry| entry.1 as f32));
    for _ in 0..HOP_COUNT {
        let spread_to = |node: NodeId| {
            let neighbors = graph.neighbors(node);
            let mean = neighbors.iter().map(|&neighbor| fractions[neighbor as usize]).sum::<f32>()
                / neighbors.len() as f32;
            fractions[node as usize].max(if mean >= MIN_SPREAD_FRACTION { mean } else { 0.0 })
        };
        fractions = graph.nodes().into_par_iter().map(spread_to).collect();
    }
    fractions
}

/// Returns the direction of the weighted mean.
#[inline(always)]
fn average_neighbors(graph: &Graph, rows: &AlignedMatrix, node: NodeId) -> Vec<f32> {
    let max_weight = graph.arcs().row(node).map(|arc| arc.1).fold(0.0, f64::max);
    let mut mean = vec![0.0; rows.column_count()];
    for (neighbor, weight) in graph.arcs().row(node) {
        let factor =
            if weight == max_weight { 1.0 } else { (weight / max_weight).powf(WEIGHT_EXPONENT) };
        add_scaled(&mut mean, factor as f32, rows.row(neighbor));
    }
    normalize_l2(&mut mean);
    mean
}
