//! The options of a comparison, and the methods and hyperparameters that they select.

use hopvec_core::{Error, Report, Result, format_thousands, options};
use hopvec_graph::{Graph, SplitOptions};
use hopvec_models::{FeatureUse, methods::Method};
use itertools::{Itertools, iproduct};

/// In larger graphs, neural methods take minutes each, so they run only if `methods` lists them.
const MAX_NEURAL_NODE_COUNT: usize = 100_000;
/// node2vec's p and q without a search: its paper's values for BlogCatalog. At 1 it is DeepWalk.
const DEFAULT_BIAS: f64 = 0.25;
const BIAS_GRID: [f64; 3] = [1.0, 0.25, 4.0];

options! {
    /// The methods and the splits of a comparison.
    pub struct CompareOptions {
        /// The methods to run, such as auto,line,gcn [default: those that apply to the input]
        #[arg(value_name = "NAMES", value_delimiter = ',')]
        methods: Vec<String>,
        /// Choose node2vec's p and q from 0.25, 1 and 4, on validation data
        search: bool,
        /// The number of splits to average over
        #[arg(value_name = "N")]
        #[range(1..=1000)]
        repeats: usize = 3,
        /// With labels, the fraction of the labeled nodes to train on
        #[arg(value_name = "FRACTION")]
        #[range(1e-6..=0.999)]
        train: f64 = 0.5,
        /// The same seed gives the same scores, on any number of workers
        seed: Option<u64>,
    }
    with {
        split: SplitOptions,
    }
    validate(Self::check_methods)
}

impl CompareOptions {
    fn check_methods(&self) -> Result<()> {
        let valid_names = Method::all().iter().map(Method::name).collect_vec();
        let is_valid = |name| valid_names.iter().any(|valid| valid.eq_ignore_ascii_case(name));
        if let Some(name) = self.methods.iter().find(|&name| !is_valid(name)) {
            let valid_names = valid_names.join(", ");
            let problem = format!("has the unknown method {name:?}; expected any of {valid_names}");
            Err(Error::option("methods", problem))
        } else if self.search && !self.methods.is_empty() && !self.lists_method("node2vec") {
            Err(Error::option("search", "applies only to node2vec; add it to `methods`"))
        } else {
            Ok(())
        }
    }

    /// Rejects the options of edge splits, which node classification would ignore.
    pub fn check_for_labels(&self) -> Result<()> {
        let default = SplitOptions::default();
        let option = if self.split.test != default.test {
            "test"
        } else if self.split.val != default.val {
            "val"
        } else if self.split.keep_connected != default.keep_connected {
            "keep_connected"
        } else {
            return Ok(());
        };
        Err(Error::option(option, "conflicts with `labels`; it applies only to link prediction"))
    }

    /// Rejects what a fixed split of the nodes would ignore.
    pub fn check_for_split(&self, has_labels: bool) -> Result<()> {
        let default = Self::default();
        match (has_labels, self.train == default.train, self.repeats == default.repeats) {
            (false, ..) => Err(Error::option("split", "needs `labels`")),
            (_, false, _) => Err(Error::option("train", "cannot be used with `split`")),
            (.., false) => Err(Error::option("repeats", "cannot be used with `split`")),
            _ => Ok(()),
        }
    }

    fn lists_method(&self, name: &str) -> bool {
        self.methods.iter().any(|listed| listed.eq_ignore_ascii_case(name))
    }

    /// Returns the methods in `self.methods`, or by default those that apply to the input.
    pub(super) fn select_methods(
        &self,
        graph: &Graph,
        has_labels: bool,
        report: &mut Report,
    ) -> Result<Vec<Method>> {
        let mut methods = Method::all();
        let lacks_labels = |method: &Method| method.info().is_supervised && !has_labels;
        if !self.methods.is_empty() {
            methods.retain(|method| self.lists_method(method.name()));
            if let Some(method) = methods.iter().find(|method| lacks_labels(method)) {
                let problem = format!("has {}, which needs `labels`", method.name());
                return Err(Error::option("methods", problem));
            }
            return Ok(methods);
        }
        if graph.node_count() > MAX_NEURAL_NODE_COUNT {
            methods.retain(|method| !method.info().is_neural);
            report.add_line(format!(
                "skipped the neural methods, which are slow above {} nodes; list them in `methods` to run them",
                format_thousands(MAX_NEURAL_NODE_COUNT)
            ));
        }
        let lacks_features = |method: &Method| {
            method.info().features == FeatureUse::Expected && graph.features().is_none()
        };
        methods.retain(|method| !lacks_labels(method) && !lacks_features(method));
        Ok(methods)
    }

    /// Returns the configurations of `method` to select from, each with its non-default flags.
    pub(super) fn list_configurations(&self, method: &Method) -> Vec<(Method, String)> {
        let method = method.with_seed(self.seed);
        let Method::Node2Vec(options) = method else {
            return vec![(method, String::new())];
        };
        let biases = if self.search { &BIAS_GRID[..] } else { &[DEFAULT_BIAS] };
        let configure = |(&p, &q)| {
            let mut options = options.clone();
            (options.bias.p, options.bias.q) = (p, q);
            (Method::Node2Vec(options), format!("--p {p} --q {q}"))
        };
        iproduct!(biases, biases).map(configure).collect()
    }
}
