//! Runs queries in parallel.

use std::sync::{Mutex, PoisonError};

use hopvec_core::{Progress, Result};
use hopvec_graph::Interaction;
use rayon::prelude::*;

use super::{extractor::Extractor, index::Index};

const QUERIES_PER_TASK: usize = 128;

/// The idle extractors of one index. Allocating one would dominate a query in a large catalog.
#[derive(Default)]
pub struct ExtractorPool(Mutex<Vec<Extractor>>);

impl ExtractorPool {
    /// Returns the output of each query, by its index. Each task gets a state from `create_state`.
    pub fn map_queries<'e, State, Output: Send>(
        &self,
        index: &Index,
        histories: impl Iterator<Item = &'e [Interaction]>,
        progress: &Progress,
        create_state: impl Fn() -> Result<State> + Sync,
        handle_query: impl Fn(usize, &mut Extractor, &mut State) -> Output + Sync,
    ) -> Result<Vec<Output>> {
        // Queries of one cluster read the same rows, which then stay in the cache.
        let clusters = histories.map(|events| index.spectrum.find_main_cluster(events));
        let mut order = Vec::from_iter(clusters.zip(0..));
        order.sort_unstable();
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let handle_chunk = |chunk: &[(_, usize)]| {
            let (mut state, idle) = (create_state()?, lock().pop());
            let mut extractor = idle.unwrap_or_else(|| Extractor::new(index));
            let outputs = chunk.iter().map(|&(_, query)| {
                progress
                    .advance(1)
                    .map(|()| (query, handle_query(query, &mut extractor, &mut state)))
            });
            let outputs: Result<Vec<_>> = outputs.collect();
            lock().push(extractor);
            outputs
        };
        let chunks: Vec<_> =
            order.par_chunks(QUERIES_PER_TASK).map(handle_chunk).collect::<Result<_>>()?;
        let mut outputs = Vec::from_iter(chunks.into_iter().flatten());
        outputs.sort_unstable_by_key(|entry| entry.0);
        Ok(outputs.into_iter().map(|entry| entry.1).collect())
    }
}
