//! How many steps of propagation a graph gets, and where the whitening falls among them.

use hopvec_graph::Graph;

const DEFAULT_ROUND_COUNT: f64 = 14.0;
/// A round has `STEP_FACTOR / mean_degree^DEGREE_EXPONENT` steps, since a sparse graph mixes slowly.
const STEP_FACTOR: f64 = 17.0;
const DEGREE_EXPONENT: f64 = 0.62;
/// The first round is shorter than the mean by this fraction, and the last one longer.
const ROUND_GROWTH: f64 = 0.3;
const MIN_SMOOTHING_STEPS: usize = 3;

pub struct Schedule {
    /// The steps in each round.
    pub rounds: Vec<usize>,
    /// The steps of the final smoothing. At least 1.
    pub smoothing_steps: usize,
}

impl Schedule {
    /// `step_count` is at least 1, and includes the smoothing.
    pub fn new(graph: &Graph, step_count: Option<usize>) -> Self {
        let connected_count =
            graph.nodes().filter(|&node| !graph.neighbors(node).is_empty()).count();
        let mean_degree = graph.arcs().len().max(1) as f64 / connected_count.max(1) as f64;
        let steps_per_round = STEP_FACTOR / mean_degree.powf(DEGREE_EXPONENT);
        // In a small graph, more steps would make all rows equal.
        let max_steps = ((connected_count as f64).log2() - 2.0).clamp(1.0, 12.0);
        let steps_per_round = steps_per_round.max(1.5).min(max_steps);
        let smoothing_steps =
            ((2.0 * steps_per_round - 1.0).round() as usize).max(MIN_SMOOTHING_STEPS);
        let default_count =
            (DEFAULT_ROUND_COUNT * steps_per_round).round() as usize + smoothing_steps;
        let step_count = step_count.unwrap_or(default_count);
        let remaining = step_count.saturating_sub(smoothing_steps) as f64;
        let round_count = ((remaining / steps_per_round).round() as usize).max(1);
        let find_start = |round: usize| {
            let fraction = round as f64 / round_count as f64;
            (remaining * fraction * (1.0 - ROUND_GROWTH * (1.0 - fraction))).round() as usize
        };
        let rounds = (0..round_count).map(|round| find_start(round + 1) - find_start(round));
        Self { rounds: rounds.collect(), smoothing_steps: smoothing_steps.min(step_count) }
    }

    /// Whether a whitening ends each round. A single round is too short to need one.
    pub fn whitens(&self) -> bool {
        self.rounds.len() > 1
    }

    pub fn count_steps(&self) -> usize {
        self.rounds.iter().sum::<usize>() + self.smoothing_steps
    }
}
