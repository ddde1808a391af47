//! Sparse sums over a large range of IDs.

use hopvec_core::NodeId;

pub type Lanes = [f32; 4];

/// Four sums for each ID. Clearing costs little more than the IDs that were touched.
pub struct Accumulator {
    sums: Vec<Lanes>,
    /// A bit for each touched ID. Appending to a list instead would serialize the cache misses.
    bitmap: Vec<u64>,
    /// As of the last call of `list_touched`.
    touched: Vec<NodeId>,
}

impl Accumulator {
    pub fn new(id_count: usize) -> Self {
        Self {
            sums: vec![[0.0; 4]; id_count],
            bitmap: vec![0; id_count.div_ceil(64)],
            touched: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add_all(&mut self, entries: impl IntoIterator<Item = (NodeId, Lanes)>) {
        let (sums, bitmap) = (&mut self.sums[..], &mut self.bitmap[..]);
        for (id, values) in entries {
            sums[id as usize] = add_lanes(sums[id as usize], values);
            bitmap[id as usize / 64] |= 1 << (id % 64);
        }
    }

    #[inline(always)]
    pub fn get(&self, id: NodeId) -> Lanes {
        self.sums[id as usize]
    }

    /// Updates the IDs that [`iter`](Self::iter) and [`clear`](Self::clear) visit.
    #[inline(always)]
    pub fn list_touched(&mut self) {
        self.touched.clear();
        for (first, &word) in (0..).step_by(64).zip(&self.bitmap).filter(|entry| *entry.1 != 0) {
            let mut bits = word;
            self.touched.extend((0..word.count_ones()).map(|_| {
                let id = first + bits.trailing_zeros();
                bits &= bits - 1;
                id
            }));
        }
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, Lanes)> + Clone {
        self.touched.iter().map(|&id| (id, self.get(id)))
    }

    pub fn clear(&mut self) {
        for id in self.touched.drain(..) {
            self.sums[id as usize] = [0.0; 4];
            self.bitmap[id as usize / 64] = 0;
        }
    }
}

#[inline(always)]
pub fn add_lanes<const N: usize>(a: [f32; N], b: [f32; N]) -> [f32; N] {
    std::array::from_fn(|lane| a[lane] + b[lane])
}

#[inline(always)]
pub fn max_lanes<const N: usize>(a: [f32; N], b: [f32; N]) -> [f32; N] {
    std::array::from_fn(|lane| if a[lane] > b[lane] { a[lane] } else { b[lane] })
}

/// A nonnegative score and an ID in one integer, whose order is by descending score, then by ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScoredId(u64);

impl ScoredId {
    #[inline(always)]
    pub fn new(id: NodeId, score: f32) -> Self {
        Self(u64::from(!score.to_bits()) << 32 | u64::from(id))
    }

    #[inline(always)]
    pub fn id(self) -> NodeId {
        self.0 as NodeId
    }

    #[inline(always)]
    pub fn score(self) -> f32 {
        f32::from_bits(!(self.0 >> 32) as u32)
    }
}

/// Moves the `count` best entries to the front, in no particular order, and returns them.
pub fn select_best(entries: &mut [ScoredId], count: usize) -> &mut [ScoredId] {
    if count < entries.len() { entries.select_nth_unstable(count).0 } else { entries }
}
