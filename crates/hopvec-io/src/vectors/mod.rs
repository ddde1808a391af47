//! Reads and writes embedding files.

mod reader;
mod word2vec;
mod writer;

pub use reader::{is_vector_conversion, read_vectors};
pub use writer::VectorWriter;
