//! Two-stage ranking, for recommendations and missing edges: sparse retrieval, then a fitted ranker.
//!
//! A query is a history of items. Retrieval follows paths from those items through similar users and
//! through similar items, so its cost does not depend on the size of the catalog. A graph is the case
//! in which each node is a user whose items are its neighbors.

mod accumulator;
mod extractor;
mod features;
mod index;
mod item_similarity;
mod neighbors;
mod pool;
mod query;
mod retrieval;
mod spectral;
mod training;
mod trends;

pub use extractor::Extractor;
pub use index::{Index, IndexSettings, get_tail};
pub use pool::ExtractorPool;
pub use query::{Query, Selection};
pub use training::{TrainingQuery, collect_examples};
