//! The spectral filter: the leading right singular vectors of the normalized interaction matrix.
//!
//! A history's projection on them is the ideal low-pass filter of GF-CF (Shen et al. 2021). The ranker
//! gets it at several ranks, and so learns the filter's shape.

use std::sync::Arc;

use hopvec_core::{Matrix, NodeId, Progress, Result, memory::check_available, random::Seed};
use hopvec_graph::Interaction;
use hopvec_linalg::elementwise::scale_slice;
use hopvec_linalg::svd::find_singular_vectors;
use hopvec_linalg::{AlignedMatrix, CsrMatrix, SparseOperator, dense::dot};
use itertools::Itertools;
use rayon::prelude::*;

use super::index::{Incidence, IndexSettings};

pub const BAND_COUNT: usize = 3;
pub type Bands = [f32; BAND_COUNT];

/// Limits the memory for a large log.
const MAX_VALUE_COUNT: usize = 1 << 27;
const MIN_RANK: usize = 16;
const MAX_RANK: usize = 256;
/// With more users and items, half the rank saves much time and loses little.
const MAX_FULL_RANK_SIZE: usize = 50_000;
const DEGREE_REGULARIZATION: f32 = 6.0;

pub struct Spectrum {
    /// A row for each item.
    pub vectors: Arc<Matrix>,
    /// The norm of each row, up to the end of each band.
    norms: Vec<Bands>,
    /// Each row's largest component, with its sign.
    clusters: Vec<u16>,
}

impl Spectrum {
    pub fn new(vectors: Arc<Matrix>) -> Self {
        let items = (0..vectors.row_count() as NodeId).into_par_iter();
        let (norms, clusters) = items
            .map(|item| vectors.row(item))
            .map(|row| (compute_norms(row), find_cluster(row)))
            .unzip();
        Self { vectors, norms, clusters }
    }

    /// `start` has the vectors for a similar matrix, which then need fewer rounds.
    pub fn fit(
        incidence: &Incidence,
        settings: &IndexSettings,
        start: Option<&Matrix>,
        seed: Seed,
        progress: &Progress,
    ) -> Result<Self> {
        let (user_count, item_count) = (incidence.user_roots.len(), incidence.item_roots.len());
        let is_small = user_count + item_count <= MAX_FULL_RANK_SIZE && !settings.is_symmetric;
        let max_rank = if is_small || settings.is_sequential { MAX_RANK } else { MAX_RANK / 2 };
        let affordable_rank = MAX_VALUE_COUNT / (user_count + 4 * item_count);
        let rank = (user_count.min(item_count) / 4).min(affordable_rank).clamp(MIN_RANK, max_rank);
        let rank = start.map_or(rank / MIN_RANK * MIN_RANK, Matrix::column_count);
        check_available(
            (4 * rank * (user_count + 4 * item_count)) as u64,
            "use a subset of the log",
        )?;
        let round_count = if start.is_some() { 1 } else { 3 };
        progress.begin("factorizing", round_count as u64, "rounds");
        let mut basis = AlignedMatrix::glorot_uniform(item_count, rank, seed);
        if let Some(start) = start {
            basis.for_each_row(|item, row| match (item as usize) < start.row_count() {
                true => row.copy_from_slice(start.row(item)),
                // A new item starts near zero, but not at it, or a new component would stay there.
                false => scale_slice(row, 0.1),
            });
        }
        let basis = find_singular_vectors(&normalize(incidence), basis, round_count, progress)?;
        Ok(Self::new(basis.into_matrix().into()))
    }

    /// The commonest cluster among the last of `events`.
    pub fn find_main_cluster(&self, events: &[Interaction]) -> Option<u16> {
        let clusters =
            events.iter().rev().take(32).filter_map(|event| self.clusters.get(event.item as usize));
        clusters.copied().sorted_unstable().dedup_with_count().max().map(|entry| entry.1)
    }

    #[inline(always)]
    pub fn get_norms(&self, item: NodeId) -> Bands {
        self.norms[item as usize]
    }
}

fn find_cluster(row: &[f32]) -> u16 {
    let column = row.iter().position_max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0);
    2 * column as u16 + u16::from(row[column] < 0.0)
}

/// The degrees are regularized, or each small component would take a leading singular vector.
fn normalize(incidence: &Incidence) -> SparseOperator {
    let compute_factor = |root: &f32| (root.powi(-2) + DEGREE_REGULARIZATION).sqrt().recip();
    let item_factors = &Vec::from_iter(incidence.item_roots.iter().map(compute_factor));
    let matrix =
        CsrMatrix::from_rows(incidence.user_roots.iter().enumerate().map(|(user, root)| {
            let user_factor = compute_factor(root);
            let row = incidence.by_user.row(user);
            row.map(move |(item, _)| (item, user_factor * item_factors[item as usize]))
        }));
    SparseOperator { transposed: matrix.transposed(item_factors.len(), |item| item), matrix }
}

/// The dot products of the first sixteenth, the first quarter, and all of two rows.
#[inline(always)]
pub fn compute_band_dots(a: &[f32], b: &[f32]) -> Bands {
    let (low, middle) = (a.len() / 16, a.len() / 4);
    let first = dot(&a[..low], &b[..low]);
    let second = first + dot(&a[low..middle], &b[low..middle]);
    [first, second, second + dot(&a[middle..], &b[middle..])]
}

#[inline(always)]
pub fn compute_norms(row: &[f32]) -> Bands {
    compute_band_dots(row, row).map(|square| square.sqrt() + 1e-6)
}
