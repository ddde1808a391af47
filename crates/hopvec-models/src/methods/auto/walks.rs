//! The structure from DeepWalk and smoothing, which `num_walks` or a GPU selects.

use hopvec_core::{Report, Result, format_count};
use hopvec_graph::Graph;
use hopvec_linalg::AlignedMatrix;

use super::AutoOptions;
use crate::estimator::{Estimator, FitContext, UpdateContext};
use crate::methods::{deepwalk::DeepWalkOptions, node2vec::FittedNode2Vec};
use crate::persist::persist;
use crate::postprocess::{Smoother, clear_isolated_nodes};

pub struct SmoothedWalks {
    deepwalk: FittedNode2Vec,
    smoother: Smoother,
}

persist!(SmoothedWalks { deepwalk: "", smoother: "auto.structure" });

impl SmoothedWalks {
    /// `graph` is the context's graph without direction.
    pub fn fit_rows(
        options: &AutoOptions,
        graph: &Graph,
        is_homophilous: bool,
        context: &FitContext,
        report: &mut Report,
    ) -> Result<(AlignedMatrix, Option<Self>)> {
        Smoother::check_memory(graph, options.dimensions)?;
        let num_walks =
            options.num_walks.unwrap_or(choose_num_walks(graph.node_count(), is_homophilous));
        report.add_line(format!(
            "auto chose DeepWalk with {} per node{}, then smoothing",
            format_count(num_walks, "walk"),
            if context.data.graph.is_directed() { ", ignoring direction" } else { "" },
        ));
        let (walked, deepwalk) =
            to_deepwalk(options, num_walks).fit(&FitContext { data: graph.into(), ..*context })?;
        report.append(walked.report);
        let vectors = walked.embedding.into_vectors();
        let (smoother, mut rows) = Smoother::fit_transform(
            vectors,
            graph,
            options.non_degree_dimensions(),
            context.progress,
        )?;
        clear_isolated_nodes(&mut rows, graph);
        Ok((rows, deepwalk.map(|deepwalk| Self { deepwalk, smoother })))
    }

    pub fn update_rows(
        &mut self,
        options: &AutoOptions,
        graph: &Graph,
        context: &UpdateContext,
    ) -> Result<AlignedMatrix> {
        Smoother::check_memory(graph, options.dimensions)?;
        let walked = to_deepwalk(options, 1)
            .update(&mut self.deepwalk, &UpdateContext { data: graph.into(), ..*context })?;
        let mut rows =
            self.smoother.transform(walked.embedding.into_vectors(), graph, context.progress)?;
        clear_isolated_nodes(&mut rows, graph);
        Ok(rows)
    }
}

pub fn to_deepwalk(auto: &AutoOptions, num_walks: usize) -> DeepWalkOptions {
    let mut options = DeepWalkOptions { hardware: auto.hardware.clone(), ..Default::default() };
    options.walks.num_walks = num_walks;
    options.skipgram.dimensions = auto.dimensions;
    options.skipgram.negative = 2;
    options.skipgram.seed = auto.seed;
    options
}

/// Returns the walks per node: 100 up to 250 nodes, 25 from 1,000 to 100,000, and 10 from 250,000.
/// With homophilous features, a quarter of that is enough.
fn choose_num_walks(node_count: usize, is_homophilous: bool) -> usize {
    let count = (2_500_000 / node_count).clamp(10, 25).max((25_000 / node_count).min(100));
    if is_homophilous { count.div_ceil(4) } else { count }
}
