//! Single-source shortest paths by BFS or Dijkstra's algorithm, and bit-parallel multi-source BFS.

use std::{cmp::Reverse, collections::BinaryHeap, hint::select_unpredictable};

use hopvec_core::{NodeId, Progress, Result, SparseMatrix};
use rayon::prelude::*;

/// A reusable search. Each run, including its reset, costs time proportional to the nodes it
/// reaches.
pub struct ShortestPathSearch<'a> {
    arcs: &'a SparseMatrix,
    reversed: &'a SparseMatrix,
    is_weighted: bool,
    /// Infinite for unreached nodes. Unweighted searches use `hops` instead, which is half the
    /// size.
    lengths: Vec<f64>,
    hops: Vec<u32>,
    /// In ascending order of distance.
    reached: Vec<NodeId>,
}

const UNREACHED: u32 = u32::MAX;

impl<'a> ShortestPathSearch<'a> {
    pub fn new(arcs: &'a SparseMatrix, reversed: &'a SparseMatrix, is_weighted: bool) -> Self {
        let lengths = vec![f64::INFINITY; if is_weighted { arcs.row_count() } else { 0 }];
        let hops = vec![UNREACHED; if is_weighted { 0 } else { arcs.row_count() }];
        Self { arcs, reversed, is_weighted, lengths, hops, reached: Vec::new() }
    }

    /// `node` must have been reached by the last run.
    #[inline]
    pub fn distance(&self, node: NodeId) -> f64 {
        if self.is_weighted { self.lengths[node as usize] } else { self.hops[node as usize].into() }
    }

    /// Searches from `start` through the nodes that satisfy `is_allowed`, and returns the farthest.
    pub fn run(&mut self, start: NodeId, is_allowed: impl Fn(NodeId) -> bool) -> NodeId {
        if self.is_weighted {
            self.reached.drain(..).for_each(|node| self.lengths[node as usize] = f64::INFINITY);
            self.run_dijkstra(start, is_allowed);
        } else {
            if self.reached.len() > self.hops.len() / 16 {
                self.hops.fill(UNREACHED);
                self.reached.clear();
            }
            self.reached.drain(..).for_each(|node| self.hops[node as usize] = UNREACHED);
            self.run_bfs(start, is_allowed);
        }
        self.reached[self.reached.len() - 1]
    }

    /// Direction-optimizing BFS (Beamer, Asanović and Patterson 2012): if the frontier is large,
    /// each unreached node scans its in-neighbors until it finds a parent.
    fn run_bfs(&mut self, start: NodeId, is_allowed: impl Fn(NodeId) -> bool) {
        let Self { arcs, reversed, hops, reached, .. } = self;
        hops[start as usize] = 0;
        reached.push(start);
        let mut frontier = 0..1;
        let mut level = 0;
        let mut unvisited_arc_count = arcs.len();
        while !frontier.is_empty() {
            let frontier_arc_count: usize =
                reached[frontier.clone()].iter().map(|&node| arcs.row_range(node).len()).sum();
            unvisited_arc_count -= frontier_arc_count;
            if 4 * frontier_arc_count > unvisited_arc_count + 2 * hops.len() {
                let has_parent = |&node: &NodeId| {
                    hops[node as usize] == UNREACHED
                        && is_allowed(node)
                        && reversed
                            .row_columns(node)
                            .iter()
                            .any(|&parent| hops[parent as usize] == level)
                };
                reached.extend((0..hops.len() as NodeId).filter(has_parent));
                reached[frontier.end..].iter().for_each(|&node| hops[node as usize] = level + 1);
            } else {
                // Write every neighbor and advance `end` only for new ones, avoiding an
                // unpredictable branch.
                let mut end = reached.len();
                reached.resize(end + frontier_arc_count.min(hops.len() - end) + 1, 0);
                for index in frontier.clone() {
                    for &next in arcs.row_columns(reached[index]) {
                        let is_new = (hops[next as usize] == UNREACHED) & is_allowed(next);
                        hops[next as usize] =
                            select_unpredictable(is_new, level + 1, hops[next as usize]);
                        reached[end] = next;
                        end += usize::from(is_new);
                    }
                }
                reached.truncate(end);
            }
            (frontier, level) = (frontier.end..reached.len(), level + 1);
        }
    }

    fn run_dijkstra(&mut self, start: NodeId, is_allowed: impl Fn(NodeId) -> bool) {
        // Non-negative floats have the same order as their bit patterns.
        let mut queue = BinaryHeap::from([(Reverse(0.0_f64.to_bits()), start)]);
        self.lengths[start as usize] = 0.0;
        while let Some((Reverse(bits), node)) = queue.pop() {
            if bits != self.lengths[node as usize].to_bits() {
                continue;
            }
            self.reached.push(node);
            for (next, weight) in self.arcs.row(node).filter(|arc| is_allowed(arc.0)) {
                let length = (f64::from_bits(bits) + weight).min(f64::MAX);
                if length < self.lengths[next as usize] {
                    self.lengths[next as usize] = length;
                    queue.push((Reverse(length.to_bits()), next));
                }
            }
        }
    }
}

const WORD_COUNT: usize = 4;
pub const MAX_BATCH_SOURCES: usize = 64 * WORD_COUNT;

/// Returns the eccentricity in hops of up to [`MAX_BATCH_SOURCES`] `starts`, using one bit per
/// source. Each level is one pass over `incoming`, so this suits graphs of small diameter.
pub fn compute_eccentricities(
    incoming: &SparseMatrix,
    starts: &[NodeId],
    progress: &Progress,
) -> Result<Vec<u32>> {
    type BitSet = [u64; WORD_COUNT];
    let union = |a: BitSet, b: BitSet| std::array::from_fn(|word| a[word] | b[word]);
    let mut seen: Vec<BitSet> = vec![[0; WORD_COUNT]; incoming.row_count()];
    starts
        .iter()
        .enumerate()
        .for_each(|(bit, &node)| seen[node as usize][bit / 64] |= 1 << (bit % 64));
    let all_sources = starts.iter().map(|&node| seen[node as usize]).fold([0; WORD_COUNT], union);
    let mut next = seen.clone();
    let mut eccentricities = vec![0; starts.len()];
    for level in 1.. {
        progress.check()?;
        let propagate = |(node, new_sources): (usize, &mut BitSet)| {
            let old_sources = seen[node];
            let parents =
                if old_sources == all_sources { &[] } else { incoming.row_columns(node as NodeId) };
            *new_sources =
                parents.iter().map(|&parent| seen[parent as usize]).fold(old_sources, union);
            std::array::from_fn(|word| new_sources[word] ^ old_sources[word])
        };
        let newly_reached: BitSet = next
            .par_iter_mut()
            .enumerate()
            .with_min_len(512)
            .map(propagate)
            .reduce(|| [0; WORD_COUNT], union);
        if newly_reached == [0; WORD_COUNT] {
            break;
        }
        (0..starts.len())
            .filter(|bit| newly_reached[bit / 64] >> (bit % 64) & 1 == 1)
            .for_each(|bit| eccentricities[bit] = level);
        std::mem::swap(&mut seen, &mut next);
    }
    Ok(eccentricities)
}
