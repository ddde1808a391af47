//! The commands that analyze a graph without training.

use hopvec::commands::{self, NodeScores};
use hopvec_graph::Query;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{Array, CsrArrays, to_csr_arrays};
use crate::graph::Graph;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_job};

/// Ranked node indices and their scores; or `None`, and the scores of all nodes by index.
type ScoreArrays<'py> = (Option<Array<'py, u32>>, Array<'py, f64>);

/// Returns the summary as JSON.
#[pyfunction]
pub fn info(graph: Graph, run: &Run) -> PyResult<String> {
    run_job(run, move |_| Ok(serde_json::json!(commands::summarize(&graph)).to_string()))
}

/// Returns each node's component, and the size of each component.
#[pyfunction]
pub fn components<'py>(
    graph: Graph,
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>)> {
    /// With fewer nodes and arcs, starting a thread pool would take much of the run time.
    const MIN_SIZE_FOR_THREAD_POOL: usize = 10_000_000;
    let py = run.py();
    let options = parse_options(options)?;
    let components = match graph.arcs().len() + graph.node_count() {
        ..MIN_SIZE_FOR_THREAD_POOL => py.detach(|| commands::components(&graph, &options)),
        _ => run_job(run, move |_| Ok(commands::components(&graph, &options)))?,
    };
    Ok((components.of_node.into_pyarray(py), components.sizes.into_pyarray(py)))
}

#[pyfunction]
pub fn diameter(graph: Graph, options: &Keywords, run: &Run) -> PyResult<(f64, u32, u32, bool)> {
    let options = parse_options(options)?;
    let diameter = run_job(run, move |progress| commands::diameter(&graph, &options, progress))?;
    Ok((diameter.length, diameter.source, diameter.target, diameter.all_reachable))
}

#[pyfunction]
pub fn normalize<'py>(
    graph: Graph,
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<CsrArrays<'py>> {
    let options = parse_options(options)?;
    let normalized = run_job(run, move |_| commands::normalize(&graph, &options))?;
    Ok(to_csr_arrays(run.py(), normalized.arcs()))
}

#[pyfunction]
pub fn pagerank<'py>(
    graph: Graph,
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<ScoreArrays<'py>> {
    let options = parse_options(options)?;
    let scores = run_job(run, move |progress| commands::pagerank(&graph, &options, progress))?;
    Ok(to_score_arrays(run.py(), scores))
}

/// Each of `queries` lists the indices and weights of its start nodes.
#[pyfunction]
pub fn rwr<'py>(
    graph: Graph,
    queries: Vec<Vec<(u32, f64)>>,
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<Vec<ScoreArrays<'py>>> {
    let options = parse_options(options)?;
    let results = run_job(run, move |progress| {
        let queries = queries.into_iter().enumerate().map(|(index, starts)| {
            Query::new(starts).map_err(|error| error.with_context(format_args!("query {index}")))
        });
        commands::rwr(&graph, &queries.collect::<Result<Vec<_>, _>>()?, &options, progress)
    })?;
    Ok(results.into_iter().map(|scores| to_score_arrays(run.py(), scores)).collect())
}

fn to_score_arrays(py: Python<'_>, scores: NodeScores) -> ScoreArrays<'_> {
    match scores {
        NodeScores::Dense(scores) => (None, scores.into_pyarray(py)),
        NodeScores::Ranked(ranking) => {
            (Some(ranking.nodes.into_pyarray(py)), ranking.scores.into_pyarray(py))
        }
    }
}
