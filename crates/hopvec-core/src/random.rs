//! Seeded random streams that are independent of thread scheduling, and alias sampling.

use rand::{Rng as _, SeedableRng};

/// Has eight bytes of state, so that each walk can own a generator.
pub type Rng = rand_xoshiro::SplitMix64;

/// The root of a tree of independent random streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seed(u64);

impl Seed {
    /// Uses `seed`, or system entropy if it is `None`.
    pub fn new(seed: Option<u64>) -> Self {
        Self(seed.unwrap_or_else(rand::random)).child(0)
    }

    #[inline]
    pub fn child(self, index: u64) -> Self {
        let base = self.rng().next_u64();
        Self(Rng::seed_from_u64(base ^ index).next_u64())
    }

    /// Derives the child stream with a label such as `"walks"`.
    pub fn named(self, label: &str) -> Self {
        label.bytes().fold(self, |seed, byte| seed.child(byte.into()))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}

/// Splits one 64-bit sample into a uniform index below `len` and a uniform 32-bit remainder.
#[inline(always)]
pub fn sample_index_and_remainder(rng: &mut Rng, len: usize) -> (usize, u32) {
    let product = u128::from(rng.next_u64()) * len as u128;
    ((product >> 64) as usize, (product >> 32) as u32)
}

/// One entry of an alias table (Walker 1977), which samples by weight in constant time.
///
/// Unlike with `rand_distr`, the tables of all rows of a graph can share one array.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct AliasEntry {
    threshold: u32,
    alias: u32,
}

impl AliasEntry {
    /// Builds the table in `entries`, one entry per weight. The weights must have a positive sum.
    pub fn fill(entries: &mut [AliasEntry], weights: impl Iterator<Item = f64>) {
        let mut probabilities: Vec<f64> = weights.collect();
        let scale = probabilities.len() as f64 / probabilities.iter().sum::<f64>();
        probabilities.iter_mut().for_each(|probability| *probability *= scale);
        for (index, entry) in (0..).zip(entries.iter_mut()) {
            *entry = AliasEntry { threshold: u32::MAX, alias: index };
        }
        let (mut small, mut large): (Vec<_>, Vec<_>) =
            (0..probabilities.len()).partition(|&index| probabilities[index] < 1.0);
        while let (Some(small_index), Some(&large_index)) = (small.pop(), large.last()) {
            let threshold = (probabilities[small_index] * 2f64.powi(32)) as u32;
            entries[small_index] = AliasEntry { threshold, alias: large_index as u32 };
            probabilities[large_index] -= 1.0 - probabilities[small_index];
            if probabilities[large_index] < 1.0 {
                small.extend(large.pop());
            }
        }
    }

    /// Returns this entry's `index` if `remainder` is below the threshold, and its alias otherwise.
    #[inline(always)]
    pub fn select(self, index: usize, remainder: u32) -> usize {
        std::hint::select_unpredictable(remainder < self.threshold, index, self.alias as usize)
    }
}

/// Samples indices in proportion to their weights.
#[derive(Debug, Clone)]
pub struct AliasSampler(Vec<AliasEntry>);

impl AliasSampler {
    pub fn new(weights: impl ExactSizeIterator<Item = f64>) -> Self {
        let mut entries = vec![AliasEntry::default(); weights.len()];
        AliasEntry::fill(&mut entries, weights);
        Self(entries)
    }

    pub fn entries(&self) -> &[AliasEntry] {
        &self.0
    }

    #[inline(always)]
    pub fn sample(&self, rng: &mut Rng) -> u32 {
        let (index, remainder) = sample_index_and_remainder(rng, self.0.len());
        self.0[index].select(index, remainder) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sample_frequencies_match_the_weights() {
        let weights = [0.0, 1.0, 5.0, 0.5, 3.5];
        let sampler = AliasSampler::new(weights.into_iter());
        let mut rng = Seed::new(Some(1)).rng();
        let mut counts = [0.0; 5];
        for _ in 0..200_000 {
            counts[sampler.sample(&mut rng) as usize] += 1.0;
        }
        assert_eq!(counts[0], 0.0);
        for (count, weight) in counts.iter().zip(weights) {
            assert!((count / 200_000.0 - weight / 10.0).abs() < 0.004, "{counts:?}");
        }
    }
}
