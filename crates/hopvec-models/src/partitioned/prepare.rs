//! The only step that needs the whole graph and all node statistics in one process.

use std::borrow::Cow;

use hopvec_core::{Error, NodeId, Progress, Report, Result, format_thousands, random::Seed};
use hopvec_graph::{Graph, Walker};
use itertools::{Itertools, izip};

use super::config::{JobMetadata, PartitionedConfig, PartitionedMethod};
use crate::preprocess::DirectionRule;
use crate::skipgram::{NodeFrequencies, check_node_count, gap_encoding};

/// A block holds two partitions.
const MAX_NODES_PER_PARTITION: usize = gap_encoding::MAX_NODE_COUNT / 2;

/// The data that moves between blocks with each node's vectors.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct NodeStatistics {
    /// The caller's identifier.
    pub(super) key: i64,
    /// Relative frequencies, for each model. Only LINE has two models.
    pub(super) center_frequencies: [f32; 2],
    pub(super) context_frequencies: [f32; 2],
    /// In the graph before densifying, and 0 for an isolated node.
    pub(super) out_degree: u32,
    pub(super) in_degree: u32,
}

/// A graph sorted by descending center frequency, so that consecutive nodes have similar loads.
pub struct PreparedGraph {
    pub metadata: JobMetadata,
    pub graph: Graph,
    pub statistics: Vec<NodeStatistics>,
    /// Each node's probability of being kept, scaled to `u32::MAX`. Empty if all are kept.
    pub keep_thresholds: Vec<u32>,
}

impl PartitionedConfig {
    /// `keys` has one value for each node.
    pub fn prepare_graph(
        &self,
        graph: Graph,
        keys: &[i64],
        report: &mut Report,
        progress: &Progress,
    ) -> Result<PreparedGraph> {
        let node_count = graph.node_count();
        check_node_count(node_count)?;
        check_partition_count(self.schedule.partition_count, node_count)?;
        let direction = match &self.method {
            PartitionedMethod::Walks(_) => DirectionRule::fit(&graph, report),
            PartitionedMethod::Line(options) => options.fit_direction(&graph, report),
        };
        let graph = match direction.apply(&graph) {
            Cow::Owned(undirected) => undirected,
            Cow::Borrowed(_) => graph,
        };
        let mut statistics =
            keys.iter().map(|&key| NodeStatistics { key, ..Default::default() }).collect_vec();
        for (source, target, _) in graph.arcs().entries() {
            statistics[source as usize].out_degree += 1;
            statistics[target as usize].in_degree += 1;
        }
        for node in graph.isolated_nodes() {
            statistics[node as usize] =
                NodeStatistics { key: keys[node as usize], ..Default::default() };
        }
        let seed = Seed::new(match &self.method {
            PartitionedMethod::Walks(options) => options.skipgram.seed,
            PartitionedMethod::Line(options) => options.seed,
        });
        let is_directed = graph.is_directed();
        let mut metadata =
            JobMetadata { node_count, is_directed, sample_count: 0, seed: seed.bits() };
        let (graph, keep_thresholds) = match &self.method {
            PartitionedMethod::Walks(options) => {
                let walker = Walker::new(&graph, &options.walks, &options.bias, seed)?;
                let frequencies =
                    NodeFrequencies::estimate(&walker, options.skipgram.sample, progress)?;
                drop(walker);
                let centers = frequencies.compute_subsampled();
                set_frequencies(&mut statistics, 0, &centers, &frequencies.contexts);
                (graph, frequencies.keep_thresholds)
            }
            PartitionedMethod::Line(options) => {
                let dense = options.prepare_graph(&graph, report, progress)?.into_owned();
                metadata.sample_count = options.choose_sample_count(&graph, report);
                for (index, (proximity, _)) in
                    options.list_models(is_directed).into_iter().enumerate()
                {
                    let frequencies = options.compute_frequencies(&dense, proximity, progress)?;
                    set_frequencies(
                        &mut statistics,
                        index,
                        &frequencies.sources,
                        &frequencies.targets,
                    );
                }
                (dense, Vec::new())
            }
        };

        let load =
            |&node: &NodeId| statistics[node as usize].center_frequencies.iter().sum::<f32>();
        let old_ids = graph.nodes().sorted_by(|a, b| load(b).total_cmp(&load(a))).collect_vec();
        Ok(PreparedGraph {
            metadata,
            graph: graph.permute_nodes(&old_ids),
            statistics: old_ids.iter().map(|&id| statistics[id as usize]).collect(),
            keep_thresholds: old_ids
                .iter()
                .filter_map(|&id| keep_thresholds.get(id as usize).copied())
                .collect(),
        })
    }
}

fn check_partition_count(partition_count: usize, node_count: usize) -> Result<()> {
    let min_count = node_count.div_ceil(MAX_NODES_PER_PARTITION);
    let problem = if partition_count > node_count {
        format!("must be at most the number of nodes, {node_count}")
    } else if partition_count < min_count {
        let limit = format_thousands(MAX_NODES_PER_PARTITION);
        format!("must be at least {min_count}, since a partition holds at most {limit} nodes")
    } else {
        return Ok(());
    };
    Err(Error::option("parts", problem))
}

/// Normalizes `centers` and `contexts`, and stores them for one model.
fn set_frequencies(
    statistics: &mut [NodeStatistics],
    model_index: usize,
    centers: &[f64],
    contexts: &[f64],
) {
    let [center_sum, context_sum] =
        [centers, contexts].map(|values| values.iter().sum::<f64>().max(f64::MIN_POSITIVE));
    for (node, center, context) in izip!(statistics, centers, contexts) {
        node.center_frequencies[model_index] = (center / center_sum) as f32;
        node.context_frequencies[model_index] = (context / context_sum) as f32;
    }
}

#[cfg(test)]
mod tests {
    use hopvec_graph::{GenerateOptions, generate};

    use super::*;
    use crate::methods::Method;

    #[test]
    fn blocks_have_equal_loads_and_the_graph_keeps_its_edges() {
        let options = GenerateOptions { nodes: 3001, seed: Some(1), ..Default::default() };
        let progress = Progress::default();
        let graph = generate(&options, &progress).unwrap().graph;
        let config = PartitionedConfig::new(&Method::DeepWalk(Default::default()), 8).unwrap();
        let keys = Vec::from_iter(0..3001);
        let prepared =
            config.prepare_graph(graph.clone(), &keys, &mut Report::default(), &progress).unwrap();
        for (round, block) in itertools::iproduct!(0..5, 0..4) {
            let nodes = config.assign_partitions(&prepared.metadata, round).list_nodes(block);
            let statistics =
                nodes.into_iter().filter_map(|node| prepared.statistics.get(node as usize));
            let load: f32 = statistics.map(|node| node.center_frequencies[0]).sum();
            assert!((load - 0.25).abs() < 0.005, "{block}: {load}");
        }
        let get_key = |node: NodeId| prepared.statistics[node as usize].key as NodeId;
        let actual = prepared.graph.arcs().entries().map(|(a, b, _)| [a, b].map(get_key));
        assert!(actual.sorted().eq(graph.arcs().entries().map(|(a, b, _)| [a, b])));
    }

    #[test]
    fn the_partition_count_must_suit_the_node_count() {
        assert!(check_partition_count(2, 2).is_ok() && check_partition_count(4, 3).is_err());
        assert!(check_partition_count(2, 1 << 26).is_ok());
        let message = check_partition_count(2, (1 << 26) + 1).unwrap_err().to_string();
        assert!(message.contains("at least 3") && message.contains("33,554,432"), "{message}");
    }
}
