use std::{iter::repeat, path::PathBuf};

use clap::{ArgGroup, Args};
use hopvec::commands::{self, RwrOptions};
use hopvec::{Error, Graph, Query, Ranking, Report, Result};

use crate::rankings::{RankingKeys, RankingOutput};
use crate::{help::format_example, inputs::GraphInput, job::Job};

/// Score nodes by their proximity to the start nodes, by random walk with restart
#[derive(Args)]
#[command(after_help = format_example("rwr edges.tsv --from 7 --top 10"))]
#[command(group = ArgGroup::new("starts").required(true).args(["from", "queries"]))]
pub struct Rwr {
    /// The nodes at which the walk starts and restarts
    #[arg(long, value_name = "NODE", num_args = 1.., allow_negative_numbers = true)]
    from: Vec<String>,

    /// A weight for each of those nodes [default: equal]
    #[arg(long, value_name = "WEIGHT", num_args = 1.., requires = "from", conflicts_with = "queries")]
    start_weights: Vec<f64>,

    /// A batch of queries: rows of query, node and optional weight
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,

    #[command(flatten)]
    options: RwrOptions,

    #[command(flatten)]
    output: RankingOutput,

    #[command(flatten)]
    input: GraphInput,
}

impl Rwr {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        if ![0, self.from.len()].contains(&self.start_weights.len()) {
            return Err(Error::option("start_weights", "needs one weight for each node of `from`"));
        }
        let mut writer =
            self.output.open(job, self.input.paths().chain(self.queries.as_deref()))?;
        let graph = self.input.read(job)?;
        let read_options = self.input.attribute_options();
        writer.read_titles(job, graph.names(), &read_options)?;
        let named_queries = job.read_optional(self.queries.as_deref(), |path, progress| {
            hopvec::io::read_queries(path, graph.names(), &read_options, progress)
        })?;
        let (query_names, queries) = match named_queries {
            Some((names, queries)) => (Some(names), queries),
            None => (None, vec![self.build_query(&graph)?]),
        };
        job.record_statistic("queries", queries.len());

        let mut query_ids = 0..;
        job.compute_and_write(|progress, stopwatch| {
            commands::rwr_each(
                &graph,
                &queries,
                &self.options,
                progress,
                |batch: Vec<Ranking>| {
                    let ids = Vec::from_iter(query_ids.by_ref().take(batch.len()));
                    let keys = query_names
                        .as_ref()
                        .map_or(RankingKeys::None, |names| RankingKeys::Queries(names, &ids));
                    stopwatch.measure(|| writer.write(keys, graph.names(), &batch))
                },
            )?;
            Ok(Report::default())
        })?;
        job.write(|_| writer.finish())
    }

    fn build_query(&self, graph: &Graph) -> Result<Query> {
        let nodes: Vec<_> =
            self.from.iter().map(|name| graph.names().id(name)).collect::<Result<_>>()?;
        let weights = self.start_weights.iter().copied().chain(repeat(1.0));
        Query::new(nodes.into_iter().zip(weights))
    }
}
