use hopvec_core::{Progress, Report, Result, options, random::Seed};
use hopvec_graph::{Graph, Split, SplitOptions};

options! {
    /// The options of [`split()`].
    pub struct SplitCommandOptions {
        /// The same seed gives the same split
        seed: Option<u64>,
    }
    with {
        split: SplitOptions,
    }
}

/// Holds out edges and non-edges for validation and testing.
pub fn split(
    graph: &Graph,
    options: &SplitCommandOptions,
    progress: &Progress,
) -> Result<(Split, Report)> {
    Split::new(graph, &options.split, Seed::new(options.seed), progress)
}
