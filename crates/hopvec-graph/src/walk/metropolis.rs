//! Metropolis-Hastings walks, whose stationary distribution is uniform on each component.
//!
//! The transition probability from `i` to neighbor `j` is `(w_ij / d_i) min(1, d_i / d_j)`. With
//! the remaining probability, the walk repeats `i`.

use std::borrow::Cow;

use hopvec_core::{Error, Report, Result};
use rand::RngExt;

use super::first_order::{INTERLEAVED_WALK_COUNT, NeighborSampler, Walk};
use crate::Graph;

/// Returns the undirected graph, because Metropolis-Hastings needs reversible proposals.
pub fn prepare_metropolis_graph<'a>(graph: &'a Graph, report: &mut Report) -> Cow<'a, Graph> {
    if graph.is_directed() {
        report.add_line(
            "ignored edge directions, as Metropolis-Hastings walks need an undirected graph",
        );
    }
    graph.undirected()
}

pub(super) struct MetropolisSampler {
    degrees: Vec<f64>,
}

impl MetropolisSampler {
    pub fn new(graph: &Graph) -> Result<Self> {
        if graph.is_directed() {
            return Err(Error::data("Metropolis-Hastings walks need an undirected graph"));
        }
        Ok(Self { degrees: graph.compute_relative_degrees() })
    }

    pub fn complete_walks(&self, sampler: &NeighborSampler, walks: &mut [Walk]) {
        let mut samples = [None; INTERLEAVED_WALK_COUNT];
        for index in 1..walks.first().map_or(0, |walk| walk.path.len()) {
            for (walk, sample) in walks.iter_mut().zip(&mut samples) {
                let arc_range = sampler.arcs.row_range(walk.current);
                *sample =
                    (!arc_range.is_empty()).then(|| sampler.begin_sample(arc_range, &mut walk.rng));
            }
            for (walk, sample) in walks.iter_mut().zip(samples) {
                let proposal = sample.map_or(walk.current, |sample| {
                    sampler.load_target(sampler.resolve_sample(sample))
                });
                let [current_degree, proposal_degree] =
                    [walk.current, proposal].map(|node| self.degrees[node as usize]);
                let is_accepted = walk.rng.random::<f64>() * proposal_degree <= current_degree;
                walk.current = std::hint::select_unpredictable(is_accepted, proposal, walk.current);
                walk.path[index] = walk.current;
                walk.len = index + 1;
            }
        }
    }
}
