//! The tasks of a job, and the files that they exchange.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hopvec_core::{Error, Matrix, Names, Progress, Report, Result, SparseMatrix};
use hopvec_graph::Graph;
use hopvec_io::scratch::{ScratchReader, ScratchWriter, load_list, store_list};
use hopvec_models::methods::Method;
use hopvec_models::partitioned::{Block, JobMetadata, PartitionedConfig};

use super::keyed_edges::KeyedEdges;

/// A task loads this many tokens at a time, or `CHUNK_TOKENS_PER_NODE` if that is more.
const MIN_CHUNK_TOKENS: u64 = 1 << 22;
const CHUNK_TOKENS_PER_NODE: u64 = 16;

const METADATA_FILE: &str = "plan";
const GRAPH_FILE: &str = "graph";
const WALKS_PREFIX: &str = "walks";
const ROWS_PREFIX: &str = "rows";

/// A partitioned training job. Every task constructs it from the same arguments.
pub struct PartedJob {
    directory: PathBuf,
    config: PartitionedConfig,
}

impl PartedJob {
    pub fn new(directory: &Path, method: &Method, partition_count: usize) -> Result<Self> {
        Ok(Self {
            directory: directory.into(),
            config: PartitionedConfig::new(method, partition_count)?,
        })
    }

    pub fn stage_count(&self) -> usize {
        self.config.schedule.round_count() + 1
    }

    /// The indices of the blocks in each round.
    pub fn blocks(&self) -> Range<usize> {
        0..self.config.schedule.block_count()
    }

    /// Returns the task indices of `stage`. Those in [`Self::blocks`] train; higher ones sample walks.
    pub fn tasks_of(&self, stage: usize) -> Range<usize> {
        let block_count = self.blocks().len();
        let samples_walks = self.config.needs_walks() && stage + 1 < self.stage_count();
        let start = if stage == 0 { block_count } else { 0 };
        let end = if samples_walks { 2 * block_count } else { block_count };
        start..end
    }

    /// The caller creates this directory before `stage`, and may remove it after the next stage.
    pub fn stage_folder(&self, stage: usize) -> PathBuf {
        self.directory.join(format!("stage-{stage}"))
    }

    /// Sorts the nodes by frequency, and stores the graph. With a seed, the files are reproducible.
    pub fn prepare(&self, edges: KeyedEdges, progress: &Progress) -> Result<Report> {
        let (keys, graph, mut report) = edges.finish()?;
        let prepared = self.config.prepare_graph(graph, &keys, &mut report, progress)?;
        let assignment = self.config.assign_partitions(&prepared.metadata, 0);
        for block in self.blocks() {
            let nodes = assignment.list_nodes(block).into_iter();
            let statistics =
                nodes.filter_map(|node| prepared.statistics.get(node as usize).copied());
            store_list(self.get_statistics_path(block), &Vec::from_iter(statistics))?;
        }
        let metadata = serde_json::json!(prepared.metadata).to_string();
        store_list(self.directory.join(METADATA_FILE), metadata.as_bytes())?;
        let arcs = prepared.graph.arcs();
        let mut file = ScratchWriter::create(self.directory.join(GRAPH_FILE))?;
        file.write_list(arcs.offsets())?;
        file.write_list(arcs.columns())?;
        file.write_list(arcs.values().unwrap_or_default())?;
        file.write_list(&prepared.keep_thresholds)?;
        file.finish().map(|()| report)
    }

    pub fn run_task(&self, stage: usize, task: usize, progress: &Progress) -> Result<()> {
        if stage >= self.stage_count() || !self.tasks_of(stage).contains(&task) {
            return Err(Error::Usage(format!("stage {stage} has no task {task}")));
        }
        match task.checked_sub(self.blocks().len()) {
            None => self.train_block(stage - 1, task, progress),
            Some(shard) => self.sample_walks(stage, shard, progress),
        }
    }

    /// Returns the keys of a block's nodes, and their vectors. Call it after the last stage.
    pub fn vectors(&self, block: usize) -> Result<(Vec<i64>, Matrix)> {
        let metadata = self.load_metadata()?;
        Ok(self.load_block(&metadata, self.config.schedule.round_count(), block)?.into_vectors())
    }

    fn sample_walks(&self, round: usize, shard: usize, progress: &Progress) -> Result<()> {
        let metadata = self.load_metadata()?;
        let (graph, keep_thresholds) = self.load_graph(&metadata)?;
        let mut files = self.create_outputs(round, WALKS_PREFIX, shard)?;
        let emit = |block: usize, tokens: &[u32]| files[block].write(tokens);
        self.config.sample_walks(
            &metadata,
            &graph,
            &keep_thresholds,
            round,
            shard as u64,
            progress,
            emit,
        )?;
        files.into_iter().try_for_each(ScratchWriter::finish)
    }

    fn train_block(&self, round: usize, index: usize, progress: &Progress) -> Result<()> {
        let metadata = self.load_metadata()?;
        let mut block = self.load_block(&metadata, round, index)?;
        if self.config.needs_walks() {
            let nodes_per_block = (metadata.node_count / self.blocks().len()) as u64;
            let chunk_length = MIN_CHUNK_TOKENS.max(CHUNK_TOKENS_PER_NODE * nodes_per_block);
            let files = self.open_inputs(round, WALKS_PREFIX, index)?;
            train_on_walk_files(&mut block, files, chunk_length, progress)?;
        } else {
            block.train_on_edges(&self.load_graph(&metadata)?.0, progress)?;
        }
        block.check_converged()?;
        let mut files = self.create_outputs(round + 1, ROWS_PREFIX, index)?;
        block.transfer_nodes(round + 1, |destination, bytes| files[destination].write(bytes))?;
        files.into_iter().try_for_each(ScratchWriter::finish)
    }

    fn load_metadata(&self) -> Result<JobMetadata> {
        let json = load_list(self.directory.join(METADATA_FILE))?;
        serde_json::from_slice(&json).map_err(|_| {
            let directory = self.directory.display();
            Error::data(format!(
                "another version of hopvec started this job; delete \"{directory}\""
            ))
        })
    }

    /// Returns the prepared graph, and its subsampling thresholds.
    fn load_graph(&self, metadata: &JobMetadata) -> Result<(Graph, Vec<u32>)> {
        let mut file = ScratchReader::open(self.directory.join(GRAPH_FILE))?;
        let offsets = file.read_list()?;
        let columns = file.read_list()?;
        let weights = Some(file.read_list()?).filter(|weights| !weights.is_empty());
        let keep_thresholds = file.read_list()?;
        file.finish()?;
        let arcs = SparseMatrix::from_parts(metadata.node_count, offsets, columns, weights)?;
        let names = Names::placeholders(metadata.node_count).into();
        Ok((Graph::from_parts(names, arcs, metadata.is_directed, None, None)?, keep_thresholds))
    }

    fn load_block<'a>(
        &'a self,
        metadata: &'a JobMetadata,
        round: usize,
        index: usize,
    ) -> Result<Block<'a>> {
        let mut block = Block::zeros(&self.config, metadata, round, index)?;
        if round == 0 {
            block.initialize_nodes(load_list(self.get_statistics_path(index))?);
        } else {
            let mut files = self.open_inputs(round, ROWS_PREFIX, index)?;
            block.transfer_nodes(round - 1, |source, bytes| files[source].read_exact(bytes))?;
            files.into_iter().try_for_each(ScratchReader::finish)?;
        }
        Ok(block)
    }

    fn get_statistics_path(&self, block: usize) -> PathBuf {
        self.directory.join(format!("nodes-{block}"))
    }

    /// Each task of a stage writes one file for each block of the next round.
    fn get_shuffle_path(&self, stage: usize, prefix: &str, source: usize, block: usize) -> PathBuf {
        self.stage_folder(stage).join(format!("{prefix}-{source}-{block}"))
    }

    fn create_outputs(
        &self,
        stage: usize,
        prefix: &str,
        source: usize,
    ) -> Result<Vec<ScratchWriter>> {
        let paths = self.blocks().map(|block| self.get_shuffle_path(stage, prefix, source, block));
        paths.map(ScratchWriter::create).collect()
    }

    fn open_inputs(&self, stage: usize, prefix: &str, block: usize) -> Result<Vec<ScratchReader>> {
        let paths = self.blocks().map(|source| self.get_shuffle_path(stage, prefix, source, block));
        paths.map(ScratchReader::open).collect()
    }
}

fn train_on_walk_files(
    block: &mut Block,
    files: Vec<ScratchReader>,
    chunk_length: u64,
    progress: &Progress,
) -> Result<()> {
    let total_count = files.iter().map(ScratchReader::remaining_count::<u32>).sum();
    let mut start = 0;
    let mut tokens = Vec::new();
    for mut file in files {
        while let count @ 1.. = file.remaining_count::<u32>().min(chunk_length) {
            tokens.resize(count as usize, 0);
            file.read_exact(&mut tokens)?;
            if !block.contains_tokens(&tokens) {
                return Err(file.corrupt_file_error());
            }
            block.train_on_walks(&tokens, start..start + count, total_count, progress)?;
            start += count;
        }
        file.finish()?;
    }
    Ok(())
}
