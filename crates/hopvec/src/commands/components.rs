use hopvec_core::options;
use hopvec_graph::{Components, Graph};

options! {
    /// The options of [`components()`].
    pub struct ComponentsOptions {
        /// Follow the arcs: each node of a component can reach every other
        strong: bool,
    }
}

/// The connected components; of a directed graph, the weak or the strong ones.
pub fn components(graph: &Graph, options: &ComponentsOptions) -> Components {
    if options.strong {
        hopvec_graph::strong_components(graph)
    } else {
        hopvec_graph::components(graph)
    }
}
