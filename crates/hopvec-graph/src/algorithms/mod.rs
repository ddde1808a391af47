//! Graph algorithms, one per module.

pub mod components;
pub mod densify;
pub mod diameter;
pub mod generate;
pub mod link_heuristics;
pub mod local_structure;
pub mod normalize;
pub mod restart;
pub mod summary;
pub mod union_find;
