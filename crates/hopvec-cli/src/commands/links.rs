use std::path::PathBuf;

use clap::Args;
use hopvec::commands::{self, LinksCommandOptions};
use hopvec::{Error, NodeId, Pair, Ranking, ReadOptions, Result};

use crate::inputs::{GraphInput, read_vectors};
use crate::rankings::{RankingKeys, RankingOutput};
use crate::{help::format_example, job::Job};

/// Suggest missing edges, or score given pairs
#[derive(Args)]
#[command(after_help = format_example("links edges.tsv --top 3"))]
#[command(override_usage = "hopvec links [OPTIONS] [VECTORS] <GRAPH>")]
pub struct Links {
    /// The graph's file, which a file of vectors may precede
    #[arg(value_name = "FILE", required = true, num_args = 1, action = clap::ArgAction::Append)]
    files: Vec<PathBuf>,

    /// The nodes to suggest edges for [default: all]
    #[arg(long, value_name = "NODE", num_args = 1.., allow_negative_numbers = true, conflicts_with = "pairs")]
    from: Vec<String>,

    /// Score the pairs in this table, instead of suggesting edges
    #[arg(long, value_name = "FILE")]
    pairs: Option<PathBuf>,

    #[command(flatten)]
    options: LinksCommandOptions,

    #[command(flatten)]
    output: RankingOutput,

    #[command(flatten, next_help_heading = "Reading the graph")]
    read_options: ReadOptions,
}

impl Links {
    pub fn run(self, job: &mut Job) -> Result<()> {
        match self.pairs {
            Some(_) => self.options.check_for_pairs()?,
            None => self.options.check()?,
        }
        let (vectors, graph) = match &self.files[..] {
            [graph] => (None, graph),
            [vectors, graph] => (Some(vectors.as_path()), graph),
            _ => {
                return Err(Error::Usage(
                    "links takes a graph, and at most one file of vectors before it".into(),
                ));
            }
        };
        let input = GraphInput { graph: graph.clone(), options: self.read_options };
        let mut writer =
            self.output.open(job, input.paths().chain(vectors).chain(self.pairs.as_deref()))?;
        let read_options = input.attribute_options();
        let embedding = vectors.map(|path| read_vectors(job, path, &read_options)).transpose()?;
        let graph = input.read(job)?;
        let nodes: Vec<_> = self
            .from
            .iter()
            .enumerate()
            .filter(|&(index, name)| !self.from[..index].contains(name))
            .map(|entry| entry.1)
            .map(|name| graph.names().id(name))
            .collect::<Result<_>>()?;
        writer.read_titles(job, graph.names(), &read_options)?;
        let pairs = job.read_optional(self.pairs.as_deref(), |path, progress| {
            hopvec::io::read_pairs(path, &graph, &read_options, progress)
        })?;

        let mut write_batch = |sources: &[_], rankings: &[_]| {
            writer.write(RankingKeys::Nodes(sources), graph.names(), rankings)
        };
        if let Some(pairs) = pairs {
            let scores = job.compute_and_report(|progress| {
                commands::score_pairs(embedding.as_ref(), &graph, &pairs, &self.options, progress)
            })?;
            let (sources, rankings) = sort_pairs(&pairs, scores);
            job.write(|_| write_batch(&sources, &rankings))?;
        } else {
            job.compute_and_write(|progress, stopwatch| {
                commands::suggest_links(
                    embedding.as_ref(),
                    &graph,
                    Some(&nodes[..]).filter(|nodes| !nodes.is_empty()),
                    &self.options,
                    progress,
                    |ids, batch| stopwatch.measure(|| write_batch(ids, &batch)),
                )
            })?;
        }
        job.write(|_| writer.finish())
    }
}

/// Returns each pair as its source and a ranking of its target alone, by descending score.
fn sort_pairs(pairs: &[Pair], scores: Vec<f64>) -> (Vec<NodeId>, Vec<Ranking>) {
    let order = Ranking::from_scores(scores, None, []);
    let to_row = |(index, score)| {
        let (source, target) = pairs[index as usize];
        (source, Ranking { nodes: vec![target], scores: vec![score] })
    };
    order.nodes.into_iter().zip(order.scores).map(to_row).unzip()
}
