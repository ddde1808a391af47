//! The algorithms, each with its WGSL.

mod batch;
pub mod sequences;
pub mod skipgram;
