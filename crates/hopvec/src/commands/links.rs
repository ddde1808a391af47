use hopvec_core::{Embedding, Error, NodeId, Progress, Ranking, Report, Result, options};
use hopvec_graph::{Graph, Pair};
use hopvec_tasks::links::{LinkModel, LinkModelOptions};

const DEFAULT_TOP: usize = 10;

options! {
    /// The options of [`suggest_links`] and [`score_pairs`].
    pub struct LinksCommandOptions {
        /// How many missing edges to suggest for each node [default: 10]
        #[arg(value_name = "K")]
        #[range(1..=10_000)]
        top: Option<usize>,
    }
    with {
        model: LinkModelOptions,
    }
}

impl LinksCommandOptions {
    /// The checks of [`score_pairs`].
    pub fn check_for_pairs(&self) -> Result<()> {
        self.check()?;
        self.top.map_or(Ok(()), |_| Err(Error::option("top", "cannot be used with `pairs`")))
    }
}

/// Ranks the `top` most probable missing edges of each of `nodes`, or of every node. `consume` receives
/// batches of those nodes, in order, with one ranking for each.
pub fn suggest_links(
    embedding: Option<&Embedding>,
    graph: &Graph,
    nodes: Option<&[NodeId]>,
    options: &LinksCommandOptions,
    progress: &Progress,
    consume: impl FnMut(&[NodeId], Vec<Ranking>) -> Result<()>,
) -> Result<Report> {
    options.check()?;
    let nodes = nodes.map_or_else(|| graph.nodes().collect(), <[_]>::to_vec);
    check_nodes(graph, nodes.iter().copied())?;
    let (model, report) = LinkModel::fit(embedding, graph, &options.model, progress)?;
    model.suggest_for(&nodes, options.top.unwrap_or(DEFAULT_TOP), progress, consume)?;
    Ok(report)
}

/// Returns the edge probability of each of `pairs`, which hold node IDs of `graph`.
pub fn score_pairs(
    embedding: Option<&Embedding>,
    graph: &Graph,
    pairs: &[Pair],
    options: &LinksCommandOptions,
    progress: &Progress,
) -> Result<(Vec<f64>, Report)> {
    options.check_for_pairs()?;
    check_nodes(graph, pairs.iter().map(|&(a, b)| a.max(b)))?;
    let (model, report) = LinkModel::fit(embedding, graph, &options.model, progress)?;
    Ok((model.score_all(pairs, progress)?, report))
}

fn check_nodes(graph: &Graph, mut nodes: impl Iterator<Item = NodeId>) -> Result<()> {
    let node_count = graph.node_count();
    match nodes.find(|&node| node as usize >= node_count) {
        Some(node) => {
            Err(Error::data(format!("node {node} is out of range for {node_count} nodes")))
        }
        None => Ok(()),
    }
}
