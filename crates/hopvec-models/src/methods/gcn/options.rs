//! The options of GCN.

use hopvec_core::{Error, Result, options};

use crate::nn::{check_hidden_widths, resolve_hidden_widths};

options! {
    /// The options of GCN.
    pub struct GcnOptions {
        /// The sizes of the hidden layers, such as 64,32; 0 for none [default: 16]
        #[arg(value_name = "SIZES", value_delimiter = ',')]
        #[range(0..=16_384)]
        hidden: Vec<usize>,
        /// The fraction of each layer's input that training drops
        #[arg(value_name = "FRACTION")]
        #[range(0.0..=0.99)]
        dropout: f64 = 0.5,
        /// The weight of the penalty on the squared weights [default: 0.0005, and less with over 140 training nodes]
        #[arg(value_name = "FACTOR")]
        #[range(0.0..=1e6)]
        weight_decay: Option<f64>,
        /// Run exactly this many epochs [default: stop early by validation]
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        epochs: Option<usize>,
        /// Stop after this many epochs without a gain in validation, but not before 200
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        patience: usize = 50,
        /// Adam's learning rate
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        learning_rate: f64 = 0.01,
        /// The fraction of the labeled nodes to train on
        #[arg(value_name = "FRACTION")]
        #[range(1e-6..=1.0)]
        train: f64 = 0.7,
        /// The fraction for early stopping; the rest are the test set
        #[arg(value_name = "FRACTION")]
        #[range(0.0..=1.0)]
        val: f64 = 0.1,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    validate(Self::validate)
}

impl GcnOptions {
    fn validate(&self) -> Result<()> {
        let Self { train, val, .. } = self;
        if train + val > 1.0 + 1e-9 {
            let problem = format!("({val}) plus `train` ({train}) exceeds 1; lower one of them");
            return Err(Error::option("val", problem));
        }
        check_hidden_widths(&self.hidden)
    }

    pub(super) fn hidden_widths(&self) -> &[usize] {
        resolve_hidden_widths(&self.hidden, &[16])
    }

    /// The paper chose 5e-4 for 140 labels. Like a prior, it counts for less with more labels.
    pub(super) fn resolve_weight_decay(&self, train_count: usize) -> f64 {
        self.weight_decay.unwrap_or(5e-4 * (140.0 / train_count as f64).min(1.0))
    }
}
