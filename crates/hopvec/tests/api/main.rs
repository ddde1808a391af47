//! Tests through the public API, in one binary, which links faster than many.

mod attributes;
mod auto;
mod defaults;
mod edge_tables;
mod features;
mod formats;
mod generate;
#[cfg(feature = "gpu")]
mod gpu;
mod helpers;
mod line;
mod logs;
mod matching;
mod methods;
mod models;
mod propagate;
mod roles;
mod round_trips;
mod splits;
mod structure;
mod training;
mod updates;
mod walks;
