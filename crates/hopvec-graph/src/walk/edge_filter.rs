//! A blocked Bloom filter over the edges, which avoids most binary searches for absent edges.

use hopvec_core::NodeId;

use crate::Graph;

/// With three bits set per edge, the false-positive rate is about 1%.
const BITS_PER_EDGE: usize = 12;

pub(super) struct EdgeFilter(Vec<u64>);

impl EdgeFilter {
    pub fn new(graph: &Graph) -> Self {
        let mut filter = Self(vec![0; graph.edge_count() * BITS_PER_EDGE / 64 + 1]);
        graph.edges().for_each(|(source, target, _)| {
            let (word, mask) = filter.hash_edge(source, target);
            filter.0[word] |= mask;
        });
        filter
    }

    /// False only if no arc joins the two nodes, in either direction.
    #[inline(always)]
    pub fn may_contain(&self, a: NodeId, b: NodeId) -> bool {
        let (word, mask) = self.hash_edge(a, b);
        self.0[word] & mask == mask
    }

    /// Returns the edge's word index and bit mask. Using one word limits a query to one cache miss.
    #[inline(always)]
    fn hash_edge(&self, a: NodeId, b: NodeId) -> (usize, u64) {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        let pair = (u64::from(a.min(b)) << 32 | u64::from(a.max(b))).wrapping_mul(GOLDEN_RATIO);
        let hash = (pair ^ pair >> 32).wrapping_mul(GOLDEN_RATIO);
        let word = (u128::from(hash) * self.0.len() as u128) >> 64;
        (word as usize, 1 << (hash >> 14 & 63) | 1 << (hash >> 20 & 63) | 1 << (hash >> 26 & 63))
    }
}
