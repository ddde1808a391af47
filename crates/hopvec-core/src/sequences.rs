use crate::NodeId;

/// Node sequences, such as walks, concatenated in one buffer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sequences {
    nodes: Vec<NodeId>,
    ends: Vec<usize>,
}

impl Sequences {
    /// Builds one sequence per center: the center, then the next `leaves.len() / centers.len()`
    /// leaves.
    pub fn from_stars(centers: &[NodeId], leaves: &[NodeId]) -> Self {
        let mut stars = Self::default();
        stars.nodes.reserve(centers.len() + leaves.len());
        let leaves_per_center = leaves.len().checked_div(centers.len()).unwrap_or(1);
        for (&center, leaves) in centers.iter().zip(leaves.chunks(leaves_per_center)) {
            stars.nodes.push(center);
            stars.push(leaves);
        }
        stars
    }

    #[inline]
    pub fn push(&mut self, sequence: &[NodeId]) {
        self.nodes.extend_from_slice(sequence);
        self.ends.push(self.nodes.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[NodeId] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.nodes[start..self.ends[index]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[NodeId]> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The concatenation of all sequences.
    pub fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }
}
