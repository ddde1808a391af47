use std::path::PathBuf;

use clap::Args;
use hopvec::commands::{self, SplitCommandOptions};
use hopvec::{Result, io::SplitWriter};

use crate::{help::format_example, inputs::GraphInput, job::Job};

/// Hold out edges and non-edges, to test any tool on
#[derive(Args)]
#[command(after_help = format_example("split edges.tsv --test 0.1 -o held-out"))]
pub struct Split {
    /// The directory to write the parts in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    #[command(flatten)]
    options: SplitCommandOptions,

    #[command(flatten)]
    input: GraphInput,
}

impl Split {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        job.protect_paths(self.input.paths());
        for path in SplitWriter::paths(&self.output) {
            job.open_output(Some(&path), |_| Ok(()))?;
        }
        let writer = SplitWriter::create(&self.output)?;
        let graph = self.input.read(job)?;
        let split =
            job.compute_and_report(|progress| commands::split(&graph, &self.options, progress))?;
        job.record_statistic("train_edges", split.train.edge_count());
        job.record_statistic("val_edges", split.val.edges.len());
        job.record_statistic("test_edges", split.test.edges.len());
        job.write(|progress| writer.write(&split, progress))
    }
}
