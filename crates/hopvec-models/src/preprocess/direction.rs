//! Whether the methods that follow arcs ignore their direction.
//!
//! In citations, dependencies and payments, directed walks end after a few steps, and leave most nodes
//! without training pairs.

use std::borrow::Cow;

use hopvec_core::{NodeId, Report};
use hopvec_graph::Graph;
use rayon::prelude::*;

use crate::persist::persist;

/// Direction is ignored if under `MIN_SURVIVAL_RATE` of the walks last `STEP_COUNT` steps.
const STEP_COUNT: usize = 5;
const MIN_SURVIVAL_RATE: f64 = 0.5;

#[derive(Default)]
pub struct DirectionRule {
    /// `None` in format version 1, which kept the direction.
    is_ignored: Option<bool>,
}

persist!(DirectionRule { is_ignored: "is_ignored" });

impl DirectionRule {
    pub fn fit(graph: &Graph, report: &mut Report) -> Self {
        let rate = if graph.is_directed() { compute_survival_rate(graph) } else { 1.0 };
        if rate < MIN_SURVIVAL_RATE {
            report.add_line(format!(
                "ignored the direction, as only {:.0}% of directed walks last {STEP_COUNT} steps",
                100.0 * rate
            ));
        }
        Self { is_ignored: Some(rate < MIN_SURVIVAL_RATE) }
    }

    pub fn apply<'a>(&self, graph: &'a Graph) -> Cow<'a, Graph> {
        if self.is_ignored == Some(true) { graph.undirected() } else { Cow::Borrowed(graph) }
    }
}

/// The probability that a walk from a random node with edges lasts `STEP_COUNT` steps.
fn compute_survival_rate(graph: &Graph) -> f64 {
    let max_weight = graph.arcs().max_abs_value();
    let mut probabilities = vec![1.0; graph.node_count()];
    for _ in 0..STEP_COUNT {
        let average_neighbors = |node: NodeId| {
            let arcs = graph
                .arcs()
                .row(node)
                .map(|(target, weight)| (target as usize, weight / max_weight));
            let (sum, total) =
                arcs.fold((0.0, f64::MIN_POSITIVE), |(sum, total), (target, weight)| {
                    (sum + weight * probabilities[target], total + weight)
                });
            sum / total
        };
        probabilities = graph.nodes().into_par_iter().map(average_neighbors).collect();
    }
    probabilities.iter().sum::<f64>()
        / (graph.node_count() - graph.edgeless_nodes().len()).max(1) as f64
}
