use std::path::PathBuf;

use clap::Args;
use hopvec::{GraphWriter, Result, VectorWriter};

use crate::inputs::{GraphInput, read_vectors};
use crate::{help::format_example, job::Job};

/// Write a graph, or vectors, in another format
#[derive(Args)]
#[command(after_help = format_example("convert edges.tsv -o graph.graphml"))]
pub struct Convert {
    /// Where to write. A graph: .tsv, .csv, .edgelist, .parquet, .mtx, .npz or .graphml. Vectors: .emb,
    /// .txt, .bin, .npz, .parquet, .csv or .tsv [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The input holds vectors. Needed only where neither suffix shows it
    #[arg(long)]
    vectors: bool,

    #[command(flatten)]
    input: GraphInput,
}

impl Convert {
    pub fn run(self, job: &mut Job) -> Result<()> {
        let output = self.output.as_deref();
        job.protect_paths(self.input.paths());
        if self.vectors || hopvec_io::is_vector_conversion(&self.input.graph, output) {
            let writer = job.open_output(output, VectorWriter::create)?;
            let embedding = read_vectors(job, &self.input.graph, &self.input.attribute_options())?;
            return job.write(|progress| writer.write(&embedding, progress));
        }
        let writer = job.open_output(output, GraphWriter::create)?;
        let graph = self.input.read(job)?;
        job.write(|progress| writer.write(&graph, progress))
    }
}
