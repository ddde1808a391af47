//! The estimators, and the trainers and preprocessing that they share.

mod delta;
mod estimator;
pub mod labels;
pub mod methods;
pub mod metrics;
mod nn;
pub mod partitioned;
pub mod persist;
mod postprocess;
pub mod preprocess;
mod propagation;
pub mod ranker;
mod sequences;
pub mod skipgram;

pub use delta::GraphDelta;
pub use estimator::{Dataset, FeatureUse, FitResult, MethodInfo, UpdateContext};
pub use nn::Losses;
pub use postprocess::PostprocessOptions;
pub use sequences::embed_sequences;
