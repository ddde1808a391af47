//! Reads per-node files: features, labels, titles and node lists.

mod builder;
mod features;
mod labels;
mod node_list;
mod options;
mod titles;
mod wide;

pub use features::read_features;
pub use labels::read_labels;
pub use node_list::read_nodes;
pub use options::AttributeOptions;
pub use titles::{Titles, read_titles};
