//! MHRWAE (Chen et al. 2022): a node's vector predicts its own features, and those of the nodes near
//! it on Metropolis-Hastings walks. That is PV-DBOW (Le and Mikolov 2014), on a streamed corpus.

use std::ops::Range;

use hopvec_core::random::{Seed, sample_index_and_remainder};
use hopvec_core::{Matrix, NodeId, Report, Result, Sequences, SparseMatrix, options};
use hopvec_graph::{Bias, Graph, NeighborSampler, WalkOptions, Walker, prepare_metropolis_graph};

use crate::estimator::{Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::persist::{invalid_parameter, persist};
use crate::postprocess::PostprocessOptions;
use crate::preprocess::{FeatureKind, Features, InputEncoder, Inputs, normalize_row_sums};
use crate::skipgram::{
    Corpus, FoldInNode, FoldInTrainer, Pairing, SkipGramModel, SkipGramOptions, SkipGramState,
    VectorKind, train_on_cpu,
};

/// Words with more than this fraction of the corpus are subsampled, as in word2vec.
const SUBSAMPLING_THRESHOLD: f64 = 0.001;

options! {
    /// How nodes are paired with features.
    pub struct AttributeWalkOptions {
        /// Nodes in a walk, the start included
        #[arg(value_name = "N")]
        #[range(1..=1000)]
        walk_length: usize = 2,
        /// The maximum distance between a node and one whose features it is paired with; 0 for its own alone
        #[arg(value_name = "N")]
        #[range(0..=1000)]
        window: usize = 3,
        /// Features sampled for each node of a walk
        #[arg(value_name = "N")]
        #[range(1..=100)]
        draws: usize = 2,
        /// Negative samples for each pair
        #[arg(value_name = "N")]
        #[range(1..=100)]
        negative: usize = 5,
        /// Follow edges by weight alone, without the Metropolis-Hastings rule
        plain_walks: bool,
    }
}

options! {
    /// The options of MHRWAE.
    pub struct MhrwaeOptions {
        /// The length of each vector
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        dimensions: usize = 128,
        /// How many times a walk starts from each node
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        epochs: usize = 200,
        /// The initial learning rate; it decays linearly to 0
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        learning_rate: f64 = 0.05,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    with {
        walks: AttributeWalkOptions,
        finish: PostprocessOptions,
    }
}

pub struct FittedMhrwae {
    encoder: InputEncoder,
    skipgram: SkipGramState,
}

persist!(FittedMhrwae { encoder: "features", skipgram: "mhrwae" });

impl Estimator for MhrwaeOptions {
    type Fitted = FittedMhrwae;

    const INFO: MethodInfo = MethodInfo { is_neural: false, ..MethodInfo::GNN };

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data, keep_state, progress } = *context;
        let mut report = Report::default();
        let encoder = InputEncoder::fit(data.graph);
        let words = build_words(&encoder, data.graph, &mut report).values;
        let undirected = prepare_metropolis_graph(data.graph, &mut report);
        let corpus = self.build_corpus(&undirected, &words, Seed::new(self.seed))?;
        let model = train_on_cpu(&corpus, &self.to_skipgram(), "nodes", progress)?;
        let fitted = keep_state.then(|| FittedMhrwae { encoder, skipgram: model.to_state() });
        Ok((
            FitResult::new(
                data.graph,
                self.clear_untrained_rows(model, &undirected, &words),
                report,
            )?,
            fitted,
        ))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data, delta, progress } = *context;
        let mut report = Report::default();
        let Inputs { values: words, first_id_column } =
            build_words(&fitted.encoder, data.graph, &mut report);
        let undirected = prepare_metropolis_graph(data.graph, &mut report);
        let seed = Seed::new(self.seed);
        let corpus = self.build_corpus(&undirected, &words, seed)?;
        let word_count = first_id_column.unwrap_or(words.column_count());
        let mut model = SkipGramModel::from_state(&fitted.skipgram, delta, word_count);
        if model.count_contexts() != words.column_count() {
            return Err(invalid_parameter("context vectors"));
        }
        let nodes = delta.changed_fractions().map(|(node, fraction)| {
            let epochs = fraction * self.epochs as f64 + delta.fine_tune_epochs as f64;
            FoldInNode::new(node, epochs * (self.walks.walk_length * self.walks.draws) as f64)
        });
        let trainer = FoldInTrainer {
            trained_kind: VectorKind::Input,
            options: &self.to_skipgram(),
            target_frequencies: &corpus.word_frequencies,
            sample_targets: &|node, count, seed| corpus.sample_window_words(node, count, seed),
        };
        trainer.train_rows(&mut model, nodes.collect(), seed, progress)?;
        fitted.skipgram = model.to_state();
        FitResult::new(data.graph, self.clear_untrained_rows(model, &undirected, &words), report)
    }
}

impl MhrwaeOptions {
    fn to_skipgram(&self) -> SkipGramOptions {
        let Self { dimensions, learning_rate, seed, .. } = *self;
        let negative = self.walks.negative;
        SkipGramOptions { dimensions, negative, learning_rate, seed, ..Default::default() }
    }

    /// Returns the vectors, with zeros for the nodes that have no word within a window.
    fn clear_untrained_rows(
        &self,
        model: SkipGramModel,
        graph: &Graph,
        words: &SparseMatrix,
    ) -> Matrix {
        let mut untrained =
            Vec::from_iter(graph.nodes().filter(|&node| words.row_range(node).is_empty()));
        for _ in 0..self.walks.window.min(self.walks.walk_length - 1) {
            let is_untrained = |node| untrained.binary_search(node).is_ok();
            untrained = untrained
                .iter()
                .copied()
                .filter(|&node| graph.neighbors(node).iter().all(is_untrained))
                .collect();
        }
        let mut vectors = model.into_input_vectors();
        untrained.into_iter().for_each(|node| vectors.clear_row(node));
        vectors
    }

    fn build_corpus<'a>(
        &'a self,
        graph: &'a Graph,
        words: &'a SparseMatrix,
        seed: Seed,
    ) -> Result<WordCorpus<'a>> {
        let walks = WalkOptions { num_walks: self.epochs, walk_length: self.walks.walk_length };
        let walker = match self.walks.plain_walks {
            true => Walker::new(graph, &walks, &Bias::default(), seed)?,
            false => Walker::metropolis(graph, &walks, seed)?,
        };
        Ok(WordCorpus::new(walker, words, &self.walks, seed.named("words")))
    }
}

/// A node's ID, if it is a word, is as probable as all its features.
fn build_words(encoder: &InputEncoder, graph: &Graph, report: &mut Report) -> Inputs {
    let inputs = encoder.transform(graph, report, |features| build_word_probabilities(&features));
    match inputs.first_id_column {
        Some(_) => Inputs { values: normalize_row_sums(&inputs.values), ..inputs },
        None => inputs,
    }
}

/// Returns each node's distribution over words, after subsampling. A continuous feature is two
/// words, one for each sign, weighted by its absolute value.
fn build_word_probabilities(Features { values: features, kind }: &Features) -> SparseMatrix {
    let sign_count = 1 + u32::from(*kind == FeatureKind::Continuous);
    let to_word = move |(feature, value): (u32, f64)| {
        (feature * sign_count + u32::from(value < 0.0), value.abs())
    };
    let row = |node| features.row(node).filter(|&(_, value)| value != 0.0).map(to_word);
    let probabilities = normalize_row_sums(&SparseMatrix::from_rows(
        features.row_count(),
        features.column_count() * sign_count as usize,
        true,
        row,
    ));
    let mut word_frequencies = vec![0.0; probabilities.column_count()];
    probabilities.entries().for_each(|(_, word, probability)| {
        word_frequencies[word as usize] += probability / probabilities.row_count() as f64
    });
    let keep_probability =
        |word: u32| (SUBSAMPLING_THRESHOLD / word_frequencies[word as usize]).sqrt().min(1.0);
    normalize_row_sums(
        &probabilities.map_values(|_, word, probability| probability * keep_probability(word)),
    )
}

/// One star for each position of each walk: its node, and words of the nodes in its window.
struct WordCorpus<'a> {
    walker: Walker<'a>,
    words: &'a SparseMatrix,
    word_sampler: NeighborSampler<'a>,
    options: &'a AttributeWalkOptions,
    visit_counts: Vec<f64>,
    word_frequencies: Vec<f64>,
    seed: Seed,
}

impl<'a> WordCorpus<'a> {
    fn new(
        walker: Walker<'a>,
        words: &'a SparseMatrix,
        options: &'a AttributeWalkOptions,
        seed: Seed,
    ) -> Self {
        let mut visit_counts = vec![0.0; words.row_count()];
        for first in (0..words.row_count() as u64).step_by(1024) {
            let walks = walker.walks(first..(first + 1024).min(words.row_count() as u64));
            walks.nodes().iter().for_each(|&node| visit_counts[node as usize] += 1.0);
        }
        let mut word_frequencies = vec![0.0; words.column_count()];
        words.entries().for_each(|(node, word, probability)| {
            word_frequencies[word as usize] += visit_counts[node as usize] * probability
        });
        Self {
            walker,
            words,
            word_sampler: NeighborSampler::new(words),
            options,
            visit_counts,
            word_frequencies,
            seed,
        }
    }

    /// Returns about `count` words of the nodes in the window of `node`, on walks that start from it.
    fn sample_window_words(&self, node: NodeId, count: usize, seed: Seed) -> Vec<u32> {
        let radius = self.options.walk_length.min(self.options.window + 1);
        let walks = self.walker.walks_from(node, count.div_ceil(radius), seed);
        let sources = walks.iter().flat_map(|walk| walk.iter().take(radius)).copied();
        self.word_sampler.sample_neighbors(
            sources.filter(|&source| !self.words.row_range(source).is_empty()),
            &mut seed.rng(),
        )
    }
}

impl Corpus for WordCorpus<'_> {
    fn node_count(&self) -> usize {
        self.visit_counts.len()
    }

    fn sequence_count(&self) -> u64 {
        self.walker.walk_count() * self.options.walk_length as u64
    }

    fn pairing(&self) -> Pairing<'_> {
        Pairing::Stars {
            center_frequencies: &self.visit_counts,
            context_frequencies: &self.word_frequencies,
            is_tied: false,
        }
    }

    fn typical_length(&self) -> usize {
        1 + self.options.draws
    }

    fn get_sequences(&self, indices: Range<u64>) -> Sequences {
        let AttributeWalkOptions { walk_length, window, draws, .. } = *self.options;
        let length = walk_length as u64;
        let rng = &mut self.seed.child(indices.start).rng();
        let first_walk = indices.start / length;
        let walks = self.walker.walks(first_walk..indices.end.div_ceil(length));
        let mut centers = Vec::new();
        let mut sources = Vec::new();
        let mut candidates: Vec<NodeId> = Vec::new();
        for index in indices {
            // A plain walk from a node without edges is that node alone.
            let walk = walks.get((index / length - first_walk) as usize);
            let position = ((index % length) as usize).min(walk.len() - 1);
            let window_nodes =
                &walk[position.saturating_sub(window)..walk.len().min(position + window + 1)];
            candidates.clear();
            candidates.extend(
                window_nodes.iter().filter(|&&node| !self.words.row_range(node).is_empty()),
            );
            if !candidates.is_empty() {
                centers.push(walk[position]);
                sources.extend(
                    (0..draws)
                        .map(|_| candidates[sample_index_and_remainder(rng, candidates.len()).0]),
                );
            }
        }
        Sequences::from_stars(
            &centers,
            &self.word_sampler.sample_neighbors(sources.into_iter(), rng),
        )
    }
}
