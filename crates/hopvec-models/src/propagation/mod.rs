//! Embedding without walks. Random unit rows are repeatedly averaged over neighbors, which makes those
//! of a community alike, and partially whitened, which keeps them from all becoming one.
//!
//! A step costs `O(arcs * dimensions)`, and a whitening `O(nodes * dimensions^2)`.

mod schedule;
mod update;
mod whitening;

use std::mem::swap;

use hopvec_core::{Progress, Result, memory::check_available, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::bf16::{Bf16Matrix, RowUpdate, Transition, normalize_padded};
use hopvec_linalg::{AlignedMatrix, vectorized};
use rand::Rng;
use rayon::prelude::*;

pub use schedule::Schedule;
pub use update::update_rows;
use whitening::{Combination, ROWS_PER_CHUNK, Whitener};

// These and the schedule were chosen on validation splits, for labels and for links.
/// The weight of a node's own row beside its neighbors'. It damps the oscillation in bipartite graphs.
const SELF_WEIGHT: f32 = 0.3;
/// Each round continues this fraction of the previous round's change.
const MOMENTUM: f32 = 0.5;
/// Heavy-tailed weights would otherwise leave most edges unused.
const WEIGHT_EXPONENT: f64 = 0.75;
const MIN_WIDTH_LIMIT: usize = 128;

/// Returns unit rows of `output_dimensions` columns. `graph` is undirected.
pub fn propagate_rows(
    graph: &Graph,
    dimensions: usize,
    output_dimensions: usize,
    schedule: &Schedule,
    seed: Seed,
    progress: &Progress,
) -> Result<AlignedMatrix> {
    let node_count = graph.node_count();
    // The rank is at most the node count, and whitening is cubic in the width.
    let dimensions = dimensions.min(node_count.max(MIN_WIDTH_LIMIT));
    check_available(
        (6 * node_count * dimensions.next_multiple_of(32) + 4 * graph.arcs().len()) as u64,
        "lower `dimensions`",
    )?;
    progress.begin("propagating", (schedule.count_steps() * node_count) as u64, "nodes");
    let transition = Transition::new(graph.arcs(), |weight| weight.powf(WEIGHT_EXPONENT));
    // With seeds from the names, the order of the nodes affects only the rounding.
    let node_seeds: Vec<_> =
        graph.nodes().into_par_iter().map(|node| seed.named(&graph.names()[node])).collect();
    let whitener = Whitener { graph, node_seeds: &node_seeds };
    let [mut rows, mut previous, mut scratch] =
        [(); 3].map(|()| Bf16Matrix::zeros(node_count, dimensions));
    initialize_rows(&mut rows, &node_seeds, progress)?;

    for (round, &step_count) in schedule.rounds.iter().enumerate() {
        for _ in 0..step_count {
            transition.apply(&rows, RowUpdate::Normalized(SELF_WEIGHT), &mut scratch, progress)?;
            swap(&mut rows, &mut scratch);
        }
        if schedule.whitens() {
            let extrapolated: Combination = if round == 0 {
                &[(1.0, &rows)]
            } else {
                &[(1.0 + MOMENTUM, &rows), (-MOMENTUM, &previous)]
            };
            whitener.whiten(extrapolated, round, &mut scratch, progress)?;
            swap(&mut previous, &mut rows);
            swap(&mut rows, &mut scratch);
        }
    }

    // `P X + 2 P^2 X + ... + 2 P^k X`, halved, by Horner's rule.
    let mut sums = previous;
    for power in (0..schedule.smoothing_steps).rev() {
        let input = if power + 1 == schedule.smoothing_steps { &rows } else { &sums };
        let coefficient = match power {
            0 => 0.0,
            1 => 0.5,
            _ => 1.0,
        };
        transition.apply(input, RowUpdate::Added(coefficient, &rows), &mut scratch, progress)?;
        swap(&mut sums, &mut scratch);
    }
    drop((rows, scratch));
    // A run that is too short for rounds would spend most of its time on finding principal components.
    let uses_pca = schedule.whitens() || output_dimensions != sums.padded_width();
    whitener.project(&sums, output_dimensions, uses_pca, progress)
}

fn initialize_rows(rows: &mut Bf16Matrix, node_seeds: &[Seed], progress: &Progress) -> Result<()> {
    let fill = |first_row: u32, chunk: &mut AlignedMatrix, _: &mut ()| {
        let stride = chunk.stride();
        let rows =
            chunk.values_mut().chunks_exact_mut(stride).zip(&node_seeds[first_row as usize..]);
        vectorized!(simd => for (row, &seed) in rows {
            fill_random(row, seed);
            normalize_padded(simd, row);
        });
        progress.check()
    };
    rows.fill_chunks(ROWS_PER_CHUNK, || (), fill)
}

#[inline(always)]
fn fill_random(row: &mut [f32], seed: Seed) {
    let mut rng = seed.rng();
    for values in row.chunks_mut(8) {
        values
            .iter_mut()
            .zip(rng.next_u64().to_le_bytes())
            .for_each(|(value, byte)| *value = f32::from(byte) - 127.5);
    }
}
