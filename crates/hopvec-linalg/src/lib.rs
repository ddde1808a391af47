//! Numerical kernels that do not depend on graphs.
//!
//! Work is split into chunks by the shape of the data, never by the number of workers, and partial
//! sums are added in a fixed order. So a result has the same bytes on any number of workers.

mod aligned;
pub mod bf16;
mod csr;
mod data_matrix;
pub mod dense;
pub mod elementwise;
pub mod kmeans;
pub mod knn;
pub mod logistic;
pub mod pca;
pub mod products;
pub mod simd;
pub mod svd;

pub use aligned::{AlignedMatrix, CACHE_LINE_FLOATS};
pub use csr::{CsrMatrix, SparseOperator};
pub use data_matrix::{DataMatrix, DataView};
