//! Partitioned training, as tasks that share only a directory. A scheduler such as Spark runs them.
//!
//! Call [`PartedJob::prepare`], then run the stages in order. The tasks of one stage may run
//! concurrently, and more than once. Stage `s` trains round `s - 1` and samples the walks of round
//! `s`; it reads the directory of the previous stage, and writes its own.

mod job;
mod keyed_edges;

pub use job::PartedJob;
pub use keyed_edges::KeyedEdges;
