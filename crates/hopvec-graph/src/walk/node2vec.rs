//! Exact node2vec walks by rejection sampling, without per-edge alias tables (Yang et al. 2019).
//!
//! A trial proposes an arc by weight, samples a uniform threshold between 0 and the envelope
//! `max(1, 1/q)`, and accepts if the threshold is below the arc's bias factor. The part of the
//! return arc's factor above the envelope is a separate outlier region, so a small `p` adds no
//! rejections. Each phase runs over all interleaved walks, and avoids unpredictable branches.

use std::hint::select_unpredictable as select;

use hopvec_core::NodeId;
use rand::RngExt;

use super::edge_filter::EdgeFilter;
use super::first_order::{INTERLEAVED_WALK_COUNT, NeighborSampler, PendingSample, Walk};
use super::transition::{Bias, TransitionWeights};
use crate::Graph;

pub(super) struct Node2VecSampler<'a> {
    pub transitions: TransitionWeights<'a>,
    /// Not needed when `q = 1`.
    filter: Option<EdgeFilter>,
    /// The minimum and maximum bias factors of a non-return step.
    min_factor: f64,
    max_factor: f64,
    /// The excess of `1/p` over `max_factor`: the outlier area of a return arc of weight 1.
    outlier_area: f64,
    /// The number of consecutive rejections after which direct sampling is considered.
    max_rejections: usize,
}

/// One walk's attempt at its next step.
struct Trial<'a, 'b> {
    walk: &'a mut Walk<'b>,
    previous: NodeId,
    rejection_count: usize,
    sample: PendingSample,
    /// The acceptance threshold. It is negative in the outlier region.
    threshold: f64,
    arc: usize,
    candidate: NodeId,
    accepted: bool,
}

impl<'a> Node2VecSampler<'a> {
    pub fn new(graph: &'a Graph, bias: &Bias) -> Self {
        let transitions = TransitionWeights::new(graph, bias);
        let min_factor = transitions.in_out_factor.min(1.0);
        let max_factor = transitions.in_out_factor.max(1.0);
        let outlier_area = (transitions.return_factor - max_factor).max(0.0);
        let filter = (min_factor < max_factor).then(|| EdgeFilter::new(graph));
        let max_rejections = if max_factor > 16.0 * min_factor { 1 } else { 8 };
        Self { transitions, filter, min_factor, max_factor, outlier_area, max_rejections }
    }

    /// Completes `walks`, each of which has taken its first step or is at a node with out-degree 0.
    pub fn complete_walks(&self, sampler: &NeighborSampler, walks: &mut [Walk]) {
        let mut trials: Vec<_> = walks.iter_mut().map(Trial::new).collect();
        let mut undecided = [0; INTERLEAVED_WALK_COUNT];
        while !trials.is_empty() {
            trials.retain_mut(|trial| self.propose(sampler, trial));
            let mut undecided_count = 0;
            for (index, trial) in trials.iter_mut().enumerate() {
                undecided[undecided_count] = index;
                undecided_count += usize::from(self.prefilter_proposal(sampler, trial));
            }
            for &index in &undecided[..undecided_count] {
                let trial = &mut trials[index];
                let factor =
                    self.transitions.compute_factor(trial.previous, trial.walk.current, trial.arc);
                trial.accepted = trial.threshold < factor;
            }
            trials.iter_mut().for_each(|trial| self.commit_step(sampler, trial));
        }
    }

    /// Starts the next proposal. Returns false if the walk is complete.
    #[inline(always)]
    fn propose(&self, sampler: &NeighborSampler, trial: &mut Trial) -> bool {
        let walk = &mut *trial.walk;
        let arc_range = sampler.arcs.row_range(walk.current);
        if arc_range.is_empty() || walk.len == walk.path.len() {
            return false;
        }
        let uniform = walk.rng.random::<f64>();
        trial.threshold = uniform * self.max_factor;
        if self.outlier_area > 0.0 {
            let outlier_area =
                self.outlier_area / self.transitions.row_sum(walk.current, arc_range.len());
            let threshold = uniform * (self.max_factor + outlier_area) - outlier_area;
            trial.threshold = select(threshold < 0.0, threshold / outlier_area, threshold);
        }
        // A node's only arc is always accepted.
        trial.threshold = select(arc_range.len() == 1, 0.0, trial.threshold);
        trial.sample = sampler.begin_sample(arc_range, &mut walk.rng);
        true
    }

    /// Accepts or rejects the proposal as if it were not adjacent to the previous node. Returns
    /// true if an exact adjacency test could change the result.
    #[inline(always)]
    fn prefilter_proposal(&self, sampler: &NeighborSampler, trial: &mut Trial) -> bool {
        let transitions = &self.transitions;
        let threshold = trial.threshold;
        if threshold < 0.0 {
            trial.candidate = trial.previous;
            trial.accepted =
                -threshold <= transitions.find_return_weight(trial.previous, trial.walk.current);
            return false;
        }
        trial.arc = sampler.resolve_sample(trial.sample);
        trial.candidate = sampler.load_target(trial.arc);
        let is_return = trial.candidate == trial.previous;
        trial.accepted =
            threshold < select(is_return, transitions.return_factor, transitions.in_out_factor);
        self.filter.as_ref().is_some_and(|filter| {
            let may_differ = transitions.plus | filter.may_contain(trial.candidate, trial.previous);
            may_differ & !is_return & (threshold >= self.min_factor)
        })
    }

    /// Appends an accepted proposal to the walk, or samples directly after too many rejections.
    #[inline(always)]
    fn commit_step(&self, sampler: &NeighborSampler, trial: &mut Trial) {
        let walk = &mut *trial.walk;
        trial.rejection_count = select(trial.accepted, 0, trial.rejection_count + 1);
        if trial.rejection_count >= self.max_rejections
            && trial.rejection_count
                >= self.transitions.estimate_sampling_cost(trial.previous, walk.current)
        {
            let arc =
                self.transitions.sample_arc(sampler, trial.previous, walk.current, &mut walk.rng);
            trial.candidate = sampler.load_target(arc);
            trial.accepted = true;
            trial.rejection_count = 0;
        }
        walk.path[walk.len] = trial.candidate;
        walk.len += usize::from(trial.accepted);
        trial.previous = select(trial.accepted, walk.current, trial.previous);
        walk.current = select(trial.accepted, trial.candidate, walk.current);
    }
}

impl<'a, 'b> Trial<'a, 'b> {
    fn new(walk: &'a mut Walk<'b>) -> Self {
        Self {
            previous: walk.path[0],
            walk,
            rejection_count: 0,
            sample: PendingSample::default(),
            threshold: 0.0,
            arc: 0,
            candidate: 0,
            accepted: false,
        }
    }
}
