//! The parameters of a skip-gram model.

use std::{slice::ChunksExactMut, sync::Arc};

use hopvec_core::{Error, Matrix, Result, format_thousands, memory, random::Seed};
use hopvec_linalg::AlignedMatrix;
use rand::RngExt;
use rayon::prelude::*;

use crate::delta::GraphDelta;
use crate::persist::persist;

/// Both rows of a node need a `u32` index.
const MAX_NODE_COUNT: usize = 2_000_000_000;
/// The expected L2 norm of an input vector at initialization.
const INITIAL_NORM: f32 = 0.2;
/// Scales the sum of a node's two vectors. It was tuned on validation splits, like `INITIAL_NORM`:
/// a regularized classifier is sensitive to the scale of its input.
const OUTPUT_SCALE: f32 = 0.6;
/// Stable training gives squared norms below 100.
const DIVERGED_SQUARED_NORM: f32 = 1e4;

/// An input vector for each node, and a context vector for each context.
pub struct SkipGramModel {
    /// The input vectors, then the context vectors, then any scratch rows.
    pub(super) table: AlignedMatrix,
    pub(super) node_count: usize,
    /// Excludes the scratch rows. Equals `node_count` if input and context vectors are tied.
    pub(super) row_count: usize,
}

/// The parameters of a [`SkipGramModel`] as they are saved.
pub struct SkipGramState {
    vectors: Arc<Matrix>,
    /// `None` if input and context vectors are tied.
    contexts: Option<Arc<Matrix>>,
}

persist!(SkipGramState { vectors: "", contexts: "contexts" });

/// The components of an input vector are initialized uniformly in `-bound..bound`.
pub fn compute_initial_bound(dimensions: usize) -> f32 {
    INITIAL_NORM * (3.0 / dimensions as f32).sqrt()
}

pub fn check_node_count(node_count: usize) -> Result<()> {
    if node_count > MAX_NODE_COUNT {
        let [limit, actual] = [MAX_NODE_COUNT, node_count].map(format_thousands);
        return Err(Error::data(format!("skip-gram supports at most {limit} nodes, not {actual}")));
    }
    Ok(())
}

/// Fails unless a table of `row_count` rows and a training schedule fit in memory.
pub fn check_memory(node_count: usize, row_count: usize, dimensions: usize) -> Result<()> {
    check_node_count(node_count)?;
    let table_bytes = row_count * AlignedMatrix::compute_stride(dimensions) * size_of::<f32>();
    // The frequencies and the noise distribution, and each worker's counts.
    let schedule_bytes = node_count * (48 + size_of::<u64>() * rayon::current_num_threads());
    memory::check_available((table_bytes + schedule_bytes) as u64, "ask for fewer `dimensions`")
}

impl SkipGramModel {
    pub fn zeros(
        node_count: usize,
        row_count: usize,
        scratch_row_count: usize,
        dimensions: usize,
    ) -> Result<Self> {
        check_memory(node_count, row_count + scratch_row_count, dimensions)?;
        let table = AlignedMatrix::zeros(row_count + scratch_row_count, dimensions);
        Ok(Self { table, node_count, row_count })
    }

    /// Remaps `state` to the nodes of the edited graph. The contexts are `word_count` words, and
    /// then any nodes.
    pub fn from_state(state: &SkipGramState, delta: &GraphDelta, word_count: usize) -> Self {
        let inputs = delta.remap_rows(&state.vectors);
        let contexts =
            state.contexts.as_ref().map(|contexts| delta.remap_last_rows(contexts, word_count));
        // A tied model gets a copy of its input vectors as scratch rows, to be its frozen targets.
        let targets = contexts.as_ref().unwrap_or(&inputs);
        let node_count = inputs.row_count();
        let copy_row = |index: u32, row: &mut [f32]| {
            let source = match index.checked_sub(node_count as u32) {
                None => inputs.row(index),
                Some(target) => targets.row(target),
            };
            row.copy_from_slice(&source[..row.len()]);
        };
        let table_row_count = node_count + targets.row_count();
        let table = AlignedMatrix::from_fn(table_row_count, inputs.column_count(), copy_row);
        let row_count = if contexts.is_some() { table_row_count } else { node_count };
        Self { table, node_count, row_count }
    }

    pub fn to_state(&self) -> SkipGramState {
        let contexts = (!self.is_tied()).then(|| self.to_context_vectors().into());
        SkipGramState { vectors: self.table.to_matrix(0..self.node_count).into(), contexts }
    }

    pub fn count_contexts(&self) -> usize {
        self.row_count - self.node_count
    }

    pub fn is_tied(&self) -> bool {
        self.row_count == self.node_count
    }

    /// Gives each node a random input vector.
    pub fn initialize_uniform(&mut self, seed: Seed) {
        let stride = self.table.stride();
        let dimensions = self.table.column_count();
        let bound = compute_initial_bound(dimensions);
        let vectors = self.table.values_mut()[..self.node_count * stride].par_chunks_mut(stride);
        vectors.enumerate().for_each(|(node, vector)| {
            let mut rng = seed.child(node as u64).rng();
            vector[..dimensions].fill_with(|| (2.0 * rng.random::<f32>() - 1.0) * bound);
        });
    }

    /// The padded rows of the input vectors, and then those of the context vectors, if any.
    pub fn matrices_mut(&mut self) -> impl Iterator<Item = ChunksExactMut<'_, f32>> {
        let stride = self.table.stride();
        let matrices = self.table.values_mut().chunks_exact_mut(self.node_count * stride);
        matrices.map(move |matrix| matrix.chunks_exact_mut(stride))
    }

    /// `learning_rate` is for the error message.
    pub fn check_converged(&self, learning_rate: f64) -> Result<()> {
        let squared_norm = |row| self.table.row(row).iter().map(|x| x * x).sum::<f32>();
        let rows = (0..self.row_count as u32).into_par_iter();
        if rows.all(|row| squared_norm(row) < DIVERGED_SQUARED_NORM) {
            return Ok(());
        }
        Err(Error::Diverged { learning_rate })
    }

    /// Returns the scaled sum of each node's two vectors, whose noise is partly independent.
    pub fn into_vectors(mut self) -> Matrix {
        let input_length = self.node_count * self.table.stride();
        let (inputs, contexts) = self.table.values_mut().split_at_mut(input_length);
        inputs.par_iter_mut().zip(contexts).for_each(|(u, c)| *u = (*u + *c) * OUTPUT_SCALE);
        self.into_input_vectors()
    }

    pub fn into_input_vectors(mut self) -> Matrix {
        self.table.truncate(self.node_count);
        self.table.into_matrix()
    }

    pub fn to_context_vectors(&self) -> Matrix {
        self.table.to_matrix(self.node_count..self.row_count)
    }
}
