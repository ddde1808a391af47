//! Train, validation and test splits of edges for link prediction, without leakage.
//!
//! Unordered pairs are split, so `b -> a` is never a training arc when `a -> b` is a test arc. A
//! non-edge has no arc in either direction, and belongs to exactly one set.

mod non_edges;

use foldhash::HashSet;
use hopvec_core::random::Seed;
use hopvec_core::{Error, Progress, Report, Result, format_count, options};
use rand::seq::SliceRandom;

use crate::{Graph, Pair, algorithms::union_find::UnionFind};
use non_edges::sample_non_edges;

/// The maximum number of non-edges sampled for training a link classifier.
const MAX_TRAINING_NON_EDGES: usize = 500_000;

options! {
    /// The fractions of edges that are held out.
    pub struct SplitOptions {
        /// The fraction of edges held out for testing
        #[arg(value_name = "FRACTION")]
        #[range(1e-9..=0.99)]
        test: f64 = 0.1,
        /// The fraction of edges held out for validation
        #[arg(value_name = "FRACTION")]
        #[range(0.0..=0.99)]
        val: f64 = 0.05,
        /// Hold out no edge that a component needs to stay connected
        keep_connected: bool,
    }
    validate(Self::validate)
}

impl SplitOptions {
    fn validate(&self) -> Result<()> {
        let sum = self.test + self.val;
        if sum < 1.0 {
            return Ok(());
        }
        Err(Error::option("test", format!("and `val` must sum to less than 1, not {sum}")))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct HeldOutPairs {
    pub edges: Vec<Pair>,
    pub non_edges: Vec<Pair>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    /// All nodes, and the edges that are not held out, including every self-loop.
    pub train: Graph,
    pub train_non_edges: Vec<Pair>,
    pub val: HeldOutPairs,
    pub test: HeldOutPairs,
}

impl Split {
    pub fn new(
        graph: &Graph,
        options: &SplitOptions,
        seed: Seed,
        progress: &Progress,
    ) -> Result<(Self, Report)> {
        options.check()?;
        progress.begin("splitting", None, "edges");
        let rng = &mut seed.named("split").rng();
        let undirected = graph.undirected();
        let mut report = Report::default();
        let mut pairs: Vec<Pair> = undirected.non_loop_edges().collect();
        let edge_count = pairs.len();
        let test_count = ((options.test * edge_count as f64).round() as usize).max(1);
        let held_out_count = test_count + (options.val * edge_count as f64).round() as usize;
        pairs.shuffle(rng);
        if options.keep_connected {
            // Exclude the edges of a random spanning forest from the candidates.
            let mut forest = UnionFind::new(graph.node_count());
            pairs.retain(|&(a, b)| !forest.union(a, b));
            pairs.shuffle(rng);
        }
        if held_out_count >= edge_count || held_out_count > pairs.len() {
            let hint = if options.keep_connected {
                "lower `test` and `val`, or omit `keep_connected`"
            } else {
                "lower `test` and `val`"
            };
            return Err(Error::data(format!(
                "{held_out_count} of the {} cannot be held out; {hint}",
                format_count(edge_count, "edge")
            )));
        }
        pairs.truncate(held_out_count);
        progress.check()?;

        let held_out: HashSet<Pair> = pairs.iter().copied().collect();
        let train = graph.filter_arcs(|a, b| !held_out.contains(&(a.min(b), a.max(b))));
        let expand_to_arcs = |pairs: &[Pair]| -> Vec<Pair> {
            let arcs = pairs.iter().flat_map(|&(a, b)| {
                [(a, b), (b, a)].into_iter().take(1 + usize::from(graph.is_directed()))
            });
            arcs.filter(|&(a, b)| graph.arcs().find_entry(a, b).is_some()).collect()
        };
        let test = expand_to_arcs(&pairs[..test_count]);
        let val = expand_to_arcs(&pairs[test_count..]);
        let non_edge_counts =
            [test.len(), val.len(), (edge_count - held_out_count).min(MAX_TRAINING_NON_EDGES)];
        let [test_non_edges, val_non_edges, train_non_edges] =
            sample_non_edges(&undirected, non_edge_counts, rng, &mut report)?;
        report.add_line(format!(
            "held out {} for testing and {} for validation",
            format_count(test.len(), "edge"),
            format_count(val.len(), "edge")
        ));
        let test = HeldOutPairs { edges: test, non_edges: test_non_edges };
        let val = HeldOutPairs { edges: val, non_edges: val_non_edges };
        Ok((Self { train, train_non_edges, val, test }, report))
    }
}
