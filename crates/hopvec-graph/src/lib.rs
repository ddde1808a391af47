//! The CSR graph, its builder and edits, and algorithms, random walks and splits on it.

mod algorithms;
mod builder;
mod edit;
mod graph;
mod node_types;
mod origin;
mod sessions;
mod split;
mod walk;

pub use algorithms::components::{Components, components, strong_components};
pub use algorithms::densify::densify;
pub use algorithms::diameter::{Diameter, DiameterOptions, diameter};
pub use algorithms::generate::{GenerateOptions, GeneratedGraph, generate};
pub use algorithms::link_heuristics::LinkHeuristics;
pub use algorithms::local_structure::{compute_core_numbers, estimate_clustering};
pub use algorithms::normalize::{NormalizeOptions, Scaling, normalize};
pub use algorithms::restart::{Query, RestartOptions, pagerank, rwr, rwr_each};
pub use algorithms::summary::{Summary, summarize};
pub use builder::{Direction, EdgeBatch, EdgeOptions, GraphBuilder, MatrixNames};
pub use edit::{Edit, EditedGraph};
pub use graph::{Graph, Pair};
pub use node_types::{NodeTypes, TypeId};
pub use origin::{GraphOrigin, InputLayout};
pub use sessions::{
    Histories, Interaction, Interactions, ItemGraphOptions, Log, LogBatch, LogBuilder, LogDigest,
    Visits,
};
pub use split::{HeldOutPairs, Split, SplitOptions};
pub use walk::{
    Bias, NeighborSampler, SequenceSource, WalkOptions, Walker, prepare_metropolis_graph,
};
