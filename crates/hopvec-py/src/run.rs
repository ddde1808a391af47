//! Runs a job without the GIL, while the calling thread shows progress and handles Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::{sync::Mutex, thread, time::Duration};

use hopvec_core::{Progress, Report, Result, with_workers};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::error::{format_report, to_exception};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for a cancelled job. After that, it finishes stopping in the background.
const CANCEL_TIMEOUT: Duration = Duration::from_millis(500);

/// A `hopvec._run.Run`.
pub type Run<'py> = Bound<'py, PyAny>;

pub fn run_job<T: Send + 'static>(
    run: &Run,
    job: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let py = run.py();
    let worker_count = get_worker_count(run)?;
    let (progress, (sender, receiver)) = (Progress::default(), mpsc::channel());
    let job_progress = progress.clone();
    thread::Builder::new()
        .spawn(move || drop(sender.send(with_workers(worker_count, || job(&job_progress)))))?;

    let receiver = Mutex::new(receiver);
    let receive_result = |timeout| {
        py.detach(|| receiver.lock().expect("only this thread locks it").recv_timeout(timeout))
    };
    let result = loop {
        match receive_result(POLL_INTERVAL) {
            Ok(result) => break result.map_err(to_exception),
            Err(RecvTimeoutError::Disconnected) => {
                break Err(PyRuntimeError::new_err("a hopvec thread panicked; this is a bug"));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        let (stage, done) = progress.snapshot();
        let state = (stage.name, done, stage.total, stage.unit, progress.detail());
        if let Err(error) =
            py.check_signals().and_then(|()| run.call_method1("show_progress", state))
        {
            progress.cancel();
            drop(receive_result(CANCEL_TIMEOUT));
            break Err(error);
        }
    };
    run.call_method0("clear_progress")?;
    result
}

/// Like [`run_job`], and then passes the job's report to `run`.
pub fn run_and_report<T: Send + 'static>(
    run: &Run,
    job: impl FnOnce(&Progress) -> Result<(T, Report)> + Send + 'static,
) -> PyResult<T> {
    let (result, report) = run_job(run, job)?;
    run.call_method1("show_report", (format_report(&report, "\n"),))?;
    Ok(result)
}

/// `None` means all cores, as does `workers=-1` in scikit-learn.
fn get_worker_count(run: &Run) -> PyResult<Option<usize>> {
    match run.getattr("workers")?.extract::<Option<i64>>()? {
        None | Some(-1) => Ok(None),
        Some(count) => usize::try_from(count).map(Some).map_err(|_| {
            PyValueError::new_err(format!("workers must be positive, -1 or None, not {count}"))
        }),
    }
}
