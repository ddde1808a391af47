//! One function for each command, on data in memory. The command line and Python both call these.
//!
//! Each function runs all the checks of its command. To reject options before any input is read, call
//! `check` on them first.
//!
//! | Command | Function | Options |
//! | --- | --- | --- |
//! | `info` | [`summarize`] | |
//! | `generate` | [`generate`] | [`GenerateOptions`] |
//! | `components` | [`components()`] | [`ComponentsOptions`] |
//! | `diameter` | [`diameter`] | [`DiameterOptions`] |
//! | `normalize` | [`normalize`] | [`NormalizeOptions`] |
//! | `pagerank` | [`pagerank`] | [`PageRankOptions`] |
//! | `rwr` | [`rwr`], [`rwr_each`] | [`RwrOptions`] |
//! | `walk` | [`walk()`] | [`WalkCommandOptions`] |
//! | `embed METHOD`, `gcn` | [`fit_model`], or [`embed`] for the vectors alone | [`Method`](crate::Method) |
//! | `embed sequences` | [`embed_sequences`] | [`SkipGramOptions`] |
//! | `item-graph` | [`item_graph()`] | [`ItemGraphOptions`] |
//! | `update` | [`Model::updated`](crate::Model::updated), after [`read_log_edit`] for a log | [`UpdateOptions`] |
//! | `similar` | [`similar`], [`stream_similar`] | [`SimilarOptions`] |
//! | `classify` | [`classify_with_split`]; with a graph, [`Model::fit_with_vectors`](crate::Model::fit_with_vectors) | [`ClassifierOptions`](crate::ClassifierOptions) |
//! | `links` | [`suggest_links`], [`score_pairs`] | [`LinksCommandOptions`] |
//! | `recommend` | [`Recommender`](crate::Recommender) | [`RecommenderOptions`](crate::RecommenderOptions), [`ListOptions`](crate::ListOptions) |
//! | `split` | [`split()`] | [`SplitCommandOptions`] |
//! | `evaluate nodes` | [`evaluate_nodes`] | [`NodeOptions`] |
//! | `evaluate links METHOD` | [`evaluate_links()`] | [`EvaluateLinksOptions`] |
//! | `evaluate links vectors` | [`evaluate_split`], [`evaluate_method_on_split`] | [`LinkScoring`] |
//! | `evaluate reconstruction` | [`evaluate_reconstruction`] | [`ReconstructionOptions`] |
//! | `evaluate recommendations` | [`evaluate_recommendations`] | [`RecommendationOptions`] |
//! | `compare` | [`compare`], [`compare_in_detail`] | [`CompareOptions`] |
//! | `plot` | [`plot`] | [`PlotOptions`] |

mod components;
mod evaluate_links;
mod fit;
mod item_graph;
mod links;
mod proximity;
mod schemas;
mod split;
#[cfg(test)]
mod tests;
mod walk;

pub use components::{ComponentsOptions, components};
pub use evaluate_links::{EvaluateLinksOptions, evaluate_links, evaluate_method_on_split};
pub use fit::{OptionalInputs, check_method, embed, fit_model};
pub use hopvec_core::options::{OptionSchema, Spelling, ValueType};
pub use hopvec_graph::{
    DiameterOptions, GenerateOptions, ItemGraphOptions, NormalizeOptions, diameter, generate,
    normalize, summarize,
};
pub use hopvec_models::{embed_sequences, skipgram::SkipGramOptions};
pub use hopvec_plot::{PlotOptions, plot};
pub use hopvec_tasks::classify::{classify, classify_with_split};
pub use hopvec_tasks::compare::{CompareOptions, compare, compare_in_detail, run_comparison};
pub use hopvec_tasks::evaluate::{
    LinkScoring, NodeOptions, RecommendationOptions, ReconstructionOptions, evaluate_nodes,
    evaluate_nodes_with_features, evaluate_recommendations, evaluate_reconstruction,
    evaluate_split,
};
pub use hopvec_tasks::similar::{SimilarOptions, similar, stream_similar};
pub use item_graph::{ItemGraph, item_graph, read_log_edit};
pub use links::{LinksCommandOptions, score_pairs, suggest_links};
pub use proximity::{NodeScores, PageRankOptions, RwrOptions, pagerank, rwr, rwr_each};
pub use schemas::list_option_schemas;
pub use split::{SplitCommandOptions, split};
pub use walk::{WalkCommandOptions, WalkGenerator, walk};

pub use crate::model::UpdateOptions;
