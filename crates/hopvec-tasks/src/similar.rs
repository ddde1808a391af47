//! Nearest neighbors by cosine similarity.

use hopvec_core::{Embedding, Error, NodeId, Progress, Ranking, Report, Result, memory, options};
use hopvec_linalg::knn::{Algorithm, KnnSearch};

options! {
    /// The options of the nearest-neighbor search.
    pub struct SimilarOptions {
        /// The number of neighbors to find for each node
        #[arg(value_name = "K")]
        #[range(1..=u32::MAX as usize)]
        top: usize = 10,
        /// Compare all pairs, regardless of the node count
        exact: bool,
        /// Use an approximate index, regardless of the node count
        approximate: bool,
        /// The same seed gives the same approximate result, on any number of workers
        seed: Option<u64>,
    }
    validate(Self::to_search)
}

impl SimilarOptions {
    fn to_search(&self) -> Result<KnnSearch> {
        let algorithm = match (self.exact, self.approximate) {
            (true, true) => {
                return Err(Error::option("exact", "conflicts with `approximate`; pass only one"));
            }
            (true, false) => Algorithm::Exact,
            (false, true) => Algorithm::Ivf,
            (false, false) => Algorithm::Auto,
        };
        Ok(KnnSearch { top: self.top, algorithm, seed: self.seed })
    }
}

/// Returns the nearest other nodes of each of `nodes`, with their cosine similarities. A zero vector
/// has no neighbors, and is no node's neighbor.
pub fn similar(
    embedding: &Embedding,
    nodes: &[NodeId],
    options: &SimilarOptions,
    progress: &Progress,
) -> Result<(Vec<Ranking>, Report)> {
    let result_count = nodes.len() as u64 * options.top.min(embedding.names().len()) as u64;
    memory::check_available(12 * result_count, "lower `top`")?;
    let mut found = Vec::new();
    let report = stream_similar(embedding, nodes, options, progress, |queries, rankings| {
        found.extend(queries.iter().copied().zip(rankings));
        Ok(())
    })?;
    let mut found = found.into_iter().peekable();
    let take_ranking =
        |&node| found.next_if(|next| next.0 == node).map(|next| next.1).unwrap_or_default();
    Ok((nodes.iter().map(take_ranking).collect(), report))
}

/// Like [`similar`], but passes batches of nodes and their rankings to `consume`, at least once. It
/// omits the nodes with zero vectors.
pub fn stream_similar(
    embedding: &Embedding,
    nodes: &[NodeId],
    options: &SimilarOptions,
    progress: &Progress,
    mut consume: impl FnMut(&[NodeId], Vec<Ranking>) -> Result<()>,
) -> Result<Report> {
    options.check()?;
    let vectors = embedding.vectors();
    // The search rejects an index that is out of range.
    let is_zero = |node: NodeId| {
        (node as usize) < vectors.row_count() && vectors.row(node).iter().all(|&value| value == 0.0)
    };
    let queries = Vec::from_iter(nodes.iter().copied().filter(|&node| !is_zero(node)));
    let mut report = Report::default();
    report.add_count(
        nodes.len() - queries.len(),
        "node",
        "found no neighbors for {} with a zero vector",
    );
    if queries.is_empty() {
        consume(&[], Vec::new())?;
    } else {
        let filter = |query, other| query != other && !is_zero(other);
        report.append(
            options.to_search()?.stream_neighbors(vectors, &queries, &filter, progress, consume)?,
        );
    }
    Ok(report)
}
