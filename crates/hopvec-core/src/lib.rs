//! Types shared by all hopvec crates: names, matrices, errors, options, progress and seeds.

mod attributes;
mod embedding;
mod error;
pub mod imputation;
mod leakage;
pub mod matching;
mod matrix;
pub mod memory;
mod name_table;
mod names;
pub mod options;
mod progress;
pub mod random;
mod ranking;
mod report;
mod sequences;
mod sparse;
mod state_dict;
mod workers;

pub use attributes::{AttributeOrigin, Attributes, RowIds};
pub use embedding::Embedding;
pub use error::{Error, FileLocation, Result};
pub use matrix::Matrix;
pub use name_table::NameTable;
pub use names::{NameBatch, Names, NodeId};
pub use progress::{Progress, Stage};
pub use ranking::{Ranking, TopK};
pub use report::{Report, escape_controls, format_count, format_thousands};
pub use sequences::Sequences;
pub use sparse::{CooMatrix, SparseMatrix};
pub use state_dict::StateDict;
pub use workers::{process_in_batches, with_workers};
