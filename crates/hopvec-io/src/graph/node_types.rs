//! The node types of a bipartite graph, as a JSON list in a comment or attribute of a file.

use hopvec_graph::{Graph, GraphBuilder};

pub const LABEL: &str = "node types: ";

pub fn format(graph: &Graph) -> Option<String> {
    graph.node_types().map(|types| serde_json::json!(types.names()).to_string())
}

/// Does nothing unless `json` is a list of two names.
pub fn declare(json: &str, builder: &mut GraphBuilder) {
    if let Ok(type_names) = serde_json::from_str(json) {
        builder.declare_type_prefixes(type_names);
    }
}
