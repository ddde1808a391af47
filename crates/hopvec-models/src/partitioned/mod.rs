//! Skip-gram on a partitioned model, as in GraphVite (Zhu et al. 2019) and PyTorch-BigGraph
//! (Lerer et al. 2019).
//!
//! In each round the partitions are paired into disjoint blocks, and each block trains on the pairs
//! whose nodes both belong to it.

mod block;
mod config;
mod prepare;
mod schedule;
mod walks;

pub use block::Block;
pub use config::{JobMetadata, PartitionedConfig};
pub use prepare::{NodeStatistics, PreparedGraph};
pub use schedule::{PartitionAssignment, RoundSchedule};
