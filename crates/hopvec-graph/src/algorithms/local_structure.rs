//! Measures of each node's surroundings. The graph must be undirected and have no self-loops.

use hopvec_core::{NodeId, random::Seed};
use itertools::Itertools;
use rand::RngExt;
use rayon::prelude::*;

use crate::Graph;

const MAX_SAMPLED_PAIRS: usize = 200;

/// The fraction of the pairs of a node's neighbors that are joined. Many pairs are sampled.
pub fn estimate_clustering(graph: &Graph) -> Vec<f32> {
    let estimate = |node: NodeId| {
        let neighbors = graph.neighbors(node);
        let is_joined = |&[a, b]: &[usize; 2]| {
            graph.neighbors(neighbors[a]).binary_search(&neighbors[b]).is_ok()
        };
        let (degree, rng) = (neighbors.len(), &mut Seed::new(Some(node.into())).rng());
        let pair_count = degree * degree.saturating_sub(1) / 2;
        let joined_count = if pair_count <= MAX_SAMPLED_PAIRS {
            (0..degree).array_combinations().filter(is_joined).count()
        } else {
            let firsts = (0..MAX_SAMPLED_PAIRS).map(|index| index * degree / MAX_SAMPLED_PAIRS);
            firsts
                .map(|a| [a, (a + rng.random_range(1..degree)) % degree])
                .filter(is_joined)
                .count()
        };
        joined_count as f32 / pair_count.clamp(1, MAX_SAMPLED_PAIRS) as f32
    };
    graph.nodes().into_par_iter().map(estimate).collect()
}

/// The largest `k` for which a node is in a subgraph whose degrees are all at least `k`.
pub fn compute_core_numbers(graph: &Graph) -> Vec<usize> {
    let mut degrees = Vec::from_iter(graph.nodes().map(|node| graph.neighbors(node).len()));
    let mut remaining = Vec::from_iter(graph.nodes());
    while let Some(core) = remaining.iter().map(|&node| degrees[node as usize]).min() {
        let mut stack = Vec::from_iter(
            remaining.iter().copied().filter(|&node| degrees[node as usize] == core),
        );
        while let Some(node) = stack.pop() {
            for &neighbor in graph.neighbors(node) {
                let degree = &mut degrees[neighbor as usize];
                if *degree > core {
                    *degree -= 1;
                    stack.extend((*degree == core).then_some(neighbor));
                }
            }
        }
        remaining.retain(|&node| degrees[node as usize] > core);
    }
    degrees
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GraphBuilder;

    #[test]
    fn a_clique_with_a_tail_has_the_known_values() {
        let mut builder = GraphBuilder::new(&Default::default()).unwrap();
        for edge in ["ab", "ac", "ad", "bc", "bd", "cd", "de", "ce", "ef"] {
            builder.edge(&edge[..1], &edge[1..], None).unwrap();
        }
        let graph = builder.finish().unwrap().0;
        assert_eq!(compute_core_numbers(&graph), [3, 3, 3, 3, 2, 1]);
        assert_eq!(estimate_clustering(&graph), [1.0, 1.0, 4.0 / 6.0, 4.0 / 6.0, 1.0 / 3.0, 0.0]);
    }
}
