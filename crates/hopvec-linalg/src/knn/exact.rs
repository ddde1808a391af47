//! Brute-force search, which compares each query with every row.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use hopvec_core::{Matrix, NodeId, Progress, Ranking, Result, TopK};
use rayon::prelude::*;

use crate::dense::{compute_pairwise_dots, dot};

/// The similarities of a block of queries and a block of candidates fit in a core's cache.
pub const QUERY_BLOCK_SIZE: usize = 256;
pub const CANDIDATE_BLOCK_SIZE: usize = 512;

/// Whether a query, the first argument, may have a candidate among its results.
pub type Filter<'a> = &'a (dyn Fn(NodeId, NodeId) -> bool + Sync);

/// Ranks the rows of `candidates` for the rows `queries` of `normalized`. All have unit L2 norm.
pub fn search_normalized(
    normalized: &Matrix,
    queries: &[NodeId],
    candidates: &Matrix,
    top: usize,
    filter: Filter,
    progress: &Progress,
) -> Result<Vec<Ranking>> {
    let dimensions = normalized.column_count();
    let search_block = |dots: &mut Vec<f32>, block: &[NodeId]| {
        let query_vectors = normalized.select_rows(block);
        let mut top_ks = vec![TopK::new(Some(top)); block.len()];
        let candidate_blocks = candidates.values().chunks(CANDIDATE_BLOCK_SIZE * dimensions);
        for (candidates, first_id) in candidate_blocks.zip((0..).step_by(CANDIDATE_BLOCK_SIZE)) {
            progress.check()?;
            compute_pairwise_dots(query_vectors.values(), candidates, dimensions, dots);
            let rows = dots.chunks_exact(candidates.len() / dimensions).zip(block).zip(&mut top_ks);
            dispatch!(Level::new(), simd => for ((cosines, &query), top_k) in rows {
                let get_id = |offset| Some((first_id + offset) as NodeId).filter(|&id| filter(query, id));
                push_candidates(simd, top_k, cosines, get_id);
            });
        }
        progress.advance(block.len() as u64)?;
        Ok(top_ks.into_iter().map(TopK::finish).collect::<Vec<_>>())
    };
    let blocks = queries.par_chunks(QUERY_BLOCK_SIZE).map_init(Vec::new, search_block);
    Ok(blocks.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Nearly all cosines are below the threshold, so they are compared in groups of 16. `get_id` maps an
/// index into `cosines` to its candidate, or to `None` if that is filtered out.
#[inline(always)]
pub fn push_candidates<S: Simd>(
    simd: S,
    top_k: &mut TopK,
    cosines: &[f32],
    get_id: impl Fn(usize) -> Option<NodeId>,
) {
    let mut threshold = top_k.threshold() as f32;
    for (group, start) in cosines.chunks(16).zip((0..).step_by(16)) {
        if group.len() == 16 && !f32x16::from_slice(simd, group).simd_ge(threshold).any_true() {
            continue;
        }
        for (&cosine, index) in group.iter().zip(start..) {
            if cosine >= threshold
                && let Some(other) = get_id(index)
            {
                top_k.push(other, cosine.clamp(-1.0, 1.0).into());
            }
        }
        threshold = top_k.threshold() as f32;
    }
}

/// Scans `vectors` once for each query. The rows may have any norm.
pub fn search_unnormalized(
    vectors: &Matrix,
    queries: &[NodeId],
    top: usize,
    filter: Filter,
) -> Vec<Ranking> {
    // Falls back to `f64` if the `f32` product overflows or underflows.
    let safe_dot = |a: &[f32], b: &[f32]| match dot(a, b) {
        product if product.is_normal() => product.into(),
        _ => a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>(),
    };
    let search = |&node: &NodeId| {
        let query = vectors.row(node);
        let squared_norm = safe_dot(query, query);
        let cosine = |other| {
            safe_dot(query, other)
                / (squared_norm * safe_dot(other, other)).sqrt().max(f64::MIN_POSITIVE)
        };
        let others = (0..).zip(vectors.rows()).filter(|&(other, _)| filter(node, other));
        Ranking::from_candidates(
            others.map(|(other, vector)| (other, cosine(vector).clamp(-1.0, 1.0))),
            Some(top),
        )
    };
    queries.par_iter().map(search).collect()
}
