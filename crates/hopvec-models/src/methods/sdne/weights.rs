//! The scale of SDNE's weights. Under a squared loss, a few heavy edges would outweigh all the others.

use std::borrow::Cow;

use hopvec_core::Report;
use hopvec_graph::Graph;

use crate::persist::persist;

/// Weights are heavy-tailed if their root mean square exceeds this multiple of their median.
const MAX_RMS_TO_MEDIAN_RATIO: f64 = 3.0;

/// Maps a weight to `ln(1 + ln(1 + weight / median)) / rms`, or without a median to `weight / rms`.
/// After one logarithm, the heaviest edges would still dominate the loss.
pub struct WeightScaler {
    median: Option<f64>,
    rms: f64,
}

persist!(WeightScaler { median: "median", rms: "rms" });

impl WeightScaler {
    pub fn fit(graph: &Graph, report: &mut Report) -> Self {
        let linear = Self::fit_linear(graph);
        let mut weights = graph.arcs().values().unwrap_or_default().to_vec();
        let middle = weights.len() / 2;
        let median =
            (middle > 0).then(|| *weights.select_nth_unstable_by(middle, f64::total_cmp).1);
        let Some(median) = median.filter(|median| linear.rms > MAX_RMS_TO_MEDIAN_RATIO * median)
        else {
            return linear;
        };
        report.add_line("the weights are heavy-tailed; used their logarithms");
        let unscaled = Self { median: Some(median), rms: 1.0 };
        Self { rms: Self::fit_linear(&unscaled.transform(graph)).rms, ..unscaled }
    }

    pub fn fit_linear(graph: &Graph) -> Self {
        let arcs = graph.arcs();
        // Dividing by the maximum prevents an overflow in the squares.
        let max = arcs.max_abs_value();
        let squares: f64 = arcs.entries().map(|(_, _, weight)| (weight / max).powi(2)).sum();
        Self {
            median: None,
            rms: if arcs.is_empty() { 1.0 } else { max * (squares / arcs.len() as f64).sqrt() },
        }
    }

    /// The squares of the results fit in `f32`.
    pub fn transform<'a>(&self, graph: &'a Graph) -> Cow<'a, Graph> {
        graph.map_weights(|weight| {
            let compressed = self
                .median
                .map_or(weight, |median| (weight / median).min(f64::MAX).ln_1p().ln_1p());
            (compressed / self.rms).clamp(1e-15, 1e15)
        })
    }
}
