use std::path::PathBuf;

use clap::Args;
use hopvec::commands::{self, WalkCommandOptions};
use hopvec::{Result, io::WalkWriter};

use crate::json_result::ResultKind;
use crate::{help::format_example, inputs::GraphInput, job::Job};

/// Write random walks, one a line
#[derive(Args)]
#[command(after_help = format_example("walk edges.tsv --q 0.5 -o walks.txt"))]
pub struct Walk {
    /// Where to write the walks [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    options: WalkCommandOptions,

    #[command(flatten)]
    input: GraphInput,
}

impl Walk {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        job.protect_paths(self.input.paths());
        let writer =
            job.open_result(self.output.as_deref(), ResultKind::Text, WalkWriter::create)?;
        let graph = self.input.read(job)?;
        let names = graph.names().clone();
        let generator = job.compute_and_report(|_| commands::walk(graph.into(), &self.options))?;
        // Walks are written as they are generated, so writing counts as computing.
        job.compute(|progress| writer.write(generator.walker(), &names, progress))?;
        job.record_statistic("walks", generator.walker().walk_count());
        Ok(())
    }
}
