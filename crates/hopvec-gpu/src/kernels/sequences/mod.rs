//! Samples walks or stars on the device.

use std::ops::Range;

use hopvec_core::random::Seed;
use hopvec_core::{Error, Progress, Result, Sequences};
use hopvec_graph::{Bias, SequenceSource, Walker};

use super::batch::{BATCH_WGSL, BatchParameters, split_u64};
use crate::graph::DeviceGraph;
use crate::runtime::{DeviceArray, Gpu, MAX_WORKGROUPS_PER_DISPATCH, Pipeline, wgsl_constants};

/// Limits the buffer of a batch to 64 MiB.
const MAX_BATCH_TOKENS: usize = 1 << 24;
const WORKGROUP_SIZE: usize = 64;
/// Bounds `p`, `q` and their reciprocals. A step can need this many rejection trials, which stall
/// the other threads of its subgroup.
const MAX_BIAS_FACTOR: f64 = 1000.0;

pub fn check_bias(bias: &Bias) -> Result<()> {
    for (name, value) in [("p", bias.p), ("q", bias.q)] {
        if value.max(value.recip()) > MAX_BIAS_FACTOR {
            let min = MAX_BIAS_FACTOR.recip();
            let problem = format!(
                "must be from {min} to {MAX_BIAS_FACTOR} on a GPU, not {value}; or use `device` cpu"
            );
            return Err(Error::option(name, problem));
        }
    }
    Ok(())
}

/// A buffer for one batch of sequences, and the pipeline that fills it.
pub struct SequenceSampler<'a> {
    pub(super) gpu: &'a Gpu,
    /// One row for each sequence: its length, followed by its nodes.
    pub(super) sequences: DeviceArray,
    /// Set by a shader whose loops the driver has truncated.
    pub(super) truncation_flag: DeviceArray,
    pub(super) max_length: usize,
    pub(super) has_stars: bool,
    pub(super) node_count: usize,
    pub(super) max_batch_size: usize,
    pipeline: Pipeline<BatchParameters>,
    seed: Seed,
}

impl<'a> SequenceSampler<'a> {
    /// `keep_thresholds` has each node's probability of being kept in a walk, scaled to `u32::MAX`,
    /// or is empty if all are kept.
    pub fn new(
        gpu: &'a Gpu,
        source: SequenceSource,
        keep_thresholds: &[u32],
        seed: Seed,
    ) -> Result<Self> {
        let (neighbor_sampler, max_length, walker, center_aliases) = match source {
            SequenceSource::Walks(walker) => {
                (walker.sampler(), walker.walk_length(), Some(walker), &[][..])
            }
            SequenceSource::Stars { sampler, centers, leaf_count } => {
                (sampler, 1 + leaf_count, None, centers.entries())
            }
        };
        let arcs = neighbor_sampler.arcs();
        let bias = walker.map_or(Bias::default(), |walker| walker.bias().clone());
        check_bias(&bias)?;
        let (weights, weight_sums) = walker.map(Walker::relative_weights).unwrap_or_default();
        let weight_sums = Vec::from_iter(weight_sums.iter().map(|&sum| sum as f32));
        let max_tokens = MAX_BATCH_TOKENS.min(gpu.max_binding_bytes as usize / size_of::<u32>());
        let max_batch_size = max_tokens.div_ceil(max_length + 1);

        let graph = DeviceGraph::upload(gpu, arcs, weights)?;
        let arrays = [
            DeviceArray::from_slice(gpu, "arc_alias", "vec2u", neighbor_sampler.aliases())?,
            DeviceArray::from_slice(gpu, "center_alias", "vec2u", center_aliases)?,
            DeviceArray::from_slice(gpu, "weight_sum", "f32", &weight_sums)?,
            DeviceArray::from_slice(gpu, "start_node", "u32", walker.map_or(&[], Walker::starts))?,
            DeviceArray::from_slice(gpu, "keep_threshold", "u32", keep_thresholds)?,
            DeviceArray::zeros::<u32>(gpu, "token", "u32", max_batch_size, Some(max_length + 1))?,
            DeviceArray::from_slice(gpu, "truncation_flag", "u32", &[0_u32])?,
        ];
        let constants = wgsl_constants! {
            WORKGROUP_SIZE: u32 = WORKGROUP_SIZE,
            MAX_LENGTH: u32 = max_length,
            HAS_STARS: bool = walker.is_none(),
            IS_WEIGHTED: bool = arcs.values().is_some(),
            IS_DIRECTED: bool = walker.is_some_and(Walker::is_directed),
            IS_SUBSAMPLED: bool = !keep_thresholds.is_empty(),
            IS_PLUS: bool = bias.plus && arcs.values().is_some(),
            RETURN_FACTOR: f32 = bias.p.recip(),
            OUTWARD_FACTOR: f32 = bias.q.recip(),
        };
        let sources = [&constants, &graph.generate_wgsl(), BATCH_WGSL, include_str!("sample.wgsl")];
        let pipeline = Pipeline::new(gpu, &sources, graph.arrays().iter().chain(&arrays))?;
        let [.., sequences, truncation_flag] = arrays;
        Ok(Self {
            gpu,
            sequences,
            truncation_flag,
            max_length,
            has_stars: walker.is_none(),
            node_count: arcs.row_count(),
            max_batch_size,
            pipeline,
            seed,
        })
    }

    pub(super) fn build_parameters(&self, epoch: u32, indices: &Range<u64>) -> BatchParameters {
        BatchParameters {
            seed: split_u64(self.seed.bits()),
            first_sequence: split_u64(indices.start),
            epoch,
            first_start_index: (indices.start % self.node_count as u64) as u32,
            sequence_count: (indices.end - indices.start) as u32,
            node_count: self.node_count as u32,
            ..Default::default()
        }
    }

    pub(super) fn dispatch(&self, encoder: &mut wgpu::CommandEncoder, parameters: BatchParameters) {
        assert!(parameters.sequence_count as usize <= self.max_batch_size);
        let workgroup_count = (parameters.sequence_count as usize).div_ceil(WORKGROUP_SIZE);
        self.pipeline.dispatch(encoder, workgroup_count, MAX_WORKGROUPS_PER_DISPATCH, |first| {
            parameters.with_first_workgroup(first)
        });
    }

    pub(super) fn check_not_truncated(&self) -> Result<()> {
        let mut flag = [0_u32];
        self.truncation_flag.download(self.gpu, &mut flag, &Progress::default())?;
        if flag == [0] {
            return Ok(());
        }
        Err(Error::Device(format!(
            "a shader exceeded the loop iteration limit of {}; lower `walk_length`, `window` or `negative`, set `p` and `q` closer to 1, or use `device` cpu",
            self.gpu.name()
        )))
    }

    /// Samples the sequences with these indices, and downloads them.
    pub fn sample_sequences(&self, indices: Range<u64>) -> Result<Sequences> {
        let parameters = self.build_parameters(0, &indices);
        self.gpu.submit_commands(|encoder| self.dispatch(encoder, parameters));
        self.check_not_truncated()?;
        let row_length = self.max_length + 1;
        let mut rows = vec![0_u32; parameters.sequence_count as usize * row_length];
        self.sequences.download(self.gpu, &mut rows, &Progress::default())?;
        let mut sequences = Sequences::default();
        rows.chunks(row_length).for_each(|row| sequences.push(&row[1..=row[0] as usize]));
        Ok(sequences)
    }
}
