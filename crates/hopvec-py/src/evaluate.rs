//! Edge splits and evaluation. Scores are returned as JSON.

use std::{path::PathBuf, sync::Arc};

use hopvec::commands::{self, LinkScoring};
use hopvec::json::flatten_scores;
use hopvec_graph::Pair;
use hopvec_io::SplitWriter;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::to_vec;
use crate::attributes::Attributes;
use crate::embedding::Embedding;
use crate::graph::Graph;
use crate::options::{Keywords, parse_method, parse_options};
use crate::run::{Run, run_and_report, run_job};

#[pyclass(frozen, module = "hopvec._core")]
pub struct Split(Arc<hopvec_graph::Split>);

#[pymethods]
impl Split {
    #[staticmethod]
    fn read(directory: PathBuf, run: &Run) -> PyResult<Self> {
        let split =
            run_and_report(run, move |progress| hopvec_io::read_split(&directory, progress))?;
        Ok(Self(split.into()))
    }

    fn save(&self, directory: PathBuf, run: &Run) -> PyResult<()> {
        let split = self.0.clone();
        run_job(run, move |progress| SplitWriter::create(&directory)?.write(&split, progress))
    }

    fn train_graph(&self) -> Graph {
        self.0.train.clone().into()
    }

    /// `name` is that of an attribute of `hopvec.Split`.
    fn get_pairs(&self, name: &str) -> Vec<Pair> {
        match name {
            "train_non_edges" => self.0.train_non_edges.clone(),
            "val_edges" => self.0.val.edges.clone(),
            "val_non_edges" => self.0.val.non_edges.clone(),
            "test_edges" => self.0.test.edges.clone(),
            "test_non_edges" => self.0.test.non_edges.clone(),
            _ => unreachable!("a split has no pairs named {name}"),
        }
    }

    fn evaluate_embedding(
        &self,
        embedding: Embedding,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<String> {
        let split = self.0.clone();
        let options = parse_options(options)?;
        let scores = run_and_report(run, move |progress| {
            commands::evaluate_split(&embedding, &split, &options, progress)
        })?;
        Ok(flatten_scores(&scores).to_string())
    }

    fn evaluate_method(
        &self,
        method: (String, Keywords),
        features: Option<Attributes>,
        seed: Option<u64>,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<String> {
        let split = self.0.clone();
        let method = parse_method(&method.0, &method.1)?;
        let options = parse_options(options)?;
        let scores = run_and_report(run, move |progress| {
            let features = features.as_deref();
            commands::evaluate_method_on_split(&split, features, &method, seed, &options, progress)
        })?;
        Ok(flatten_scores(&scores).to_string())
    }
}

#[pyfunction]
pub fn split(graph: Graph, options: &Keywords, run: &Run) -> PyResult<Split> {
    let options = parse_options(options)?;
    let split = run_and_report(run, move |progress| commands::split(&graph, &options, progress))?;
    Ok(Split(split.into()))
}

#[pyfunction]
pub fn evaluate_nodes(
    embedding: Embedding,
    labels: Attributes,
    split: Option<Attributes>,
    features: Option<Attributes>,
    options: &Keywords,
    run: &Run,
) -> PyResult<String> {
    let options = parse_options(options)?;
    let scores = run_and_report(run, move |progress| {
        commands::evaluate_nodes_with_features(
            &embedding,
            &labels,
            split.as_deref(),
            features.as_deref(),
            &options,
            progress,
        )
    })?;
    Ok(flatten_scores(&scores).to_string())
}

#[pyfunction]
pub fn evaluate_links(
    graph: Graph,
    method: (String, Keywords),
    options: &Keywords,
    run: &Run,
) -> PyResult<String> {
    let method = parse_method(&method.0, &method.1)?;
    let options = parse_options(options)?;
    let scores = run_and_report(run, move |progress| {
        commands::evaluate_links(&graph, &method, &options, progress)
    })?;
    Ok(flatten_scores(&scores).to_string())
}

#[pyfunction]
pub fn evaluate_reconstruction(
    embedding: Embedding,
    graph: Graph,
    options: &Keywords,
    run: &Run,
) -> PyResult<String> {
    let options = parse_options(options)?;
    let scores = run_and_report(run, move |progress| {
        commands::evaluate_reconstruction(&embedding, &graph, &options, progress)
    })?;
    Ok(flatten_scores(&scores).to_string())
}

#[pyfunction]
pub fn score_links(
    edges: PyReadonlyArray1<f64>,
    non_edges: PyReadonlyArray1<f64>,
    options: &Keywords,
    run: &Run,
) -> PyResult<String> {
    let (edges, non_edges) = (to_vec(&edges), to_vec(&non_edges));
    let options: LinkScoring = parse_options(options)?;
    let scores = run_job(run, move |_| hopvec::evaluate::score_links(edges, non_edges, options.k))?;
    Ok(flatten_scores(&scores).to_string())
}
