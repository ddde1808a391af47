//! The device, its buffers and its pipelines. Nothing here depends on a graph or an algorithm.

mod buffer;
mod device;
mod pipeline;

pub use buffer::DeviceArray;
pub use device::Gpu;
pub(crate) use pipeline::{MAX_WORKGROUPS_PER_DISPATCH, Pipeline, wgsl_constants};
