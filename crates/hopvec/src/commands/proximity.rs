use hopvec_core::{NodeId, Progress, Ranking, Result, memory, options};
use hopvec_graph::{Graph, Query, RestartOptions};

options! {
    /// The options of [`pagerank`].
    pub struct PageRankOptions {
        /// Keep only this many of the highest scores
        #[arg(value_name = "K")]
        #[range(1..=usize::MAX)]
        top: Option<usize>,
    }
    with {
        solver: RestartOptions,
    }
}

options! {
    /// The options of [`rwr`].
    pub struct RwrOptions {
        /// Keep only this many of the highest scores, for each query
        #[arg(value_name = "K")]
        #[range(1..=usize::MAX)]
        top: Option<usize>,
        /// Omit the start nodes from the result
        exclude_start: bool,
    }
    with {
        solver: RestartOptions,
    }
}

/// The scores of one query. `Ranking::from` sorts either form.
#[derive(Debug, Clone, PartialEq)]
pub enum NodeScores {
    /// Indexed by node ID: the result without `top` and `exclude_start`.
    Dense(Vec<f64>),
    Ranked(Ranking),
}

impl NodeScores {
    fn select(scores: Vec<f64>, top: Option<usize>, excluded: Option<&Query>) -> Self {
        if top.is_none() && excluded.is_none() {
            return Self::Dense(scores);
        }
        Self::Ranked(Ranking::from_scores(scores, top, excluded.into_iter().flat_map(Query::nodes)))
    }
}

impl From<NodeScores> for Ranking {
    fn from(scores: NodeScores) -> Self {
        match scores {
            NodeScores::Dense(scores) => Self::from_scores(scores, None, []),
            NodeScores::Ranked(ranking) => ranking,
        }
    }
}

/// Scores the nodes by PageRank.
pub fn pagerank(
    graph: &Graph,
    options: &PageRankOptions,
    progress: &Progress,
) -> Result<NodeScores> {
    options.check()?;
    let scores = hopvec_graph::pagerank(graph, &options.solver, progress)?;
    Ok(NodeScores::select(scores, options.top, None))
}

/// Scores the nodes by random walk with restart, once for each query. Fails before solving if the
/// results would not fit in memory.
pub fn rwr(
    graph: &Graph,
    queries: &[Query],
    options: &RwrOptions,
    progress: &Progress,
) -> Result<Vec<NodeScores>> {
    options.check()?;
    let scores_per_query = graph.node_count().min(options.top.unwrap_or(usize::MAX));
    let bytes_per_query = scores_per_query * (size_of::<NodeId>() + size_of::<f64>());
    let byte_count = (bytes_per_query as u64).saturating_mul(queries.len() as u64);
    memory::check_available(byte_count, "keep only the highest scores, with `top`")?;
    let mut results = Vec::with_capacity(queries.len());
    rwr_each(graph, queries, options, progress, |batch| {
        results.extend(batch);
        Ok(())
    })?;
    Ok(results)
}

/// Like [`rwr`], but passes batches of results to `consume`, in the order of `queries`.
///
/// `T` is [`NodeScores`], or [`Ranking`] to have the workers sort every result.
pub fn rwr_each<T: From<NodeScores> + Send>(
    graph: &Graph,
    queries: &[Query],
    options: &RwrOptions,
    progress: &Progress,
    consume: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    options.check()?;
    let select = |query: &Query, scores| {
        NodeScores::select(scores, options.top, options.exclude_start.then_some(query)).into()
    };
    hopvec_graph::rwr_each(graph, queries, &options.solver, progress, select, consume)
}
