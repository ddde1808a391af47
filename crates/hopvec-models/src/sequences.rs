//! Skip-gram on a user's own sequences.

use hopvec_core::{Embedding, Error, Names, Progress, Result, Sequences, random::Seed};
use itertools::Itertools;

use crate::skipgram::{SkipGramOptions, StoredCorpus, train_on_cpu};

/// Returns a vector for each name, which is zero if it occurs beside no other. `sequences` holds indices into `names`.
pub fn embed_sequences(
    names: Names,
    sequences: &Sequences,
    options: &SkipGramOptions,
    progress: &Progress,
) -> Result<Embedding> {
    if let Some(node) = sequences.nodes().iter().find(|&&node| node as usize >= names.len()) {
        return Err(Error::data(format!("index {node} is outside the {} names", names.len())));
    }
    if sequences.iter().all(|sequence| sequence.len() < 2) {
        return Err(Error::data("no sequence has two nodes, so there are no training pairs"));
    }
    let corpus = StoredCorpus::new(sequences, names.len(), Seed::new(options.seed));
    let model = train_on_cpu(&corpus, options, "walks", progress)?;
    let mut has_context = vec![false; names.len()];
    for sequence in sequences.iter().filter(|sequence| !sequence.iter().all_equal()) {
        sequence.iter().for_each(|&node| has_context[node as usize] = true);
    }
    let mut vectors = model.into_vectors();
    has_context
        .iter()
        .positions(|has_context| !has_context)
        .for_each(|node| vectors.clear_row(node as u32));
    Embedding::new(names, vectors)
}
