//! Graph algorithms as compute shaders, on Vulkan or Metal.
//!
//! `runtime` has the device, its buffers and its pipelines, `graph` is a CSR graph in device
//! memory, and `kernels` has the algorithms. The caller opens a [`Gpu`] and passes it to a kernel.

mod graph;
mod kernels;
mod runtime;

pub use kernels::sequences::{SequenceSampler, check_bias};
pub use kernels::skipgram::{SkipGramBatch, SkipGramConfig, SkipGramTrainer, check_dimensions};
pub use runtime::Gpu;
