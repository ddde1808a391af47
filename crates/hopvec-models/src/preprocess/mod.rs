//! The inputs of the methods, prepared from a graph and its features.

mod adjacency;
mod clipping;
mod direction;
mod features;
mod inputs;
mod reduction;
mod scaling;
mod weighting;

pub(crate) use adjacency::{AdjacencyNormalizer, build_transition_matrix};
pub(crate) use direction::DirectionRule;
pub(crate) use features::{FeatureKind, normalize_row_sums};
pub use features::{FeatureScaler, Features};
pub(crate) use inputs::{InputEncoder, Inputs, estimate_homophily_z_score};
pub use reduction::FeatureReducer;
