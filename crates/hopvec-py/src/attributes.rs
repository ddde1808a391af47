use std::{ops::Deref, sync::Arc};

use hopvec_core::{AttributeOrigin, CooMatrix, Report, SparseMatrix, with_workers};
use pyo3::prelude::*;

use crate::arrays::{CsrArrays, CsrInput, to_csr_arrays};
use crate::error::{format_report, to_exception};
use crate::frame::TableInput;
use crate::name_column::NameColumn;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_job};

#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "hopvec._core")]
pub struct Attributes {
    inner: Arc<hopvec::Attributes>,
    #[pyo3(get)]
    report: String,
}

impl Deref for Attributes {
    type Target = hopvec::Attributes;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl From<(hopvec::Attributes, Report)> for Attributes {
    fn from((attributes, report): (hopvec::Attributes, Report)) -> Self {
        Self { inner: attributes.into(), report: format_report(&report, "\n  ") }
    }
}

#[pymethods]
impl Attributes {
    #[staticmethod]
    fn read_labels(input: TableInput, options: &Keywords, run: &Run) -> PyResult<Self> {
        let options = parse_options(options)?;
        run_job(run, move |progress| {
            hopvec_io::read_labels(input, &options, progress).map(Self::from)
        })
    }

    #[staticmethod]
    fn read_features(input: TableInput, options: &Keywords, run: &Run) -> PyResult<Self> {
        let options = parse_options(options)?;
        run_job(run, move |progress| {
            hopvec_io::read_features(input, &options, progress).map(Self::from)
        })
    }

    /// Node `node_indices[i]` has label `label_indices[i]`. `label_column` may be empty.
    #[staticmethod]
    fn from_pairs(
        nodes: NameColumn,
        labels: NameColumn,
        node_indices: Vec<u32>,
        label_indices: Vec<u32>,
        label_column: String,
    ) -> PyResult<Self> {
        let result = with_workers(Some(1), || {
            let entries = CooMatrix::new(node_indices, label_indices, Vec::new());
            let matrix = SparseMatrix::from_entries(nodes.len(), labels.len(), entries);
            hopvec::Attributes::new(nodes.into_names()?, labels.into_names()?, matrix)
        });
        let origin = AttributeOrigin {
            label_columns: Vec::from_iter(Some(label_column).filter(|name| !name.is_empty())),
            ..Default::default()
        };
        Ok((result.map_err(to_exception)?.with_origin(origin), Report::default()).into())
    }

    #[staticmethod]
    fn from_matrix(nodes: NameColumn, columns: NameColumn, arrays: CsrInput) -> PyResult<Self> {
        let result = with_workers(Some(1), || {
            let (nodes, columns) = (nodes.into_names()?, columns.into_names()?);
            let matrix = arrays.into_matrix(columns.len())?;
            hopvec::Attributes::new(nodes, columns, matrix)
        });
        Ok((result.map_err(to_exception)?, Report::default()).into())
    }

    fn names(&self) -> Vec<&str> {
        self.inner.nodes().iter().collect()
    }

    fn columns(&self) -> Vec<&str> {
        self.inner.columns().iter().collect()
    }

    fn values<'py>(&self, py: Python<'py>) -> CsrArrays<'py> {
        to_csr_arrays(py, self.inner.values())
    }
}
