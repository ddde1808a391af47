//! Inverted dropout (Srivastava et al. 2014). The mask is a hash of each entry's key, so a sparse
//! matrix and its transpose drop the same entries without storing it.

use hopvec_core::random::Seed;
use hopvec_linalg::{AlignedMatrix, CsrMatrix, DataMatrix, DataView, vectorized};
use itertools::izip;
use rand::Rng as _;
use rayon::prelude::*;

const ENTRIES_PER_CHUNK: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Dropout {
    rate: f32,
    seed: Seed,
}

impl Dropout {
    /// `None` if `rate` is 0.
    pub fn new(rate: f64, seed: Seed) -> Option<Self> {
        (rate > 0.0).then_some(Self { rate: rate as f32, seed })
    }

    pub fn for_layer(self, layer: usize) -> Self {
        Self { seed: self.seed.child(layer as u64), ..self }
    }

    /// Multiplies the retained entries, to preserve the expected value.
    pub fn scale_factor(self) -> f32 {
        1.0 / (1.0 - self.rate)
    }

    /// Maps an entry's key to 0 or the scale factor.
    fn build_mask(self) -> impl Fn(u32) -> f32 + Copy + Sync {
        let salt = self.seed.rng().next_u32();
        let threshold = (self.rate * 2_f32.powi(32)) as u32;
        let scale = self.scale_factor();
        #[inline(always)]
        move |key| {
            let hash = (key ^ salt).wrapping_mul(0x9E37_79B1);
            let hash = (hash ^ (hash >> 15)).wrapping_mul(0x85EB_CA6B);
            if (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35) < threshold { 0.0 } else { scale }
        }
    }

    pub fn apply_mask(self, matrix: &mut AlignedMatrix) {
        let mask = self.build_mask();
        let block_len = matrix.rows_per_block() * matrix.stride();
        matrix.blocks_mut().enumerate().for_each(|(block, values)| {
            vectorized!(for (index, value) in values.iter_mut().enumerate() {
                *value *= mask((block * block_len + index) as u32);
            })
        });
    }

    /// `masked` has the sparsity pattern of `source`, and `keys` has a key for each entry.
    fn apply_sparse_mask(self, masked: &mut CsrMatrix, source: &CsrMatrix, keys: &[u32]) {
        let mask = self.build_mask();
        let chunks = (
            masked.values.par_chunks_mut(ENTRIES_PER_CHUNK),
            source.values.par_chunks(ENTRIES_PER_CHUNK),
            keys.par_chunks(ENTRIES_PER_CHUNK),
        );
        chunks.into_par_iter().for_each(|(masked, source, keys)| {
            vectorized!(for (masked, value, &key) in izip!(masked, source, keys) {
                *masked = value * mask(key);
            })
        });
    }
}

/// Applies dropout to a reusable copy of a network's inputs.
pub struct InputDropout<'a> {
    source: &'a DataMatrix,
    masked: DataMatrix,
    /// A key for each entry, if `source` is sparse.
    keys: Vec<u32>,
    transposed_keys: Vec<u32>,
}

impl<'a> InputDropout<'a> {
    pub fn new(source: &'a DataMatrix) -> Self {
        let DataMatrix::Sparse(operator) = source else {
            let masked = DataMatrix::Dense(AlignedMatrix::default());
            return Self { source, masked, keys: Vec::new(), transposed_keys: Vec::new() };
        };
        let stride = source.column_count() as u32 | 1;
        let to_key = |node: u32, feature: u32| node.wrapping_mul(stride).wrapping_add(feature);
        let keys = compute_keys(&operator.matrix, to_key);
        let transposed_keys =
            compute_keys(&operator.transposed, |feature, node| to_key(node, feature));
        Self { source, masked: DataMatrix::Sparse(operator.clone()), keys, transposed_keys }
    }

    pub fn forward(&mut self, dropout: Option<Dropout>) -> DataView<'_> {
        let Some(dropout) = dropout else { return self.source.view() };
        match (self.source, &mut self.masked) {
            (DataMatrix::Dense(source), DataMatrix::Dense(masked)) => {
                masked.copy_from(source);
                dropout.apply_mask(masked);
            }
            (DataMatrix::Sparse(source), DataMatrix::Sparse(masked)) => {
                dropout.apply_sparse_mask(&mut masked.matrix, &source.matrix, &self.keys);
                let keys = &self.transposed_keys;
                dropout.apply_sparse_mask(&mut masked.transposed, &source.transposed, keys);
            }
            _ => unreachable!("`masked` is the same variant as `source`"),
        }
        self.masked.view()
    }
}

fn compute_keys(matrix: &CsrMatrix, to_key: impl Fn(u32, u32) -> u32) -> Vec<u32> {
    let mut keys = Vec::with_capacity(matrix.values.len());
    for row in 0..matrix.row_count() {
        keys.extend(matrix.row(row).map(|(column, _)| to_key(row as u32, column)));
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_dropped_at_the_rate_and_independently_between_epochs() {
        let sample_mask = |seed| {
            let mut matrix = AlignedMatrix::from_fn(4000, 16, |_, row| row.fill(1.0));
            Dropout::new(0.2, Seed::new(Some(seed))).unwrap().apply_mask(&mut matrix);
            matrix.values().to_vec()
        };
        let (a, b) = (sample_mask(1), sample_mask(2));
        assert!(a.iter().all(|&factor| factor == 0.0 || factor == 1.25));
        for other in [&b[..], &a[1..], &a[16..]] {
            let both_dropped = a.iter().zip(other).filter(|(a, b)| **a + **b == 0.0).count();
            assert!((both_dropped as f32 / 64_000.0 - 0.04).abs() < 0.003, "{both_dropped}");
        }
    }
}
