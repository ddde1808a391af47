use std::{io, num::NonZero, thread};

use rayon::prelude::*;

use crate::{Error, Progress, Result, options::check_range};

const MAX_WORKERS: usize = 1024;

/// Runs `job` on a dedicated pool of `workers` threads, by default one per core.
///
/// The pool is dropped with the job, so the process can safely fork afterwards.
pub fn with_workers<T: Send>(
    workers: Option<usize>,
    job: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let count_cores = || thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
    let workers = workers.unwrap_or_else(count_cores);
    check_range("workers", workers, 1..=MAX_WORKERS)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build().map_err(|cause| {
        let path = format!("{workers} workers");
        Error::Io { action: "start", path, source: io::Error::other(cause) }
    })?;
    pool.install(job)
}

/// Calls `add_row` in parallel for each index below `row_count`, and passes the resulting batches
/// to `consume` in row order.
pub fn process_in_batches<B: Send>(
    row_count: usize,
    progress: &Progress,
    create_batch: impl Fn() -> B + Sync,
    add_row: impl Fn(usize, &mut B) -> Result<()> + Sync,
    mut consume: impl FnMut(&[B]) -> Result<()>,
) -> Result<()> {
    const ROWS_PER_BATCH: usize = 1 << 13;
    let fill_batch = |&start: &usize| {
        let mut batch = create_batch();
        let mut rows = start..row_count.min(start + ROWS_PER_BATCH);
        progress.advance(rows.len() as u64)?;
        rows.try_for_each(|row| add_row(row, &mut batch)).map(|()| batch)
    };
    let starts = Vec::from_iter((0..row_count).step_by(ROWS_PER_BATCH));
    for starts in starts.chunks(4 * rayon::current_num_threads()) {
        // Collect all results first, so that the reported error is that of the first invalid row.
        let batches: Vec<_> = starts.par_iter().map(fill_batch).collect();
        consume(&batches.into_iter().collect::<Result<Vec<_>>>()?)?;
    }
    Ok(())
}
