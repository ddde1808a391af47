//! Downstream tasks on embeddings, and their evaluation.

pub mod classify;
pub mod compare;
pub mod evaluate;
pub mod links;
mod ranking;
pub mod recommend;
pub mod similar;

pub use hopvec_models::metrics;
