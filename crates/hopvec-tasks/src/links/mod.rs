//! Link prediction: scoring node pairs, and suggesting missing edges.

mod model;
mod paths;
mod scorers;
mod vectors;

pub use model::{LinkModel, LinkModelOptions};
pub use scorers::{DotScorer, HadamardScorer, HeuristicScorer, LinkScorer};
pub(crate) use {paths::PathCounter, scorers::score_in_parallel};
