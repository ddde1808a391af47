//! node2vec's transition weights, and a direct sampler whose worst-case time is bounded by the
//! degree.
//!
//! After `t -> v`, the arc `v -> x` has the weight `w_vx * factor(t, v, x)`
//! (Grover and Leskovec 2016; node2vec+ by Liu, Hirn and Krishnan 2023, with gamma = 0).

use hopvec_core::random::Rng;
use hopvec_core::{NodeId, SparseMatrix, options};
use rand::RngExt;

use super::first_order::{NeighborSampler, compute_relative_weights};
use crate::Graph;

options! {
    /// node2vec's second-order bias. The default gives first-order walks.
    pub struct Bias {
        /// Return parameter: a step back to the previous node has weight 1/p
        #[range(1e-100..=1e100)]
        p: f64 = 1.0,
        /// In-out parameter: a step away from the previous node's neighbors has weight 1/q
        #[range(1e-100..=1e100)]
        q: f64 = 1.0,
        /// Use node2vec+, which discounts low-weight edges to the previous node
        plus: bool,
    }
}

pub(super) struct TransitionWeights<'a> {
    graph: &'a Graph,
    incoming: &'a SparseMatrix,
    /// `1/p`
    pub return_factor: f64,
    /// `1/q`
    pub in_out_factor: f64,
    /// Whether node2vec+ applies. Without weights, or with q = 1, it equals node2vec.
    pub plus: bool,
    /// Each arc's weight divided by its row's maximum. Empty in an unweighted graph.
    pub weights: Vec<f32>,
    /// The sum of `weights` in each row.
    pub row_sums: Vec<f64>,
}

impl<'a> TransitionWeights<'a> {
    pub fn new(graph: &'a Graph, bias: &Bias) -> Self {
        let arcs = graph.arcs();
        let mut weights = Vec::new();
        let mut row_sums = Vec::new();
        if graph.is_weighted() {
            weights.extend(graph.nodes().flat_map(|node| compute_relative_weights(arcs, node)));
            let row_sum =
                |node| weights[arcs.row_range(node)].iter().copied().map(f64::from).sum::<f64>();
            row_sums.extend(graph.nodes().map(row_sum));
        }
        let plus = bias.plus && graph.is_weighted() && bias.q != 1.0;
        let (return_factor, in_out_factor) = (1.0 / bias.p, 1.0 / bias.q);
        Self {
            graph,
            incoming: graph.incoming(),
            return_factor,
            in_out_factor,
            plus,
            weights,
            row_sums,
        }
    }

    #[inline(always)]
    fn weight(&self, arc: usize) -> f64 {
        self.weights.get(arc).map_or(1.0, |&weight| weight.into())
    }

    #[inline(always)]
    pub fn row_sum(&self, node: NodeId, degree: usize) -> f64 {
        self.row_sums.get(node as usize).map_or(degree as u32 as f64, |&row_sum| row_sum)
    }

    /// The relative weight of `v -> t`, from 0 to 1.
    #[inline(always)]
    pub fn find_return_weight(&self, t: NodeId, v: NodeId) -> f64 {
        if !self.graph.is_directed() && self.weights.is_empty() {
            return 1.0;
        }
        self.graph.arcs().find_entry(v, t).map_or(0.0, |arc| self.weight(arc))
    }

    /// Returns the bias factor of `arc`, which leaves `v`, after the step `t -> v`.
    #[inline]
    pub fn compute_factor(&self, t: NodeId, v: NodeId, arc: usize) -> f64 {
        let arcs = self.graph.arcs();
        let x = arcs.columns()[arc];
        if x == t {
            return self.return_factor;
        }
        if !self.plus {
            let (out_neighbors, in_neighbors) = (arcs.row_columns(x), self.incoming.row_columns(t));
            let (row, key) = if out_neighbors.len() < in_neighbors.len() {
                (out_neighbors, t)
            } else {
                (in_neighbors, x)
            };
            return std::hint::select_unpredictable(
                row.binary_search(&key).is_ok(),
                1.0,
                self.in_out_factor,
            );
        }
        let triangle_tightness = arcs
            .find_entry(x, t)
            .map_or(0.0, |triangle_arc| self.compute_tightness(x, triangle_arc));
        if triangle_tightness >= 1.0 {
            1.0
        } else if self.compute_tightness(v, arc) < 1.0 {
            self.in_out_factor.min(1.0)
        } else {
            self.in_out_factor + (1.0 - self.in_out_factor) * triangle_tightness
        }
    }

    /// The weight of `arc` divided by its row's mean. node2vec+ calls an arc loose if this is below
    /// 1.
    fn compute_tightness(&self, node: NodeId, arc: usize) -> f64 {
        let degree = self.graph.neighbors(node).len();
        // The margin keeps a weight that equals the mean from being rounded below it.
        self.weight(arc) * degree as f64 / self.row_sum(node, degree) * (1.0 + 1e-6)
    }

    /// The number of binary searches in the first phase of [`sample_arc`](Self::sample_arc).
    pub fn estimate_sampling_cost(&self, t: NodeId, v: NodeId) -> usize {
        self.incoming.row_columns(t).len().min(self.graph.neighbors(v).len())
    }

    /// Samples the arc that follows `t -> v`.
    ///
    /// Only `t` and its in-neighbors can have a factor above `1/q`. If they are fewer than the arcs
    /// of `v`, they are enumerated, and the other arcs are sampled by rejection with envelope
    /// `1/q`.
    pub fn sample_arc(
        &self,
        sampler: &NeighborSampler,
        t: NodeId,
        v: NodeId,
        rng: &mut Rng,
    ) -> usize {
        let arc_range = self.graph.arcs().row_range(v);
        let mass = |arc| self.weight(arc) * self.compute_factor(t, v, arc);
        let in_neighbors = self.incoming.row_columns(t);
        if in_neighbors.len() < arc_range.len() {
            let others = in_neighbors.iter().copied().filter(|&x| x != t);
            let adjacent_arcs =
                others.chain([t]).filter_map(|x| self.graph.arcs().find_entry(v, x));
            let adjacent_mass: f64 = adjacent_arcs.clone().map(mass).sum();
            let envelope_mass = self.in_out_factor * self.row_sum(v, arc_range.len());
            for _ in 0..arc_range.len() {
                let threshold = rng.random::<f64>() * (adjacent_mass + envelope_mass);
                if threshold < adjacent_mass {
                    return select_by_cumulative_mass(threshold, adjacent_arcs, mass);
                }
                let arc = sampler.resolve_sample(sampler.begin_sample(arc_range.clone(), rng));
                let x = self.graph.arcs().columns()[arc];
                let is_adjacent = x == t || in_neighbors.binary_search(&x).is_ok();
                if !is_adjacent
                    && (!self.plus
                        || rng.random::<f64>() * self.in_out_factor
                            < self.compute_factor(t, v, arc))
                {
                    return arc;
                }
            }
        }
        let threshold = rng.random::<f64>() * arc_range.clone().map(mass).sum::<f64>();
        select_by_cumulative_mass(threshold, arc_range, mass)
    }
}

/// Inverse-CDF sampling: returns the first arc whose cumulative `mass` exceeds `threshold`.
fn select_by_cumulative_mass(
    mut threshold: f64,
    arcs: impl Iterator<Item = usize>,
    mass: impl Fn(usize) -> f64,
) -> usize {
    let mut selected = 0;
    for arc in arcs {
        selected = arc;
        threshold -= mass(arc);
        if threshold < 0.0 {
            break;
        }
    }
    selected
}
