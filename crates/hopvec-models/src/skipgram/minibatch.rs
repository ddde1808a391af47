//! A run of consecutive centers, with their windows and negatives sampled in advance.
//!
//! The four centers of a tile share one window radius and one set of negatives, and each negative
//! is reused by several tiles. Negatives are weighted so that each pair's expected gradient is that
//! of `negative` independent samples.

use std::{array::from_fn, ops::Range};

use fearless_simd::{Simd, dispatch};
use hopvec_core::random::{Rng, sample_index_and_remainder};

use super::kernel::{MAX_TARGETS, TILE_CENTERS, Tile};
use super::{schedule::TrainingSchedule, shared_rows::SharedRows, token_batch::TokenBatch};

/// The most word2vec samples that one shared negative represents. A higher value loses accuracy.
pub const MAX_NEGATIVE_WEIGHT: f32 = 3.6;
/// The mean number of tiles that reuse a negative. A lower value increases memory traffic.
const TILES_PER_NEGATIVE: usize = 4;
const NEGATIVES_PER_STEP: usize = 32;
/// The highest learning rate at which a full tile is stable.
const MAX_STABLE_LEARNING_RATE: f64 = 0.03;
/// A node of relative frequency `f` multiplies the effective learning rate by `1 + weight * f`.
const FREQUENCY_INSTABILITY_WEIGHT: f64 = 16.0;
/// A tile's capacity is divided by the instability factor to this power, which keeps even a
/// one-node graph stable.
const CAPACITY_EXPONENT: f32 = 0.75;
/// Indexed by how many of the six pairs of a tile's centers are equal; 4 and 5 are impossible.
pub const LEARNING_RATE_CAPS: [f32; 7] = [f32::MAX, 0.05, 0.025, 0.02, 0.0, 0.0, 0.0125];

#[derive(Default)]
pub struct Minibatch {
    center_rows: Vec<u32>,
    /// From the start of the first window to the end of the last.
    context_rows: Vec<u32>,
    negative_rows: Vec<u32>,
    tiles: Vec<TileLayout>,
    learning_rate: f32,
}

/// Indices into the `context_rows` and `negative_rows` of a minibatch.
#[derive(Default)]
struct TileLayout {
    /// The window is empty in a lane without a center.
    window_starts: [u32; TILE_CENTERS],
    window_ends: [u32; TILE_CENTERS],
    /// Each center's own index among the contexts, which forms no pair.
    self_indices: [u32; TILE_CENTERS],
    pair_counts: [u32; TILE_CENTERS],
    /// The union of the windows.
    contexts: Range<usize>,
    /// The first context that the next tile adds.
    first_prefetched_context: usize,
    negatives: Range<usize>,
}

/// A step applies all its pairs at once, so it overshoots if the learning rate is high or if a few
/// nodes dominate. A factor above 1 gives more negatives of lower weight, and fewer targets per step.
fn compute_instability_factor(schedule: &TrainingSchedule) -> f32 {
    let relative_rate = schedule.options.learning_rate / MAX_STABLE_LEARNING_RATE;
    (relative_rate * (1.0 + FREQUENCY_INSTABILITY_WEIGHT * schedule.max_frequency)).max(1.0) as f32
}

/// A walk in a tiny component fills a tile with one node, which receives the updates of all lanes.
#[inline(always)]
fn get_learning_rate_cap([a, b, c, d]: [u32; TILE_CENTERS]) -> f32 {
    let equalities = [a == b, a == c, a == d, b == c, b == d, c == d];
    LEARNING_RATE_CAPS[equalities.map(usize::from).iter().sum::<usize>()]
}

pub fn compute_negatives_per_pair(schedule: &TrainingSchedule) -> f32 {
    schedule.options.negative as f32 / MAX_NEGATIVE_WEIGHT
        * compute_instability_factor(schedule).min(MAX_NEGATIVE_WEIGHT)
}

fn compute_max_tile_negatives(schedule: &TrainingSchedule) -> usize {
    (compute_negatives_per_pair(schedule) * schedule.max_pairs_per_center() as f32) as usize + 4
}

impl Minibatch {
    /// Returns an upper bound on the rows that a minibatch of `token_count` tokens references.
    pub fn compute_max_row_count(token_count: usize, schedule: &TrainingSchedule) -> usize {
        let center_count = token_count / schedule.star_length.unwrap_or(1);
        let context_count = token_count + schedule.max_pairs_per_center();
        let tile_negatives = compute_max_tile_negatives(schedule);
        let negative_count = tile_negatives
            + center_count.div_ceil(TILE_CENTERS) * tile_negatives.div_ceil(TILES_PER_NEGATIVE);
        center_count + context_count + negative_count
    }

    /// Replaces the contents with the examples for `tokens` of `batch`.
    pub fn prepare(
        &mut self,
        schedule: &TrainingSchedule,
        batch: &TokenBatch,
        tokens: Range<usize>,
    ) {
        let rng = &mut batch.seed.child(tokens.start as u64).rng();
        self.learning_rate = batch.get_learning_rate(tokens.start);
        self.center_rows.clear();
        self.context_rows.clear();
        self.negative_rows.clear();
        self.tiles.clear();
        let window = schedule.options.window;
        match schedule.star_length {
            Some(star_length) => self.add_stars(star_length, &batch.nodes[tokens]),
            None if schedule.is_gap_encoded => {
                let get_window = |index, radius| batch.get_gapped_window(index, radius, window);
                self.add_windows(window, &batch.nodes, tokens, rng, get_window)
            }
            None => {
                let get_window = |index, radius| batch.get_window(index, radius);
                self.add_windows(window, &batch.nodes, tokens, rng, get_window)
            }
        }
        self.context_rows.iter_mut().for_each(|row| *row += schedule.first_context_row);
        self.sample_negatives(schedule, rng);
    }

    /// `get_window(index, radius)` returns the tokens within `radius` of token `index`.
    fn add_windows(
        &mut self,
        max_radius: usize,
        nodes: &[u32],
        tokens: Range<usize>,
        rng: &mut Rng,
        get_window: impl Fn(usize, u32) -> Range<u32>,
    ) {
        let context_start = get_window(tokens.start, max_radius as u32).start;
        let context_end = get_window(tokens.end - 1, max_radius as u32).end;
        self.center_rows.extend_from_slice(&nodes[tokens.clone()]);
        self.context_rows.extend_from_slice(&nodes[context_start as usize..context_end as usize]);
        for first_center in tokens.clone().step_by(TILE_CENTERS) {
            let radius = sample_index_and_remainder(rng, max_radius).0 as u32 + 1;
            let lane_count = TILE_CENTERS.min(tokens.end - first_center);
            let mut tile = TileLayout::default();
            for lane in 0..lane_count {
                let Range { start, end } = get_window(first_center + lane, radius);
                tile.window_starts[lane] = start - context_start;
                tile.window_ends[lane] = end - context_start;
                tile.self_indices[lane] = (first_center + lane) as u32 - context_start;
                tile.pair_counts[lane] = end - start - 1;
            }
            tile.contexts =
                tile.window_starts[0] as usize..tile.window_ends[lane_count - 1] as usize;
            tile.first_prefetched_context =
                tile.self_indices[0] as usize + TILE_CENTERS + max_radius;
            self.tiles.push(tile);
        }
    }

    fn add_stars(&mut self, star_length: usize, nodes: &[u32]) {
        self.center_rows.extend(nodes.iter().step_by(star_length));
        for stars in nodes.chunks(TILE_CENTERS * star_length) {
            let mut tile = TileLayout { self_indices: [u32::MAX; _], ..Default::default() };
            for (lane, star) in stars.chunks(star_length).enumerate() {
                tile.window_starts[lane] = self.context_rows.len() as u32;
                self.context_rows.extend_from_slice(&star[1..]);
                tile.window_ends[lane] = self.context_rows.len() as u32;
                tile.pair_counts[lane] = star_length as u32 - 1;
            }
            tile.contexts = tile.window_starts[0] as usize..self.context_rows.len();
            tile.first_prefetched_context = self.context_rows.len();
            self.tiles.push(tile);
        }
    }

    fn sample_negatives(&mut self, schedule: &TrainingSchedule, rng: &mut Rng) {
        let negatives_per_pair = compute_negatives_per_pair(schedule);
        let mut first_negative = 0;
        let mut total_count = 0;
        for tile in &mut self.tiles {
            let max_pair_count = tile.pair_counts.into_iter().fold(0, u32::max);
            let min_count = ((negatives_per_pair * max_pair_count as f32) as usize).max(1);
            // The kernel scores four targets at a time, so rounding up costs nothing.
            let count = (tile.contexts.len() + min_count).next_multiple_of(4) - tile.contexts.len();
            tile.negatives = first_negative..first_negative + count;
            total_count = total_count.max(tile.negatives.end);
            first_negative += count.div_ceil(TILES_PER_NEGATIVE);
        }
        let sample_row = |_| schedule.noise_sampler.sample(rng) + schedule.first_context_row;
        self.negative_rows.extend((0..total_count).map(sample_row));
    }

    /// Every row reference, so that the caller can redirect them to copies.
    pub fn rows_mut(&mut self) -> [&mut [u32]; 3] {
        [&mut self.center_rows, &mut self.context_rows, &mut self.negative_rows]
    }

    pub fn train(&self, schedule: &TrainingSchedule, rows: SharedRows) {
        let divisor = compute_instability_factor(schedule).powf(CAPACITY_EXPONENT);
        let capacity = (MAX_TARGETS as f32 / divisor) as usize;
        dispatch!(schedule.simd_level, simd => {
            self.train_tiles(Tile::new(simd, rows, capacity), schedule)
        });
    }

    #[inline(always)]
    fn train_tiles<S: Simd>(&self, mut tile: Tile<S>, schedule: &TrainingSchedule) {
        let negative = schedule.options.negative;
        let new_contexts_per_tile =
            TILE_CENTERS * schedule.star_length.map_or(1, |length| length - 1);
        let negative_prefetch_distance = compute_max_tile_negatives(schedule);
        for (tile_index, layout) in self.tiles.iter().enumerate() {
            let first_center = tile_index * TILE_CENTERS;
            let last_center = self.center_rows.len() - 1;
            let centers = from_fn(|lane| self.center_rows[(first_center + lane).min(last_center)]);
            tile.set_centers(centers);

            let rate = self.learning_rate.min(get_learning_rate_cap(centers));
            let TileLayout { window_starts: starts, window_ends: ends, self_indices, .. } = *layout;
            tile.add_targets(&self.context_rows[layout.contexts.clone()], |offset| {
                let index = starts[0] + offset;
                let is_pair = |lane: usize| {
                    (starts[lane] <= index) & (index < ends[lane]) & (index != self_indices[lane])
                };
                from_fn(|lane| if is_pair(lane) { rate } else { 0.0 })
            });

            let weight_per_pair = -rate * negative as f32 / layout.negatives.len() as f32;
            let weights = layout.pair_counts.map(|count| weight_per_pair * count as f32);
            let negatives = &self.negative_rows[layout.negatives.clone()];
            for (chunk_index, chunk) in negatives.chunks(NEGATIVES_PER_STEP).enumerate() {
                if chunk_index > 0 {
                    tile.step();
                }
                tile.add_targets(chunk, |_| weights);
            }

            let prefetches = [
                (&self.center_rows, first_center + TILE_CENTERS, TILE_CENTERS),
                (&self.context_rows, layout.first_prefetched_context, new_contexts_per_tile),
                (
                    &self.negative_rows,
                    layout.negatives.start + negative_prefetch_distance,
                    layout.negatives.len().div_ceil(TILES_PER_NEGATIVE),
                ),
            ];
            for (rows, start, count) in prefetches {
                rows.iter().skip(start).take(count).for_each(|&row| tile.queue_prefetch(row));
            }
            tile.step();
        }
    }
}

#[cfg(test)]
mod tests {
    use hopvec_core::{Progress, Sequences, random::Seed};
    use hopvec_linalg::AlignedMatrix;

    use super::*;
    use crate::skipgram::{corpus::StoredCorpus, options::SkipGramOptions};

    /// With all context vectors at 0, every sigmoid is 1/2. If the input vectors are one-hot, each
    /// context vector then accumulates the total weight of its pair with each center.
    #[test]
    fn pairs_and_negatives_have_the_weights_of_word2vec() {
        let node_count = 9;
        let repeat_count = 20_000;
        let mut sequences = Sequences::default();
        sequences.push(&[0, 1, 2, 3, 4, 5, 6]);
        sequences.push(&[7, 8]);
        let options =
            SkipGramOptions { window: 4, negative: 2, learning_rate: 1e-6, ..Default::default() };
        let seed = Seed::new(Some(1));
        let corpus = StoredCorpus::new(&sequences, node_count, seed);
        let schedule = TrainingSchedule::new(&corpus, &options, &Progress::default()).unwrap();

        let mut table = AlignedMatrix::zeros(2 * node_count, node_count);
        (0..node_count).for_each(|node| table.row_mut(node as u32)[node] = 1.0);
        let mut minibatch = Minibatch::default();
        for repeat in 0..repeat_count {
            let batch = TokenBatch::new(&sequences, |_| true, 1e-6..1e-6, seed.child(repeat));
            for tokens in batch.split_ranges(5) {
                minibatch.prepare(&schedule, &batch, tokens);
                minibatch.train(&schedule, SharedRows::new(&mut table));
            }
        }

        let pair_probability = |a: usize, b: usize| match a.abs_diff(b) {
            distance @ 1..=4 if (a < 7) == (b < 7) => (5 - distance) as f32 / 4.0,
            _ => 0.0,
        };
        for (center, context) in itertools::iproduct!(0..node_count, 0..node_count) {
            let pairs: f32 = (0..node_count).map(|other| pair_probability(center, other)).sum();
            let expected = pair_probability(center, context) - 2.0 * pairs / node_count as f32;
            let total = table.row((node_count + context) as u32)[center];
            let actual = total / (0.5e-6 * repeat_count as f32);
            assert!(
                (actual - expected).abs() < 0.04,
                "{center}, {context}: {actual} != {expected}"
            );
        }
    }
}
