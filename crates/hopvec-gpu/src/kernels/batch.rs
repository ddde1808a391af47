//! What the kernels that process a batch of sequences share.

use bytemuck::{Pod, Zeroable};

pub const BATCH_WGSL: &str = concat!(include_str!("random.wgsl"), include_str!("batch.wgsl"));

/// Mirrors `BatchParameters` in `batch.wgsl`. These values are not compiled in, so the driver's
/// shader cache applies to every graph and seed.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct BatchParameters {
    pub seed: [u32; 2],
    pub first_sequence: [u32; 2],
    pub epoch: u32,
    pub first_start_index: u32,
    pub sequence_count: u32,
    pub first_workgroup: u32,
    pub node_count: u32,
    pub first_context_row: u32,
    pub learning_rate: f32,
    pub learning_rate_decay: f32,
}

impl BatchParameters {
    pub fn with_first_workgroup(self, first_workgroup: u32) -> Self {
        Self { first_workgroup, ..self }
    }
}

/// Returns the low word, then the high word.
pub fn split_u64(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}
