//! The options of SDNE.

use hopvec_core::options;

use crate::nn::check_hidden_widths;
use crate::postprocess::PostprocessOptions;

options! {
    /// The options of SDNE.
    pub struct SdneOptions {
        /// The length of each vector, which is the size of the middle layer
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        dimensions: usize = 128,
        /// The sizes of the layers before the middle one, such as 1000,500; 0 for none [default: 256]
        #[arg(value_name = "SIZES", value_delimiter = ',')]
        #[range(0..=16_384)]
        hidden: Vec<usize>,
        /// The weight of the first-order term, which penalizes the distance between neighbors
        #[range(0.0..=1e6)]
        alpha: f64 = 0.05,
        /// The factor on the reconstruction error at an edge, before squaring
        #[range(1.0..=1e4)]
        beta: f64 = 10.0,
        /// The weight of the L2 penalty
        #[range(0.0..=1e6)]
        nu: f64 = 0.01,
        /// Passes over the nodes [default: 20, and more in a small graph]
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        epochs: Option<usize>,
        /// The maximum number of nodes in a mini-batch
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        batch_size: usize = 256,
        /// Use the exact loss up to this many nodes, and sample the zeros beyond
        #[arg(value_name = "N")]
        exact_up_to: usize = 5000,
        /// Adam's learning rate; it decays to 0 in the second half
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        learning_rate: f64 = 0.003,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    with {
        finish: PostprocessOptions,
    }
    validate(|options: &Self| check_hidden_widths(&options.hidden))
}
