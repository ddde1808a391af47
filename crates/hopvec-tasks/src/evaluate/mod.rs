//! Evaluation of vectors by node classification, link prediction and graph reconstruction, and of recommendations.

mod link_prediction;
mod link_recall;
mod nodes;
mod recommendations;
mod reconstruction;

pub(crate) use link_prediction::{
    Extra, evaluate_baselines, evaluate_vectors, list_baseline_names,
};
pub use link_prediction::{
    LinkBaseline, LinkEvaluation, LinkOptions, LinkScoring, PairScore, evaluate_links,
    evaluate_split,
};
pub use nodes::{NodeEvaluation, NodeOptions, evaluate_nodes, evaluate_nodes_with_features};
pub use recommendations::{
    ListScores, RecommendationEvaluation, RecommendationOptions, SplitBy, evaluate_recommendations,
};
pub use reconstruction::{
    Reconstruction, ReconstructionOptions, SimilarityMetric, evaluate_reconstruction,
};
