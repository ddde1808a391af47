//! The rounds of a job, and the assignment of nodes to blocks in each.

use hopvec_core::{Error, NodeId, Result, random::Seed};
use rand::{Rng as _, seq::SliceRandom};

use crate::skipgram::TrainingSpan;

const MAX_PARTITION_COUNT: usize = 256;
/// The fraction of the training done is the fraction of the rounds done to this power. The first
/// rounds are short, because blocks that train independently develop inconsistent vector spaces.
const PROGRESS_EXPONENT: f64 = 2.0;
/// The number of random permutations that a round chooses from.
const PERMUTATION_COUNT: usize = 1 << u8::BITS;

#[derive(Debug, Clone, Copy)]
pub struct RoundSchedule {
    pub(super) partition_count: usize,
    /// Also the expected number of rounds in which two nodes share a block.
    rounds_per_block: usize,
}

impl RoundSchedule {
    pub(super) fn new(partition_count: usize, rounds_per_block: usize) -> Result<Self> {
        if !(2..=MAX_PARTITION_COUNT).contains(&partition_count) || partition_count % 2 == 1 {
            let problem = format!(
                "must be an even number from 2 to {MAX_PARTITION_COUNT}, not {partition_count}"
            );
            return Err(Error::option("parts", problem));
        }
        // A single block holds every node, so more rounds would gain nothing.
        let rounds_per_block = if partition_count == 2 { 4 } else { rounds_per_block };
        Ok(Self { partition_count, rounds_per_block })
    }

    pub fn round_count(self) -> usize {
        self.rounds_per_block * self.block_count()
    }

    /// In each round.
    pub fn block_count(self) -> usize {
        self.partition_count / 2
    }

    pub(super) fn get_span(self, round: usize) -> TrainingSpan {
        let locate =
            |round: usize| (round as f64 / self.round_count() as f64).powf(PROGRESS_EXPONENT);
        TrainingSpan { start: locate(round), end: locate(round + 1) }
    }
}

/// The block of each node during one round.
///
/// Each group of `partition_count` consecutive node IDs gives one node to each partition, by a random
/// permutation that changes every round. With fixed partitions, pairs within a partition would be
/// oversampled, which lowers Micro-F1 by up to 0.03.
pub struct PartitionAssignment {
    partition_count: u32,
    group_count: u32,
    /// Of the multiply-shift hash that selects a group's permutation.
    hash_multiplier: u64,
    hash_increment: u64,
    /// For each permutation and group member: its block, and its rank (0 or 1) among the two
    /// members in that block.
    permutations: Vec<[u8; 2]>,
}

impl PartitionAssignment {
    pub(super) fn new(schedule: RoundSchedule, node_count: usize, seed: Seed) -> Self {
        let partition_count = schedule.partition_count;
        let rng = &mut seed.rng();
        let mut permutations = Vec::new();
        let mut blocks =
            Vec::from_iter((0..partition_count).map(|partition| (partition / 2) as u8));
        for _ in 0..PERMUTATION_COUNT {
            blocks.shuffle(rng);
            for (member, block) in blocks.iter().enumerate() {
                permutations.push([*block, blocks[..member].contains(block).into()]);
            }
        }
        Self {
            partition_count: partition_count as u32,
            group_count: node_count.div_ceil(partition_count) as u32,
            hash_multiplier: rng.next_u64(),
            hash_increment: rng.next_u64(),
            permutations,
        }
    }

    /// Returns a node's block, and its local ID in that block.
    #[inline]
    pub fn locate_node(&self, node: NodeId) -> (usize, u32) {
        let group = node / self.partition_count;
        let member = node % self.partition_count;
        let hash =
            self.hash_multiplier.wrapping_mul(group.into()).wrapping_add(self.hash_increment);
        let permutation = (hash >> (u64::BITS - u8::BITS)) as u32;
        let [block, rank] =
            self.permutations[(permutation * self.partition_count + member) as usize];
        (block.into(), 2 * group + u32::from(rank))
    }

    /// Returns ascending IDs. Those beyond the graph's nodes pad the last group.
    pub fn list_nodes(&self, block: usize) -> Vec<NodeId> {
        let padded_count = self.group_count * self.partition_count;
        (0..padded_count).filter(|&node| self.locate_node(node).0 == block).collect()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn blocks_are_disjoint_and_node_pairs_cooccur_uniformly() {
        let schedule = RoundSchedule::new(6, 1).unwrap();
        let round_count = 2000;
        let mut cooccurrences = [[0; 18]; 18];
        for round in 0..round_count {
            let assignment = PartitionAssignment::new(schedule, 17, Seed::new(Some(round)));
            let blocks = [0, 1, 2].map(|block| assignment.list_nodes(block));
            assert!(blocks.iter().flatten().copied().sorted().eq(0..18));
            for nodes in blocks {
                assert!(nodes.iter().map(|&node| assignment.locate_node(node).1).eq(0..6));
                for [a, b] in nodes.into_iter().array_combinations() {
                    cooccurrences[a as usize][b as usize] += 1;
                }
            }
        }
        for [a, b] in (0..18).array_combinations() {
            let expected = if a / 6 == b / 6 { 1.0 / 5.0 } else { 1.0 / 3.0 };
            let actual = f64::from(cooccurrences[a][b]) / round_count as f64;
            assert!((actual - expected).abs() < 0.04, "{a}, {b}");
        }
    }
}
