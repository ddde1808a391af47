use std::path::PathBuf;

use clap::Args;
use hopvec::{
    GraphWriter, ItemGraphOptions, LogOptions, Result, TableOptions, commands, io::WalkWriter,
};
use hopvec_io::{Output, ignore_broken_pipe};

use crate::json_result::ResultKind;
use crate::{help::format_example, job::Job};

/// Build a graph of items from a log of users, items and times
#[derive(Args)]
#[command(after_help = format_example("item-graph events.csv --gap 30m -o items.tsv"))]
pub struct ItemGraph {
    /// A table of user, item and time, or - for standard input
    log: PathBuf,

    /// Where to write the graph [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also write the visits, one a line, for `embed sequences`
    #[arg(long, value_name = "FILE")]
    sequences: Option<PathBuf>,

    #[command(flatten)]
    options: ItemGraphOptions,

    #[command(flatten, next_help_heading = "Reading the log")]
    columns: LogOptions,

    #[command(flatten)]
    table: TableOptions,
}

impl ItemGraph {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        job.protect_paths([&self.log]);
        let graph_writer =
            job.open_result(self.output.as_deref(), ResultKind::Text, GraphWriter::create)?;
        let sequence_writer =
            job.open_optional_output(self.sequences.as_deref(), WalkWriter::create)?;
        let log =
            job.read(|progress| hopvec::read_log(&self.log, &self.columns, &self.table, progress))?;
        job.record_statistic("events", log.event_count());
        let commands::ItemGraph { graph, visits, .. } =
            job.compute_and_report(|progress| commands::item_graph(log, &self.options, progress))?;
        job.record_graph_statistics(&graph);
        job.write(|progress| {
            // No file is replaced until both are written.
            let mut pending_output = None;
            if let Some(writer) = sequence_writer {
                let result = writer.write_sequences(&visits.sequences(), visits.items(), progress);
                ignore_broken_pipe(result.map(|output| pending_output = Some(output)))?;
            }
            ignore_broken_pipe(graph_writer.write(&graph, progress))?;
            pending_output.map_or(Ok(()), Output::finish)
        })
    }
}
