use std::path::PathBuf;

use clap::Args;
use hopvec::{Column, GenerateOptions, GraphWriter, Result, TableWriter, commands};
use hopvec_io::ignore_broken_pipe;

use crate::{help::format_example, job::Job};

/// Generate a graph with power-law degrees and communities
#[derive(Args)]
#[command(after_help = format_example("generate --nodes 1000 --edges 5000 -o graph.tsv --labels communities.tsv"))]
pub struct Generate {
    /// Where to write the edges [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also write each node's community, as rows of node and label
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// Also write features that correlate with the communities, as rows of node, feature and value
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,

    #[command(flatten)]
    options: GenerateOptions,
}

impl Generate {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        let graph_writer = job.open_output(self.output.as_deref(), GraphWriter::create)?;
        let mut label_table =
            job.open_optional_output(self.labels.as_deref(), TableWriter::create)?;
        let mut feature_table =
            job.open_optional_output(self.features.as_deref(), TableWriter::create)?;
        let generated = job.compute(|progress| commands::generate(&self.options, progress))?;
        job.record_graph_statistics(&generated.graph);
        job.write(|progress| {
            let write_table = |table: &mut TableWriter, columns: &[(&str, Column)]| {
                ignore_broken_pipe(table.write(columns, progress).and_then(|()| table.flush()))
            };
            if let Some(table) = &mut label_table {
                let nodes = Vec::from_iter(generated.graph.nodes());
                let columns = [
                    ("node", Column::Integers(&nodes)),
                    ("label", Column::Integers(&generated.labels)),
                ];
                write_table(table, &columns)?;
            }
            if let Some(table) = &mut feature_table {
                let (nodes, features, values): (Vec<_>, Vec<_>, Vec<_>) =
                    generated.features.entries().collect();
                let columns = [
                    ("node", Column::Integers(&nodes)),
                    ("feature", Column::Integers(&features)),
                    ("value", Column::Floats(&values)),
                ];
                write_table(table, &columns)?;
            }
            // No file is replaced until all are written.
            ignore_broken_pipe(graph_writer.write(&generated.graph, progress))?;
            let mut tables = label_table.into_iter().chain(feature_table);
            tables.try_for_each(|table| ignore_broken_pipe(table.finish()))
        })
    }
}
