use hopvec_core::options::{OptionSchema, Options};
use hopvec_graph::{
    DiameterOptions, EdgeOptions, GenerateOptions, ItemGraphOptions, NormalizeOptions,
};
use hopvec_io::{InteractionOptions, LogOptions, ReadOptions, TableOptions};
use hopvec_models::{methods::Method, skipgram::SkipGramOptions};
use hopvec_plot::PlotOptions;
use hopvec_tasks::evaluate::{
    LinkScoring, NodeOptions, RecommendationOptions, ReconstructionOptions,
};
use hopvec_tasks::recommend::{ListOptions, RecommenderOptions};
use hopvec_tasks::{compare::CompareOptions, similar::SimilarOptions};

use super::components::ComponentsOptions;
use super::evaluate_links::EvaluateLinksOptions;
use super::links::LinksCommandOptions;
use super::proximity::{PageRankOptions, RwrOptions};
use super::{split::SplitCommandOptions, walk::WalkCommandOptions};
use crate::model::UpdateOptions;

/// The options of every command, reader and method, by name. Python's types and the manual's tables are
/// generated from them.
///
/// A command is named as on the command line (`evaluate nodes`), a reader by `read` and its input
/// (`read graph`), and a method by [`Method::name`] (`node2vec`, `gcn`).
pub fn list_option_schemas() -> Vec<(&'static str, Vec<OptionSchema>)> {
    let mut schemas = vec![
        ("read graph", ReadOptions::schema()),
        ("read edges", EdgeOptions::schema()),
        ("read attributes", build_attribute_schema()),
        ("read log", LogOptions::schema()),
        ("read interactions", InteractionOptions::schema()),
        ("read table", TableOptions::schema()),
        ("generate", GenerateOptions::schema()),
        ("components", ComponentsOptions::schema()),
        ("diameter", DiameterOptions::schema()),
        ("normalize", NormalizeOptions::schema()),
        ("pagerank", PageRankOptions::schema()),
        ("rwr", RwrOptions::schema()),
        ("walk", WalkCommandOptions::schema()),
        ("embed sequences", SkipGramOptions::schema()),
        ("item-graph", ItemGraphOptions::schema()),
        ("update", UpdateOptions::schema()),
        ("similar", SimilarOptions::schema()),
        ("links", LinksCommandOptions::schema()),
        ("recommender", RecommenderOptions::schema()),
        ("recommend", ListOptions::schema()),
        ("split", SplitCommandOptions::schema()),
        ("evaluate nodes", NodeOptions::schema()),
        ("evaluate links", EvaluateLinksOptions::schema()),
        ("evaluate links vectors", LinkScoring::schema()),
        ("evaluate reconstruction", ReconstructionOptions::schema()),
        ("evaluate recommendations", RecommendationOptions::schema()),
        ("compare", CompareOptions::schema()),
        ("plot", PlotOptions::schema()),
    ];
    schemas.extend(Method::all().iter().map(|method| (method.name(), method.schema())));
    schemas
}

/// `AttributeOptions` is not declared with `options!`, because its `encoding` has no flag of its own.
fn build_attribute_schema() -> Vec<OptionSchema> {
    let columns = [
        (
            "node_column",
            "The column that names the nodes, in a table of labels, features or vectors",
        ),
        ("label_column", "The column of the labels, which is never taken as a feature"),
    ];
    let columns = columns.map(|(name, help)| OptionSchema::new(name, help, None::<String>, None));
    let encoding = TableOptions::schema().into_iter().filter(|option| option.name == "encoding");
    columns.into_iter().chain(encoding).collect()
}
