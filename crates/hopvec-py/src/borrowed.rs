//! Zero-copy access to a NumPy array from threads that do not hold the GIL.
#![allow(unsafe_code)]

use numpy::{Element, PyReadonlyArray1};
use pyo3::prelude::*;

/// An array that nothing writes to: a view of an Arrow buffer, or one that is private to the package.
pub struct BorrowedArray<T> {
    _owner: Py<PyAny>,
    values: *const [T],
}

// SAFETY: the values are only read, and `Py` may be dropped on any thread.
unsafe impl<T: Sync> Send for BorrowedArray<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for BorrowedArray<T> {}

impl<T: Element> BorrowedArray<T> {
    pub fn new(array: PyReadonlyArray1<T>) -> PyResult<Self> {
        Ok(Self { values: array.as_slice()?, _owner: array.as_any().clone().unbind() })
    }
}

impl<T> std::ops::Deref for BorrowedArray<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the owner keeps the memory alive, and nothing writes to it.
        unsafe { &*self.values }
    }
}
