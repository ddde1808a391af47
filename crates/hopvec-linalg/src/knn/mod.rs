//! k-nearest-neighbor search by cosine similarity.

mod exact;
mod ivf;

use hopvec_core::{Error, Matrix, NodeId, Progress, Ranking, Report, Result, memory, random::Seed};

use crate::dense::normalize_rows;
pub use exact::Filter;
use ivf::IvfIndex;

/// Above this many pairs, exact search takes over twice as long as the index.
const MAX_EXACT_PAIRS: usize = 10_000_000_000;
const RESULTS_PER_BATCH: usize = 1 << 19;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    /// Whichever is faster at the input's size.
    Auto,
    Exact,
    Ivf,
}

#[derive(Debug, Clone, Copy)]
pub struct KnnSearch {
    /// At least 1.
    pub top: usize,
    pub algorithm: Algorithm,
    /// Of the samples that the index is trained and calibrated on.
    pub seed: Option<u64>,
}

impl KnnSearch {
    /// The nearest other rows of each row in `queries`, with their cosines.
    pub fn find_neighbors(
        &self,
        vectors: &Matrix,
        queries: &[NodeId],
        progress: &Progress,
    ) -> Result<(Vec<Ranking>, Report)> {
        let result_count = queries.len() as u64 * self.top.min(vectors.row_count()) as u64;
        memory::check_available(12 * result_count, "lower `top`")?;
        let mut rankings = Vec::new();
        let collect = |_: &[NodeId], batch: Vec<Ranking>| {
            rankings.extend(batch);
            Ok(())
        };
        let report = self.stream_neighbors(vectors, queries, &|a, b| a != b, progress, collect)?;
        Ok((rankings, report))
    }

    /// Passes batches of queries and their rankings to `consume`, in order.
    pub fn stream_neighbors(
        &self,
        vectors: &Matrix,
        queries: &[NodeId],
        filter: Filter,
        progress: &Progress,
        mut consume: impl FnMut(&[NodeId], Vec<Ranking>) -> Result<()>,
    ) -> Result<Report> {
        let row_count = vectors.row_count();
        if let Some(index) = queries.iter().find(|&&index| index as usize >= row_count) {
            return Err(Error::data(format!(
                "index {index} is out of range for {row_count} nodes"
            )));
        }
        let top = self.top.min(row_count);
        let is_large = queries.len().saturating_mul(row_count) > MAX_EXACT_PAIRS
            && queries.len() > row_count / 4
            && top <= 1000;
        let uses_index =
            self.algorithm == Algorithm::Ivf || is_large && self.algorithm == Algorithm::Auto;
        // For a few queries, a normalized copy would cost more than the search.
        let normalized = (uses_index || queries.len() > 8).then(|| normalize_rows(vectors));
        let build = |normalized| {
            IvfIndex::build(normalized, queries, top, filter, Seed::new(self.seed), progress)
        };
        let (index, report) =
            normalized.as_ref().filter(|_| uses_index).map(build).transpose()?.unzip();
        progress.begin("searching", queries.len() as u64, "nodes");
        for batch in queries.chunks(RESULTS_PER_BATCH.div_ceil(top).max(64)) {
            let rankings = match (&index, &normalized) {
                (Some(index), _) => index.search(batch, progress)?,
                (None, Some(normalized)) => {
                    exact::search_normalized(normalized, batch, normalized, top, filter, progress)?
                }
                (None, None) => exact::search_unnormalized(vectors, batch, top, filter),
            };
            consume(batch, rankings)?;
        }
        Ok(report.unwrap_or_default())
    }
}
