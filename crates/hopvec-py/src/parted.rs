use std::fs::{File, TryLockError};
use std::{path::PathBuf, sync::Arc};

use hopvec::parted::{self, KeyedEdges};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, to_vec};
use crate::error::{format_report, to_exception};
use crate::options::{Keywords, parse_method, parse_options};
use crate::run::{Run, run_job};

type Keys<'py> = PyReadonlyArray1<'py, i64>;

#[pyclass(frozen, module = "hopvec._core")]
pub struct PartedJob(Arc<parted::PartedJob>);

#[pymethods]
impl PartedJob {
    #[new]
    fn new(directory: PathBuf, method: &str, options: &Keywords, parts: usize) -> PyResult<Self> {
        let job = parted::PartedJob::new(&directory, &parse_method(method, options)?, parts);
        Ok(Self(job.map_err(to_exception)?.into()))
    }

    /// The directory and the task indices of each stage.
    fn stages(&self) -> Vec<(PathBuf, Vec<usize>)> {
        let stages = 0..self.0.stage_count();
        stages.map(|stage| (self.0.stage_folder(stage), self.0.tasks_of(stage).collect())).collect()
    }

    /// Returns the report. Each of `batches` has sources, targets and optional weights.
    fn prepare(
        &self,
        keys: Keys,
        batches: &Bound<PyAny>,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<String> {
        let mut edges =
            KeyedEdges::new(to_vec(&keys), &parse_options(options)?).map_err(to_exception)?;
        for batch in batches.try_iter()? {
            let (sources, targets, weights): (Keys, Keys, Option<PyReadonlyArray1<f64>>) =
                batch?.extract()?;
            let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
            edges.add(sources.as_slice()?, targets.as_slice()?, weights).map_err(to_exception)?;
        }
        let job = self.0.clone();
        run_job(run, move |progress| Ok(format_report(&job.prepare(edges, progress)?, "\n")))
    }

    fn run_task(&self, stage: usize, task: usize, run: &Run) -> PyResult<()> {
        let job = self.0.clone();
        run_job(run, move |progress| job.run_task(stage, task, progress))
    }

    /// The keys of `block`, and their vectors in row-major order.
    fn vectors<'py>(
        &self,
        block: usize,
        run: &Run<'py>,
    ) -> PyResult<(Array<'py, i64>, Array<'py, f32>)> {
        let job = self.0.clone();
        let py = run.py();
        let (keys, vectors) = run_job(run, move |_| job.vectors(block))?;
        Ok((keys.into_pyarray(py), vectors.into_values().into_pyarray(py)))
    }
}

/// An exclusive lock on a file, which ends with `release` or with the process.
#[pyclass(frozen, module = "hopvec._core")]
pub struct FileLock(File);

#[pymethods]
impl FileLock {
    /// Returns `None` if the file is locked already.
    #[staticmethod]
    fn try_acquire(path: PathBuf) -> PyResult<Option<Self>> {
        let file = File::create(path)?;
        // Some network file systems do not support locks.
        let is_locked = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        Ok((!is_locked).then_some(Self(file)))
    }

    fn release(&self) {
        drop(self.0.unlock());
    }
}
