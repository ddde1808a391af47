#![doc = include_str!("../../../docs/rust.md")]

pub mod commands;
#[doc(hidden)]
pub mod json;
mod model;
pub mod parted;
mod recommender;

/// Names, matrices, embeddings and rankings: the data that functions exchange.
pub mod data {
    pub use hopvec_core::{
        AttributeOrigin, Attributes, CooMatrix, Embedding, Matrix, Names, NodeId, Ranking, RowIds,
        Sequences, SparseMatrix,
    };
}

/// Errors, reports, progress, cancellation, seeds and threads.
pub mod runtime {
    pub use hopvec_core::{Error, FileLocation, Progress, Report, Result, Stage};
    pub use hopvec_core::{random::Seed, with_workers};
}

/// The graph, and the ways to build or edit one: from edges, from a log, or at random.
pub mod graph {
    pub use hopvec_graph::{
        Direction, EdgeOptions, Edit, EditedGraph, GenerateOptions, GeneratedGraph, Graph,
        GraphBuilder, GraphOrigin, Histories, Interaction, Interactions, ItemGraphOptions, Log,
        MatrixNames, NodeTypes, Pair, TypeId, Visits, generate,
    };
}

/// Readers and writers of files.
pub mod io {
    pub use hopvec_io::{
        AttributeOptions, Column, EditKind, Frame, GraphWriter, Input, InteractionOptions,
        LogOptions, ReadOptions, SplitWriter, TableOptions, TableWriter, TimeUnit, Titles,
        VectorWriter, WalkWriter, read_additional_interactions, read_edit, read_features,
        read_graph, read_interactions, read_labels, read_log, read_nodes, read_pairs, read_queries,
        read_sequences, read_split, read_titles, read_vectors,
    };
}

/// Degree statistics, components, the diameter and the normalized adjacency matrix.
pub mod structure {
    pub use hopvec_graph::{
        Components, Diameter, DiameterOptions, NormalizeOptions, Scaling, Summary, components,
        diameter, normalize, strong_components, summarize,
    };
}

/// PageRank and random walk with restart.
pub mod proximity {
    pub use hopvec_graph::{Query, RestartOptions, pagerank, rwr, rwr_each};
}

/// Random walks: weighted, node2vec and Metropolis-Hastings.
pub mod walks {
    pub use hopvec_graph::{Bias, WalkOptions, Walker, prepare_metropolis_graph};
}

/// The embedding methods and GCN, their options, and trained models.
pub mod methods {
    pub use hopvec_models::labels::{
        ClassScores, LabelScores, NodeLabels, NodeSplit, PART_NAMES, Predictions, SplitSource,
    };
    pub use hopvec_models::methods::*;
    pub use hopvec_models::skipgram::{Device, Hardware, SkipGramOptions};
    pub use hopvec_models::{
        Dataset, FeatureUse, FitResult, Losses, MethodInfo, PostprocessOptions, embed_sequences,
    };

    pub use crate::model::{Model, TrainingSummary, UpdateOptions};
}

/// Uses of an embedding: nearest neighbors, node classification and link prediction.
pub mod tasks {
    pub use hopvec_tasks::classify::{classify, classify_with_split};
    pub use hopvec_tasks::links::*;
    pub use hopvec_tasks::similar::{SimilarOptions, similar, stream_similar};
}

/// Top-k lists of items for users and sessions.
pub mod recommend {
    pub use hopvec_tasks::recommend::{ListOptions, Recommendation, RecommenderOptions};

    pub use crate::recommender::{Recommender, UserSelection};
}

/// Edge splits, metrics, the evaluation of embeddings, and the comparison of methods.
pub mod evaluate {
    pub use hopvec_graph::{HeldOutPairs, Split, SplitOptions};
    pub use hopvec_tasks::compare::{
        CompareOptions, Comparison, Details, MethodDetails, MethodResult, compare,
        compare_in_detail, run_comparison,
    };
    pub use hopvec_tasks::evaluate::*;
    pub use hopvec_tasks::metrics::{LinkScores, MeanStd, score_links};
}

/// Two-dimensional maps of embeddings, and the HTML report of a comparison.
pub mod plot {
    pub use hopvec_plot::{
        Context, LayoutOptions, Map, MapWriter, PlotOptions, Projection, ReportWriter, plot,
        report_page,
    };
}

// The names in docs/rust.md and the changelog, and the types in their signatures.
pub use data::*;
pub use evaluate::{
    CompareOptions, Comparison, Details, HeldOutPairs, LinkBaseline, LinkEvaluation, LinkOptions,
    LinkScores, LinkScoring, MeanStd, MethodDetails, MethodResult, NodeEvaluation, NodeOptions,
    PairScore, RecommendationOptions, Reconstruction, ReconstructionOptions, SimilarityMetric,
    Split, SplitOptions, compare, compare_in_detail, evaluate_links, evaluate_nodes,
    evaluate_recommendations, evaluate_reconstruction, evaluate_split,
};
pub use graph::{
    Direction, EdgeOptions, Edit, GenerateOptions, GeneratedGraph, Graph, GraphBuilder,
    Interactions, ItemGraphOptions, Log, MatrixNames, NodeTypes, Pair, Visits, generate,
};
pub use io::{
    AttributeOptions, Column, GraphWriter, InteractionOptions, LogOptions, ReadOptions,
    TableOptions, TableWriter, TimeUnit, Titles, VectorWriter, read_features, read_graph,
    read_interactions, read_labels, read_log, read_sequences, read_vectors,
};
pub use methods::*;
pub use plot::{
    Context, LayoutOptions, Map, MapWriter, PlotOptions, Projection, plot, report_page,
};
pub use proximity::*;
pub use recommend::*;
pub use runtime::*;
pub use structure::*;
pub use tasks::{LinkModel, LinkModelOptions, SimilarOptions, classify, similar};
pub use walks::{Bias, WalkOptions, Walker};
