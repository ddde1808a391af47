//! One gradient step for a tile: four centers against the targets that they share.
//!
//! For a center `u`, a target `c` and the signed weight `w` of their pair, the step ascends
//! `|w| log sigmoid(sign(w) u . c)`:
//!
//! ```text
//! g = w * sigmoid(-sign(w) u . c)        u += g c        c += g u
//! ```
//!
//! Each SIMD load of a target is reused for four centers, so the kernel is compute-bound at any
//! dimension. It is independent of the source of its examples.
#![allow(unsafe_code)]

use std::array::from_fn;

use fearless_simd::{f32x8, f32x16, prelude::*};
use hopvec_linalg::CACHE_LINE_FLOATS;
use hopvec_linalg::simd::{Floats, reduce_sums, sigmoid};

use super::shared_rows::{Row, SharedRows};

pub const TILE_CENTERS: usize = 4;
pub const MAX_TARGETS: usize = 56;

/// The weights of one target's pairs, the learning rate included. Negative samples have
/// negative weights.
pub type PairWeights = [f32; TILE_CENTERS];

/// Collects the targets of four centers, and trains them.
/// If `UPDATES_TARGETS` is false, the targets are frozen.
pub struct Tile<'a, S, const UPDATES_TARGETS: bool = true> {
    simd: S,
    rows: SharedRows<'a>,
    centers: [Row<'a>; TILE_CENTERS],
    targets: [Row<'a>; MAX_TARGETS],
    /// The weights `w`, which the step replaces with the coefficients `g`.
    coefficients: [PairWeights; MAX_TARGETS],
    target_count: usize,
    capacity: usize,
    prefetch_queue: [Row<'a>; MAX_TARGETS],
    prefetch_count: usize,
}

impl<'a, S: Simd, const UPDATES_TARGETS: bool> Tile<'a, S, UPDATES_TARGETS> {
    /// More than `capacity` targets are trained in several steps.
    #[inline(always)]
    pub fn new(simd: S, rows: SharedRows<'a>, capacity: usize) -> Self {
        let placeholder = rows.row(0);
        Self {
            simd,
            rows,
            centers: [placeholder; TILE_CENTERS],
            targets: [placeholder; MAX_TARGETS],
            coefficients: [[0.0; TILE_CENTERS]; MAX_TARGETS],
            target_count: 0,
            capacity: capacity.clamp(4, MAX_TARGETS),
            prefetch_queue: [placeholder; MAX_TARGETS],
            prefetch_count: 0,
        }
    }

    #[inline(always)]
    pub fn set_centers(&mut self, centers: [u32; TILE_CENTERS]) {
        self.centers = from_fn(|index| self.rows.row(centers[index]));
    }

    /// `get_weights` takes an index into `targets`. Runs a step whenever the tile is full.
    #[inline(always)]
    pub fn add_targets(&mut self, mut targets: &[u32], get_weights: impl Fn(u32) -> PairWeights) {
        let rows = self.rows;
        let mut index = 0;
        while !targets.is_empty() {
            if self.target_count == self.capacity {
                self.step();
            }
            let (accepted, remaining) =
                targets.split_at(targets.len().min(self.capacity - self.target_count));
            let free_slots = self.targets[self.target_count..]
                .iter_mut()
                .zip(&mut self.coefficients[self.target_count..]);
            for ((slot, coefficients), &target) in free_slots.zip(accepted) {
                (*slot, *coefficients) = (rows.row(target), get_weights(index));
                index += 1;
            }
            self.target_count += accepted.len();
            targets = remaining;
        }
    }

    /// Queues a row of the next tile, to be prefetched incrementally during this tile's step.
    #[inline(always)]
    pub fn queue_prefetch(&mut self, row: u32) {
        self.prefetch_queue[self.prefetch_count % MAX_TARGETS] = self.rows.row(row);
        self.prefetch_count += 1;
    }

    /// Trains the targets that have been added, and clears them.
    #[inline(always)]
    pub fn step(&mut self) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                if S::f32s::LEN == 16 {
                    self.compute_coefficients::<f32x16<S>, 16>();
                    self.update_rows::<f32x16<S>, 2>();
                } else {
                    self.compute_coefficients::<f32x8<S>, 8>();
                    self.update_rows::<f32x8<S>, 1>();
                }
            },
        );
        self.target_count = 0;
        self.prefetch_count = 0;
    }

    /// Turns weights into coefficients, `PAIRS` (the lanes of `V`) at a time. The last group may
    /// include stale targets, whose coefficients are never used.
    #[inline(always)]
    fn compute_coefficients<V: Floats<S>, const PAIRS: usize>(&mut self) {
        let simd = self.simd;
        let group_size = PAIRS / TILE_CENTERS;
        let group_count = self.target_count.div_ceil(group_size);
        let groups = self.targets.chunks_exact(group_size).take(group_count);
        let mut dots = [V::splat(simd, 0.0); MAX_TARGETS / 2];
        for (targets, dots) in groups.zip(&mut dots) {
            let mut sums = [V::splat(simd, 0.0); PAIRS];
            for chunk in 0..self.rows.stride() / PAIRS {
                for (pair, sum) in sums.iter_mut().enumerate() {
                    let (center, target) =
                        (self.centers[pair % TILE_CENTERS], targets[pair / TILE_CENTERS]);
                    // SAFETY: the chunk lies within the stride.
                    let (u, c): (V, V) = unsafe {
                        (center.load(simd, chunk * PAIRS), target.load(simd, chunk * PAIRS))
                    };
                    *sum = u.mul_add(c, *sum);
                }
            }
            *dots = reduce_sums(sums);
        }
        let (coefficients, _) = self.coefficients.as_flattened_mut().as_chunks_mut::<PAIRS>();
        for (coefficients, &dots) in coefficients.iter_mut().zip(&dots).take(group_count) {
            let weights = V::from_slice(simd, coefficients);
            let sign = V::splat(simd, 1.0).copysign(weights);
            (weights * sigmoid(simd, -sign * dots)).store_slice(coefficients);
        }
    }

    #[inline(always)]
    fn update_rows<V: Floats<S>, const CHUNKS: usize>(&self) {
        let stride = self.rows.stride();
        let mut column = 0;
        while column + CHUNKS * V::LEN <= stride {
            // SAFETY: the loop's condition.
            unsafe { self.update_columns::<V, CHUNKS>(column) };
            column += CHUNKS * V::LEN;
        }
        if CHUNKS > 1 && column + V::LEN <= stride {
            // SAFETY: just checked.
            unsafe { self.update_columns::<V, 1>(column) };
        }
    }

    /// Updates `CHUNKS` vectors of every row, while those of the centers stay in registers.
    ///
    /// # Safety
    /// `first_column + CHUNKS * V::LEN` is at most the stride.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "the indices mirror the equations")]
    unsafe fn update_columns<V: Floats<S>, const CHUNKS: usize>(&self, first_column: usize) {
        let simd = self.simd;
        let column = |chunk| first_column + chunk * V::LEN;
        let mut u = [[V::splat(simd, 0.0); CHUNKS]; TILE_CENTERS];
        let mut du = u;
        // SAFETY: every access is at `column(chunk)`, within the rows by the precondition.
        unsafe {
            for center in 0..TILE_CENTERS {
                for chunk in 0..CHUNKS {
                    u[center][chunk] = self.centers[center].load(simd, column(chunk));
                }
            }
            for ((target, g), upcoming) in self.targets[..self.target_count]
                .iter()
                .zip(&self.coefficients)
                .zip(&self.prefetch_queue)
            {
                for chunk in 0..CHUNKS {
                    if UPDATES_TARGETS && column(chunk) % CACHE_LINE_FLOATS == 0 {
                        upcoming.prefetch(column(chunk));
                    }
                    let c: V = target.load(simd, column(chunk));
                    let mut updated = c;
                    for center in 0..TILE_CENTERS {
                        du[center][chunk] = c.mul_add(g[center], du[center][chunk]);
                        updated = u[center][chunk].mul_add(g[center], updated);
                    }
                    if UPDATES_TARGETS {
                        target.store(column(chunk), updated);
                    }
                }
            }
            // Reloaded, because two centers may alias one row.
            for center in 0..TILE_CENTERS {
                for chunk in 0..CHUNKS {
                    let current: V = self.centers[center].load(simd, column(chunk));
                    self.centers[center].store(column(chunk), current + du[center][chunk]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use hopvec_core::random::Seed;
    use hopvec_linalg::{AlignedMatrix, simd};
    use rand::RngExt;

    use super::*;

    /// Applies the module's equations to one pair at a time, always reading the original rows.
    fn compute_reference_step(
        rows: &[Vec<f64>],
        centers: [u32; 4],
        targets: &[(u32, PairWeights)],
    ) -> Vec<Vec<f64>> {
        let mut updated = rows.to_vec();
        for &(target, weights) in targets {
            for (center, weight) in centers.into_iter().zip(weights.map(f64::from)) {
                let (u, c) = (&rows[center as usize], &rows[target as usize]);
                let dot: f64 = u.iter().zip(c).map(|(u, c)| u * c).sum();
                let g = weight / (1.0 + (weight.signum() * dot).exp());
                for column in 0..u.len() {
                    updated[center as usize][column] += g * c[column];
                    updated[target as usize][column] += g * u[column];
                }
            }
        }
        updated
    }

    #[test]
    fn every_kernel_matches_the_scalar_reference() {
        let rng = &mut Seed::new(Some(1)).rng();
        let shapes = [(1, 1), (2, 3), (16, 48), (40, 7), (100, 18), (130, 33), (512, 5)];
        for ((name, level), (dimensions, count)) in simd::list_supported_levels()
            .into_iter()
            .flat_map(|level| shapes.map(|shape| (level, shape)))
        {
            let mut table = AlignedMatrix::zeros(4 + count, dimensions);
            let stride = table.stride();
            for row in table.values_mut().chunks_mut(stride) {
                row[..dimensions].fill_with(|| rng.random_range(-1.0..1.0));
            }
            let read_rows = |table: &AlignedMatrix| -> Vec<Vec<f64>> {
                let row = |row| table.row(row).iter().map(|&value| value.into()).collect();
                (0..4 + count as u32).map(row).collect()
            };
            let centers = [2, 0, 2, 3];
            let weights = |target| (target, from_fn(|_| rng.random_range(-2..=2) as f32 / 20.0));
            let targets: Vec<_> = (4..4 + count as u32).map(weights).collect();
            let expected = compute_reference_step(&read_rows(&table), centers, &targets);

            dispatch!(level, simd => {
                let mut tile: Tile<_> = Tile::new(simd, SharedRows::new(&mut table), MAX_TARGETS);
                tile.set_centers(centers);
                targets.iter().for_each(|&(target, weights)| tile.add_targets(&[target], |_| weights));
                tile.step();
            });
            for (actual, expected) in read_rows(&table).concat().iter().zip(expected.concat()) {
                assert!(
                    (actual - expected).abs() < 1e-4,
                    "{name}, {dimensions}: {actual} != {expected}"
                );
            }
        }
    }
}
