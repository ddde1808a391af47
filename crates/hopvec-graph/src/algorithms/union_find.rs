//! Disjoint sets of nodes, by Rem's algorithm with splicing (Patwary, Blair and Manne 2010).

use hopvec_core::NodeId;

pub struct UnionFind {
    /// Invariant: `parents[node] <= node`.
    parents: Vec<NodeId>,
}

impl UnionFind {
    pub fn new(node_count: usize) -> Self {
        Self { parents: (0..node_count as NodeId).collect() }
    }

    /// Merges the sets of `a` and `b`. Returns false if they were already the same set.
    #[inline]
    pub fn union(&mut self, a: NodeId, b: NodeId) -> bool {
        let parents = &mut self.parents;
        let (mut a, mut b) = (a as usize, b as usize);
        while parents[a] != parents[b] {
            if parents[a] < parents[b] {
                std::mem::swap(&mut a, &mut b);
            }
            let parent = parents[a] as usize;
            parents[a] = parents[b];
            if parent == a {
                return true;
            }
            a = parent;
        }
        false
    }

    #[inline]
    pub fn parents(&self) -> &[NodeId] {
        &self.parents
    }

    /// Makes each node's parent the root of its set.
    pub fn compress_paths(&mut self) {
        for node in 0..self.parents.len() {
            self.parents[node] = self.parents[self.parents[node] as usize];
        }
    }

    /// Returns the root of each node's set.
    pub fn into_roots(mut self) -> Vec<NodeId> {
        self.compress_paths();
        self.parents
    }
}
