use clap::Args;
use hopvec::{NodeId, Result, SimilarOptions, commands};

use crate::rankings::{RankingKeys, RankingOutput};
use crate::{help::format_example, inputs::VectorInput, job::Job};

/// Find the nodes with the nearest vectors
#[derive(Args)]
#[command(after_help = format_example("similar vectors.npz 7 --top 5"))]
pub struct Similar {
    #[command(flatten)]
    input: VectorInput,

    /// The query nodes
    #[arg(value_name = "NODE", required_unless_present = "all", allow_negative_numbers = true)]
    nodes: Vec<String>,

    /// Query every node
    #[arg(long, conflicts_with = "nodes")]
    all: bool,

    #[command(flatten)]
    options: SimilarOptions,

    #[command(flatten)]
    output: RankingOutput,
}

impl Similar {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        let mut writer = self.output.open(job, [self.input.vectors.as_path()])?;
        let embedding = self.input.read(job)?;
        let names = embedding.names();
        writer.read_titles(job, names, &self.input.attribute_options())?;
        let nodes: Vec<_> = match self.all {
            true => (0..names.len() as NodeId).collect(),
            false => self.nodes.iter().map(|name| names.id(name)).collect::<Result<_>>()?,
        };
        job.compute_and_write(|progress, stopwatch| {
            commands::stream_similar(
                &embedding,
                &nodes,
                &self.options,
                progress,
                |ids, rankings| {
                    stopwatch.measure(|| writer.write(RankingKeys::Nodes(ids), names, &rankings))
                },
            )
        })?;
        job.write(|_| writer.finish())
    }
}
