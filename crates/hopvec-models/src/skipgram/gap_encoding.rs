//! Walks that omit most nodes, but preserve the distances between the remaining ones.
//!
//! A token holds a node in its high bits, and its distance from the previous token in its low bits.

use hopvec_core::NodeId;

const GAP_BITS: u32 = 6;
/// Gaps saturate at this value, which exceeds every window.
pub const MAX_GAP: u32 = (1 << GAP_BITS) - 1;
pub const MAX_WINDOW: usize = MAX_GAP as usize - 1;
pub const MAX_NODE_COUNT: usize = 1 << (u32::BITS - GAP_BITS);

/// Returns the node and the gap.
#[inline]
pub fn decode_token(token: u32) -> (NodeId, u32) {
    (token >> GAP_BITS, token & MAX_GAP)
}

#[derive(Clone)]
pub struct GapEncoder {
    tokens: Vec<u32>,
    window: u32,
    last_position: u32,
    last_gap: u32,
}

impl GapEncoder {
    pub fn new(window: usize) -> Self {
        Self { tokens: Vec::new(), window: window as u32, last_position: 0, last_gap: 0 }
    }

    /// `position` must increase. Drops the previous token if no other lies within its window.
    #[inline]
    pub fn push(&mut self, node: NodeId, position: u32) {
        let gap = (position - self.last_position).min(MAX_GAP);
        let is_last_isolated = gap.min(self.last_gap) > self.window;
        self.tokens.truncate(self.tokens.len() - usize::from(is_last_isolated));
        self.tokens.push(node << GAP_BITS | gap);
        self.last_position = position;
        self.last_gap = gap;
    }

    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }
}
