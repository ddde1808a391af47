//! A batch of sequences, subsampled and concatenated.

use std::ops::Range;

use hopvec_core::random::Seed;
use hopvec_core::{NodeId, Sequences};

use super::gap_encoding::decode_token;

pub struct TokenBatch {
    pub nodes: Vec<NodeId>,
    /// For each token, the index range of its sequence. Empty if the batch is gap-encoded.
    sequence_ranges: Vec<Range<u32>>,
    /// Each token's position in its original walk, plus an offset. Empty unless gap-encoded.
    walk_positions: Vec<u32>,
    /// At the first token, and after the last.
    learning_rates: Range<f32>,
    pub seed: Seed,
    /// Before subsampling.
    pub sequence_count: u64,
}

impl TokenBatch {
    /// Keeps the tokens that pass `should_keep`, and drops sequences with fewer than two left.
    pub fn new(
        sequences: &Sequences,
        mut should_keep: impl FnMut(NodeId) -> bool,
        learning_rates: Range<f32>,
        seed: Seed,
    ) -> Self {
        let mut nodes = vec![0; sequences.nodes().len()];
        let mut sequence_ranges = Vec::with_capacity(nodes.len());
        for sequence in sequences.iter() {
            let start = sequence_ranges.len();
            let mut end = start;
            for &node in sequence {
                nodes[end] = node;
                end += usize::from(should_keep(node));
            }
            if end - start >= 2 {
                sequence_ranges.resize(end, start as u32..end as u32);
            }
        }
        nodes.truncate(sequence_ranges.len());
        let sequence_count = sequences.len() as u64;
        let walk_positions = Vec::new();
        Self { nodes, sequence_ranges, walk_positions, learning_rates, seed, sequence_count }
    }

    pub fn from_gap_encoded(sequences: &Sequences, learning_rates: Range<f32>, seed: Seed) -> Self {
        let mut position = 0;
        let decode = |&token: &u32| {
            let (node, gap) = decode_token(token);
            position += gap;
            (node, position)
        };
        let (nodes, walk_positions) = sequences.nodes().iter().map(decode).unzip();
        let sequence_count = sequences.len() as u64;
        let sequence_ranges = Vec::new();
        Self { nodes, sequence_ranges, walk_positions, learning_rates, seed, sequence_count }
    }

    /// Splits the token indices into ranges of at most `length`.
    pub fn split_ranges(&self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let token_count = self.nodes.len();
        (0..token_count).step_by(length).map(move |start| start..token_count.min(start + length))
    }

    /// Returns the tokens within `radius` of token `index`, in its sequence.
    #[inline(always)]
    pub fn get_window(&self, index: usize, radius: u32) -> Range<u32> {
        let Range { start, end } = self.sequence_ranges[index];
        (index as u32).saturating_sub(radius).max(start)..(index as u32 + radius + 1).min(end)
    }

    /// [`Self::get_window`] for a gap-encoded batch. It counts over all of `max_radius`, which
    /// avoids the branches of a search.
    #[inline(always)]
    pub fn get_gapped_window(&self, index: usize, radius: u32, max_radius: usize) -> Range<u32> {
        let center = self.walk_positions[index];
        let (before, after) = self.walk_positions.split_at(index);
        let before = &before[index.saturating_sub(max_radius)..];
        let after = &after[..after.len().min(max_radius + 1)];
        let count_before: u32 = before.iter().map(|p| u32::from(center - p <= radius)).sum();
        let count_after: u32 = after.iter().map(|p| u32::from(p - center <= radius)).sum();
        index as u32 - count_before..index as u32 + count_after
    }

    pub fn get_learning_rate(&self, index: usize) -> f32 {
        let Range { start, end } = self.learning_rates;
        start + (end - start) * index as f32 / self.nodes.len() as f32
    }
}
