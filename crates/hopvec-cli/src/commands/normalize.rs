use std::path::PathBuf;

use clap::Args;
use hopvec::{GraphWriter, NormalizeOptions, Result, commands};

use crate::{help::format_example, inputs::GraphInput, job::Job};

/// Scale the adjacency matrix by the degrees
#[derive(Args)]
#[command(after_help = format_example("normalize edges.tsv --by symmetric --self-loops -o normalized.tsv"))]
pub struct Normalize {
    /// Where to write the matrix: as a table of edges, .npz or .mtx [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    options: NormalizeOptions,

    #[command(flatten)]
    input: GraphInput,
}

impl Normalize {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        job.protect_paths(self.input.paths());
        let writer = job.open_output(self.output.as_deref(), GraphWriter::create)?;
        let graph = self.input.read(job)?;
        let normalized = job.compute(|_| commands::normalize(&graph, &self.options))?;
        job.write(|progress| writer.write(&normalized, progress))
    }
}
