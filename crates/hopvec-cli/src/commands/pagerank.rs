use clap::Args;
use hopvec::Result;
use hopvec::commands::{self, PageRankOptions};

use crate::rankings::{RankingKeys, RankingOutput};
use crate::{help::format_example, inputs::GraphInput, job::Job};

/// Score every node by PageRank
#[derive(Args)]
#[command(after_help = format_example("pagerank edges.tsv -o ranks.tsv"))]
pub struct Pagerank {
    #[command(flatten)]
    options: PageRankOptions,

    #[command(flatten)]
    output: RankingOutput,

    #[command(flatten)]
    input: GraphInput,
}

impl Pagerank {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        let mut writer = self.output.open(job, self.input.paths())?;
        let graph = self.input.read(job)?;
        writer.read_titles(job, graph.names(), &self.input.attribute_options())?;
        let scores = job.compute(|progress| commands::pagerank(&graph, &self.options, progress))?;
        job.write(|_| {
            writer.write(RankingKeys::None, graph.names(), &[scores.into()])?;
            writer.finish()
        })
    }
}
