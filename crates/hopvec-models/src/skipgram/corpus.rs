//! Sources of training sequences.

use std::ops::Range;

use hopvec_core::random::Seed;
use hopvec_core::{NodeId, Sequences};
use hopvec_graph::{SequenceSource, Walker};
use rand::seq::SliceRandom;

/// The approximate number of tokens in a batch. A token is one occurrence of a node.
const BATCH_TOKEN_COUNT: usize = 5120;

/// Which tokens of a sequence form (center, context) pairs. Frequencies need not be normalized.
#[derive(Clone, Copy)]
pub enum Pairing<'a> {
    /// Each token with those in its window.
    Windows {
        /// How many leading sequences suffice to estimate every node's frequency.
        sample_size: u64,
    },
    /// As `Windows`, for the tokens of a `GapEncoder`. Only the center frequencies are subsampled.
    GapEncoded { center_frequencies: &'a [f64], context_frequencies: &'a [f64] },
    /// The first token with each of the others. All the sequences have the same length.
    Stars {
        center_frequencies: &'a [f64],
        /// Contexts need not be nodes.
        context_frequencies: &'a [f64],
        /// Whether a node's input vector is also its context vector.
        is_tied: bool,
    },
}

/// Indexed sequences of nodes, with random access from any thread.
pub trait Corpus: Sync {
    fn node_count(&self) -> usize;

    fn sequence_count(&self) -> u64;

    fn pairing(&self) -> Pairing<'_>;

    /// The approximate number of tokens in a sequence.
    fn typical_length(&self) -> usize;

    fn get_sequences(&self, indices: Range<u64>) -> Sequences;

    /// `None` if a GPU cannot sample these sequences.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    fn gpu_source(&self) -> Option<SequenceSource<'_>> {
        None
    }

    /// The number of sequences in a batch.
    fn batch_size(&self) -> u64 {
        BATCH_TOKEN_COUNT.div_ceil(self.typical_length().max(1)) as u64
    }

    /// Returns the indices of the sequences in a batch, limited to `..end`.
    fn get_batch_range(&self, batch_index: u64, end: u64) -> Range<u64> {
        let batch_size = self.batch_size();
        batch_index * batch_size..end.min((batch_index + 1) * batch_size)
    }
}

impl Corpus for Walker<'_> {
    fn node_count(&self) -> usize {
        self.node_count()
    }

    fn sequence_count(&self) -> u64 {
        self.walk_count()
    }

    /// The sample is one walk per node, or about 100,000 tokens if that is more.
    fn pairing(&self) -> Pairing<'_> {
        let walks_per_node = (100_000 / (self.node_count() * self.walk_length())).max(1);
        let sample_size = self.walk_count().min((walks_per_node * self.node_count()) as u64);
        Pairing::Windows { sample_size }
    }

    fn typical_length(&self) -> usize {
        self.walk_length()
    }

    fn get_sequences(&self, indices: Range<u64>) -> Sequences {
        self.walks(indices)
    }

    fn gpu_source(&self) -> Option<SequenceSource<'_>> {
        Some(SequenceSource::Walks(self))
    }
}

/// Sequences in memory.
pub struct StoredCorpus<'a> {
    chunks: Vec<&'a [NodeId]>,
    node_count: usize,
    typical_length: usize,
    pairing: Pairing<'a>,
}

impl<'a> StoredCorpus<'a> {
    /// Longer sequences are split, as in word2vec, to balance the workers' loads.
    const MAX_SEQUENCE_LENGTH: usize = 10_000;
    /// Gap-encoded tokens are split into sequences of this length. Pairs across a boundary are lost.
    const GAP_ENCODED_LENGTH: usize = 8192;

    /// Shuffles the sequences, because files often group them by their first node.
    pub fn new(sequences: &'a Sequences, node_count: usize, seed: Seed) -> Self {
        let mut chunks = Vec::from_iter(
            sequences.iter().flat_map(|sequence| sequence.chunks(Self::MAX_SEQUENCE_LENGTH)),
        );
        chunks.shuffle(&mut seed.named("order").rng());
        let typical_length = sequences.nodes().len() / chunks.len().max(1);
        let pairing = Pairing::Windows { sample_size: chunks.len() as u64 };
        Self { chunks, node_count, typical_length, pairing }
    }

    pub fn from_gap_encoded(tokens: &'a [u32], centers: &'a [f64], contexts: &'a [f64]) -> Self {
        Self {
            chunks: tokens.chunks(Self::GAP_ENCODED_LENGTH).collect(),
            node_count: centers.len(),
            typical_length: Self::GAP_ENCODED_LENGTH,
            pairing: Pairing::GapEncoded {
                center_frequencies: centers,
                context_frequencies: contexts,
            },
        }
    }
}

impl Corpus for StoredCorpus<'_> {
    fn node_count(&self) -> usize {
        self.node_count
    }

    fn sequence_count(&self) -> u64 {
        self.chunks.len() as u64
    }

    fn pairing(&self) -> Pairing<'_> {
        self.pairing
    }

    fn typical_length(&self) -> usize {
        self.typical_length
    }

    fn get_sequences(&self, indices: Range<u64>) -> Sequences {
        let mut sequences = Sequences::default();
        indices.for_each(|index| sequences.push(self.chunks[index as usize]));
        sequences
    }
}
