//! Random walk with restart: `x = r s + (1 - r) P^T x`, where a dangling node (out-degree 0)
//! transitions to `s`. PageRank is the case of a uniform `s`.

mod lanes;
mod solver;

use hopvec_core::{Error, Progress, Result, memory};
use rayon::prelude::*;

use crate::Graph;
use solver::Solver;
pub use solver::{Query, RestartOptions};

/// The number of queries solved in one pass over the arcs. Their scores for a node fill a cache
/// line.
const LANE_COUNT: usize = 8;

/// Returns each node's score. The scores sum to 1.
pub fn pagerank(graph: &Graph, options: &RestartOptions, progress: &Progress) -> Result<Vec<f64>> {
    rwr(graph, &Query::new(graph.nodes().map(|node| (node, 1.0)))?, options, progress)
}

/// Returns each node's score. The scores sum to 1.
pub fn rwr(
    graph: &Graph,
    query: &Query,
    options: &RestartOptions,
    progress: &Progress,
) -> Result<Vec<f64>> {
    let mut result = Vec::new();
    let store_result = |mut scores: Vec<_>| {
        result = scores.swap_remove(0);
        Ok(())
    };
    rwr_each(
        graph,
        std::slice::from_ref(query),
        options,
        progress,
        |_, scores| scores,
        store_result,
    )?;
    Ok(result)
}

/// Solves `queries` in batches, keeping only one batch of score vectors in memory.
///
/// `reduce` maps each query and its scores to a result, in parallel. `consume` receives batches of
/// results in query order.
pub fn rwr_each<T: Send>(
    graph: &Graph,
    queries: &[Query],
    options: &RestartOptions,
    progress: &Progress,
    reduce: impl Fn(&Query, Vec<f64>) -> T + Sync,
    mut consume: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    options.check()?;
    if let Some(node) =
        queries.iter().flat_map(Query::nodes).find(|&node| node as usize >= graph.node_count())
    {
        return Err(Error::data(format!(
            "node index {node} is out of range for {} nodes",
            graph.node_count()
        )));
    }
    let batch_size = LANE_COUNT * rayon::current_num_threads();
    let bytes = 3 * size_of::<f64>() * graph.node_count() * queries.len().min(batch_size);
    memory::check_available(bytes as u64, "use fewer `workers`")?;
    let solver = Solver::new(graph, options, progress)?;
    let solve_block = |block: &[Query]| {
        let scores = match block.len() {
            1 => solver.solve::<1>(block)?.into_scores(1),
            count => solver.solve::<LANE_COUNT>(block)?.into_scores(count),
        };
        Ok(block.iter().zip(scores).map(|(query, scores)| reduce(query, scores)).collect())
    };
    progress.begin(
        "solving",
        (queries.len() > batch_size).then_some(queries.len() as u64),
        "queries",
    );
    for batch in queries.chunks(batch_size) {
        let blocks: Vec<Vec<T>> =
            batch.par_chunks(LANE_COUNT).map(solve_block).collect::<Result<_>>()?;
        consume(blocks.into_iter().flatten().collect())?;
        progress.advance(batch.len() as u64)?;
    }
    Ok(())
}
