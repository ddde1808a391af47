use std::{ops::Deref, path::PathBuf, sync::Arc};

use hopvec::commands;
use hopvec_core::{Names, Report};
use hopvec_graph::{Direction, GeneratedGraph, GraphBuilder, MatrixNames};
use hopvec_io::GraphWriter;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, CsrArrays, CsrInput, to_csr_arrays, to_vec};
use crate::attributes::Attributes;
use crate::error::{format_report, to_exception};
use crate::frame::{Frame, TableInput};
use crate::name_column::NameColumn;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_job};

type Indices<'py> = PyReadonlyArray1<'py, u32>;
type Weights<'py> = Option<PyReadonlyArray1<'py, f64>>;

#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "hopvec._core")]
pub struct Graph {
    pub inner: Arc<hopvec::Graph>,
    #[pyo3(get)]
    report: String,
}

impl Deref for Graph {
    type Target = hopvec::Graph;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl From<(hopvec::Graph, Report)> for Graph {
    fn from((graph, report): (hopvec::Graph, Report)) -> Self {
        Self { inner: graph.into(), report: format_report(&report, "\n  ") }
    }
}

impl From<hopvec::Graph> for Graph {
    fn from(graph: hopvec::Graph) -> Self {
        (graph, Report::default()).into()
    }
}

#[pymethods]
impl Graph {
    #[staticmethod]
    fn read(input: TableInput, options: &Keywords, run: &Run) -> PyResult<Self> {
        let options = parse_options(options)?;
        run_job(run, move |progress| {
            hopvec_io::read_graph(input, &options, progress).map(Self::from)
        })
    }

    /// Assigns node IDs by first appearance, as the file readers do, and then to `extra_nodes`.
    #[staticmethod]
    fn from_names(
        endpoints: (NameColumn, NameColumn),
        weights: Weights,
        extra_nodes: NameColumn,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<Self> {
        let (sources, targets) = endpoints;
        let options = parse_options(options)?;
        let weights = weights.as_ref().map(to_vec);
        run_job(run, move |progress| {
            let mut builder = GraphBuilder::new(&options)?;
            builder.add_rows(sources.len(), progress, |row, batch| {
                let [mut source_buffer, mut target_buffer] = [itoa::Buffer::new(); 2];
                let source = sources.get(row, &mut source_buffer);
                let target = targets.get(row, &mut target_buffer);
                batch.edge(source, target, weights.as_ref().map(|weights| weights[row]), None)
            })?;
            for row in 0..extra_nodes.len() {
                builder.node(extra_nodes.get(row, &mut itoa::Buffer::new()))?;
            }
            builder.finish().map(Self::from)
        })
    }

    /// `edges` holds indices into `names`. `direction` is the one that the input declares, and
    /// `node_types` are the name prefixes of a bipartite graph.
    #[staticmethod]
    fn from_indices(
        names: NameColumn,
        edges: (Indices, Indices, Weights),
        direction: &str,
        node_types: Option<[String; 2]>,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<Self> {
        let (sources, targets) = (to_vec(&edges.0), to_vec(&edges.1));
        let options = parse_options(options)?;
        let weights = edges.2.as_ref().map(to_vec);
        let direction = match direction {
            "directed" => Direction::Directed,
            "undirected" => Direction::Undirected,
            "matrix" => Direction::Matrix,
            _ => Direction::Unspecified,
        };
        run_job(run, move |_| {
            let mut builder = GraphBuilder::new(&options)?;
            builder.set_names(names.into_names()?);
            builder.declare_direction(direction);
            if let Some(node_types) = node_types {
                builder.set_node_types(node_types);
            }
            for (row, (&source, &target)) in sources.iter().zip(&targets).enumerate() {
                let weight = weights.as_ref().map(|weights| weights[row]);
                builder.add_edge_by_id(source, target, weight)?;
            }
            builder.finish().map(Self::from)
        })
    }

    #[staticmethod]
    fn from_matrix(
        names: Option<NameColumn>,
        column_count: usize,
        arrays: CsrInput,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<Self> {
        let options = parse_options(options)?;
        run_job(run, move |_| {
            let matrix = arrays.into_matrix(column_count)?;
            let mut builder = GraphBuilder::new(&options)?;
            let names = names.map(NameColumn::into_names).transpose()?;
            builder.declare_direction(Direction::Matrix);
            builder.add_matrix(
                &matrix,
                names.map_or(MatrixNames::NumberedFrom(0), MatrixNames::Nodes),
            )?;
            builder.finish().map(Self::from)
        })
    }

    fn save(&self, path: PathBuf, run: &Run) -> PyResult<()> {
        let graph = self.clone();
        run_job(run, move |progress| GraphWriter::create(Some(&path))?.write(&graph, progress))
    }

    /// Returns a copy with `features`, and with the nodes that occur only in `features` or `labels`.
    fn with_attributes(
        &self,
        features: Option<Attributes>,
        labels: Option<Attributes>,
        run: &Run,
    ) -> PyResult<Self> {
        let graph = self.clone();
        run_job(run, move |_| {
            let (mut graph, mut report) = (hopvec::Graph::clone(&graph), Report::default());
            if let Some(features) = features {
                report.append(graph.set_features(&features)?);
            }
            if let Some(labels) = labels {
                report.append(graph.adopt(&labels, "labels")?);
            }
            Ok((graph, report).into())
        })
    }

    /// How the graph was read, as JSON.
    #[getter]
    fn origin(&self) -> String {
        serde_json::json!(self.inner.origin()).to_string()
    }

    fn with_origin(&self, origin: &str) -> PyResult<Self> {
        let mut graph = hopvec::Graph::clone(self);
        *graph.origin_mut() = serde_json::from_str(origin)
            .map_err(|error| pyo3::exceptions::PyValueError::new_err(error.to_string()))?;
        Ok(graph.into())
    }

    fn subgraph(&self, nodes: Indices, run: &Run) -> PyResult<Self> {
        let graph = self.clone();
        let nodes = to_vec(&nodes);
        run_job(run, move |_| Ok(graph.inner.subgraph(&nodes).into()))
    }

    /// Raises a `KeyError` that lists similar names, unless `name` is a node.
    fn check_name(&self, name: &str) -> PyResult<()> {
        self.inner.names().id(name).map(drop).map_err(to_exception)
    }

    fn names(&self) -> Vec<&str> {
        self.inner.names().iter().collect()
    }

    fn arcs<'py>(&self, py: Python<'py>) -> CsrArrays<'py> {
        to_csr_arrays(py, self.inner.arcs())
    }

    #[getter]
    fn node_types(&self) -> Option<(&str, &str)> {
        self.inner.node_types().map(|types| (types.names()[0].as_str(), types.names()[1].as_str()))
    }

    #[getter]
    fn node_count(&self) -> usize {
        self.inner.node_count()
    }

    #[getter]
    fn edge_count(&self) -> usize {
        self.inner.edge_count()
    }

    #[getter]
    fn is_directed(&self) -> bool {
        self.inner.is_directed()
    }

    #[getter]
    fn is_weighted(&self) -> bool {
        self.inner.is_weighted()
    }

    fn __str__(&self) -> String {
        self.inner.to_string()
    }
}

/// The indices of the source, target and weight columns, and whether a name in both endpoint columns is
/// one node.
type EdgeColumns = (usize, usize, Option<usize>, Option<bool>);

/// Returns `None` for an adjacency matrix.
#[pyfunction]
pub fn find_edge_columns(
    frame: Frame,
    options: &Keywords,
    run: &Run,
) -> PyResult<Option<EdgeColumns>> {
    let options = parse_options(options)?;
    let columns =
        run_job(run, move |progress| hopvec_io::resolve_edge_columns(frame.0, &options, progress))?;
    Ok(columns
        .map(|columns| (columns.source, columns.target, columns.weight, columns.has_one_node_type)))
}

/// Returns the graph, each node's label, and the features.
#[pyfunction]
pub fn generate<'py>(
    options: &Keywords,
    run: &Run<'py>,
) -> PyResult<(Graph, Array<'py, u32>, Attributes)> {
    let options = parse_options(options)?;
    let (graph, labels, features) = run_job(run, move |progress| {
        let GeneratedGraph { graph, labels, features } = commands::generate(&options, progress)?;
        let columns = Names::from_range(0, features.column_count());
        let features = hopvec::Attributes::new(graph.names().clone(), columns, features)?;
        Ok((graph, labels, features))
    })?;
    Ok((graph.into(), labels.into_pyarray(run.py()), (features, Report::default()).into()))
}
