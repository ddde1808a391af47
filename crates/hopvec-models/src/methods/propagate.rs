//! The walk-free method, which [`crate::propagation`] describes.

use std::sync::Arc;

use hopvec_core::{Matrix, Report, Result, format_count, options, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::{AlignedMatrix, elementwise::scale_matrix};

use crate::estimator::{Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::persist::persist;
use crate::postprocess::{PostprocessOptions, choose_norm, clear_isolated_nodes};
use crate::propagation::{Schedule, propagate_rows, update_rows};

options! {
    /// The options of `propagate`.
    pub struct PropagateOptions {
        /// The length of each vector
        #[arg(value_name = "N")]
        #[range(1..=2048)]
        dimensions: usize = 128,
        /// How many times each vector is averaged over the node's neighbors [default: by the mean degree]
        #[arg(value_name = "N")]
        #[range(1..=10_000)]
        iterations: Option<usize>,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    with {
        finish: PostprocessOptions,
    }
}

pub struct FittedPropagate {
    rows: Arc<Matrix>,
    norm: f64,
}

persist!(FittedPropagate { rows: "propagate.rows", norm: "propagate.norm" });

impl Estimator for PropagateOptions {
    type Fitted = FittedPropagate;

    const INFO: MethodInfo = MethodInfo::STRUCTURAL;

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let graph = context.data.graph;
        let mut report = Report::default();
        let (rows, fitted) =
            self.fit_rows(&graph.undirected(), self.dimensions, context, &mut report)?;
        Ok((FitResult::new(graph, rows.into_matrix(), report)?, fitted))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let graph = context.data.graph;
        FitResult::new(
            graph,
            fitted.update_rows(&graph.undirected(), context)?.into_matrix(),
            Report::default(),
        )
    }
}

impl PropagateOptions {
    /// `graph` is the context's graph without direction. The rows have `column_count` columns, which
    /// may leave some of the dimensions to the caller.
    pub(super) fn fit_rows(
        &self,
        graph: &Graph,
        column_count: usize,
        context: &FitContext,
        report: &mut Report,
    ) -> Result<(AlignedMatrix, Option<FittedPropagate>)> {
        let schedule = Schedule::new(graph, self.iterations);
        report.add_line(format!(
            "propagated for {}{}",
            format_count(schedule.count_steps(), "iteration"),
            if context.data.graph.is_directed() { ", ignoring direction" } else { "" },
        ));
        let seed = Seed::new(self.seed);
        let mut rows = propagate_rows(
            graph,
            self.dimensions,
            column_count,
            &schedule,
            seed,
            context.progress,
        )?;
        let norm = choose_norm(&rows, graph);
        scale_matrix(&mut rows, norm as f32);
        clear_isolated_nodes(&mut rows, graph);
        let fitted = context
            .keep_state
            .then(|| FittedPropagate { rows: rows.to_matrix(0..graph.node_count()).into(), norm });
        Ok((rows, fitted))
    }
}

impl FittedPropagate {
    /// For unit rows from another source, which then follow the graph's edits as this method's do.
    pub(super) fn from_unit_rows(rows: Matrix) -> Self {
        Self { rows: rows.into(), norm: 1.0 }
    }

    /// `graph` is the context's graph without direction.
    pub(super) fn update_rows(
        &mut self,
        graph: &Graph,
        context: &UpdateContext,
    ) -> Result<AlignedMatrix> {
        let mut rows =
            update_rows(&self.rows, self.norm as f32, graph, context.delta, context.progress)?;
        clear_isolated_nodes(&mut rows, graph);
        self.rows = rows.to_matrix(0..graph.node_count()).into();
        Ok(rows)
    }
}
