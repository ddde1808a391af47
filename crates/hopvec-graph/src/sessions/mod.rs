//! Event logs, their segmentation into sessions, and the resulting item transition graph.

mod digest;
mod histories;
mod interactions;
mod log;
mod visits;

pub use digest::LogDigest;
pub use histories::{Histories, Interaction};
pub use interactions::Interactions;
pub use log::{Log, LogBatch, LogBuilder};
pub use visits::{ItemGraphOptions, Visits};
