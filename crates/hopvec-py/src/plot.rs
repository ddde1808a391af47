//! Maps and method comparisons, with their HTML pages.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use hopvec::commands;
use hopvec_core::{Progress, Result};
use hopvec_io::Titles;
use hopvec_plot::{Context, MapWriter, ReportWriter};
use hopvec_tasks::compare::Details;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::attributes::Attributes;
use crate::embedding::Embedding;
use crate::error::{respell_flags, to_exception};
use crate::frame::TableInput;
use crate::graph::Graph;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_and_report, run_job};

#[derive(FromPyObject)]
pub enum TitleSource {
    /// A table, and its title column.
    Table(TableInput, Option<String>),
    /// One title for each node of the embedding.
    Memory(Vec<Option<String>>),
}

impl TitleSource {
    fn read(self, embedding: &hopvec::Embedding, progress: &Progress) -> Result<Titles> {
        match self {
            Self::Table(input, column) => {
                let (nodes, options) = (embedding.names(), Default::default());
                Ok(hopvec_io::read_titles(input, nodes, column.as_deref(), &options, progress)?.0)
            }
            Self::Memory(titles) => Titles::new(titles.iter().map(Option::as_deref)),
        }
    }
}

/// A map whose nearest neighbors are computed on first use, since only the HTML page needs them.
struct LazyMap {
    map: hopvec_plot::Map,
    embedding: Embedding,
    with_neighbors: OnceLock<hopvec_plot::Map>,
}

impl LazyMap {
    fn get_with_neighbors(&self, progress: &Progress) -> Result<&hopvec_plot::Map> {
        if let Some(map) = self.with_neighbors.get() {
            return Ok(map);
        }
        let mut map = self.map.clone();
        map.find_nearest(&self.embedding, progress)?;
        Ok(self.with_neighbors.get_or_init(|| map))
    }
}

#[pyclass(frozen, module = "hopvec._core")]
pub struct Map(Arc<LazyMap>);

#[pymethods]
impl Map {
    /// The points' indices in the embedding, and their interleaved `x` and `y` coordinates.
    fn points<'py>(&self, py: Python<'py>) -> (Array<'py, u32>, Array<'py, f32>) {
        let map = &self.0.map;
        (
            PyArray1::from_slice(py, map.nodes()),
            PyArray1::from_slice(py, map.coordinates().values()),
        )
    }

    /// The column name, `label` or `cluster`, and the group of each point.
    fn groups(&self) -> (&str, Vec<Option<&str>>) {
        self.0.map.get_color_groups()
    }

    fn to_html(&self, run: &Run) -> PyResult<String> {
        let lazy = self.0.clone();
        run_job(run, move |progress| Ok(lazy.get_with_neighbors(progress)?.to_html()))
    }

    fn save(&self, path: PathBuf, run: &Run) -> PyResult<()> {
        let lazy = self.0.clone();
        run_job(run, move |progress| {
            let writer = MapWriter::create(Some(&path))?;
            let map = if writer.is_html() { lazy.get_with_neighbors(progress)? } else { &lazy.map };
            writer.write(map, progress)
        })
    }
}

#[pyfunction]
pub fn plot(
    embedding: Embedding,
    labels: Option<Attributes>,
    graph: Option<Graph>,
    titles: Option<TitleSource>,
    options: &Keywords,
    run: &Run,
) -> PyResult<Map> {
    let options = parse_options(options)?;
    run_and_report(run, move |progress| {
        let titles = titles.map(|source| source.read(&embedding, progress)).transpose()?;
        let context =
            Context { labels: labels.as_deref(), graph: graph.as_deref(), titles: titles.as_ref() };
        let (map, report) =
            hopvec_plot::Map::build_without_nearest(&embedding, context, &options, progress)?;
        Ok((Map(LazyMap { map, embedding, with_neighbors: OnceLock::new() }.into()), report))
    })
}

/// The inputs and results from which the HTML report is rendered.
struct ComparisonData {
    graph: Graph,
    labels: Option<Attributes>,
    comparison: hopvec_tasks::compare::Comparison,
    details: Details,
}

#[pyclass(frozen, module = "hopvec._core")]
pub struct Comparison(Arc<ComparisonData>);

#[pymethods]
impl Comparison {
    /// Returns a list with an object for each method and baseline.
    fn to_json(&self) -> String {
        serde_json::Value::from(hopvec::json::tabulate_comparison(&self.0.comparison)).to_string()
    }

    /// `call` is the Python call that the report quotes.
    fn to_html(&self, call: String, run: &Run) -> PyResult<String> {
        let data = self.0.clone();
        run_job(run, move |progress| {
            let results = (&data.comparison, &data.details);
            hopvec_plot::report_page(&data.graph, data.labels.as_deref(), results, &call, progress)
        })
    }
}

#[pyfunction]
pub fn compare(
    graph: Graph,
    labels: Option<Attributes>,
    split: Option<Attributes>,
    options: &Keywords,
    run: &Run,
) -> PyResult<Comparison> {
    let options = parse_options(options)?;
    run_and_report(run, move |progress| {
        let ((mut comparison, details), report) = commands::run_comparison(
            &graph,
            labels.as_deref(),
            split.as_deref(),
            &options,
            true,
            progress,
        )?;
        for result in &mut comparison.contestants {
            result.note = respell_flags(&result.note);
        }
        Ok((Comparison(ComparisonData { graph, labels, comparison, details }.into()), report))
    })
}

#[pyfunction]
pub fn save_report(page: &str, path: PathBuf) -> PyResult<()> {
    ReportWriter::create(Some(&path)).and_then(|writer| writer.write(page)).map_err(to_exception)
}

#[pyfunction]
pub fn wrap_in_iframe(page: &str, height: u32) -> String {
    hopvec_plot::wrap_in_iframe(page, height)
}
