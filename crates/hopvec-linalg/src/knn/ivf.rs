//! An inverted file index (IVF): k-means partitions the rows into lists, and each query is compared
//! with the lists of its nearest centroids.
//!
//! The queries that probe a list are compared with it in one matrix product. For the neighbors of all
//! rows, that is faster than a graph index, which waits for memory at every step.

use std::sync::Mutex;

use fearless_simd::{Level, dispatch};
use hopvec_core::{
    Matrix, NodeId, Progress, Ranking, Report, Result, TopK, format_count, random::Seed,
};
use rand::seq::{IndexedRandom, index};
use rayon::prelude::*;

use super::exact::{self, CANDIDATE_BLOCK_SIZE, Filter, QUERY_BLOCK_SIZE, push_candidates};
use crate::{dense::compute_pairwise_dots, kmeans::run_lloyd};

/// Slightly above the documented 0.95, since it is measured on a sample.
const TARGET_RECALL: f64 = 0.97;
const RECALL_SAMPLE_SIZE: usize = 1000;
const TRAINING_ROWS_PER_LIST: usize = 40;
const KMEANS_ITERATIONS: usize = 8;

pub struct IvfIndex<'a> {
    normalized: &'a Matrix,
    centroids: Matrix,
    lists: Vec<Vec<NodeId>>,
    probe_count: usize,
    top: usize,
    filter: Filter<'a>,
}

impl<'a> IvfIndex<'a> {
    /// Raises the number of probed lists until a sample of `queries` reaches the target recall.
    pub fn build(
        normalized: &'a Matrix,
        queries: &[NodeId],
        top: usize,
        filter: Filter<'a>,
        seed: Seed,
        progress: &Progress,
    ) -> Result<(Self, Report)> {
        let row_count = normalized.row_count();
        let list_count = (3 * row_count.isqrt()).min(row_count);
        let rng = &mut seed.rng();
        progress.begin("indexing", row_count as u64, "nodes");
        let sample =
            index::sample(rng, row_count, row_count.min(TRAINING_ROWS_PER_LIST * list_count));
        let sample = Vec::from_iter(sample.iter().map(|row| row as NodeId));
        let initial = normalized.select_rows(&sample[..list_count]).into_values();
        let centroids =
            run_lloyd(&normalized.select_rows(&sample), initial, KMEANS_ITERATIONS, progress)?;
        let centroids = Matrix::new(normalized.column_count(), centroids);
        let mut index =
            Self { normalized, centroids, lists: Vec::new(), probe_count: 1, top, filter };
        index.lists = index.group_by_list(&Vec::from_iter(0..row_count as NodeId), progress)?;

        progress.begin("measuring recall", None, "nodes");
        let sample = Vec::from_iter(queries.sample(rng, RECALL_SAMPLE_SIZE).copied());
        let expected =
            exact::search_normalized(normalized, &sample, normalized, top, filter, progress)?;
        loop {
            let recall = compute_recall(&index.search(&sample, progress)?, &expected);
            if recall >= TARGET_RECALL || index.probe_count >= list_count {
                let mut report = Report::default();
                report.add_line(format!(
                    "used an approximate index, with a recall of {recall:.3} on {} ({} of {list_count} lists probed); `exact=true` compares every pair",
                    format_count(sample.len(), "node"),
                    index.probe_count,
                ));
                return Ok((index, report));
            }
            index.probe_count = list_count.min(index.probe_count + index.probe_count / 4 + 2);
        }
    }

    /// For each list, the indexes into `queries` of those that probe it.
    fn group_by_list(&self, queries: &[NodeId], progress: &Progress) -> Result<Vec<Vec<u32>>> {
        let Self { normalized, centroids, probe_count, .. } = self;
        let probes = exact::search_normalized(
            normalized,
            queries,
            centroids,
            *probe_count,
            &|_, _| true,
            progress,
        )?;
        let mut groups = vec![Vec::new(); centroids.row_count()];
        for (index, probed) in (0..).zip(probes) {
            probed.nodes.into_iter().for_each(|list| groups[list as usize].push(index));
        }
        Ok(groups)
    }

    /// `TopK` does not depend on the order of its candidates, so the result is deterministic.
    pub fn search(&self, queries: &[NodeId], progress: &Progress) -> Result<Vec<Ranking>> {
        let Self { normalized, top, filter, .. } = *self;
        let top_ks = Vec::from_iter(queries.iter().map(|_| Mutex::new(TopK::new(Some(top)))));
        let scan_list = |dots: &mut Vec<f32>, (list, group): (&Vec<NodeId>, Vec<u32>)| {
            for candidates in list.chunks(CANDIDATE_BLOCK_SIZE).filter(|_| !group.is_empty()) {
                let candidate_vectors = normalized.select_rows(candidates);
                for block in group.chunks(QUERY_BLOCK_SIZE) {
                    progress.check()?;
                    let ids = Vec::from_iter(block.iter().map(|&index| queries[index as usize]));
                    let query_vectors = normalized.select_rows(&ids);
                    compute_pairwise_dots(
                        query_vectors.values(),
                        candidate_vectors.values(),
                        normalized.column_count(),
                        dots,
                    );
                    let rows = itertools::izip!(dots.chunks_exact(candidates.len()), block, ids);
                    dispatch!(Level::new(), simd => for (cosines, &index, query) in rows {
                        let mut top_k = top_ks[index as usize].lock().expect("no holder panics");
                        let get_id = |offset: usize| Some(candidates[offset]).filter(|&id| filter(query, id));
                        push_candidates(simd, &mut top_k, cosines, get_id);
                    });
                }
            }
            Ok(())
        };
        let groups = self.group_by_list(queries, progress)?;
        self.lists.par_iter().zip(groups).with_max_len(8).try_for_each_init(Vec::new, scan_list)?;
        let finish = |top_k: Mutex<TopK>| top_k.into_inner().expect("no holder panics").finish();
        let mut rankings: Vec<_> = top_ks.into_par_iter().map(finish).collect();

        // The probed lists may hold fewer than `top` rows that pass the filter.
        let (incomplete, ids): (Vec<_>, Vec<NodeId>) = rankings
            .iter_mut()
            .zip(queries)
            .filter(|(ranking, _)| ranking.nodes.len() < top)
            .unzip();
        let complete =
            exact::search_normalized(normalized, &ids, normalized, top, filter, progress)?;
        incomplete.into_iter().zip(complete).for_each(|(ranking, exact)| *ranking = exact);
        Ok(rankings)
    }
}

/// The fraction of the true neighbors that were found, or matched by an equally near row.
fn compute_recall(actual: &[Ranking], expected: &[Ranking]) -> f64 {
    let count_hits = |(actual, expected): (&Ranking, &Ranking)| {
        let threshold = expected.scores.last().map_or(f64::INFINITY, |last| last - 1e-6);
        actual.scores.partition_point(|&score| score >= threshold)
    };
    let total: usize = expected.iter().map(|ranking| ranking.nodes.len()).sum();
    let hit_count: usize = actual.iter().zip(expected).map(count_hits).sum();
    if total == 0 { 1.0 } else { hit_count as f64 / total as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AlignedMatrix, dense::normalize_rows};

    #[test]
    fn rankings_are_complete_filtered_and_accurate() {
        let seed = Seed::new(Some(1));
        let progress = Progress::default();
        let filter: Filter = &|query, other| other != query && other % 7 == 0;
        for (row_count, top) in [(1, 1), (2, 2), (30, 30), (3000, 5)] {
            let mut vectors = AlignedMatrix::glorot_uniform(row_count, 6, seed);
            (0..row_count as u32).step_by(10).for_each(|row| vectors.row_mut(row).fill(0.0));
            let normalized = normalize_rows(&vectors.into_matrix());
            let queries = Vec::from_iter(0..row_count as NodeId);
            let (index, _) =
                IvfIndex::build(&normalized, &queries, top, filter, seed, &progress).unwrap();
            let actual = index.search(&queries, &progress).unwrap();
            let expected = exact::search_normalized(
                &normalized,
                &queries,
                &normalized,
                top,
                filter,
                &progress,
            )
            .unwrap();
            for (query, actual, expected) in itertools::izip!(queries, &actual, &expected) {
                assert_eq!(actual.nodes.len(), expected.nodes.len());
                assert!(actual.nodes.iter().all(|&other| filter(query, other)));
            }
            assert!(compute_recall(&actual, &expected) >= 0.95);
            assert!(row_count < 100 || 4 * index.probe_count < index.lists.len());
        }
    }
}
