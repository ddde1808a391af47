use std::sync::Arc;

use hopvec::commands::{self, WalkGenerator};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::graph::Graph;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_and_report, run_job};

#[pyclass(frozen, module = "hopvec._core")]
pub struct Walker(Arc<WalkGenerator>);

#[pymethods]
impl Walker {
    /// The number of walks, and their maximum length.
    #[getter]
    fn shape(&self) -> (u64, usize) {
        (self.0.walker().walk_count(), self.0.walker().walk_length())
    }

    /// Returns the walks `start..end` in row-major order.
    fn generate_padded_walks<'py>(
        &self,
        start: u64,
        end: u64,
        run: &Run<'py>,
    ) -> PyResult<Array<'py, u32>> {
        let generator = self.0.clone();
        let walks = run_job(run, move |progress| {
            generator.walker().generate_padded_walks(start..end, progress)
        })?;
        Ok(walks.into_pyarray(run.py()))
    }
}

#[pyfunction]
pub fn walk(graph: Graph, options: &Keywords, run: &Run) -> PyResult<Walker> {
    let options = parse_options(options)?;
    Ok(Walker(run_and_report(run, move |_| commands::walk(graph.inner, &options))?.into()))
}
