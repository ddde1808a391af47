//! The file formats that hopvec reads and writes.

mod arrays;
mod attributes;
mod destination;
mod directory;
mod format;
mod graph;
mod guard;
mod log;
mod model;
mod output;
mod pairs;
mod parquet;
mod queries;
mod roles;
pub mod scratch;
mod sequences;
mod source;
mod table;
mod text;
mod vectors;

pub use attributes::{
    AttributeOptions, Titles, read_features, read_labels, read_nodes, read_titles,
};
pub use graph::{
    EditKind, FrameEdgeColumns, GraphWriter, ReadOptions, read_edit, read_graph,
    resolve_edge_columns,
};
pub use guard::is_panic_expected;
pub use log::{
    InteractionOptions, LogOptions, TimeUnit, inherit_log_options, read_additional_interactions,
    read_interactions, read_log, resolve_log_columns,
};
pub use model::{
    Lineage, ModelDirectory, ModelKind, PendingSave, SavedModel, SavedRecommender, Stored,
};
pub use output::{Output, ignore_broken_pipe};
pub use pairs::{SplitWriter, read_pairs, read_split};
pub use queries::read_queries;
pub use roles::LogColumns;
pub use sequences::{WalkWriter, read_sequences};
pub use source::Input;
pub use table::{Column, Frame, MISSING_MARKERS, TableOptions, TableWriter};
pub use vectors::{VectorWriter, is_vector_conversion, read_vectors};
