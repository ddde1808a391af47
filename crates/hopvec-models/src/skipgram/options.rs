//! The hyperparameters of the trainer.

use hopvec_core::options;
use hopvec_linalg::simd;

options! {
    /// The options of the skip-gram trainer.
    pub struct SkipGramOptions {
        /// The length of each vector
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        dimensions: usize = 128,
        /// The maximum distance between the two nodes of a pair in a sequence
        #[arg(value_name = "N")]
        #[range(1..=1000)]
        window: usize = 10,
        /// Negative samples for each pair
        #[arg(value_name = "N")]
        #[range(1..=100)]
        negative: usize = 5,
        /// Passes over the sequences
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        epochs: usize = 1,
        /// The initial learning rate; it decays linearly to 0
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        learning_rate: f64 = 0.024,
        /// Subsample nodes whose frequency is well above both this and the mean frequency; 0 keeps all
        #[arg(value_name = "FRACTION")]
        #[range(0.0..=1.0)]
        sample: f64 = 0.001,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    validate(|_: &Self| simd::resolve_level().map(drop))
}
