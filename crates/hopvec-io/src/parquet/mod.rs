//! Reads and writes Parquet tables.

mod parts;
mod reader;
mod writer;

pub use parts::open_directory;
pub use reader::open_file;
pub use writer::ParquetWriter;
