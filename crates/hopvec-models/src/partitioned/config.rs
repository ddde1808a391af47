//! What all the tasks of a job share.

use hopvec_core::{Error, Result, options::check_range, random::Seed};

use super::schedule::{PartitionAssignment, RoundSchedule};
use crate::methods::{LineOptions, Method, Node2VecOptions};
use crate::skipgram::{Device, gap_encoding::MAX_WINDOW};

#[derive(Debug, Clone)]
pub(super) enum PartitionedMethod {
    Walks(Node2VecOptions),
    Line(LineOptions),
}

/// A method, and the partitioning of its model.
#[derive(Debug, Clone)]
pub struct PartitionedConfig {
    pub(super) method: PartitionedMethod,
    pub schedule: RoundSchedule,
}

/// The values that are resolved once, from the whole graph.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct JobMetadata {
    #[serde(rename = "nodes")]
    pub node_count: usize,
    pub is_directed: bool,
    /// LINE's edge samples for each order.
    #[serde(rename = "samples")]
    pub(super) sample_count: u64,
    pub(super) seed: u64,
}

impl JobMetadata {
    pub(super) fn root_seed(&self) -> Seed {
        Seed::new(Some(self.seed))
    }
}

impl PartitionedConfig {
    pub fn new(method: &Method, partition_count: usize) -> Result<Self> {
        let partitioned = match method {
            Method::DeepWalk(options) => PartitionedMethod::Walks(options.to_node2vec()),
            Method::Node2Vec(options) => PartitionedMethod::Walks(options.clone()),
            Method::Line(options) => PartitionedMethod::Line(options.clone()),
            _ => {
                let message = "only deepwalk, node2vec and line support partitioned training";
                return Err(Error::Usage(message.into()));
            }
        };
        // Fewer rounds lose accuracy, and sooner for LINE, which has few pairs for each node.
        let (hardware, postprocess, rounds_per_block) = match &partitioned {
            PartitionedMethod::Walks(options) => {
                check_range("window", options.skipgram.window, 1..=MAX_WINDOW)?;
                (&options.hardware, &options.finish, 14)
            }
            PartitionedMethod::Line(options) => (&options.hardware, &options.finish, 28),
        };
        if hardware.device != Device::Cpu {
            return Err(Error::option("device", "must be cpu for partitioned training"));
        } else if postprocess.smooth {
            return Err(Error::option("smooth", "needs the whole model in one process; omit it"));
        }
        method.check()?;
        let schedule = RoundSchedule::new(partition_count, rounds_per_block)?;
        Ok(Self { method: partitioned, schedule })
    }

    /// Whether a round's walks are sampled in advance. LINE's blocks sample their own edges.
    pub fn needs_walks(&self) -> bool {
        matches!(self.method, PartitionedMethod::Walks(_))
    }

    pub fn assign_partitions(&self, metadata: &JobMetadata, round: usize) -> PartitionAssignment {
        let seed = metadata.root_seed().named("seating").child(round as u64);
        PartitionAssignment::new(self.schedule, metadata.node_count, seed)
    }
}
