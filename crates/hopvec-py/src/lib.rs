//! `hopvec._core`: conversions between Python objects and the types of [`hopvec::commands`].

mod arrays;
mod attributes;
mod borrowed;
mod embedding;
mod error;
mod evaluate;
mod frame;
mod graph;
mod log;
mod model;
mod name_column;
mod options;
mod parted;
mod plot;
mod predict;
mod recommender;
mod run;
mod structure;
mod walks;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        attributes::Attributes,
        embedding::{Embedding, embed_sequences},
        evaluate::{
            Split, evaluate_links, evaluate_nodes, evaluate_reconstruction, score_links, split,
        },
        frame::Frame,
        graph::{Graph, find_edge_columns, generate},
        log::{find_log_columns, item_graph},
        main,
        model::{Model, TrainingResult, check_features, uses_features},
        options::list_option_schemas,
        parted::{FileLock, PartedJob},
        plot::{Comparison, Map, compare, plot, save_report, wrap_in_iframe},
        predict::{classify, score_pairs, similar, suggest_links},
        recommender::{
            Recommender, evaluate_recommendations, find_interaction_columns, is_recommender,
        },
        structure::{components, diameter, info, normalize, pagerank, rwr},
        walks::{Walker, walk},
    };

    #[pymodule_export]
    const MISSING_MARKERS: [&str; hopvec_io::MISSING_MARKERS.len()] = hopvec_io::MISSING_MARKERS;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The extension has its own copy of Rust's runtime, so the hook affects no other module.
    #[pymodule_init]
    fn init(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        hopvec_cli::install_panic_hook();
        Ok(())
    }
}

/// The `hopvec` command.
#[pyfunction]
fn main(py: Python) -> PyResult<u8> {
    let arguments: Vec<std::ffi::OsString> = py.import("sys")?.getattr("argv")?.extract()?;
    Ok(py.detach(|| hopvec_cli::run(arguments)))
}
