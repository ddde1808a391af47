//! The rows of one block, in memory.

use std::ops::Range;

use hopvec_core::{Matrix, NodeId, Progress, Result, random::Seed};
use hopvec_graph::{Graph, NeighborSampler};
use itertools::Itertools;

use super::config::{JobMetadata, PartitionedConfig, PartitionedMethod};
use super::prepare::NodeStatistics;
use crate::methods::line::{EdgeCorpus, EndpointFrequencies};
use crate::skipgram::gap_encoding::decode_token;
use crate::skipgram::{SkipGramModel, SkipGramOptions, StoredCorpus, train_span};

pub struct Block<'a> {
    config: &'a PartitionedConfig,
    metadata: &'a JobMetadata,
    round: usize,
    seed: Seed,
    /// The global ID for each local ID, including padding.
    nodes: Vec<NodeId>,
    statistics: Vec<NodeStatistics>,
    /// Only LINE has more than one.
    models: Vec<(SkipGramModel, SkipGramOptions)>,
}

impl<'a> Block<'a> {
    pub fn zeros(
        config: &'a PartitionedConfig,
        metadata: &'a JobMetadata,
        round: usize,
        index: usize,
    ) -> Result<Self> {
        let nodes = config.assign_partitions(metadata, round).list_nodes(index);
        let allocate_model = |options: SkipGramOptions, is_tied| {
            let row_count = if is_tied { nodes.len() } else { 2 * nodes.len() };
            SkipGramModel::zeros(nodes.len(), row_count, 0, options.dimensions)
                .map(|model| (model, options))
        };
        let models = match &config.method {
            PartitionedMethod::Walks(options) => {
                vec![allocate_model(options.skipgram.clone(), false)?]
            }
            PartitionedMethod::Line(options) => options
                .list_models(metadata.is_directed)
                .into_iter()
                .map(|(proximity, options)| allocate_model(options, proximity.is_tied()))
                .collect::<Result<_>>()?,
        };
        let seed = metadata.root_seed().named("training").child(round as u64).child(index as u64);
        let statistics = vec![NodeStatistics::default(); nodes.len()];
        Ok(Self { config, metadata, round, seed, nodes, statistics, models })
    }

    /// Sets the statistics and the random vectors for round 0.
    pub fn initialize_nodes(&mut self, statistics: Vec<NodeStatistics>) {
        self.statistics.iter_mut().zip(statistics).for_each(|(slot, value)| *slot = value);
        for (index, (model, _)) in (0..).zip(&mut self.models) {
            model.initialize_uniform(self.seed.named("start").child(index));
        }
    }

    /// Excludes the padding.
    fn node_count(&self) -> usize {
        self.nodes.partition_point(|&node| (node as usize) < self.metadata.node_count)
    }

    /// For each node in ascending order, calls `transfer` with the node's block in `other_round`
    /// and each slice of its bytes, to be read or written.
    pub fn transfer_nodes(
        &mut self,
        other_round: usize,
        mut transfer: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let assignment = self.config.assign_partitions(self.metadata, other_round);
        let nodes = &self.nodes[..self.node_count()];
        let mut matrices =
            self.models.iter_mut().flat_map(|(model, _)| model.matrices_mut()).collect_vec();
        for (&node, statistics) in nodes.iter().zip(&mut self.statistics) {
            let (block, _) = assignment.locate_node(node);
            transfer(block, bytemuck::bytes_of_mut(statistics))?;
            for row in matrices.iter_mut().flat_map(Iterator::next) {
                transfer(block, bytemuck::cast_slice_mut(row))?;
            }
        }
        Ok(())
    }

    /// Returns the center and the context frequencies.
    fn get_frequencies(&self, model_index: usize) -> (Vec<f64>, Vec<f64>) {
        let nodes = self.statistics.iter();
        let centers = nodes.clone().map(|node| f64::from(node.center_frequencies[model_index]));
        let contexts = nodes.map(|node| f64::from(node.context_frequencies[model_index]));
        (centers.collect(), contexts.collect())
    }

    /// `tokens` are those at `indices` among the `total_count` tokens that
    /// [`PartitionedConfig::sample_walks`] emitted for this block and round.
    pub fn train_on_walks(
        &mut self,
        tokens: &[u32],
        indices: Range<u64>,
        total_count: u64,
        progress: &Progress,
    ) -> Result<()> {
        let (centers, contexts) = self.get_frequencies(0);
        let corpus = StoredCorpus::from_gap_encoded(tokens, &centers, &contexts);
        let seed = self.seed.child(indices.start);
        let span = self.config.schedule.get_span(self.round).get_subspan(indices, total_count);
        let (model, options) = &mut self.models[0];
        train_span(model, &corpus, options, span, seed, progress)
    }

    /// Trains LINE on the edges of the prepared `graph` that lie within this block.
    pub fn train_on_edges(&mut self, graph: &Graph, progress: &Progress) -> Result<()> {
        let PartitionedMethod::Line(line) = &self.config.method else { return Ok(()) };
        let nodes = &self.nodes[..self.node_count()];
        let subgraph = graph.subgraph(nodes);
        let compute_internal_fraction = |(local_id, &node): (NodeId, &NodeId)| {
            let max_weight =
                graph.arcs().row(node).map(|(_, weight)| weight).fold(f64::MIN_POSITIVE, f64::max);
            let degree = |graph: &Graph, node| {
                graph.arcs().row(node).map(|(_, weight)| weight / max_weight).sum::<f64>()
            };
            degree(&subgraph, local_id) / degree(graph, node).max(1.0)
        };
        let internal_fractions = (0..).zip(nodes).map(compute_internal_fraction).collect_vec();
        let sampler = NeighborSampler::new(subgraph.arcs());
        let schedule = self.config.schedule;
        let span = schedule.get_span(self.round);
        for (index, (proximity, options)) in
            line.list_models(self.metadata.is_directed).into_iter().enumerate()
        {
            let (mut sources, targets) = self.get_frequencies(index);
            sources
                .iter_mut()
                .zip(&internal_fractions)
                .for_each(|(source, fraction)| *source *= fraction);
            // On average, one edge in `block_count` lies within a block.
            let fraction =
                span.length() * sources.iter().sum::<f64>() * schedule.block_count() as f64;
            let sample_count = (fraction * self.metadata.sample_count as f64) as u64;
            let frequencies = EndpointFrequencies { sources, targets };
            let seed = self.seed.named(proximity.label());
            let corpus = EdgeCorpus::new(
                &sampler,
                frequencies,
                sample_count,
                proximity,
                seed.named("edges"),
            );
            train_span(&mut self.models[index].0, &corpus, &options, span, seed, progress)?;
        }
        Ok(())
    }

    /// Whether every token has a valid local ID.
    pub fn contains_tokens(&self, tokens: &[u32]) -> bool {
        tokens.iter().max().is_none_or(|&token| (decode_token(token).0 as usize) < self.nodes.len())
    }

    pub fn check_converged(&self) -> Result<()> {
        self.models
            .iter()
            .try_for_each(|(model, options)| model.check_converged(options.learning_rate))
    }

    /// Returns the nodes' keys, and their vectors in the form that unpartitioned training gives.
    pub fn into_vectors(self) -> (Vec<i64>, Matrix) {
        let keys = self.statistics[..self.node_count()].iter().map(|node| node.key).collect_vec();
        let mut models = self.models.into_iter().map(|(model, _)| model).collect_vec();
        let mut vectors = match &self.config.method {
            PartitionedMethod::Walks(_) => models.remove(0).into_vectors(),
            PartitionedMethod::Line(options) => options.concat_vectors(
                models,
                self.metadata.is_directed,
                |node| self.statistics[node as usize].out_degree > 0,
                |node| self.statistics[node as usize].in_degree > 0,
            ),
        };
        for (node, statistics) in (0..).zip(&self.statistics[..keys.len()]) {
            if statistics.out_degree == 0 && statistics.in_degree == 0 {
                vectors.clear_row(node);
            }
        }
        let column_count = vectors.column_count();
        let mut values = vectors.into_values();
        values.truncate(keys.len() * column_count);
        (keys, Matrix::new(column_count, values))
    }
}
