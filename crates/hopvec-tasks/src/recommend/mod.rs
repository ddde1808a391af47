//! Top-k lists of items for users and sessions.

mod holdout;
mod model;

pub use model::{ListOptions, Recommendation, RecommendationModel, RecommenderOptions};
