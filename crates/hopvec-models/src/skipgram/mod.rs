//! Skip-gram with negative sampling (Mikolov et al. 2013).
//!
//! A `TrainingSchedule` streams subsampled `TokenBatch`es from a `Corpus`. Each is split into
//! `Minibatch`es, whose windows and negatives are sampled in advance, and trained one `Tile` at a
//! time. `trainer` chooses how the workers share the model: `hogwild`, `replicated` or
//! `deterministic`. `gpu` runs the same schedule in compute shaders.

mod corpus;
mod deterministic;
mod device;
mod fold_in;
mod frequencies;
pub(crate) mod gap_encoding;
#[cfg(feature = "gpu")]
mod gpu;
mod hogwild;
mod kernel;
mod minibatch;
mod model;
mod options;
mod replicated;
mod round;
mod schedule;
mod shared_rows;
mod token_batch;
mod trainer;
mod update;

pub(crate) use corpus::{Corpus, Pairing, StoredCorpus};
pub use device::{Device, Hardware};
pub(crate) use fold_in::{FoldInNode, FoldInTrainer, VectorKind};
pub(crate) use frequencies::{NodeFrequencies, sample_keep};
pub(crate) use model::{SkipGramModel, SkipGramState, check_node_count};
pub use options::SkipGramOptions;
pub(crate) use schedule::{TrainingSchedule, TrainingSpan};
pub(crate) use trainer::{train_models, train_on_cpu, train_span};
pub(crate) use update::ContextWindow;
