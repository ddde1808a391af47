//! Nearest neighbors, node classification and link prediction.

use hopvec::{Predictions, commands};
use hopvec_core::Ranking;
use hopvec_graph::Pair;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, to_vec};
use crate::attributes::Attributes;
use crate::embedding::Embedding;
use crate::graph::Graph;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_and_report};

/// The node indices, label indices and probabilities.
pub type PredictionColumns = (Vec<u32>, Vec<u32>, Vec<f64>);

/// The concatenated node indices and scores, and the length of each ranking.
pub type RankingArrays<'py> = (Array<'py, u32>, Array<'py, f64>, Array<'py, usize>);

pub fn to_prediction_columns(predictions: Predictions) -> PredictionColumns {
    (predictions.nodes, predictions.labels, predictions.probabilities)
}

pub fn to_ranking_arrays<'py>(py: Python<'py>, rankings: &[Ranking]) -> RankingArrays<'py> {
    let nodes: Vec<_> = rankings.iter().flat_map(|ranking| &ranking.nodes).copied().collect();
    let scores: Vec<_> = rankings.iter().flat_map(|ranking| &ranking.scores).copied().collect();
    let lengths: Vec<_> = rankings.iter().map(|ranking| ranking.nodes.len()).collect();
    (nodes.into_pyarray(py), scores.into_pyarray(py), lengths.into_pyarray(py))
}

#[pyfunction]
pub fn classify(
    embedding: Embedding,
    labels: Attributes,
    run: &Run,
) -> PyResult<PredictionColumns> {
    run_and_report(run, move |progress| commands::classify(&embedding, &labels, progress))
        .map(to_prediction_columns)
}

#[pyfunction]
pub fn similar<'py>(
    embedding: Embedding,
    nodes: PyReadonlyArray1<u32>,
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<RankingArrays<'py>> {
    let nodes = to_vec(&nodes);
    let options = parse_options(options)?;
    let rankings = run_and_report(run, move |progress| {
        commands::similar(&embedding, &nodes, &options, progress)
    })?;
    Ok(to_ranking_arrays(run.py(), &rankings))
}

#[pyfunction]
pub fn suggest_links<'py>(
    embedding: Option<Embedding>,
    graph: Graph,
    nodes: Option<Vec<u32>>,
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<RankingArrays<'py>> {
    let options = parse_options(options)?;
    let rankings = run_and_report(run, move |progress| {
        let mut rankings = Vec::new();
        let report = commands::suggest_links(
            embedding.as_deref(),
            &graph,
            nodes.as_deref(),
            &options,
            progress,
            |_, batch| {
                rankings.extend(batch);
                Ok(())
            },
        )?;
        Ok((rankings, report))
    })?;
    Ok(to_ranking_arrays(run.py(), &rankings))
}

#[pyfunction]
pub fn score_pairs<'py>(
    embedding: Option<Embedding>,
    graph: Graph,
    pairs: Vec<Pair>,
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<Array<'py, f64>> {
    let options = parse_options(options)?;
    let scores = run_and_report(run, move |progress| {
        commands::score_pairs(embedding.as_deref(), &graph, &pairs, &options, progress)
    })?;
    Ok(scores.into_pyarray(run.py()))
}
