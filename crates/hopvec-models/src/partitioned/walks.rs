//! Samples a round's walks once, and distributes their nodes to the blocks.

use hopvec_core::{Progress, Result};
use hopvec_graph::{Graph, Walker};
use rayon::prelude::*;

use super::config::{JobMetadata, PartitionedConfig, PartitionedMethod};
use crate::skipgram::gap_encoding::{GapEncoder, MAX_GAP};
use crate::skipgram::sample_keep;

/// The approximate number of tokens that a worker samples at a time.
const BATCH_TOKEN_COUNT: usize = 1 << 17;

impl PartitionedConfig {
    /// Samples one shard of a round's walks; there are as many shards as blocks. Calls `emit`
    /// repeatedly, with a block's index and its next gap-encoded tokens.
    #[expect(clippy::too_many_arguments)]
    pub fn sample_walks(
        &self,
        metadata: &JobMetadata,
        graph: &Graph,
        keep_thresholds: &[u32],
        round: usize,
        shard: u64,
        progress: &Progress,
        mut emit: impl FnMut(usize, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let PartitionedMethod::Walks(options) = &self.method else { return Ok(()) };
        let seed = metadata.root_seed();
        let walker = Walker::new(graph, &options.walks, &options.bias, seed)?;
        let assignment = self.assign_partitions(metadata, round);
        let block_count = self.schedule.block_count();
        // Only one pair in `block_count` lies within a block, so the walks are multiplied by that.
        let walk_count =
            walker.walk_count() as f64 * (options.skipgram.epochs * block_count) as f64;
        let span = self.schedule.get_span(round).get_subspan(shard..shard + 1, block_count as u64);
        let [start, end] = [span.start, span.end].map(|fraction| (walk_count * fraction) as u64);

        let batch_size = BATCH_TOKEN_COUNT.div_ceil(walker.walk_length());
        let encode_batch = |&first_walk: &u64| {
            let rng = &mut seed.named("thinning").child(first_walk).rng();
            let mut encoders = vec![GapEncoder::new(options.skipgram.window); block_count];
            let mut position = 0;
            for walk in walker.walks(first_walk..end.min(first_walk + batch_size as u64)).iter() {
                // No window spans two walks.
                position += MAX_GAP;
                for &node in walk.iter().filter(|&&node| sample_keep(keep_thresholds, node, rng)) {
                    let (block, local_id) = assignment.locate_node(node);
                    encoders[block].push(local_id, position);
                    position += 1;
                }
            }
            encoders
        };
        progress.begin("walking", None, "walks");
        let batch_starts = Vec::from_iter((start..end).step_by(batch_size));
        for batch_starts in batch_starts.chunks(rayon::current_num_threads()) {
            progress.check()?;
            for encoders in batch_starts.par_iter().map(encode_batch).collect::<Vec<_>>() {
                for (block, encoder) in encoders.iter().enumerate() {
                    emit(block, encoder.tokens())?;
                }
            }
        }
        Ok(())
    }
}
