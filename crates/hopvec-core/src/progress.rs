use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, Result};

/// A job's progress counter and cancellation flag.
///
/// The job updates it; any other thread may poll or cancel through a clone.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<ProgressState>);

#[derive(Debug, Default)]
struct ProgressState {
    stage: Mutex<Stage>,
    task: Mutex<String>,
    detail: Mutex<String>,
    completed: AtomicU64,
    cancelled: AtomicBool,
}

/// One part of a job, such as reading or training.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stage {
    pub name: &'static str,
    /// The unit of `total`, in the plural.
    pub unit: &'static str,
    /// `None` if the amount of work is not known beforehand.
    pub total: Option<u64>,
}

impl Progress {
    pub fn begin(&self, name: &'static str, total: impl Into<Option<u64>>, unit: &'static str) {
        let mut stage = self.0.stage.lock().unwrap_or_else(PoisonError::into_inner);
        *stage = Stage { name, unit, total: total.into() };
        self.0.completed.store(0, Relaxed);
        self.set_detail(String::new());
    }

    /// Sets the current stage's status text, such as its loss.
    pub fn set_detail(&self, detail: String) {
        *self.0.detail.lock().unwrap_or_else(PoisonError::into_inner) = detail;
    }

    /// Sets the name of the subtask that the following stages belong to.
    pub fn set_task(&self, task: String) {
        *self.0.task.lock().unwrap_or_else(PoisonError::into_inner) = task;
    }

    /// Returns the task name and the status text, omitting either if it is empty.
    pub fn detail(&self) -> String {
        let parts = [&self.0.task, &self.0.detail]
            .map(|mutex| mutex.lock().unwrap_or_else(PoisonError::into_inner).clone());
        parts.join("  ").trim().to_owned()
    }

    /// Records finished work, and fails if the job has been cancelled.
    pub fn advance(&self, amount: u64) -> Result<()> {
        self.0.completed.fetch_add(amount, Relaxed);
        self.check()
    }

    /// Fails if the job has been cancelled.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Returns the current stage and its completed amount of work.
    pub fn snapshot(&self) -> (Stage, u64) {
        let stage = self.0.stage.lock().unwrap_or_else(PoisonError::into_inner);
        (*stage, self.0.completed.load(Relaxed))
    }
}
