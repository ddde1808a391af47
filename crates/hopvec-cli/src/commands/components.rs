use std::path::PathBuf;

use clap::Args;
use hopvec::commands::{self, ComponentsOptions};
use hopvec::{Column, GraphWriter, Result, TableWriter};

use crate::json_result::ResultKind;
use crate::{help::format_example, inputs::GraphInput, job::Job};

/// Find the connected, weak or strong components
#[derive(Args)]
#[command(after_help = format_example("components edges.tsv --largest -o largest.tsv"))]
pub struct Components {
    #[command(flatten)]
    options: ComponentsOptions,

    /// Write the largest component as a graph, instead of the table of node and component
    #[arg(long)]
    largest: bool,

    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    input: GraphInput,
}

impl Components {
    pub fn run(self, job: &mut Job) -> Result<()> {
        job.protect_paths(self.input.paths());
        let output = self.output.as_deref();
        let (subgraph_writer, table) = match self.largest {
            true => (Some(job.open_result(output, ResultKind::Text, GraphWriter::create)?), None),
            false => (None, Some(job.open_result(output, ResultKind::Table, TableWriter::create)?)),
        };
        let graph = self.input.read(job)?;
        let components = job.compute(|_| Ok(commands::components(&graph, &self.options)))?;
        job.record_statistic("components", components.count());
        job.record_statistic("largest_component", components.sizes[0]);
        if self.options.strong {
            job.record_statistic("strong_components", components.count());
        }
        job.write(|progress| {
            if let Some(writer) = subgraph_writer {
                return writer.write(&graph.subgraph(&components.members(0)), progress);
            }
            let Some(mut table) = table else { return Ok(()) };
            let nodes = Vec::from_iter(graph.nodes());
            let columns = [
                ("node", Column::Names(graph.names(), &nodes)),
                ("component", Column::Integers(&components.of_node)),
            ];
            progress.begin("writing", nodes.len() as u64, "nodes");
            table.write(&columns, progress)?;
            table.finish()
        })
    }
}
