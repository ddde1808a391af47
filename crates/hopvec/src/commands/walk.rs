use std::{borrow::Cow, sync::Arc};

use hopvec_core::{Error, Report, Result, options, random::Seed};
use hopvec_graph::{Bias, Graph, WalkOptions, Walker, prepare_metropolis_graph};

options! {
    /// The options of [`walk()`].
    pub struct WalkCommandOptions {
        /// Metropolis-Hastings walks, which visit all the nodes of a component equally often
        metropolis: bool,
        /// The same seed gives the same walks, on any number of workers
        seed: Option<u64>,
    }
    with {
        walks: WalkOptions,
        bias: Bias,
    }
    validate(Self::validate)
}

impl WalkCommandOptions {
    fn validate(&self) -> Result<()> {
        if self.metropolis && self.bias != Bias::default() {
            return Err(Error::option("metropolis", "cannot be used with `p`, `q` or `plus`"));
        }
        Ok(())
    }
}

self_cell::self_cell!(
    struct WalkerCell {
        owner: Arc<Graph>,
        #[covariant]
        dependent: Walker,
    }
);

/// A [`Walker`] that owns its graph.
pub struct WalkGenerator(WalkerCell);

impl WalkGenerator {
    /// Generates any range of the walks on demand. Its node IDs are those of the input graph.
    pub fn walker(&self) -> &Walker<'_> {
        self.0.borrow_dependent()
    }
}

/// Prepares the random walks of a graph, without generating any yet.
pub fn walk(
    mut graph: Arc<Graph>,
    options: &WalkCommandOptions,
) -> Result<(WalkGenerator, Report)> {
    options.check()?;
    let mut report = Report::default();
    if options.metropolis
        && let Cow::Owned(undirected) = prepare_metropolis_graph(&graph, &mut report)
    {
        graph = undirected.into();
    }
    let seed = Seed::new(options.seed);
    let cell = WalkerCell::try_new(graph, |graph| match options.metropolis {
        true => Walker::metropolis(graph, &options.walks, seed),
        false => Walker::new(graph, &options.walks, &options.bias, seed),
    })?;
    Ok((WalkGenerator(cell), report))
}
