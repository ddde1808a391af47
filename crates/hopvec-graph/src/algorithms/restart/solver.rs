//! Solves `y = c s + a P^T y`, with `a = 1 - r`. For any `c > 0`, the scores are `y / sum(y)`.
//!
//! A residual `e` leaves the scores within `2 |e| / (r sum(y))` of the exact ones, in the 1-norm.
//! Gauss-Seidel sweeps run until that bound is met. Where they are slow on an undirected graph,
//! they are over-relaxed, which converges there because the system is positive definite.

use fearless_simd::{Level, dispatch};
use hopvec_core::options::check_range;
use hopvec_core::{Error, NodeId, Progress, Result, SparseMatrix, memory, options};

use super::lanes::Lanes;
use crate::{Graph, algorithms::normalize::compute_row_sums};

/// Score arrays larger than this are prefetched `PREFETCH_DISTANCE` arcs ahead.
const PREFETCH_THRESHOLD_BYTES: usize = 4 << 20;
const PREFETCH_DISTANCE: usize = 48;

options! {
    /// The options of PageRank and of random walk with restart.
    pub struct RestartOptions {
        /// The probability of returning to the start nodes at each step
        #[arg(value_name = "PROBABILITY")]
        #[range(1e-4..=1.0)]
        restart: f64 = 0.15,
        /// The maximum L1 error of the scores
        #[arg(value_name = "ERROR")]
        tolerance: f64 = 1e-8,
    }
    validate(Self::validate)
}

impl RestartOptions {
    fn validate(&self) -> Result<()> {
        // Below this, rounding error exceeds the error bound.
        let min_tolerance = 10_f64.powf((1e-13 / self.restart).log10().floor());
        check_range("tolerance", self.tolerance, min_tolerance..=1.0)
    }
}

/// The restart distribution: nodes with weights that sum to 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Query(Vec<(NodeId, f64)>);

impl Query {
    /// Normalizes the weights to sum to 1. The weights of a repeated node are summed.
    pub fn new(starts: impl IntoIterator<Item = (NodeId, f64)>) -> Result<Self> {
        let mut starts: Vec<_> = starts.into_iter().collect();
        starts.iter().try_for_each(|start| Self::check_weight(start.1))?;
        let max_weight = starts.iter().fold(0.0, |max_weight, start| start.1.max(max_weight));
        if max_weight == 0.0 {
            return Err(Error::data("a query needs a start node with a weight above 0"));
        }
        let total: f64 = starts.iter().map(|start| start.1 / max_weight).sum();
        starts.iter_mut().for_each(|start| start.1 = start.1 / max_weight / total);
        Ok(Self(starts))
    }

    pub fn check_weight(weight: f64) -> Result<()> {
        if (0.0..f64::INFINITY).contains(&weight) {
            return Ok(());
        }
        Err(Error::data(format!("the start weight {weight} is negative or not finite")))
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().map(|start| start.0)
    }
}

pub struct Solver<'a> {
    incoming: &'a SparseMatrix,
    is_directed: bool,
    /// The reciprocal of each node's weighted out-degree, or 0 for a dangling node.
    inverse_degrees: Vec<f64>,
    options: &'a RestartOptions,
    progress: &'a Progress,
}

/// The state of `N` queries.
pub struct Solution<const N: usize> {
    y: Vec<Lanes<N>>,
    /// `y * inverse_degrees`, with padding so that each node's lanes can be aligned to a cache
    /// line.
    z: Vec<f64>,
    sum: Lanes<N>,
    /// The sum of `y` over the dangling nodes.
    dangling_sum: Lanes<N>,
}

impl<const N: usize> Solution<N> {
    /// The scores of each of the first `count` queries.
    pub fn into_scores(self, count: usize) -> Vec<Vec<f64>> {
        // Over-relaxation can produce negative values; clamping them to 0 reduces the error.
        let y = || self.y.iter().map(|y| y.map(|value| value.max(0.0)));
        let scale = y().fold(Lanes::ZERO, |sum, y| sum + y).map(f64::recip);
        let mut scores = vec![vec![0.0; self.y.len()]; count];
        for (node, y) in y().enumerate() {
            scores.iter_mut().zip((y * scale).0).for_each(|(scores, score)| scores[node] = score);
        }
        scores
    }
}

impl<'a> Solver<'a> {
    pub fn new(
        graph: &'a Graph,
        options: &'a RestartOptions,
        progress: &'a Progress,
    ) -> Result<Self> {
        let mut inverse_degrees = compute_row_sums(graph.arcs())?;
        inverse_degrees
            .iter_mut()
            .for_each(|degree| *degree = if *degree > 0.0 { degree.recip() } else { 0.0 });
        Ok(Self {
            incoming: graph.incoming(),
            is_directed: graph.is_directed(),
            inverse_degrees,
            options,
            progress,
        })
    }

    /// Solves up to `N` queries.
    pub fn solve<const N: usize>(&self, queries: &[Query]) -> Result<Solution<N>> {
        let RestartOptions { restart: r, tolerance } = *self.options;
        let a = 1.0 - r;
        let start = group_starts_by_node(queries);
        let y = vec![Lanes::ZERO; self.inverse_degrees.len()];
        let z = memory::allocate_zeroed((self.inverse_degrees.len() + 1) * N);
        let mut state = Solution { y, z, sum: Lanes::ZERO, dangling_sum: Lanes::ZERO };
        // Slightly above the optimal factor for a grid (Young 1950). The convergence rate is this
        // factor minus 1.
        let over_relaxation = 2.0 / (1.0 + 0.85 * (1.0 - a * a).sqrt());
        let mut omega = 1.0;
        let mut c = Lanes([r; N]);
        let mut last_error = f64::INFINITY;
        for sweep in 0..100 + (20.0 * (tolerance * r).ln() / a.ln()) as usize {
            self.progress.check()?;
            let change = dispatch!(Level::new(), _ => self.run_sweep(&mut state, &start, c, omega));
            // This bounds the residual after the sweep.
            let residual = change * (a + 1.0 - 1.0 / omega);
            let error = (residual * (2.0 / r) / state.sum.map(f64::abs)).max_abs();
            if error <= tolerance {
                return Ok(state);
            }
            if !self.is_directed && sweep >= 3 && error / last_error > over_relaxation - 1.0 {
                omega = over_relaxation;
            }
            if omega == 1.0 {
                // Matching the restart mass to the outflow conserves `sum(y)`, which is otherwise
                // the slowest component to converge.
                c = state.sum * r + state.dangling_sum * a;
            }
            last_error = error;
        }
        Err(Error::option(
            "tolerance",
            format!("{tolerance:e} cannot be reached on this graph; raise it"),
        ))
    }

    /// Performs one Gauss-Seidel sweep, and returns the L1 norm of the update.
    #[inline(always)]
    fn run_sweep<const N: usize>(
        &self,
        state: &mut Solution<N>,
        start: &[(usize, Lanes<N>)],
        c: Lanes<N>,
        omega: f64,
    ) -> Lanes<N> {
        let padding = state.z.as_ptr().addr().wrapping_neg() / size_of::<f64>() % N;
        let a = 1.0 - self.options.restart;
        let z = state.z[padding..].as_chunks_mut().0;
        let mut start = start.iter().peekable();
        let [mut change, mut sum, mut dangling_sum] = [Lanes::ZERO; 3];
        for (v, (y, &inverse_degree)) in state.y.iter_mut().zip(&self.inverse_degrees).enumerate() {
            let mut base = *y * (1.0 - omega);
            if let Some(&(_, s)) = start.next_if(|start| start.0 == v) {
                base = base + c * s * omega;
            }
            let new = base + self.compute_inflow(v, z) * (a * omega);
            (change, sum) = (change + (new - *y).map(f64::abs), sum + new);
            if inverse_degree == 0.0 {
                dangling_sum = dangling_sum + new;
            }
            (*y, z[v]) = (new, (new * inverse_degree).0);
        }
        (state.sum, state.dangling_sum) = (sum, dangling_sum);
        change
    }

    /// `sum_u w_uv z_u`
    #[inline(always)]
    fn compute_inflow<const N: usize>(&self, v: usize, z: &[[f64; N]]) -> Lanes<N> {
        let range = self.incoming.row_range(v as NodeId);
        if size_of_val(z) > PREFETCH_THRESHOLD_BYTES {
            let upcoming_sources = self
                .incoming
                .columns()
                .get(range.start + PREFETCH_DISTANCE..range.end + PREFETCH_DISTANCE);
            for &u in upcoming_sources.unwrap_or_default() {
                memory::prefetch(z.as_ptr().wrapping_add(u as usize));
            }
        }
        let z = |u: NodeId| Lanes(z[u as usize]);
        let sources = &self.incoming.columns()[range.clone()];
        let mut sum = Lanes::ZERO;
        if let Some(weights) = self.incoming.values() {
            for (&u, &w) in sources.iter().zip(&weights[range]) {
                sum = sum + z(u) * w;
            }
            return sum;
        }
        // Unrolled by four to shorten the dependency chain of additions.
        let (chunks, remainder) = sources.as_chunks();
        for &[a, b, c, d] in chunks {
            sum = sum + ((z(a) + z(b)) + (z(c) + z(d)));
        }
        for &u in remainder {
            sum = sum + z(u);
        }
        sum
    }
}

/// Returns the start nodes in ascending order, with one weight per lane. Unused lanes repeat the
/// queries.
fn group_starts_by_node<const N: usize>(queries: &[Query]) -> Vec<(usize, Lanes<N>)> {
    let lanes = queries.iter().cycle().take(N).enumerate();
    let mut weights: Vec<_> = lanes
        .flat_map(|(lane, query)| query.0.iter().map(move |&(node, weight)| (node, lane, weight)))
        .collect();
    weights.sort_by_key(|weight| weight.0);
    let gather = |weights: &[(NodeId, usize, f64)]| {
        let mut s = Lanes::ZERO;
        weights.iter().for_each(|&(_, lane, weight)| s.0[lane] += weight);
        (weights[0].0 as usize, s)
    };
    weights.chunk_by(|a, b| a.0 == b.0).map(gather).collect()
}
