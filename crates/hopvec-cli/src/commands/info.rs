use std::path::PathBuf;

use clap::Args;
use hopvec::{Result, commands};

use crate::{help::format_example, inputs::AttributedGraphInput, job::Job};

/// Print the size, degrees and components of a graph
#[derive(Args)]
#[command(after_help = format_example("info edges.tsv"))]
pub struct Info {
    /// Also read these labels, and match them to the nodes
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    #[command(flatten)]
    input: AttributedGraphInput,
}

impl Info {
    pub fn run(self, job: &mut Job) -> Result<()> {
        let (mut graph, labels) = self.input.read_with_labels(job, self.labels.as_deref())?;
        if let Some(labels) = &labels {
            job.record_statistic("labels", labels.columns().len());
            graph = job.compute_and_report(|_| graph.exclude_labels(labels))?.into_owned();
        }
        if let Some(features) = graph.features() {
            job.record_statistic("features", features.columns().len());
        }
        let summary = job.compute(|_| Ok(commands::summarize(&graph)))?;
        job.record_statistics(serde_json::json!(summary));
        job.print_statistics()
    }
}
