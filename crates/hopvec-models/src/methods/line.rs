//! LINE (Tang et al. 2015): skip-gram on single edges, sampled in proportion to their weight.
//!
//! First order maximizes `sigmoid(u_i . u_j)`, and second order `sigmoid(u_i . c_j)`.

use std::iter::{repeat_n, zip};
use std::{borrow::Cow, ops::Range};

use hopvec_core::random::{AliasSampler, Seed};
use hopvec_core::{
    Error, Matrix, NodeId, Progress, Report, Result, Sequences, format_thousands, options,
};
use hopvec_graph::{
    Bias, Graph, NeighborSampler, RestartOptions, SequenceSource, densify, pagerank,
};
use hopvec_linalg::{AlignedMatrix, dense::normalize_l2};

use crate::estimator::{Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::persist::{invalid_parameter, persist};
use crate::postprocess::PostprocessOptions;
use crate::preprocess::DirectionRule;
use crate::skipgram::{
    ContextWindow, Corpus, Hardware, Pairing, SkipGramModel, SkipGramOptions, SkipGramState,
    TrainingSchedule, train_models,
};

/// The edges sampled for each source. They share their negatives.
const EDGES_PER_STAR: usize = 4;
const SAMPLES_PER_NODE: usize = 2000;
const SAMPLES_PER_ARC: usize = 60;
/// A small graph gets five times `SAMPLES_PER_NODE`, up to this total, which trains in under a second.
const MAX_SMALL_GRAPH_SAMPLES: usize = 20_000_000;

hopvec_core::choices! {
    pub enum Order {
        /// Adjacent nodes get similar vectors
        First,
        /// Nodes with the same neighbors get similar vectors
        Second,
        /// Half the dimensions for each order
        Both,
    }
}

/// The objective of one model. [`Order::Both`] trains one of each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Proximity {
    First,
    Second,
}

impl Proximity {
    /// Seeds are derived from this string, so changing it changes seeded results.
    pub fn label(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Second => "second",
        }
    }

    /// Whether a node's input vector is also its context vector.
    pub fn is_tied(self) -> bool {
        self == Self::First
    }
}

hopvec_core::choices! {
    pub enum Importance {
        Degree,
        Pagerank,
    }
}

options! {
    /// The options of LINE.
    pub struct LineOptions {
        /// The length of each vector
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        dimensions: usize = 128,
        /// Which proximity to keep: first, second or both [default: both; second in a directed graph]
        #[arg(value_enum)]
        order: Option<Order>,
        /// How often second order samples each source: by degree or pagerank
        #[arg(value_enum)]
        importance: Importance = Importance::Degree,
        /// Nodes with fewer than N neighbors gain their top N two-hop neighbors; 0 adds none
        #[arg(value_name = "N")]
        #[range(0..=10_000)]
        densify: usize = 10,
        /// Edge samples in an epoch, for each order [default: by the graph's size]
        #[arg(value_name = "N")]
        #[range(1..=10_u64.pow(14))]
        samples: Option<u64>,
        /// How many times that many edges are sampled
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        epochs: usize = 1,
        /// Negative samples for each edge
        #[arg(value_name = "N")]
        #[range(1..=100)]
        negative: usize = 5,
        /// The initial learning rate; it decays linearly to 0
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        learning_rate: f64 = 0.025,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    with {
        hardware: Hardware,
        finish: PostprocessOptions,
    }
    validate(|options: &Self| options.hardware.check_limits(options.dimensions, &Bias::default()))
}

pub struct FittedLine {
    direction: DirectionRule,
    first: Option<SkipGramState>,
    second: Option<SkipGramState>,
}

persist!(FittedLine { direction: "direction", first: "first", second: "second" });

impl FittedLine {
    fn state_mut(&mut self, proximity: Proximity) -> &mut Option<SkipGramState> {
        match proximity {
            Proximity::First => &mut self.first,
            Proximity::Second => &mut self.second,
        }
    }
}

impl Estimator for LineOptions {
    type Fitted = FittedLine;

    const INFO: MethodInfo = MethodInfo::STRUCTURAL;

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data, keep_state, progress } = *context;
        let mut report = Report::default();
        let direction = self.fit_direction(data.graph, &mut report);
        let graph = &*direction.apply(data.graph);
        let dense = self.prepare_graph(graph, &mut report, progress)?;
        let objectives = self.list_models(graph.is_directed());
        let seed = Seed::new(self.seed);
        let sample_count = self.choose_sample_count(graph, &mut report);
        let sampler = NeighborSampler::new(dense.arcs());
        let mut corpora = Vec::new();
        for &(proximity, _) in &objectives {
            let frequencies = self.compute_frequencies(&dense, proximity, progress)?;
            let seed = seed.named(proximity.label());
            corpora.push(EdgeCorpus::new(&sampler, frequencies, sample_count, proximity, seed));
        }
        let (backend, schedules) = self.hardware.open_concurrently(|| {
            zip(&corpora, &objectives)
                .map(|(corpus, (_, options))| TrainingSchedule::new(corpus, options, progress))
                .collect::<Result<Vec<_>>>()
        })?;
        let models = train_models(&backend, &schedules, "sources", &mut report, progress)?;
        drop(schedules);
        let mut fitted = FittedLine { direction, first: None, second: None };
        for (&(proximity, _), model) in zip(&objectives, &models) {
            *fitted.state_mut(proximity) = keep_state.then(|| model.to_state());
        }
        Ok((self.build_result(models, graph, report)?, keep_state.then_some(fitted)))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data, delta, progress } = *context;
        let mut report = Report::default();
        let graph = &*fitted.direction.apply(data.graph);
        let dense = self.prepare_graph(graph, &mut report, progress)?;
        let window = ContextWindow { bias: &Bias::default(), window: 1, is_forward_only: true };
        let seed = Seed::new(self.seed);
        let mut models = Vec::new();
        for (proximity, options) in self.list_models(graph.is_directed()) {
            let state = fitted
                .state_mut(proximity)
                .as_mut()
                .ok_or_else(|| invalid_parameter(proximity.label()))?;
            let mut model = SkipGramModel::from_state(state, delta, 0);
            let seed = seed.named(proximity.label());
            model.update_changed_nodes(&dense, delta, &window, &options, seed, progress)?;
            *state = model.to_state();
            models.push(model);
        }
        self.build_result(models, graph, report)
    }
}

impl LineOptions {
    /// An explicit `order` keeps the direction.
    pub(crate) fn fit_direction(&self, graph: &Graph, report: &mut Report) -> DirectionRule {
        if self.order.is_some() {
            DirectionRule::default()
        } else {
            DirectionRule::fit(graph, report)
        }
    }

    /// Checks that `order` suits the graph, and densifies it.
    pub(crate) fn prepare_graph<'a>(
        &self,
        graph: &'a Graph,
        report: &mut Report,
        progress: &Progress,
    ) -> Result<Cow<'a, Graph>> {
        if graph.is_directed() && self.order.is_some_and(|order| order != Order::Second) {
            let problem = "must be second in a directed graph, since first order has no direction; or read the graph with `undirected=true`";
            return Err(Error::option("order", problem));
        }
        let dense = match self.densify {
            0 => Cow::Borrowed(graph),
            neighbor_count => Cow::Owned(densify(graph, neighbor_count, progress)?),
        };
        report.add_count(dense.edge_count() - graph.edge_count(), "edge", "densifying added {}");
        Ok(dense)
    }

    /// Returns the objective and the options of each skip-gram model to train.
    pub(crate) fn list_models(&self, is_directed: bool) -> Vec<(Proximity, SkipGramOptions)> {
        let Self { dimensions, negative, learning_rate, seed, .. } = *self;
        let options =
            SkipGramOptions { dimensions, negative, learning_rate, seed, ..Default::default() };
        let with_dimensions = |dimensions| SkipGramOptions { dimensions, ..options };
        let second_half = (Proximity::Second, with_dimensions(dimensions.div_ceil(2)));
        match self.order.unwrap_or(Order::Both) {
            // The context vectors supply the other half of the dimensions.
            _ if is_directed => vec![second_half],
            Order::First => vec![(Proximity::First, options)],
            Order::Both if dimensions > 1 => {
                vec![(Proximity::First, with_dimensions(dimensions / 2)), second_half]
            }
            _ => vec![(Proximity::Second, options)],
        }
    }

    /// Returns the edge samples for each order, over all epochs.
    pub(crate) fn choose_sample_count(&self, graph: &Graph, report: &mut Report) -> u64 {
        let node_samples = SAMPLES_PER_NODE * graph.node_count();
        let default_count = (node_samples + SAMPLES_PER_ARC * graph.arcs().len())
            .max(MAX_SMALL_GRAPH_SAMPLES.min(5 * node_samples));
        let count = self.samples.unwrap_or(default_count as u64) * self.epochs as u64;
        report
            .add_line(format!("sampled {} edges for each order", format_thousands(count as usize)));
        count
    }

    pub(crate) fn compute_frequencies(
        &self,
        graph: &Graph,
        proximity: Proximity,
        progress: &Progress,
    ) -> Result<EndpointFrequencies> {
        let degrees = graph.compute_relative_degrees();
        let max_weight = graph.arcs().max_abs_value();
        let mut sources = match (self.importance, proximity) {
            (Importance::Pagerank, Proximity::Second) => {
                pagerank(graph, &RestartOptions::default(), progress)?
            }
            _ => degrees.clone(),
        };
        let mut targets = vec![0.0; graph.node_count()];
        for (node, (source, degree)) in graph.nodes().zip(sources.iter_mut().zip(degrees)) {
            if degree == 0.0 {
                *source = 0.0;
                continue;
            }
            for (target, weight) in graph.arcs().row(node) {
                targets[target as usize] += *source * (weight / max_weight / degree);
            }
        }
        Ok(EndpointFrequencies { sources, targets })
    }

    /// Concatenates the normalized input vectors of `models` and, if `is_directed`, their context vectors.
    pub(crate) fn concat_vectors(
        &self,
        models: Vec<SkipGramModel>,
        is_directed: bool,
        has_outgoing_arcs: impl Fn(NodeId) -> bool + Sync,
        has_incoming_arcs: impl Fn(NodeId) -> bool + Sync,
    ) -> Matrix {
        let mut matrices = Vec::new();
        for model in models {
            let contexts = is_directed
                .then(|| normalize_trained_rows(&model.to_context_vectors(), &has_incoming_arcs));
            matrices.push(normalize_trained_rows(&model.into_input_vectors(), &has_outgoing_arcs));
            matrices.extend(contexts);
        }
        let matrices =
            Vec::from_iter(matrices.iter().map(|matrix| (matrix, matrix.column_count())));
        AlignedMatrix::concat_columns(&matrices).into_matrix().truncate_columns(self.dimensions)
    }

    fn build_result(
        &self,
        models: Vec<SkipGramModel>,
        graph: &Graph,
        report: Report,
    ) -> Result<FitResult> {
        let vectors = self.concat_vectors(
            models,
            graph.is_directed(),
            |node| !graph.arcs().row_range(node).is_empty(),
            |node| !graph.incoming().row_range(node).is_empty(),
        );
        FitResult::new(graph, vectors, report)
    }
}

/// Scales trained rows to unit norm, and zeroes the others, which hold only their random initial values.
fn normalize_trained_rows(
    vectors: &Matrix,
    is_trained: impl Fn(NodeId) -> bool + Sync,
) -> AlignedMatrix {
    AlignedMatrix::from_fn(vectors.row_count(), vectors.column_count(), |node, row| {
        if is_trained(node) {
            row.copy_from_slice(vectors.row(node));
            normalize_l2(row);
        }
    })
}

/// How often each node is the source, and the target, of a sampled edge. Not normalized.
pub(crate) struct EndpointFrequencies {
    pub sources: Vec<f64>,
    pub targets: Vec<f64>,
}

/// Stars of one source, sampled by its frequency, and several of its targets, sampled by weight.
pub(crate) struct EdgeCorpus<'a> {
    neighbor_sampler: &'a NeighborSampler<'a>,
    source_sampler: AliasSampler,
    frequencies: EndpointFrequencies,
    star_count: u64,
    proximity: Proximity,
    seed: Seed,
}

impl<'a> EdgeCorpus<'a> {
    pub fn new(
        neighbor_sampler: &'a NeighborSampler,
        frequencies: EndpointFrequencies,
        sample_count: u64,
        proximity: Proximity,
        seed: Seed,
    ) -> Self {
        let has_edges = frequencies.sources.iter().any(|&frequency| frequency > 0.0);
        let star_count = if has_edges { sample_count.div_ceil(EDGES_PER_STAR as u64) } else { 0 };
        let source_sampler = AliasSampler::new(frequencies.sources.iter().copied());
        Self { neighbor_sampler, source_sampler, frequencies, star_count, proximity, seed }
    }
}

impl Corpus for EdgeCorpus<'_> {
    fn node_count(&self) -> usize {
        self.frequencies.sources.len()
    }

    fn sequence_count(&self) -> u64 {
        self.star_count
    }

    fn pairing(&self) -> Pairing<'_> {
        Pairing::Stars {
            center_frequencies: &self.frequencies.sources,
            context_frequencies: &self.frequencies.targets,
            is_tied: self.proximity.is_tied(),
        }
    }

    fn typical_length(&self) -> usize {
        1 + EDGES_PER_STAR
    }

    fn get_sequences(&self, indices: Range<u64>) -> Sequences {
        let rng = &mut self.seed.child(indices.start).rng();
        let sources: Vec<_> = indices.map(|_| self.source_sampler.sample(rng)).collect();
        let rows = sources.iter().flat_map(|&source| repeat_n(source, EDGES_PER_STAR));
        Sequences::from_stars(&sources, &self.neighbor_sampler.sample_neighbors(rows, rng))
    }

    fn gpu_source(&self) -> Option<SequenceSource<'_>> {
        Some(SequenceSource::Stars {
            sampler: self.neighbor_sampler,
            centers: &self.source_sampler,
            leaf_count: EDGES_PER_STAR,
        })
    }
}
